"""The figures that checks measure against, and the rule for how much is worth a finding."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from hlo_lsp.analysis.cost.counting import ModuleCost, cost_of
from hlo_lsp.analysis.memory.allocation import Block, Changes, allocated_bytes
from hlo_lsp.analysis.memory.interface import entry_of, interface_of
from hlo_lsp.analysis.memory.usage import LiveBuffer, Memory, memory_of
from hlo_lsp.analysis.memory.values import Value
from hlo_lsp.cancellation import cancellable
from hlo_lsp.frameworks.catalog import framework_in, framework_of
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.graph import Instruction, Module

LEAST_SHARE = 1 / 10
LEAST_SAVING = 1 / 20
"""A remedy has to save this part of what the module needs."""
LEAST_BYTES = 2**20
LEAST_FLOPS = 100_000_000

_NEARLY = 1 / 200
_SMALLEST, _SMALLEST_SHARE = 1024, 1 / 20_000


class Measure(NamedTuple):
    name: str
    total: int
    is_exact: bool
    """An exact total is neither an estimate nor only what could be counted."""
    is_in_flops: bool = False


class Weight(NamedTuple):
    amount: int
    of: Measure

    @property
    def fraction(self) -> float:
        return min(1, self.amount / self.of.total) if self.of.total else 0

    @property
    def share(self) -> float | None:
        return self.fraction if self.of.is_exact else None

    @property
    def matters(self) -> bool:
        return self.amount >= (LEAST_FLOPS if self.of.is_in_flops else LEAST_BYTES) and self.fraction >= LEAST_SHARE


class Measurements:
    """What the checks look at. Any of it may raise `NoAnswer`, where the module cannot be counted."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self.module = subject.module
        self.entry = entry_of(self.module)
        self.interface = interface_of(self.module, self.entry)
        self.is_scheduled = self.module.is_scheduled
        self.cost: ModuleCost = cost_of(self.module, False)
        self.framework = framework_of(self.module)
        self.claimed: set[Instruction] = set()
        work = self.cost.work
        self.accessed = Measure("the bytes accessed", work.bytes_accessed, self.is_scheduled and not work.lacks_bytes)

    @property
    def memory(self) -> Memory:
        """Returns the analysis, which is as large as the module itself, so take a cheap look before this or `peak`."""
        return memory_of(self.module)

    @property
    def peak(self) -> Measure:
        memory = self.memory
        return Measure("the peak", memory.peak.bytes if memory.peak else 0, self.is_scheduled and not memory.gaps)

    @cached_property
    def _live(self) -> list[LiveBuffer]:
        peak = self.is_scheduled and self.peak.is_exact and self.memory.peak
        return self.memory.live_at(peak.moment) if peak else []

    def live(self) -> list[LiveBuffer]:
        """Returns the buffers at the peak that are in no finding yet, the largest first, or none if that is a guess."""
        return [buffer for buffer in self._live if buffer.instruction not in self.claimed]

    @cached_property
    def temporaries(self) -> dict[Block, LiveBuffer]:
        """Returns the temporary arrays of the whole run that are large enough to matter, each as it is first filled."""
        memory, least = self.memory, max(_SMALLEST, self.peak.total * _SMALLEST_SHARE)
        large = (block for block in memory.blocks if block.bytes >= least and not block.is_reserved)
        described = ((block, memory.describe(block.buffers[0], block.buffers[0].start)) for block in cancellable(large))
        return {block: buffer for block, buffer in described if buffer.shape and buffer.shape.is_array}

    def unclaimed(self) -> dict[Block, LiveBuffer]:
        """Returns those of the temporaries that are in no finding yet."""
        return {block: each for block, each in self.temporaries.items() if each.instruction not in self.claimed}

    def has_a_given_size(self, buffer: LiveBuffer) -> bool:
        """Tells whether it is as large as an argument or an output, as a gradient is, or nearly, as a shifted grid."""
        elements, sizes = buffer.shape.element_count if buffer.shape else 0, self._given_sizes
        return bisect_left(sizes, elements * (1 - _NEARLY)) < bisect_right(sizes, elements * (1 + _NEARLY))

    @cached_property
    def output_sizes(self) -> set[int]:
        return _sizes([signature.result] if (signature := self.interface.signature) else ())

    @cached_property
    def _given_sizes(self) -> list[int]:
        signature = self.interface.signature
        return sorted(self.output_sizes | _sizes(signature.parameters if signature else ()))

    def block_of(self, value: Value | None) -> Block | None:
        return self._blocks.get(value) if value else None

    @cached_property
    def _blocks(self) -> dict[Value, Block]:
        large = (block for block in self.memory.blocks if block.bytes >= _SMALLEST)
        return {value: block for block in large for buffer in block.buffers for value in buffer.values}

    def saving(self, changes: Changes) -> int:
        """Returns by how much the changes lower what XLA allocates."""
        memory = self.memory
        if memory.estimated_need is None:
            return 0
        placed = memory.estimated_need - (memory.constant_bytes or 0)
        saved = placed - allocated_bytes(memory.blocks, changes)
        # What XLA allocates beyond the estimate is gaps between its temporaries, and those shrink with them.
        gaps, heap = (self._subject.needed_bytes or 0) - memory.estimated_need, placed - _reserved(memory.blocks)
        in_heap = saved - _reserved(changes) + _reserved(chain(*changes.values()))
        return saved + (gaps * in_heap // heap if gaps > 0 and in_heap > 0 else 0)

    def is_worth_saving(self, size: int) -> bool:
        return size >= LEAST_BYTES and size >= LEAST_SAVING * (self.memory.estimated_need or 0)

    def remedy_for(self, text: str, remedy: Remedy, **fields: object) -> str:
        """Returns the remedy in the words of the library whose marks are in the text, since programs mix libraries."""
        library = framework_in(text)
        is_on_the_same_framework = library.read_op_name is self.framework.read_op_name
        return (library if is_on_the_same_framework else self.framework).remedy(remedy, **fields)

    @property
    def is_optimized(self) -> bool:
        return self.is_scheduled or bool(self.module.with_opcode("fusion"))

    @cached_property
    def before(self) -> Module | None:
        """Returns the module before optimization. That may cost a parse, so take a cheap look first."""
        return self._subject.before_optimizations or (None if self.is_optimized else self.module)


def _sizes(shapes: Iterable[Shape]) -> set[int]:
    return {leaf.element_count for shape in shapes for _, leaf in shape.leaves() if leaf.is_array}


def _reserved(blocks: Iterable[Block]) -> int:
    return sum(block.bytes for block in blocks if block.is_reserved)


def bytes_in(buffers: Iterable[LiveBuffer]) -> int:
    return sum(buffer.bytes for buffer in buffers)
