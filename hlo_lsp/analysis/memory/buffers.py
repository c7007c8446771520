"""Puts the values of a run into buffers: those that must share memory into one, and the others into their own."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from hlo_lsp.analysis.memory.reuse import OperandReuse
from hlo_lsp.analysis.memory.tracing import Trace
from hlo_lsp.analysis.memory.values import Buffer, Value, own_bytes, space_of

Pair = tuple[Value, Value]


def buffers_of(trace: Trace, donations: Iterable[Pair], *, is_scheduled: bool, on_gpu: bool) -> list[Buffer]:
    """Returns the buffers of all the values but constants and those of unknown size."""
    overwrites = [(old, new) for old, new, _ in trace.overwrites] if is_scheduled else _safe_overwrites(trace)
    groups = _grouped([*trace.merges, *overwrites, *donations])
    buffers = []
    for value in trace.values:
        if value not in groups:
            if not (value.same_as or value.is_constant) and (size := own_bytes(value.shape)):
                buffers.append(Buffer((value,), value.start, value.end, size, space_of(value.shape, on_gpu)))
        elif groups[value][0] is value:
            stretches = list(_stretches(groups[value], on_gpu))
            for later in stretches[1:]:
                later.first = stretches[0]
            buffers += stretches
    OperandReuse(trace, buffers, groups, on_gpu).apply()
    return buffers


def _safe_overwrites(trace: Trace) -> Iterator[Pair]:
    """Before scheduling, XLA has yet to copy each operand that is still needed after it is overwritten."""
    taken: set[Value] = set()
    for old, new, moment in trace.overwrites:
        if (old := old.resolved()).end <= moment and old not in taken:
            taken.add(old)
            yield old, new


def _grouped(pairs: Iterable[Pair]) -> dict[Value, list[Value]]:
    """Returns, for each value that shares its buffer, all the values in that."""
    groups: dict[Value, list[Value]] = {}
    for pair in pairs:
        first, second = (value.resolved() for value in pair)
        if first is not second:
            small, large = sorted((groups.setdefault(first, [first]), groups.setdefault(second, [second])), key=len)
            if small is not large:
                large += small
                groups.update(dict.fromkeys(small, large))
    return groups


def _stretches(group: Sequence[Value], on_gpu: bool) -> Iterator[Buffer]:
    """Between its values, as within a loop's body, a shared buffer is free for others."""
    size = max(own_bytes(value.shape) or 0 for value in group)
    values = sorted((value for value in group if not value.is_constant), key=attrgetter("start"))
    if not (size and values):
        return
    first, end, space = 0, values[0].end, space_of(values[0].shape, on_gpu)
    for number, value in enumerate(values):
        if value.start > end:
            yield Buffer(values[first:number], values[first].start, end, size, space)
            first = number
        end = max(end, value.end)
    yield Buffer(values[first:], values[first].start, end, size, space)
