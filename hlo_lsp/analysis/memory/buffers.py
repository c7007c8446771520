"""Puts the values of a run into buffers: those that must share memory into one, and the others into their own."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from hlo_lsp.analysis.memory.overwriting import may_take_over
from hlo_lsp.analysis.memory.tracing import Trace
from hlo_lsp.analysis.memory.values import DEVICE_MEMORY, Step, Value, own_bytes
from hlo_lsp.analysis.patience import pause

_by_start = attrgetter("start")

Pair = tuple[Value, Value]


class Buffer(NamedTuple):
    """Memory that is taken without a break, by one value or by several in turn."""

    values: Sequence[Value]
    """In the order of their starts."""
    start: int
    end: int
    bytes: int
    space: int

    @property
    def used(self) -> int:
        return max(value.used for value in self.values)

    def value_at(self, moment: int) -> Value:
        """The last that an instruction has computed into it, since a loop's state says nothing of its origin."""
        so_far = self.values[: bisect_right(self.values, moment, key=_by_start)]
        return next((value for value in reversed(so_far) if not value.is_merge), self.values[0])


def buffers_of(trace: Trace, donations: Iterable[Pair], *, is_scheduled: bool) -> list[Buffer]:
    """Values of unknown size and constants are in none."""
    overwrites = [(old, new) for old, new, _ in trace.overwrites] if is_scheduled else _safe_overwrites(trace)
    groups = _grouped([*trace.merges, *overwrites, *donations])
    for moment, step in enumerate(trace.steps):
        _take_over_operands(step, moment, shared=groups)
    buffers = []
    for value in trace.values:
        if value not in groups:
            if not (value.same_as or value.is_constant) and (size := own_bytes(value.shape)):
                buffers.append(Buffer((value,), value.start, value.end, size, _space(value)))
        elif groups[value][0] is value:
            buffers += _stretches(groups[value])
    return buffers


def _safe_overwrites(trace: Trace) -> Iterator[Pair]:
    """Before scheduling, XLA has yet to copy each operand that is still needed after it is overwritten."""
    taken: set[Value] = set()
    for old, new, moment in trace.overwrites:
        if (old := old.resolved()).end <= moment and old not in taken:
            taken.add(old)
            yield old, new


def _grouped(pairs: Iterable[Pair]) -> dict[Value, list[Value]]:
    """For each value that shares its buffer, all the values in that."""
    groups: dict[Value, list[Value]] = {}
    for pair in pairs:
        first, second = (value.resolved() for value in pair)
        if first is not second:
            small, large = sorted((groups.setdefault(first, [first]), groups.setdefault(second, [second])), key=len)
            if small is not large:
                large += small
                groups.update(dict.fromkeys(small, large))
    return groups


def _take_over_operands(step: Step, moment: int, shared: Collection[Value]) -> None:
    """Ends an operand's life a moment early, where the result can be written over it."""
    instruction, operands, result = step
    if result.instruction is not instruction:
        return
    dying: dict[Value, int] = {}
    for number, operand in enumerate(operands):
        may_fit = operand and operand.end == moment and (operand.shape is result.shape or result.elements)
        if operand and may_fit and operand not in shared and not operand.is_constant:
            dying.setdefault(operand, number)
    if not dying:
        return
    pause()
    for part in sorted(result.parts(), key=attrgetter("end")) if result.elements else [result]:
        if part.instruction is not instruction or part in shared:
            continue
        for operand, number in dying.items():
            if (
                operand.shape is part.shape
                and operand.instruction is instruction.operand(number)  # XLA looks through no bitcast or tuple here.
                and may_take_over(instruction, part.index, number)
            ):
                operand.end -= 1
                del dying[operand]
                break


def _stretches(group: Sequence[Value]) -> Iterator[Buffer]:
    """Between its values, as within a loop's body, a shared buffer is free for others."""
    size = max(own_bytes(value.shape) or 0 for value in group)
    values = sorted((value for value in group if not value.is_constant), key=_by_start)
    if not (size and values):
        return
    first, end = 0, values[0].end
    for number, value in enumerate(values):
        if value.start > end:
            yield Buffer(values[first:number], values[first].start, end, size, _space(values[first]))
            first = number
        end = max(end, value.end)
    yield Buffer(values[first:], values[first].start, end, size, _space(values[first]))


def _space(value: Value) -> int:
    return value.shape.layout.memory_space if value.shape else DEVICE_MEMORY
