"""The report of `hlo-lsp cost`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hlo_lsp.analysis.cost.shares import Tally
from hlo_lsp.analysis.cost.work import Work, total
from hlo_lsp.profiles.rates import all_spent
from hlo_lsp.reports.amounts import bytes_figure, flops_figure, work_phrase
from hlo_lsp.reports.groups import Columns, Group, GroupedReport, group_table
from hlo_lsp.reports.report import Rows, TextOnly
from hlo_lsp.reports.terminal import Style, share
from hlo_lsp.reports.times import UNTIMED, ProfileSummary, Timed, duration, timed
from hlo_lsp.reports.values import Line, Value
from hlo_lsp.text.wording import byte_size, shorten

_INSTRUCTION = ("Line", "Instruction", "Opcode", "Shape", "Source")
_TIME = ("Time", "Share", "FLOPs/s", "Bytes/s")


@dataclass(frozen=True)
class Figures:
    """What could be counted; but None, not 0, where that is nothing."""

    flops: int | None
    transcendentals: int | None
    bytes_accessed: int | None
    work: TextOnly[Work]


@dataclass(frozen=True)
class Run(Value):
    """An instruction that runs."""

    runs: int | None
    operation: TextOnly[str]
    """Its opcode, or a custom call's target."""

    @property
    def times(self) -> str:
        return "?" if self.runs is None else f"{self.runs:,}"

    def cells(self) -> tuple[str, ...]:
        return str(self.line), self.label, shorten(self.operation, 40), self.short_shape, self.origin


@dataclass(frozen=True)
class InstructionCost(Timed, Figures, Run):
    calls: int | None
    """Its events in the profile."""
    flops_per_run: int | None
    transcendentals_per_run: int | None
    bytes_accessed_per_run: int | None


@dataclass(frozen=True)
class CollectiveCost(Run):
    group_size: int | None
    axes: list[str] | None
    total_bytes: int | None


@dataclass(frozen=True)
class LineCost(Timed, Figures, Line):
    collective_bytes: int
    is_complete: bool


@dataclass(frozen=True)
class CostTotals(Timed):
    """Of what could be counted, so that those of the groups add up to those of the module."""

    flops: int
    transcendentals: int
    bytes_accessed: int
    collective_bytes: int
    is_complete: bool
    work: TextOnly[Work]

    @staticmethod
    def of(tally: Tally, time: Timed = UNTIMED) -> "CostTotals":
        work = tally.work
        is_complete = not (work.lacks_flops or work.lacks_bytes)
        return CostTotals(
            **vars(time),
            flops=work.flops,
            transcendentals=work.transcendentals,
            bytes_accessed=work.bytes_accessed,
            collective_bytes=tally.collective_bytes,
            is_complete=is_complete,
            work=work,
        )


@dataclass(frozen=True)
class CostGroup(CostTotals, Group):
    pass


@dataclass(frozen=True)
class Uncounted(Value):
    reason: str


