"""Residuals: the values that the forward pass makes and the backward pass reads."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from hlo_lsp.analysis.memory.allocation import Block
from hlo_lsp.analysis.memory.owners import owner_of
from hlo_lsp.analysis.memory.usage import LiveBuffer, Memory
from hlo_lsp.analysis.provenance.grouping import site_of
from hlo_lsp.analysis.provenance.scopes import phase_of
from hlo_lsp.analysis.provenance.sources import inner_source
from hlo_lsp.analysis.provenance.stacking import Run
from hlo_lsp.cancellation import cancellable
from hlo_lsp.findings.dataflow import moves
from hlo_lsp.findings.measures import Measurements
from hlo_lsp.frameworks.labels import LATE, Phase, Scope
from hlo_lsp.module.flow import fused_body, runs_of
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.traits import Runs

_MUCH_SMALLER = 8


class Residual(NamedTuple):
    block: Block
    buffer: LiveBuffer
    owner: Run
    scope: Scope
    put_aside: int
    """The forward pass is done with it at this moment."""
    taken_up: int
    """The backward pass first reads it at this moment."""
    is_checkpointed: bool
    """It is the input of a checkpoint, or what a checkpoint's policy keeps on purpose."""
    loop: Instruction | None
    """This loop stacks it, if any does."""

    @property
    def start(self) -> int:
        return self.block.spans[0][0]


def bytes_of(residuals: Iterable[Residual]) -> int:
    return sum(each.block.bytes for each in residuals)


def large_among(residuals: Sequence[Residual]) -> list[Residual]:
    """Returns those that tell when a layer runs. XLA may make or read the small ones at any time."""
    largest = max(each.block.bytes for each in residuals)
    return [each for each in residuals if _MUCH_SMALLER * each.block.bytes >= largest]


def stacking_loop(buffer: LiveBuffer, owner: Run) -> Instruction | None:
    inside = owner.calls[len(buffer.calls) :] or (
        owner.calls[-1:] if owner.instruction is not buffer.instruction else ()
    )
    return next((call for call in inside if runs_of(call) is Runs.LOOP), None)


def residuals_of(measured: Measurements) -> Iterator[Residual]:
    """Yields the residuals, but for those of a derivative that is differentiated again."""
    memory, framework = measured.memory, measured.framework

    @cache
    def phase_as_written(instruction: Instruction) -> Phase:
        """Returns the phase in the program. XLA itself recomputes parts of one that does not fit, in either pass."""
        phase, named = phase_of(instruction), framework.read_op_name(inner_source(instruction).op_name).phase
        return named if phase is Phase.RECOMPUTED and named is not Phase.OTHER else phase

    unclaimed = measured.unclaimed()
    for block, reads in cancellable(memory.reads(unclaimed).items()):
        if not reads:
            continue
        start = block.spans[0][0]
        _, taken_up = max(pairwise([start, *reads]), key=lambda wait: wait[1] - wait[0])
        readers = {memory.schedule[moment] for moment in reads if moment >= taken_up}
        if LATE.isdisjoint(map(phase_as_written, readers)):
            continue
        names = [inner_source(reader).op_name for reader in readers]
        context = site_of(owner := owner_of(unclaimed[block])).context
        phase = phase_as_written(owner.instruction) if context.is_rematerialized else context.label.phase
        # A derivative inside a loop's body, such as a force, does not concern a checkpoint around that body.
        outermost = [inner_source(loop).op_name] if (loop := stacking_loop(unclaimed[block], owner)) else names
        if (phase_of(loop) if loop else phase) in LATE or any(map(framework.second_derivative.search, outermost)):
            continue
        if loop and any(_is_used_as_a_result(memory, moment, loop) for moment in reads):
            continue  # The loop returns it, with a checkpoint or without.
        early = (moment for moment in reads if moment < taken_up and phase_of(memory.schedule[moment]) not in LATE)
        is_checkpointed = any(map(framework.under_checkpoint.search, names))
        put_aside = max(early, default=start)
        yield Residual(block, unclaimed[block], owner, context.label.scope, put_aside, taken_up, is_checkpointed, loop)


def _is_used_as_a_result(memory: Memory, moment: int, loop: Instruction) -> bool:
    """Tells whether a stack's reader is in a later loop of the forward pass, or computes with it outside the loops.

    XLA itself may turn or convert a residual there.
    """

    def loops_around(instruction: Instruction) -> list[Instruction]:
        return [call for call in memory.calls_around(instruction.computation, moment) if runs_of(call) is Runs.LOOP]

    reader = memory.schedule[moment]
    inner = loops_around(reader)[len(loops_around(loop)) :]
    if host := next(iter(inner), reader if runs_of(reader) is Runs.LOOP else None):
        return host is not loop and LATE.isdisjoint(map(phase_of, (host, reader)))
    body = fused_body(reader)
    return not all(moves(each) or not each.statement.operands for each in (body.instructions() if body else [reader]))
