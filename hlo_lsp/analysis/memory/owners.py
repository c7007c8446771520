"""The instruction that answers for a buffer. What a loop fills slice by slice belongs to what is written into it."""

from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.analysis.memory.usage import BufferKind, LiveBuffer
from hlo_lsp.analysis.sources import written_source
from hlo_lsp.module.flow import Hop, Slot, destinations, runs_of, sources, walk
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.traits import Runs, Trait

_UPDATE = "dynamic-update-slice"
_DEEPEST_CALLS = 50


class Run(NamedTuple):
    """A part of an instruction's result, in the run that these calls lead to. The outer ones may be left out."""

    slot: Slot
    calls: tuple[Instruction, ...] = ()

    @property
    def instruction(self) -> Instruction:
        return self.slot.instruction

    def operand(self, number: int) -> list["Run"]:
        operand = self.instruction.operand(number)
        return [Run(Slot(operand), self.calls)] if operand else []

    def after(self, hop: Hop) -> list["Run"]:
        calls = self.calls[:-1] if hop.leaves else self.calls
        is_elsewhere = hop.leaves and self.calls and hop.leaves is not self.calls[-1]
        if hop.to is None or is_elsewhere or len(calls) > _DEEPEST_CALLS:
            return []
        return [Run(hop.to, (*calls, hop.enters) if hop.enters else calls)]


def owner_of(buffer: LiveBuffer) -> Instruction:
    return owning_run(buffer).instruction


def owning_run(buffer: LiveBuffer) -> Run:
    own = Run(Slot(buffer.instruction, buffer.element))
    if buffer.kind is BufferKind.ARGUMENT or not (buffer.shape and buffer.shape.is_array):
        return own
    *_, owner = walk(own, _written_into)
    return owner


def _written_into(run: Run) -> list[Run]:
    """Nothing, unless a loop has filled the value, or is yet to fill it."""
    *_, maker = walk(run, _back)
    updates = _updates_of(run) if _is_blank(maker.instruction) else [maker]
    for update in updates:
        if update.instruction.opcode == _UPDATE and _is_loop_state(update):
            for written in update.operand(1):
                trail = list(walk(written, _back))
                return [next((each for each in trail if _is_users(each, update)), trail[-1])]
    return []


def _back(run: Run) -> list[Run]:
    """To the same elements, one step earlier. A loop's state comes from its body."""
    if _keeps_elements(run.instruction):
        return run.operand(0)
    hops = sorted(sources(run.slot, run.calls[-1:] or None), key=lambda hop: not hop.enters)
    return [earlier for hop in hops[:1] for earlier in run.after(hop)]


def _updates_of(blank: Run) -> Iterator[Run]:
    def onward(run: Run) -> Iterator[Run]:
        for hop in destinations(run.slot):
            yield from () if hop.is_copy and not run.calls else run.after(hop)
        yield from (Run(Slot(user), run.calls) for user in run.instruction.users() if _keeps_elements(user))

    for run in walk(blank, onward):
        yield from (
            Run(Slot(user), run.calls) for user in run.instruction.users() if user.operand(0) is run.instruction
        )


def _is_loop_state(update: Run) -> bool:
    calls = (call for start in update.operand(0) for run in walk(start, _back) for call in run.calls)
    return any(runs_of(call) is Runs.LOOP for call in calls)


def _keeps_elements(instruction: Instruction) -> bool:
    """A CPU converts a narrow stack to update it."""
    return Trait.REARRANGES in instruction.declaration.traits or instruction.opcode == "convert"


def _is_blank(maker: Instruction) -> bool:
    """Zeros, or memory that is only allocated."""
    return not maker.statement.operands and maker.opcode != "parameter"


def _is_users(run: Run, update: Run) -> bool:
    """It is a reshape or a conversion that the user's code has made, and not the loop on the way to its update."""
    own, loops = written_source(run.instruction), written_source(update.instruction)
    return bool(_keeps_elements(run.instruction) and own and loops and own.frame and own.frame != loops.frame)
