"""Slow? The work of a module, and with a profile its time, by instruction and by line of Python."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

from hlo_lsp.analysis.cost.attribution import AttributedWork, Tally, attributed_work, tallies
from hlo_lsp.analysis.cost.collectives import Collective, collectives_of
from hlo_lsp.analysis.cost.counting import InstructionWork, ModuleCost, cost_of
from hlo_lsp.analysis.cost.work import NO_WORK, UNKNOWN_TIMES, Work, total
from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.provenance.grouping import By, Key, frame_key
from hlo_lsp.inputs.profiles.rates import Spent, all_spent, attributed_time, spent_by
from hlo_lsp.inputs.profiles.timing import Timing
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.module.graph import Instruction, Module, Node
from hlo_lsp.ops.traits import Runs
from hlo_lsp.reports.amounts import bytes_figure, exchange_phrase, flops_figure, work_phrase
from hlo_lsp.reports.cost.rows import (
    CollectiveCost,
    CostGroup,
    CostTotals,
    InstructionCost,
    LineCost,
    Uncounted,
    collective_cost,
    instruction_cost,
    line_cost,
    operation_name,
    total_fields,
    uncounted,
)
from hlo_lsp.reports.cost.times import (
    ProfileSummary,
    Timed,
    TimeFields,
    duration,
    profile_summary,
    time_fields,
    time_notes,
    timed_together,
    with_profile,
)
from hlo_lsp.reports.groups import ByOption, Columns, DepthOption, GroupedReport, checked_key, group_table, tables_for
from hlo_lsp.reports.report import LazyList
from hlo_lsp.reports.rows import instruction_row
from hlo_lsp.reports.scope_tree import Scoped, ScopeNode, scope_tree
from hlo_lsp.reports.terminal import Style, percent
from hlo_lsp.text.wording import byte_size, count, listing, shorten

K = TypeVar("K")

_INSTRUCTION = ("Line", "Instruction", "Opcode", "Shape", "Source")
_TIME = ("Time", "Share", "FLOPs/s", "Bytes/s")
_MOST_NAMED, _MOST_LOOKED_AT = 3, 100
_LARGE_SORT, _SLOWNESS_OF_SORTING = 1_000_000, 200
"""A sort of this many comparisons is large. Each takes about as long as that many FLOPs of a product."""


@dataclass(frozen=True, repr=False, kw_only=True)
class CostReport(CostTotals, GroupedReport):
    path: str
    module: str | None
    is_per_device: bool
    loops_once: bool
    profile: ProfileSummary | None
    doubts: list[str]
    """The sentences name the work that a percentage of the FLOPs leaves out or plays down."""
    notes: list[str]
    instructions: LazyList[InstructionCost]
    collectives: LazyList[CollectiveCost]
    lines: LazyList[LineCost]
    groups: LazyList[CostGroup]
    scope_tree: ScopeNode | None
    """With `by="scope"`, the tree has seconds where there is a profile, and else FLOPs."""
    unknown: LazyList[Uncounted]
    _collectives: Sequence[Collective]
    _slowest: LazyList[InstructionCost]
    _most_flops: LazyList[InstructionCost]
    _most_bytes: LazyList[InstructionCost]

    def collectives_phrase(self) -> str:
        return exchange_phrase(self._collectives)

    def sections(self, style: Style) -> Iterator[str]:
        work = work_phrase(self.work) + (f"; {self.collectives_phrase()}" if self.collectives else "")
        yield from self._time_sections(style, self.profile, work) if self.profile else self._work_sections(style, work)
        if not self.by:
            heading = ("In all", "Result", "Runs", "Group", "Axes", *_INSTRUCTION)
            yield from style.listing("Collectives", heading, 6, self.collectives, CollectiveCost.cells)
        yield from style.listing("Unknown", ("Line", "Instruction", "Why", "Source"), 1, self.unknown, Uncounted.cells)

    def _work_sections(self, style: Style, work: str) -> Iterator[str]:
        yield style.heading(f"{self.module or self.path}: {work}", [*self.doubts, *self.notes])
        heading: Sequence[str] = ("FLOPs", "Share", "Accessed", "Collectives")
        yield from self.group_tables(style, Columns(heading, self._by_group, _weight))
        if not self.by:
            heading = ("FLOPs", "Share", "Accessed", "Runs", *_INSTRUCTION)
            yield from style.listing("Most FLOPs", heading, 5, self._most_flops, self._by_flops)
            heading = ("Accessed", "Share", "FLOPs", "Runs", *_INSTRUCTION)
            yield from style.listing("Most bytes accessed", heading, 5, self._most_bytes, self._by_bytes)

    def _time_sections(self, style: Style, profile: ProfileSummary, work: str) -> Iterator[str]:
        def by_group(groups: Sequence[CostGroup]) -> tuple[str, ...]:
            return self._time(timed_together(groups))

        def by_instruction(row: InstructionCost) -> tuple[str, ...]:
            return *self._time(row), f"{row.calls:,}", *row.cells()

        reached = f" It reached {rates}." if (rates := self.rates_phrase()) else ""
        answer = f"{self.module or self.path}: {profile.phrase(self.seconds or 0)}"
        yield style.heading(answer, [f"A run has {work}.{reached}", *self.notes])
        for by, groups in self._tables.items():
            slow = [each for each in groups if isinstance(each, CostGroup) and each.seconds]
            yield from group_table(style, by, slow, Columns(_TIME, by_group, _weight))
        if not self.by:
            yield from style.listing("Most time", (*_TIME, "Calls", *_INSTRUCTION), 6, self._slowest, by_instruction)

    def _time(self, row: Timed) -> tuple[str, ...]:
        return duration(row.seconds or 0), percent(row.seconds or 0, self.seconds or 0), *row.rate_cells()

    def _by_group(self, groups: Sequence[CostGroup]) -> tuple[str, ...]:
        work, exchanged = total(each.work for each in groups), sum(each.collective_bytes for each in groups)
        return *self._flops(work), bytes_figure(work), byte_size(exchanged) if exchanged else "-"

    def _by_flops(self, row: InstructionCost) -> tuple[str, ...]:
        return *self._flops(row.work), bytes_figure(row.work), row.times, *row.cells()

    def _by_bytes(self, row: InstructionCost) -> tuple[str, ...]:
        part = percent(row.work.bytes_accessed, self.bytes_accessed)
        return bytes_figure(row.work), part, flops_figure(row.work), row.times, *row.cells()

    def _flops(self, work: Work) -> tuple[str, str]:
        return flops_figure(work), percent(work.flops, self.flops)


def _weight(groups: Sequence[CostGroup]) -> tuple[float, ...]:
    seconds = sum(each.seconds or 0 for each in groups)
    return seconds, sum(each.flops for each in groups), sum(each.bytes_accessed for each in groups)


def cost_report(
    subject: Subject,
    *,
    by: ByOption = None,
    depth: DepthOption = None,
    loops_once: Annotated[bool, "count a loop's body once, as XLA does"] = False,
    profile: Annotated[Path | None, "take times from this profile: its folder, .xplane.pb or .trace.json.gz"] = None,
) -> CostReport:
    """Counts FLOPs, bytes accessed and collectives. Raises `NoAnswer` where there is nothing to count."""
    subject = with_profile(subject, profile) if profile else subject
    return module_cost(subject, attributed_work(subject.module, loops_once), by, depth, loops_once)


def module_cost(
    subject: Subject,
    items: Sequence[AttributedWork],
    by: By | None = None,
    depth: int | None = None,
    loops_once: bool = False,
) -> CostReport:
    """Returns the report whose lines and groups add up these items."""
    key, module, timing = checked_key(by, depth), subject.module, subject.timing
    cost, collectives = cost_of(module, loops_once), _named_collectives(subject, loops_once)
    timed_items = attributed_time(timing, cost, items) if timing else []

    def sums_by(key: Callable[[AttributedWork], K]) -> list[tuple[K, Tally, TimeFields]]:
        """Returns the slowest first, and then the costliest."""
        works, times = tallies(items, key), spent_by(timed_items, key)
        return [
            (name, works.get(name, Tally()), time_fields(timing, times.get(name, Spent()))) for name in times | works
        ]

    def groups_by(key: Key) -> list[CostGroup]:
        return [CostGroup(name, **total_fields(tally, time)) for name, tally, time in sums_by(key)]

    charges, charge_row = _charges(cost, timing), partial(instruction_cost, subject, cost)
    moving = sorted((each for each in charges if each.work.bytes_accessed), key=lambda each: -each.work.bytes_accessed)
    amounts = (
        ((item, spent.seconds) for item, spent in timed_items)
        if timing
        else ((item, item.work.flops) for item in items)
    )
    scoped = (Scoped(item.site.context.label.scope[:depth], amount, item.instruction) for item, amount in amounts)
    whole = Tally(cost.work, sum(collective.total_bytes for collective in collectives))
    totals = total_fields(whole, time_fields(timing, all_spent(spent for _, spent in timed_items)))
    totals["is_complete"] &= not (cost.unknown or subject.errors_affect_figures)
    return CostReport(
        **totals,
        by=by,
        path=subject.path,
        module=module.name,
        is_per_device=not devices_of(module).are_together,
        loops_once=loops_once,
        profile=profile_summary(timing) if timing else None,
        doubts=[] if timing else list(_doubts(subject, cost)),
        notes=[
            *(time_notes(timing, cost) if timing else ()),
            *_notes(module, cost, is_timed=bool(timing)),
            *subject.notes(),
        ],
        instructions=LazyList(charges, charge_row),
        collectives=LazyList(collectives, partial(collective_cost, subject)),
        lines=LazyList(sorted(sums_by(frame_key), key=lambda line: line[0] is None), lambda line: line_cost(*line)),
        groups=LazyList(groups_by(key) if key else []),
        scope_tree=scope_tree(subject, scoped) if by == "scope" else None,
        unknown=LazyList(cost.unknown, partial(uncounted, subject)),
        _tables=tables_for(by, depth, groups_by),
        _collectives=collectives,
        _slowest=LazyList(charges[: len(timing.times) if timing else 0], charge_row),
        _most_flops=LazyList(sorted((charge for charge in charges if charge.work.flops), key=_by_work), charge_row),
        _most_bytes=LazyList(moving, charge_row),
    )


def _doubts(subject: Subject, cost: ModuleCost) -> Iterator[str]:
    def named(nodes: Sequence[Node]) -> str:
        """Names the largest nodes first, and the same operation on the same line once."""
        sized = sorted(
            nodes,
            key=lambda node: -(stored_bytes(node.shape) or 0) if isinstance(node, Instruction) and node.shape else 0,
        )
        names = list(dict.fromkeys(_name(subject, node) for node in sized[:_MOST_LOOKED_AT]))
        return listing([*names[:_MOST_NAMED], "more"] if names[_MOST_NAMED:] else names)

    if cost.unknown:
        yield f"The work of {named([gap.node for gap in cost.unknown])} is not fully known, so the percentages lack it."
    sorts = {
        each: cost.prices[each].work.times(runs).flops
        for each in subject.module.with_opcode("sort")
        if (runs := cost.runs_of(each.computation))
    }
    least = max(_LARGE_SORT, cost.work.flops / 10 / _SLOWNESS_OF_SORTING)
    if large := [each for each, comparisons in sorts.items() if comparisons >= least]:
        yield f"Sorting takes far longer than its FLOPs suggest, so {named(large)} may take much of the time."


def _name(subject: Subject, node: Node) -> str:
    row = instruction_row(subject, node)
    if isinstance(node, Instruction) and row.source and row.source.stack:
        return f"{shorten(operation_name(node), 40)} at {row.source}"
    return row.label or f"line {row.line}"


def _named_collectives(subject: Subject, loops_once: bool = False) -> list[Collective]:
    """Returns the collectives, with axes' names from the first dump where the final one has lost them."""
    found = collectives_of(subject.module, loops_once)
    if any(collective.axes is None for collective in found) and (earlier := subject.before_optimizations):
        return collectives_of(subject.module, loops_once, earlier)
    return found


