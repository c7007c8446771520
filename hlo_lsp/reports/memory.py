"""The report of `hlo-lsp memory` on one module, and the ranking of a folder's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from hlo_lsp.analysis.memory.usage import BufferKind
from hlo_lsp.reports.groups import Columns, Group, GroupedReport
from hlo_lsp.reports.report import Place, Report, Rows, TextOnly
from hlo_lsp.reports.terminal import Style, paragraph, share
from hlo_lsp.reports.values import Line, Located, Value, relative_path
from hlo_lsp.text.wording import braced, byte_size, count, listing, shorten

_MOST_ADVISED = 3
_WORTH_ADVICE = 1 / 100
"""Of the peak."""
_NOUNS = {BufferKind.TEMPORARY: "temporaries", BufferKind.ARGUMENT: "arguments", BufferKind.OUTPUT: "outputs"}


@dataclass(frozen=True)
class Buffer(Value):
    bytes: int
    padding_bytes: int
    index: list[int]
    """In its instruction's tuple."""
    kind: BufferKind
    last_use: Located | None

    @property
    def label(self) -> str:
        return (super().label or self.opcode or self.kind) + (braced(self.index) if self.index else "")


@dataclass(frozen=True)
class PaddedBuffer(Buffer):
    dimension: int
    dimension_size: int
    padded_size: int
    better_shape: str | None
    better_bytes: int | None
    better_order: TextOnly[Sequence[int]]

    def advice(self) -> str:
        padded = f"padded from {self.dimension_size:,} to {self.padded_size:,}"
        cause = f"{self.label} is mostly padding: dimension {self.dimension} of {self.short_shape} is {padded}."
        if self.better_bytes is None:
            return cause
        return f"{cause} In the order {braced(self.better_order)} it would take {byte_size(self.better_bytes)}."


@dataclass(frozen=True)
class Argument(Value):
    parameter: int
    index: list[int]

    @property
    def label(self) -> str:
        name = (self.source and self.source.op_name) or super().label or f"parameter {self.parameter}"
        return shorten(name, 60) + (braced(self.index) if self.index else "")


@dataclass(frozen=True)
class LineBytes(Line):
    bytes: int


@dataclass(frozen=True)
class MemoryGroup(Group):
    bytes: int


@dataclass(frozen=True)
class Space:
    space: int
    peak_bytes: int
    at: Located


@dataclass(frozen=True)
class Gap(Place):
    reason: str


@dataclass(frozen=True)
class MemoryTotals:
    path: str
    module: str | None
    peak_bytes: int | None
    at: Located | None
    moment: int | None
    argument_bytes: int | None
    output_bytes: int | None
    aliased_bytes: int | None
    constant_bytes: int | None
    allocated_bytes: int | None
    spaces: list[Space]
    is_scheduled: bool
    is_complete: bool
    is_per_device: bool
    notes: list[str]
    peak_phrase: TextOnly[str]


