"""Ends a buffer a moment early, where the instruction that reads it last writes a result over it.

XLA does that in two places. In its heap of temporaries, neither value may share its buffer with others, and the operand
must come straight from its maker. An output's allocation has no such terms, and takes in whatever fits there while the
output does not need it.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, takewhile

from hlo_lsp.analysis.memory.overwriting import results_reusing
from hlo_lsp.analysis.memory.tracing import Trace
from hlo_lsp.analysis.memory.values import Buffer, Step, Value
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.traits import Runs

_MANY_CHOICES = 4


class OperandReuse:
    def __init__(
        self, trace: Trace, buffers: Sequence[Buffer], groups: Mapping[Value, Sequence[Value]], on_gpu: bool
    ) -> None:
        self._steps, self._groups, self._on_gpu = trace.steps, groups, on_gpu
        self._homes = {value: buffer for buffer in buffers for value in buffer.values}
        outputs = (part for part in trace.output.parts() if not part.elements) if trace.output else ()
        largest_first = sorted(filter(None, map(self._stretches, outputs)), key=_size, reverse=True)
        self._output_of = {stretch: output for output in largest_first for stretch in output}
        # An argument that is updated in place is never idle, and a model has thousands.
        self._hosts = [each for each in largest_first if len(each) > 1 or next(iter(each)).start > 0]

    def apply(self) -> None:
        for moment, step in enumerate(self._steps):
            if step.result.instruction is step.instruction:
                for buffer in self._taken_at(step, moment):
                    buffer.end -= 1

    def _taken_at(self, step: Step, moment: int) -> Iterator[Buffer]:
        instruction, operands, result = step
        dying = [
            (number, value, old)
            for number, operand in enumerate(operands)
            if operand and (old := self._homes.get(value := operand.resolved())) and old.start < old.end == moment
        ]
        if not dying:
            return
        fresh: dict[tuple[int, int], list[Value]] = {}
        for part in result.parts() if result.elements else [result]:
            if part.instruction is instruction and (new := self._homes.get(part)) and new.start == moment:
                fresh.setdefault((new.bytes, new.space), []).append(part)

        def choices(number: int, value: Value, old: Buffer) -> Iterator[Value]:
            checkpoint()
            alike = fresh.get((old.bytes, old.space))
            parts = results_reusing(instruction, number, alike, self._on_gpu) if alike else ()
            return (part for part in parts if self._can_meet(value, instruction.operand(number), part))

        if result.elements:  # An operand with few choices goes first, lest another take the only result that it has.
            dying.sort(key=lambda operand: len(list(islice(choices(*operand), _MANY_CHOICES))))
        for number, value, old in dying:
            if old.end == moment and (chosen := next(choices(number, value, old), None)):
                fresh[old.bytes, old.space].remove(chosen)
                yield old

    def _can_meet(self, old: Value, holder: Instruction | None, new: Value) -> bool:
        """Tells whether XLA can give both the same address. `holder` is the operand through which `old` is read."""
        if old.instruction is holder and old not in self._groups and new not in self._groups:
            return True
        if holder and holder.declaration.runs is Runs.ONCE:  # XLA takes the callee's root for its last holder.
            return False
        guests = self._stretches(old) | self._stretches(new)
        own = self._output_of.get(self._homes[old]) or self._output_of.get(self._homes[new])
        size = self._homes[old].bytes
        return any(
            all(_leaves_room(host, guest) for host in output for guest in guests if guest not in output)
            for output in ([own] if own else takewhile(lambda output: _size(output) >= size, self._hosts))
        )

    def _stretches(self, value: Value) -> set[Buffer]:
        """Returns all the times for which its buffer is taken."""
        return {self._homes[each] for each in self._groups.get(value, [value]) if each in self._homes}


def _size(stretches: set[Buffer]) -> int:
    return next(iter(stretches)).bytes


def _leaves_room(host: Buffer, guest: Buffer) -> bool:
    is_apart = host.end <= guest.start or guest.end <= host.start
    return is_apart and host.bytes >= guest.bytes and host.space == guest.space