def _notes(module: Module, cost: ModuleCost, *, is_timed: bool) -> Iterator[str]:
    """Yields what the figures count."""
    kinds = {call.declaration.operation.runs for call in cost.calls}
    yield f"{'FLOPs and bytes are estimated' if is_timed else 'Estimated'} from the text, for {devices_of(module)}."
    if Runs.LOOP in kinds:
        yield f"A loop's body counts {'once, as in XLA' if cost.loops_once else 'for each of its trips'}."
    if Runs.BRANCH in kinds:
        yield "Of a conditional's branches, the costliest counts."
    # A part of a module may well be the inside of a fusion.
    is_whole = module.header() and module.entry()
    if is_whole and not module.is_scheduled and not module.with_opcode("fusion"):
        yield "Nothing is fused yet: the compiled module will access fewer bytes."
    if not module.entry():
        roots = count(len(cost.roots), "computation")
        yield f"The text has no entry, so this is for one run of the {roots} that nothing calls."
    elif not module.marked_entries() and (others := len(module.computations()) - len(cost.bodies)):
        left_out = f"{count(others, 'computation')} that it does not call"
        yield f"No computation is marked ENTRY, so the last counts, without {left_out}."


def _charges(cost: ModuleCost, timing: Timing | None) -> list[InstructionWork]:
    """Returns the slowest first, and then the costliest. A loop, say, takes time without any work of its own."""
    charges = {charge.instruction: charge for charge in sorted(cost.charges, key=_by_work)}
    slowest = {
        instruction: InstructionWork(
            instruction, NO_WORK, cost.runs_of(instruction.computation) or UNKNOWN_TIMES, NO_WORK
        )
        for instruction in (timing.times if timing else ())
    }
    return list((slowest | charges).values())


def _by_work(charge: InstructionWork) -> tuple[int, int, int]:
    return -charge.work.flops, -charge.work.bytes_accessed, charge.instruction.order
