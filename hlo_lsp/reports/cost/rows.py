"""The rows of the report on work."""

from dataclasses import dataclass
from typing import TypedDict

from hlo_lsp.analysis.cost.attribution import Tally
from hlo_lsp.analysis.cost.collectives import Collective
from hlo_lsp.analysis.cost.counting import InstructionWork, ModuleCost
from hlo_lsp.analysis.cost.pricing import output_of
from hlo_lsp.analysis.cost.work import Work
from hlo_lsp.analysis.omissions import Gap
from hlo_lsp.analysis.provenance.sources import Frame
from hlo_lsp.inputs.profiles.rates import Spent, spent_on
from hlo_lsp.inputs.profiles.timing import Time
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.graph import Instruction
from hlo_lsp.reports.cost.times import Timed, TimeFields, time_fields
from hlo_lsp.reports.groups import Group
from hlo_lsp.reports.rows import Line, ValueRow, line_fields, value_fields
from hlo_lsp.text.wording import byte_size, shorten


@dataclass(frozen=True, repr=False)
class Figures:
    """Amounts of work. A figure is what could be counted; but None, not 0, where that is nothing."""

    flops: int | None
    transcendentals: int | None
    bytes_accessed: int | None
    lacks_flops: bool
    lacks_bytes: bool

    @property
    def work(self) -> Work:
        return Work(
            self.flops or 0, self.transcendentals or 0, self.bytes_accessed or 0, self.lacks_flops, self.lacks_bytes
        )


class _FigureFields(TypedDict):
    flops: int | None
    transcendentals: int | None
    bytes_accessed: int | None
    lacks_flops: bool
    lacks_bytes: bool


def _figures(work: Work) -> _FigureFields:
    return _FigureFields(
        flops=work.flops or (None if work.lacks_flops else 0),
        transcendentals=work.transcendentals or (None if work.lacks_flops and not work.flops else 0),
        bytes_accessed=work.bytes_accessed or (None if work.lacks_bytes else 0),
        lacks_flops=work.lacks_flops,
        lacks_bytes=work.lacks_bytes,
    )


@dataclass(frozen=True, repr=False)
class CostTotals(Timed, Figures):
    """The figures are what could be counted, so that those of the groups add up to those of the module."""

    flops: int
    transcendentals: int
    bytes_accessed: int
    collective_bytes: int
    is_complete: bool


class TotalFields(TimeFields):
    flops: int
    transcendentals: int
    bytes_accessed: int
    lacks_flops: bool
    lacks_bytes: bool
    collective_bytes: int
    is_complete: bool


def total_fields(tally: Tally, time: TimeFields) -> TotalFields:
    work = tally.work
    return {
        **time,
        "flops": work.flops,
        "transcendentals": work.transcendentals,
        "bytes_accessed": work.bytes_accessed,
        "lacks_flops": work.lacks_flops,
        "lacks_bytes": work.lacks_bytes,
        "collective_bytes": tally.collective_bytes,
        "is_complete": not (work.lacks_flops or work.lacks_bytes),
    }


@dataclass(frozen=True)
class CostGroup(CostTotals, Group):
    pass


@dataclass(frozen=True)
class LineCost(Timed, Figures, Line):
    collective_bytes: int
    is_complete: bool


def line_cost(frame: Frame | None, tally: Tally, time: TimeFields) -> LineCost:
    is_complete = not (tally.work.lacks_flops or tally.work.lacks_bytes)
    return LineCost(
        *line_fields(frame),
        **_figures(tally.work),
        **time,
        collective_bytes=tally.collective_bytes,
        is_complete=is_complete,
    )


@dataclass(frozen=True)
class RunningRow(ValueRow):
    runs: int | None
    operation: str
    """The operation is its opcode, or a custom call's target."""

    @property
    def times(self) -> str:
        return "?" if self.runs is None else f"{self.runs:,}"

    def cells(self) -> tuple[str, ...]:
        return str(self.line), self.label, shorten(self.operation, 40), self.short_shape, self.source_text


def operation_name(instruction: Instruction) -> str:
    return instruction.attributes.get("custom_call_target", str) or instruction.statement.opcode


@dataclass(frozen=True)
class InstructionCost(Timed, Figures, RunningRow):
    calls: int | None
    """The profile has this many events of it."""
    flops_per_run: int | None
    transcendentals_per_run: int | None
    bytes_accessed_per_run: int | None


def instruction_cost(subject: Subject, cost: ModuleCost, charge: InstructionWork) -> InstructionCost:
    instruction, each, timing = charge.instruction, _figures(charge.each), subject.timing
    time = timing.times.get(instruction, Time(0.0, 0, 0)) if timing else None
    return InstructionCost(
        **value_fields(subject, instruction, output_of(instruction)),
        **_figures(charge.work),
        **time_fields(timing, spent_on(instruction, time, cost) if time else Spent()),
        runs=charge.runs.number if charge.runs.is_known else None,
        operation=operation_name(instruction),
        calls=time.calls if time else None,
        flops_per_run=each["flops"],
        transcendentals_per_run=each["transcendentals"],
        bytes_accessed_per_run=each["bytes_accessed"],
    )


@dataclass(frozen=True)
class CollectiveCost(RunningRow):
    group_size: int | None
    axes: list[str] | None
    total_bytes: int | None

    def cells(self) -> tuple[str, ...]:
        return (
            "?" if self.total_bytes is None else byte_size(self.total_bytes),
            "?" if self.bytes is None else byte_size(self.bytes),
            self.times,
            "?" if self.group_size is None else str(self.group_size),
            "?" if self.axes is None else shorten(",".join(self.axes), 60) or "-",
            *super().cells(),
        )


def collective_cost(subject: Subject, collective: Collective) -> CollectiveCost:
    return CollectiveCost(
        **value_fields(subject, collective.instruction, output_of(collective.instruction)),
        runs=collective.runs.number if collective.runs.is_known else None,
        operation=operation_name(collective.instruction),
        group_size=collective.group_size,
        axes=None if collective.axes is None else list(collective.axes),
        total_bytes=collective.total_bytes if collective.is_counted else None,
    )


@dataclass(frozen=True)
class Uncounted(ValueRow):
    reason: str

    def cells(self) -> tuple[str, ...]:
        return str(self.line), self.label, shorten(self.reason, 150), self.source_text


def uncounted(subject: Subject, gap: Gap) -> Uncounted:
    shape = output_of(gap.node) if isinstance(gap.node, Instruction) else None
    return Uncounted(**value_fields(subject, gap.node, shape), reason=gap.reason)
