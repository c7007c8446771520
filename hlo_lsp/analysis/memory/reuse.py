"""Ends a buffer a moment early, where the instruction that reads it last writes a result over it.

XLA does that in two places. In its heap of temporaries, neither value may share its buffer with others, and the operand
must come straight from its maker. An output's allocation has no such terms, and takes in whatever fits there while the
output does not need it.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from hlo_lsp.analysis.memory.overwriting import results_reusing
from hlo_lsp.analysis.memory.tracing import Trace
from hlo_lsp.analysis.memory.values import Buffer, Step, Value
from hlo_lsp.cancellation import cancellable, checkpoint
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.traits import Runs

_MANY_CHOICES = 4

_Operand = tuple[int, Value, Buffer]
"""An operand has its number, its value and the buffer of that."""


class _Host(NamedTuple):
    """An output's allocation. A model has thousands, and most are idle only briefly, between these moments."""

    bytes: int
    idle_from: int
    idle_until: int
    stretches: set[Buffer]


class OperandReuse:
    def __init__(
        self, trace: Trace, buffers: Sequence[Buffer], groups: Mapping[Value, Sequence[Value]], on_gpu: bool
    ) -> None:
        self._steps, self._groups, self._on_gpu = trace.steps, groups, on_gpu
        self._homes = {value: buffer for buffer in buffers for value in buffer.values}
        outputs = (part for part in trace.output.parts() if not part.elements) if trace.output else ()
        largest_first = sorted(filter(None, map(self._stretches, outputs)), key=_size, reverse=True)
        self._output_of = {stretch: output for output in largest_first for stretch in output}
        self._hosts = [host for host in map(_host, largest_first) if host.idle_from < host.idle_until]

    def apply(self) -> None:
        for moment, step in enumerate(cancellable(self._steps)):
            if step.result.instruction is step.instruction and (dying := self._dying(step, moment)):
                (self._share_out if step.result.elements else self._give)(step, moment, dying)

    def _dying(self, step: Step, moment: int) -> list[_Operand]:
        return [
            (number, value, old)
            for number, operand in enumerate(step.operands)
            if operand and (old := self._homes.get(value := operand.resolved())) and old.start < old.end == moment
        ]

    def _give(self, step: Step, moment: int, dying: list[_Operand]) -> None:
        """Gives the one result to the first operand that can take it."""
        if (new := self._homes.get(step.result)) and new.start == moment:
            for number, value, old in dying:
                is_alike = old.bytes == new.bytes and old.space == new.space
                if is_alike and any(self._choices(step.instruction, number, value, [step.result])):
                    old.end -= 1
                    return

    def _share_out(self, step: Step, moment: int, dying: list[_Operand]) -> None:
        """Gives each part of a tuple to one operand."""
        fresh: dict[tuple[int, int], list[Value]] = {}
        for part in step.result.parts():
            if part.instruction is step.instruction and (new := self._homes.get(part)) and new.start == moment:
                fresh.setdefault((new.bytes, new.space), []).append(part)

        def choices(number: int, value: Value, old: Buffer) -> Iterator[Value]:
            checkpoint()
            alike = fresh.get((old.bytes, old.space))
            return self._choices(step.instruction, number, value, alike) if alike else iter(())

        # An operand with few choices goes first, lest another take the only result that it has.
        for number, value, old in sorted(dying, key=lambda each: len(list(islice(choices(*each), _MANY_CHOICES)))):
            if old.end == moment and (chosen := next(choices(number, value, old), None)):
                fresh[old.bytes, old.space].remove(chosen)
                old.end -= 1

    def _choices(self, reader: Instruction, number: int, old: Value, results: Sequence[Value]) -> Iterator[Value]:
        for result in results_reusing(reader, number, results, self._on_gpu):
            if self._can_meet(old, reader.operand(number), result):
                yield result

    def _can_meet(self, old: Value, holder: Instruction | None, new: Value) -> bool:
        """Tells whether XLA can give both the same address. `holder` is the operand through which `old` is read."""
        if old.instruction is holder and old not in self._groups and new not in self._groups:
            return True
        if holder and holder.declaration.runs is Runs.ONCE:  # XLA takes the callee's root for its last holder.
            return False
        guests = self._stretches(old) | self._stretches(new)
        own = self._output_of.get(self._homes[old]) or self._output_of.get(self._homes[new])
        size, start, end = self._homes[old].bytes, self._homes[old].start, self._homes[new].start
        large = takewhile(lambda host: host.bytes >= size, self._hosts)
        outputs = (
            [own] if own else (each.stretches for each in large if each.idle_from <= start < end <= each.idle_until)
        )
        return any(
            all(_leaves_room(host, guest) for host in output for guest in guests if guest not in output)
            for output in outputs
        )

    def _stretches(self, value: Value) -> set[Buffer]:
        """Returns all the times for which its buffer is taken."""
        return {self._homes[each] for each in self._groups.get(value, [value]) if each in self._homes}


def _host(stretches: set[Buffer]) -> _Host:
    # The first stretch may yet end a moment early.
    idle_from = max((each.end - 1 for each in stretches if each.start == 0), default=0)
    return _Host(_size(stretches), idle_from, max(each.start for each in stretches), stretches)


def _size(stretches: set[Buffer]) -> int:
    return next(iter(stretches)).bytes


def _leaves_room(host: Buffer, guest: Buffer) -> bool:
    is_apart = host.end <= guest.start or guest.end <= host.start
    return is_apart and host.bytes >= guest.bytes and host.space == guest.space