@dataclass(frozen=True, repr=False)
class MemoryReport(GroupedReport, MemoryTotals):
    max_peak_bytes: int | None
    live: Rows[Buffer]
    lines: Rows[LineBytes]
    groups: Rows[MemoryGroup]
    could_donate: Rows[Argument]
    padded: Rows[PaddedBuffer]
    unknown: Rows[Gap]
    arrays: TextOnly[Rows[Buffer]]
    """Those of `live` that are no tuple's pointers."""
    bytes_by_kind: TextOnly[Mapping[BufferKind, int]]
    donatable_bytes: TextOnly[int]

    def sections(self, style: Style) -> Iterator[str]:
        yield style.heading(self._headline(), [*self._parts(), *self.notes])
        yield from self._groups(style, self.peak_bytes or 0)
        if not self.by:
            heading = ("Size", "Share", "Line", "Until", "Buffer", "Kind", "Shape", "Source")
            yield from style.listing("Largest buffers at the peak", heading, 4, self.arrays, self._row)
            yield from paragraph(self._advice())
        yield from style.listing("Left out", ("Line", "Why"), 1, self.unknown, lambda gap: (str(gap.line), gap.reason))

    def summary(self) -> str:
        causes = [f"{byte_size(line.bytes)} from {line!s}" for line in self.lines[:3] if line.file]
        causes = causes or [f"{byte_size(buffer.bytes)} in {buffer.label}" for buffer in self.live[:3]]
        return "; ".join([self._headline(), *causes])

    def focus(self) -> Place | None:
        return self.at

    def complaints(self) -> Iterator[str]:
        if (most := self.max_peak_bytes) is None:
            return
        if (excess := (self.peak_bytes or 0) - most) > 0:
            yield f"{self.path}: the peak is {self.peak_phrase}, which is {byte_size(excess)} above {byte_size(most)}"
        elif self.peak_bytes is None or not self.is_complete:
            yield f"{self.path}: the peak cannot be counted in full, so it may be above {byte_size(most)}"

    @property
    def has_failed(self) -> bool:
        return any(self.complaints())

    def _headline(self) -> str:
        answer = f"{self.module or self.path}: the peak is {self.peak_phrase}"
        if not (at := self.at):
            return answer
        return f"{answer}, at {at.label} (line {at.line}{f', from {at.origin}' if at.origin else ''})"

    def _parts(self) -> Iterator[str]:
        sizes = self.bytes_by_kind
        if parts := [f"{byte_size(sizes[kind])} of {noun}" for kind, noun in _NOUNS.items() if sizes.get(kind)]:
            constants = f"; {byte_size(size)} of constants come on top" if (size := self.constant_bytes) else ""
            yield f"It is {listing(parts)}{constants}."
        elif (arguments := self.argument_bytes) is not None and (outputs := self.output_bytes):
            yield f"The arguments take {byte_size(arguments)}, and the outputs {byte_size(outputs)}."
        if others := [f"S({each.space}) at {byte_size(each.peak_bytes)}" for each in self.spaces]:
            yield f"Other memory spaces peak apart: {listing(others)}."

    def _groups(self, style: Style, total: int) -> Iterator[str]:
        def weight(groups: Sequence[MemoryGroup]) -> tuple[int]:
            return (sum(group.bytes for group in groups),)

        def cells(groups: Sequence[MemoryGroup]) -> tuple[str, str]:
            [size] = weight(groups)
            return byte_size(size), share(size, total)

        return self.group_tables(style, Columns(("Size", "Share"), cells, weight))

    def _row(self, buffer: Buffer) -> tuple[str, ...]:
        until = str(buffer.last_use.line) if buffer.last_use and buffer.kind is BufferKind.TEMPORARY else "end"
        figures = byte_size(buffer.bytes), share(buffer.bytes, self.peak_bytes or 0), str(buffer.line), until
        return *figures, buffer.label, buffer.kind, buffer.short_shape, buffer.origin

    def _advice(self) -> Iterator[str]:
        arguments, least = self.could_donate, (self.peak_bytes or 0) * _WORTH_ADVICE
        if self.donatable_bytes > least:
            named = [f"{each.label} ({byte_size(each.bytes or 0)})" for each in arguments[:_MOST_ADVISED]]
            more = [f"{len(arguments) - _MOST_ADVISED:,} more"] if len(arguments) > _MOST_ADVISED else []
            yield (
                f"{count(len(arguments), 'argument')} of {byte_size(self.donatable_bytes)} could be donated "
                f"(donate_argnums in JAX), since an output has the same shape: {listing(named + more)}."
            )
        yield from (buffer.advice() for buffer in self.padded[:_MOST_ADVISED] if buffer.padding_bytes > least)


@dataclass(frozen=True, repr=False)
class MemoryRanking(Report):
    """Its JSON is the list alone."""

    reports: list[MemoryReport]

    @staticmethod
    def of(reports: Sequence[MemoryReport]) -> "MemoryRanking":
        return MemoryRanking(sorted(reports, key=lambda each: 1 if each.peak_bytes is None else -each.peak_bytes))

    def sections(self, style: Style) -> Iterator[str]:
        def row(report: MemoryReport) -> tuple[str, ...]:
            path = relative_path(report.path)
            return report.peak_phrase, byte_size(size) if (size := report.allocated_bytes) else "-", path

        heading = ("Peak", "XLA's total", "Module")
        yield from style.listing("Modules by peak, each on its own", heading, 2, self.reports, row)
        yield from self.reports[0].sections(style)
