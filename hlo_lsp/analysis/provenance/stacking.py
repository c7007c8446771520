"""What a loop stacks slice by slice comes from the line that makes the slices, and not from the loop's own."""

from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.analysis.provenance.sources import Source, inner_source, source_of, written_source
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.flow import Hop, Slot, destinations, fused_body, runs_of, sources, walk
from hlo_lsp.module.graph import Instruction, Module
from hlo_lsp.ops.traits import Runs, Trait

_UPDATE = "dynamic-update-slice"
_MAY_STACK = ("fusion", _UPDATE, "broadcast", "copy", "custom-call")
_DEEPEST_CALLS = 200


class Run(NamedTuple):
    """A part of an instruction's result, in the run that these calls lead to."""

    slot: Slot
    calls: tuple[Instruction, ...]
    """The outermost call comes first."""

    @property
    def instruction(self) -> Instruction:
        return self.slot.instruction

    @property
    def source(self) -> Source | None:
        """Returns its source with the frames of this very call, where there are several."""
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


def stacked_by(run: Run) -> Run:
    """Returns what makes the slices of an array that a loop fills, or the run itself for any other."""
    shape = run.instruction.shape and run.instruction.shape.at(run.slot.element)
    if not (shape and shape.is_array and run.instruction.computation.module.with_opcode("while")):
        return run
    return _maker(run.instruction.computation.module, run)


@cached_until_edit
def _maker(_: Module, run: Run) -> Run:
    *_earlier, maker = walk(run, _written_into)
    return maker


def stands_for(instruction: Instruction) -> Instruction:
    """Returns the instruction whose line and scope this one has: itself, unless it starts or fills a loop's stack."""
    home, maker = instruction.computation, instruction
    if instruction.statement.opcode not in _MAY_STACK or not home.module.with_opcode("while"):
        return instruction
    while True:
        body = fused_body(maker)
        if not (inner := body.root() if body else maker.operand(0) if rearranges(maker) else None):
            break
        maker = inner
    is_scalar = maker is not instruction and maker.shape is not None and maker.shape.is_array and not maker.shape.rank
    if not (maker.opcode == _UPDATE or is_scalar or _is_blank(maker)) or home.is_fused:
        return instruction
    chain = list(walk(instruction, lambda each: each.computation.callers()[:1]))
    return stacked_by(Run(Slot(instruction), tuple(reversed(chain[1:])))).instruction


def _written_into(run: Run) -> list[Run]:
    """Returns nothing, unless a loop has filled the value, or is yet to fill it."""
    *_, update = walk(run, _back)
    if _is_blank(update.instruction):
        looped = next((each for each in walk(run, _onward) if runs_of(each.instruction) is Runs.LOOP), run)
        *_, update = walk(looped, _back)
    if update.instruction.opcode != _UPDATE or not any(map(_is_state, _trail(update, 0))):
        return []
    if not _is_the_loops_own(update):
        return []
    trail = list(_trail(update, 1))
    owners = [each for each in trail if _is_users(each.instruction, update.instruction)] or trail[-1:]
    return [owner for owner in owners[:1] if owner.instruction.statement.operands]


def _is_the_loops_own(update: Run) -> bool:
    """An update that the user has written has a line of its own."""
    loop = next((call for call in reversed(update.calls) if runs_of(call) is Runs.LOOP), None)
    own, loops = inner_source(update.instruction).users_frame, loop and inner_source(loop).users_frame
    return not (own and loops) or own == loops


def _trail(run: Run, operand: int) -> Iterator[Run]:
    return (each for start in run.operand(operand) for each in walk(start, _back))


def _back(run: Run) -> list[Run]:
    """Returns the same elements, one step earlier. A loop's state comes from its body."""
    if rearranges(run.instruction):
        return run.operand(0)
    hops = sorted(sources(run.slot, run.calls[-1:]), key=lambda hop: not hop.enters)
    return [earlier for hop in hops[:1] for earlier in run.after(hop)]


def _onward(run: Run) -> list[Run]:
    return [later for hop in destinations(run.slot) if not hop.is_copy for later in run.after(hop)]


def _is_state(run: Run) -> bool:
    return run.instruction.opcode == "parameter" and any(runs_of(call) is Runs.LOOP for call in run.calls[-1:])


def rearranges(instruction: Instruction) -> bool:
    """Tells whether it only reorders elements or changes their type. A CPU converts a narrow stack to update it."""
    return Trait.REARRANGES in instruction.declaration.traits or instruction.opcode == "convert"


def _is_blank(maker: Instruction) -> bool:
    """Tells whether it makes zeros, or only allocates memory."""
    return not maker.statement.operands and maker.opcode != "parameter"


def _is_users(instruction: Instruction, update: Instruction) -> bool:
    """Tells whether the user's code made this reshape or conversion, and not the loop on the way to its update."""
    own, loops = written_source(instruction), written_source(update)
    return bool(rearranges(instruction) and own and loops and own.frame and own.frame != loops.frame)
