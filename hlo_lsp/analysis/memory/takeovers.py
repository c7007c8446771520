"""Ends a buffer a moment early, where the instruction that reads it last writes a result over it.

XLA does that in two places. In its heap of temporaries, neither value may share its buffer with others, and the operand
must come straight from its maker. An output's allocation has no such terms, and takes in whatever fits there while the
output does not need it.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from hlo_lsp.analysis.memory.overwriting import takers_of
from hlo_lsp.analysis.memory.tracing import Trace
from hlo_lsp.analysis.memory.values import Buffer, Step, Value
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.traits import Runs


class Takeovers:
    def __init__(
        self, trace: Trace, buffers: Sequence[Buffer], groups: Mapping[Value, Sequence[Value]], on_gpu: bool
    ) -> None:
        self._steps, self._groups, self._on_gpu = trace.steps, groups, on_gpu
        self._homes = {value: buffer for buffer in buffers for value in buffer.values}
        outputs = (part for part in trace.output.parts() if not part.elements) if trace.output else ()
        self._outputs = sorted(filter(None, map(self._stretches, outputs)), key=_size, reverse=True)
        self._output_of = {stretch: output for output in self._outputs for stretch in output}

    def apply(self) -> None:
        for moment, step in enumerate(self._steps):
            if step.result.instruction is step.instruction:
                for buffer in self._taken_at(step, moment):
                    buffer.end -= 1

    def _taken_at(self, step: Step, moment: int) -> Iterator[Buffer]:
        instruction, operands, result = step
        fresh: dict[tuple[int, int], list[Value]] = {}
        for part in result.parts() if result.elements else [result]:
            if part.instruction is instruction and (new := self._homes.get(part)) and new.start == moment:
                fresh.setdefault((new.bytes, new.space), []).append(part)
        for number, operand in enumerate(operands):
            if not (operand and (old := self._homes.get(operand := operand.resolved()))):
                continue
            if old.start < old.end == moment and (alike := fresh.get((old.bytes, old.space))):
                checkpoint()
                for part in takers_of(instruction, number, alike, self._on_gpu):
                    if self._can_meet(operand, instruction.operand(number), part):
                        alike.remove(part)
                        yield old
                        break

    def _can_meet(self, old: Value, holder: Instruction | None, new: Value) -> bool:
        """Whether XLA can give both the same address. `holder` is the operand through which `old` is read."""
        if old.instruction is holder and old not in self._groups and new not in self._groups:
            return True
        if holder and holder.declaration.runs is Runs.ONCE:  # XLA takes the callee's root for its last holder.
            return False
        guests = self._stretches(old) | self._stretches(new)
        own = self._output_of.get(self._homes[old]) or self._output_of.get(self._homes[new])
        size = self._homes[old].bytes
        return any(
            all(_leaves_room(host, guest) for host in output for guest in guests if guest not in output)
            for output in ([own] if own else takewhile(lambda output: _size(output) >= size, self._outputs))
        )

    def _stretches(self, value: Value) -> set[Buffer]:
        """All the times for which its buffer is taken."""
        return {self._homes[each] for each in self._groups.get(value, [value]) if each in self._homes}


def _size(stretches: set[Buffer]) -> int:
    return next(iter(stretches)).bytes


def _leaves_room(host: Buffer, guest: Buffer) -> bool:
    is_apart = host.end <= guest.start or guest.end <= host.start
    return is_apart and host.bytes >= guest.bytes and host.space == guest.space
