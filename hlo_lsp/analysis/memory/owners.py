"""The instruction that answers for a buffer. What a loop fills slice by slice belongs to what is written into it."""

from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.analysis.grouping import Site, site_in
from hlo_lsp.analysis.memory.usage import BufferKind, LiveBuffer
from hlo_lsp.analysis.sources import Source, source_of, written_source
from hlo_lsp.module.flow import Hop, Slot, destinations, runs_of, sources, walk
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.traits import Runs, Trait

_UPDATE = "dynamic-update-slice"
_DEEPEST_CALLS = 200


class Run(NamedTuple):
    """A part of an instruction's result, in the run that these calls lead to."""

    slot: Slot
    calls: tuple[Instruction, ...]
    """The outermost first."""

    @property
    def instruction(self) -> Instruction:
        return self.slot.instruction

    @property
    def site(self) -> Site:
        site = Site()
        for instruction in (*self.calls, self.instruction):
            site = site_in(instruction, site)
        return site

    @property
    def source(self) -> Source | None:
        """With the frames of this very call, where there are several."""
        own = source_of(self.instruction)
        for outer in map(source_of, reversed(self.calls)) if own and own.is_one_of_several else ():
            if own and outer and not outer.is_one_of_several:
                written = written_source(self.instruction)
                return Source(own.op_name, (written.stack if written else ()) + outer.stack)
        return own

    def operand(self, number: int) -> list["Run"]:
        operand = self.instruction.operand(number)
        return [Run(Slot(operand), self.calls)] if operand else []

    def after(self, hop: Hop) -> list["Run"]:
        calls = self.calls[:-1] if hop.leaves else self.calls
        is_elsewhere = hop.leaves and hop.leaves not in self.calls[-1:]
        if hop.to is None or is_elsewhere or len(calls) > _DEEPEST_CALLS:
            return []
        return [Run(hop.to, (*calls, hop.enters) if hop.enters else calls)]


def owner_of(buffer: LiveBuffer) -> Instruction:
    return owning_run(buffer).instruction


def owning_run(buffer: LiveBuffer) -> Run:
    own = Run(Slot(buffer.instruction, buffer.element), buffer.calls)
    has_loops = bool(buffer.instruction.computation.module.with_opcode("while"))
    if not (has_loops and buffer.kind is not BufferKind.ARGUMENT and buffer.shape and buffer.shape.is_array):
        return own
    *_, owner = walk(own, _written_into)
    return owner


def _written_into(run: Run) -> list[Run]:
    """Nothing, unless a loop has filled the value, or is yet to fill it."""
    *_, update = walk(run, _back)
    if _is_blank(update.instruction):
        looped = next((each for each in walk(run, _onward) if runs_of(each.instruction) is Runs.LOOP), run)
        *_, update = walk(looped, _back)
    if update.instruction.opcode != _UPDATE or not any(map(_is_state, _trail(update, 0))):
        return []
    trail = list(_trail(update, 1))
    owners = [each for each in trail if _is_users(each.instruction, update.instruction)] or trail[-1:]
    return [owner for owner in owners[:1] if owner.instruction.statement.operands]


def _trail(run: Run, operand: int) -> Iterator[Run]:
    return (each for start in run.operand(operand) for each in walk(start, _back))


def _back(run: Run) -> list[Run]:
    """To the same elements, one step earlier. A loop's state comes from its body."""
    if _keeps_elements(run.instruction):
        return run.operand(0)
    hops = sorted(sources(run.slot, run.calls[-1:]), key=lambda hop: not hop.enters)
    return [earlier for hop in hops[:1] for earlier in run.after(hop)]


def _onward(run: Run) -> list[Run]:
    return [later for hop in destinations(run.slot) if not hop.is_copy for later in run.after(hop)]


def _is_state(run: Run) -> bool:
    return run.instruction.opcode == "parameter" and any(runs_of(call) is Runs.LOOP for call in run.calls[-1:])


def _keeps_elements(instruction: Instruction) -> bool:
    """A CPU converts a narrow stack to update it."""
    return Trait.REARRANGES in instruction.declaration.traits or instruction.opcode == "convert"


def _is_blank(maker: Instruction) -> bool:
    """Zeros, or memory that is only allocated."""
    return not maker.statement.operands and maker.opcode != "parameter"


def _is_users(instruction: Instruction, update: Instruction) -> bool:
    """It is a reshape or a conversion that the user's code has made, and not the loop on the way to its update."""
    own, loops = written_source(instruction), written_source(update)
    return bool(_keeps_elements(instruction) and own and loops and own.frame and own.frame != loops.frame)
