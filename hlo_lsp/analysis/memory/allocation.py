"""Estimates what XLA allocates, which can be half as much again as is ever live.

XLA gives each argument and each output an allocation of its own for the whole run. A temporary may borrow one while it
is idle, and the other temporaries share a heap.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from hlo_lsp.analysis.memory.values import Buffer
from hlo_lsp.cancellation import checkpoint

Span = tuple[int, int]
"""A first and a last moment."""

_WORTH_PLACING = 1 / 1000
"""A temporary below this part of the whole stays in the heap, where it changes little."""
_MOST_PLACED = 2000


@dataclass(frozen=True, eq=False, slots=True)
class Block:
    """What XLA places as one: a size, and the times for which it holds a value."""

    bytes: int
    spans: Sequence[Span]
    is_reserved: bool = False
    """An argument or an output has its allocation for the whole run."""
    buffers: Sequence[Buffer] = ()
    """These are the spans as the module has them. A block that only a remedy would bring has none."""

    def is_live_at(self, moment: int) -> bool:
        return any(start <= moment <= end for start, end in self.spans)


Changes = Mapping[Block, Sequence[Block]]
"""A remedy puts other blocks in the place of some."""


def divided(blocks: Iterable[Block], parts: int) -> dict[Block, list[Block]]:
    """Returns the changes that leave one of so many parts of each block."""
    return {block: [replace(block, bytes=block.bytes // parts)] for block in blocks}


def together(first: Changes, second: Changes) -> Changes:
    """Returns both remedies at once. Where one changes a block's times and one shrinks it, both happen."""
    both = {**first, **second}
    for block in first.keys() & second.keys():
        shrunk, split = sorted((first[block], second[block]), key=lambda new: (len(new), [each.bytes for each in new]))
        left = max((each.bytes for each in shrunk), default=0)
        both[block] = [replace(each, bytes=each.bytes * left // block.bytes) for each in split]
    return both


def allocated_bytes(blocks: Iterable[Block], changes: Changes | None = None) -> int:
    blocks = [new for block in blocks for new in changes.get(block, (block,))] if changes else list(blocks)
    hosts = sorted((block for block in blocks if block.is_reserved), key=lambda block: block.bytes)
    temporaries = [block for block in blocks if not block.is_reserved]
    reserved, unplaced = sum(host.bytes for host in hosts), max(bytes_over_time(temporaries))
    guests = _guests(hosts, temporaries, least=(reserved + unplaced) * _WORTH_PLACING)
    return reserved + (
        max(bytes_over_time([each for each in temporaries if each not in guests])) if guests else unplaced
    )


def bytes_over_time(blocks: Sequence[Block]) -> list[int]:
    """Returns the bytes that the blocks hold at each moment, up to the last at which any does."""
    steps = [0] * (max((block.spans[-1][1] for block in blocks), default=0) + 2)
    for block in blocks:
        for start, end in block.spans:
            steps[start] += block.bytes
            steps[end + 1] -= block.bytes
    return list(accumulate(steps))


def _guests(hosts: Sequence[Block], temporaries: Sequence[Block], least: float) -> set[Block]:
    """Returns the temporaries that find room in a host. The largest go first, each to the smallest that will do."""
    largest = hosts[-1].bytes if hosts else 0
    seekers = sorted((each for each in temporaries if least <= each.bytes <= largest), key=lambda each: -each.bytes)
    seekers, hosts = seekers[:_MOST_PLACED], [host for host in hosts if host.bytes >= least]
    moments = sorted({moment for block in (*seekers, *hosts) for span in block.spans for moment in span})
    ranks = {moment: rank for rank, moment in enumerate(moments)}

    def busy_bits(block: Block) -> int:
        return sum((2 << ranks[end]) - (1 << ranks[start]) for start, end in block.spans)

    busy, sizes, guests = list(map(busy_bits, hosts)), [host.bytes for host in hosts], set()
    for seeker in seekers:
        checkpoint()
        wanted = busy_bits(seeker)
        for number in range(bisect_left(sizes, seeker.bytes), len(hosts)):
            if not busy[number] & wanted:
                busy[number] |= wanted
                guests.add(seeker)
                break
    return guests
