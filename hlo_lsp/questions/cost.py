"""Slow? The work of a module, and with a profile its time, by instruction and by line of Python."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

from hlo_lsp.analysis.cost.collectives import Collective, collectives_of
from hlo_lsp.analysis.cost.counting import InstructionWork, ModuleCost, cost_of
from hlo_lsp.analysis.cost.pricing import output_of
from hlo_lsp.analysis.cost.shares import Tally, WorkShare, shares_of, tallies
from hlo_lsp.analysis.cost.work import NO_WORK, UNKNOWN_TIMES, Times, Work
from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.grouping import frame_key
from hlo_lsp.analysis.omissions import Gap
from hlo_lsp.analysis.sources import Frame
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.graph import Instruction, Module
from hlo_lsp.ops.traits import Runs
from hlo_lsp.profiles.rates import Spent, all_spent, spent_by, spent_on, time_shares
from hlo_lsp.profiles.timing import Time, Timing
from hlo_lsp.questions.groups import ByOption, DepthOption, breakdown
from hlo_lsp.questions.places import value_of
from hlo_lsp.questions.times import profile_summary, time_notes, with_profile
from hlo_lsp.reports.amounts import collectives_phrase
from hlo_lsp.reports.cost import (
    CollectiveCost,
    CostGroup,
    CostReport,
    CostTotals,
    Figures,
    InstructionCost,
    LineCost,
    Run,
    Uncounted,
)
from hlo_lsp.reports.report import Rows
from hlo_lsp.reports.times import UNTIMED, Timed, timed
from hlo_lsp.reports.values import Line
from hlo_lsp.text.wording import count

K = TypeVar("K")


def cost_report(
    subject: Subject,
    *,
    by: ByOption = None,
    depth: DepthOption = None,
    loops_once: Annotated[bool, "count a loop's body once, as XLA does"] = False,
    profile: Annotated[Path | None, "take times from this profile: its folder, .xplane.pb or .trace.json.gz"] = None,
) -> CostReport:
    """FLOPs, bytes accessed and collectives. Raises `NoAnswer` where there is nothing to count."""
    subject = with_profile(subject, profile) if profile else subject
    module, timing = subject.module, subject.timing
    cost, collectives = cost_of(module, loops_once), named_collectives(subject, loops_once)
    shares = shares_of(module, loops_once)
    shared = time_shares(timing, cost, shares) if timing else []

    def groups_by(key: Callable[[WorkShare], K]) -> list[tuple[K, Tally, Timed]]:
        """The slowest first, and then the costliest."""
        works, times = tallies(shares, key), spent_by(shared, key)
        return [(name, works.get(name, Tally()), _timed(timing, times.get(name, Spent()))) for name in times | works]

    lines = sorted(groups_by(frame_key), key=lambda line: line[0] is None)
    work, charges, charge_row = cost.work, _charges(cost, timing), partial(_charge_row, subject, cost)
    moving = sorted((each for each in charges if each.work.bytes_accessed), key=lambda each: -each.work.bytes_accessed)
    return CostReport(
        **breakdown(by, depth, lambda key: [_group_row(*each) for each in groups_by(key)]),
        **vars(_timed(timing, all_spent(spent for _, spent in shared))),
        path=subject.path,
        module=module.name,
        flops=work.flops,
        transcendentals=work.transcendentals,
        bytes_accessed=work.bytes_accessed,
        collective_bytes=sum(collective.total_bytes for collective in collectives),
        is_complete=not (cost.unknown or work.lacks_flops or work.lacks_bytes or subject.errors_affect_figures),
        is_per_device=not devices_of(module).are_together,
        loops_once=loops_once,
        profile=profile_summary(timing) if timing else None,
        notes=[
            *(time_notes(timing, cost) if timing else ()),
            *_notes(module, cost, is_timed=bool(timing)),
            *subject.notes(),
        ],
        instructions=Rows(charges, charge_row),
        collectives=Rows(collectives, partial(_collective_row, subject)),
        lines=Rows(lines, lambda line: _line_row(*line)),
        unknown=Rows(cost.unknown, partial(_uncounted_row, subject)),
        work=work,
        collectives_phrase=collectives_phrase(collectives),
        most_time=Rows(charges[: len(timing.times) if timing else 0], charge_row),
        most_flops=Rows(sorted((charge for charge in charges if charge.work.flops), key=_by_work), charge_row),
        most_bytes=Rows(moving, charge_row),
    )


def named_collectives(subject: Subject, loops_once: bool = False) -> list[Collective]:
    """The final dump has often lost the names of the axes, which the first one has."""
    found = collectives_of(subject.module, loops_once)
    if any(collective.axes is None for collective in found) and (earlier := subject.before_optimizations):
        return collectives_of(subject.module, loops_once, earlier)
    return found


def _notes(module: Module, cost: ModuleCost, *, is_timed: bool) -> Iterator[str]:
    """What the figures count."""
    kinds = {call.declaration.operation.runs for call in cost.calls}
    yield f"{'FLOPs and bytes are estimated' if is_timed else 'Estimated'} from the text, for {devices_of(module)}."
    if Runs.LOOP in kinds:
        yield f"A loop's body counts {'once, as in XLA' if cost.loops_once else 'for each of its trips'}."
    if Runs.BRANCH in kinds:
        yield "Of a conditional's branches, the costliest counts."
    # A part of a module may well be the inside of a fusion.
    is_whole = module.header() and module.entry()
    if is_whole and not module.attributes().get("is_scheduled", bool) and not module.with_opcode("fusion"):
        yield "Nothing is fused yet: the compiled module will access fewer bytes."
    if not module.entry():
        roots = count(len(cost.roots), "computation")
        yield f"The text has no entry, so this is for one run of the {roots} that nothing calls."
    elif not module.marked_entries() and (others := len(module.computations()) - len(cost.bodies)):
        left_out = f"{count(others, 'computation')} that it does not call"
        yield f"No computation is marked ENTRY, so the last counts, without {left_out}."


def _charges(cost: ModuleCost, timing: Timing | None) -> list[InstructionWork]:
    """The slowest first, and then the costliest. A loop, say, takes time without any work of its own."""
    charges = {charge.instruction: charge for charge in sorted(cost.charges, key=_by_work)}
    slowest = {
        instruction: InstructionWork(
            instruction, NO_WORK, cost.runs_of(instruction.computation) or UNKNOWN_TIMES, NO_WORK
        )
        for instruction in (timing.times if timing else ())
    }
    return list((slowest | charges).values())


def _timed(timing: Timing | None, spent: Spent) -> Timed:
    return timed(spent, timing.profile.limits) if timing else UNTIMED


def _by_work(charge: InstructionWork) -> tuple[int, int, int]:
    return -charge.work.flops, -charge.work.bytes_accessed, charge.instruction.order


def _figures(work: Work) -> Figures:
    return Figures(
        flops=work.flops or (None if work.lacks_flops else 0),
        transcendentals=work.transcendentals or (None if work.lacks_flops and not work.flops else 0),
        bytes_accessed=work.bytes_accessed or (None if work.lacks_bytes else 0),
        work=work,
    )


def _run(subject: Subject, instruction: Instruction, runs: Times) -> Run:
    return Run(
        **vars(value_of(subject, instruction, output_of(instruction))),
        runs=runs.number if runs.is_known else None,
        operation=instruction.attributes.get("custom_call_target", str) or instruction.statement.opcode,
    )


def _charge_row(subject: Subject, cost: ModuleCost, charge: InstructionWork) -> InstructionCost:
    each, timing = _figures(charge.each), subject.timing
    time = timing.times.get(charge.instruction, Time(0.0, 0, 0)) if timing else None
    return InstructionCost(
        **vars(_run(subject, charge.instruction, charge.runs)),
        **vars(_figures(charge.work)),
        **vars(_timed(timing, spent_on(charge.instruction, time, cost)) if time else UNTIMED),
        calls=time.calls if time else None,
        flops_per_run=each.flops,
        transcendentals_per_run=each.transcendentals,
        bytes_accessed_per_run=each.bytes_accessed,
    )


def _collective_row(subject: Subject, collective: Collective) -> CollectiveCost:
    return CollectiveCost(
        **vars(_run(subject, collective.instruction, collective.runs)),
        group_size=collective.group_size,
        axes=None if collective.axes is None else list(collective.axes),
        total_bytes=collective.total_bytes if collective.is_counted else None,
    )


def _line_row(frame: Frame | None, tally: Tally, time: Timed) -> LineCost:
    return LineCost(
        **vars(Line.of(frame)),
        **vars(_figures(tally.work)),
        **vars(time),
        collective_bytes=tally.collective_bytes,
        is_complete=not (tally.work.lacks_flops or tally.work.lacks_bytes),
    )


def _group_row(key: str | None, tally: Tally, time: Timed) -> CostGroup:
    return CostGroup(**vars(CostTotals.of(tally, time)), key=key)


def _uncounted_row(subject: Subject, gap: Gap) -> Uncounted:
    shape = output_of(gap.node) if isinstance(gap.node, Instruction) else None
    return Uncounted(**vars(value_of(subject, gap.node, shape)), reason=gap.reason)