@dataclass(frozen=True, repr=False)
class CostReport(Timed, GroupedReport):
    path: str
    module: str | None
    flops: int
    transcendentals: int
    bytes_accessed: int
    collective_bytes: int
    is_complete: bool
    is_per_device: bool
    loops_once: bool
    profile: ProfileSummary | None
    notes: list[str]
    instructions: Rows[InstructionCost]
    collectives: Rows[CollectiveCost]
    lines: Rows[LineCost]
    groups: Rows[CostGroup]
    unknown: Rows[Uncounted]
    work: TextOnly[Work]
    collectives_phrase: TextOnly[str]
    most_time: TextOnly[Rows[InstructionCost]]
    most_flops: TextOnly[Rows[InstructionCost]]
    most_bytes: TextOnly[Rows[InstructionCost]]

    def sections(self, style: Style) -> Iterator[str]:
        work = work_phrase(self.work) + (f"; {self.collectives_phrase}" if self.collectives else "")
        yield from self._time_sections(style, self.profile, work) if self.profile else self._work_sections(style, work)
        if not self.by:
            heading = ("In all", "Result", "Runs", "Group", "Axes", *_INSTRUCTION)
            yield from style.listing("Collectives", heading, 6, self.collectives, _collective)
        yield from style.listing("Unknown", ("Line", "Instruction", "Why", "Source"), 1, self.unknown, _uncounted)

    def _work_sections(self, style: Style, work: str) -> Iterator[str]:
        yield style.heading(f"{self.module or self.path}: {work}", self.notes)
        heading: Sequence[str] = ("FLOPs", "Share", "Accessed", "Collectives")
        yield from self.group_tables(style, Columns(heading, self._by_group, _weight))
        if not self.by:
            heading = ("FLOPs", "Share", "Accessed", "Runs", *_INSTRUCTION)
            yield from style.listing("Most FLOPs", heading, 5, self.most_flops, self._by_flops)
            heading = ("Accessed", "Share", "FLOPs", "Runs", *_INSTRUCTION)
            yield from style.listing("Most bytes accessed", heading, 5, self.most_bytes, self._by_bytes)

    def _time_sections(self, style: Style, profile: ProfileSummary, work: str) -> Iterator[str]:
        def by_group(groups: Sequence[CostGroup]) -> tuple[str, ...]:
            return self._time(timed(all_spent(each.spent for each in groups if each.spent), profile.limits))

        def by_instruction(row: InstructionCost) -> tuple[str, ...]:
            return *self._time(row), f"{row.calls:,}", *row.cells()

        reached = f" It reached {rates}." if (rates := self.rates_phrase()) else ""
        answer = f"{self.module or self.path}: {profile.phrase(self.seconds or 0)}"
        yield style.heading(answer, [f"A run has {work}.{reached}", *self.notes])
        for by, groups in self.tables.items():
            slow = [each for each in groups if isinstance(each, CostGroup) and each.seconds]
            yield from group_table(style, by, slow, Columns(_TIME, by_group, _weight))
        if not self.by:
            yield from style.listing("Most time", (*_TIME, "Calls", *_INSTRUCTION), 6, self.most_time, by_instruction)

    def _time(self, row: Timed) -> tuple[str, ...]:
        return duration(row.seconds or 0), share(row.seconds or 0, self.seconds or 0), *row.rate_cells()

    def _by_group(self, groups: Sequence[CostGroup]) -> tuple[str, ...]:
        work, exchanged = total(each.work for each in groups), sum(each.collective_bytes for each in groups)
        return *self._flops(work), bytes_figure(work), byte_size(exchanged) if exchanged else "-"

    def _by_flops(self, row: InstructionCost) -> tuple[str, ...]:
        return *self._flops(row.work), bytes_figure(row.work), row.times, *row.cells()

    def _by_bytes(self, row: InstructionCost) -> tuple[str, ...]:
        part = share(row.work.bytes_accessed, self.bytes_accessed)
        return bytes_figure(row.work), part, flops_figure(row.work), row.times, *row.cells()

    def _flops(self, work: Work) -> tuple[str, str]:
        return flops_figure(work), share(work.flops, self.flops)


def _weight(groups: Sequence[CostGroup]) -> tuple[float, ...]:
    seconds = sum(each.seconds or 0 for each in groups)
    return seconds, sum(each.flops for each in groups), sum(each.bytes_accessed for each in groups)


def _collective(row: CollectiveCost) -> tuple[str, ...]:
    return (
        "?" if row.total_bytes is None else byte_size(row.total_bytes),
        "?" if row.bytes is None else byte_size(row.bytes),
        row.times,
        "?" if row.group_size is None else str(row.group_size),
        "?" if row.axes is None else shorten(",".join(row.axes), 60) or "-",
        *row.cells(),
    )


def _uncounted(row: Uncounted) -> tuple[str, ...]:
    return str(row.line), row.label, shorten(row.reason, 150), row.origin
