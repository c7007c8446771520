"""The report of `hlo-lsp cost`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hlo_lsp.analysis.cost.shares import Tally
from hlo_lsp.analysis.cost.work import Work, total
from hlo_lsp.reports.amounts import bytes_figure, flops_figure, work_phrase
from hlo_lsp.reports.groups import Columns, Group, GroupedReport
from hlo_lsp.reports.report import Rows, TextOnly
from hlo_lsp.reports.terminal import Style, share
from hlo_lsp.reports.values import Line, Value
from hlo_lsp.text.wording import byte_size, shorten

_INSTRUCTION = ("Line", "Instruction", "Opcode", "Shape", "Source")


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
class InstructionCost(Figures, Run):
    flops_per_run: int | None
    transcendentals_per_run: int | None
    bytes_accessed_per_run: int | None


@dataclass(frozen=True)
class CollectiveCost(Run):
    group_size: int | None
    axes: list[str] | None
    total_bytes: int | None


@dataclass(frozen=True)
class LineCost(Figures, Line):
    collective_bytes: int
    is_complete: bool


@dataclass(frozen=True)
class CostTotals:
    """Of what could be counted, so that those of the groups add up to those of the module."""

    flops: int
    transcendentals: int
    bytes_accessed: int
    collective_bytes: int
    is_complete: bool
    work: TextOnly[Work]

    @staticmethod
    def of(tally: Tally) -> "CostTotals":
        work = tally.work
        is_complete = not (work.lacks_flops or work.lacks_bytes)
        return CostTotals(
            work.flops, work.transcendentals, work.bytes_accessed, tally.collective_bytes, is_complete, work
        )


@dataclass(frozen=True)
class CostGroup(CostTotals, Group):
    pass


@dataclass(frozen=True)
class Uncounted(Value):
    reason: str


@dataclass(frozen=True, repr=False)
class CostReport(GroupedReport):
    path: str
    module: str | None
    flops: int
    transcendentals: int
    bytes_accessed: int
    collective_bytes: int
    is_complete: bool
    is_per_device: bool
    loops_once: bool
    notes: list[str]
    instructions: Rows[InstructionCost]
    collectives: Rows[CollectiveCost]
    lines: Rows[LineCost]
    groups: Rows[CostGroup]
    unknown: Rows[Uncounted]
    work: TextOnly[Work]
    collectives_phrase: TextOnly[str]
    most_flops: TextOnly[Rows[InstructionCost]]
    most_bytes: TextOnly[Rows[InstructionCost]]

    def sections(self, style: Style) -> Iterator[str]:
        exchanged = f"; {self.collectives_phrase}" if self.collectives else ""
        yield style.heading(f"{self.module or self.path}: {work_phrase(self.work)}{exchanged}", self.notes)
        heading: Sequence[str] = ("FLOPs", "Share", "Accessed", "Collectives")
        yield from self.group_tables(style, Columns(heading, self._by_group, _weight))
        if not self.by:
            yield from self._instruction_tables(style)
        yield from style.listing("Unknown", ("Line", "Instruction", "Why", "Source"), 1, self.unknown, _uncounted)

    def _instruction_tables(self, style: Style) -> Iterator[str]:
        heading: Sequence[str] = ("FLOPs", "Share", "Accessed", "Runs", *_INSTRUCTION)
        yield from style.listing("Most FLOPs", heading, 5, self.most_flops, self._by_flops)
        heading = ("Accessed", "Share", "FLOPs", "Runs", *_INSTRUCTION)
        yield from style.listing("Most bytes accessed", heading, 5, self.most_bytes, self._by_bytes)
        heading = ("In all", "Result", "Runs", "Group", "Axes", *_INSTRUCTION)
        yield from style.listing("Collectives", heading, 6, self.collectives, _collective)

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
    return sum(each.flops for each in groups), sum(each.bytes_accessed for each in groups)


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
