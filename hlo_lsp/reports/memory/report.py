"""Out of memory? What a module needs and what is live at its peak, or the buffers that XLA's error lists."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated

from hlo_lsp.analysis.memory.attribution import AttributedBytes, attributed_bytes
from hlo_lsp.analysis.memory.usage import BufferKind, memory_of
from hlo_lsp.analysis.provenance.grouping import By
from hlo_lsp.analysis.provenance.wording import relative_path
from hlo_lsp.errors import NoAnswer
from hlo_lsp.findings.selection import Examination, examine
from hlo_lsp.inputs.context import outcome_of
from hlo_lsp.inputs.dump_folders import FolderSubject
from hlo_lsp.inputs.messages.buffers import buffers_in
from hlo_lsp.inputs.messages.kinds.out_of_memory import OutOfMemory
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.findings import Finding, finding_rows
from hlo_lsp.reports.groups import ByOption, Columns, DepthOption, GroupedReport, checked_key, tables_for
from hlo_lsp.reports.memory.fit import DeviceMemoryOption, fit_in_message, fit_of
from hlo_lsp.reports.memory.outlook import outlook
from hlo_lsp.reports.memory.rows import (
    ArgumentRow,
    BufferRow,
    GapRow,
    LineBytes,
    MemoryGroup,
    PaddedBufferRow,
    buffer_row,
    donatable_rows,
    group_rows,
    line_rows,
    padded_rows,
)
from hlo_lsp.reports.memory.totals import MemoryTotals, totals_of
from hlo_lsp.reports.options import Bytes
from hlo_lsp.reports.report import LazyList, Location, Report
from hlo_lsp.reports.rows import location_of
from hlo_lsp.reports.scope_tree import Scoped, ScopeNode, scope_tree
from hlo_lsp.reports.terminal import Style, paragraph, percent, wrapped
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import byte_size, count, listing, sentences

_WORTH_ADVICE = 1 / 100
_ONLY_THE_LARGEST = (
    "These are the buffers that XLA's report names, on one device. It lists only the largest, so the peak is unknown; "
    "for that, run the program again through hlo-lsp run."
)


@dataclass(frozen=True, repr=False, kw_only=True)
class MemoryReport(GroupedReport, MemoryTotals):
    max_peak_bytes: int | None = None
    listed_bytes: int | None = None
    """Where the subject is a message, the buffers in `live` are only those that it lists, and add up to this."""
    kinds: list[MemoryGroup] = field(default_factory=list)
    """The groups are the arguments, outputs and temporaries at the peak."""
    live: LazyList[BufferRow] = field(default_factory=LazyList)
    lines: LazyList[LineBytes] = field(default_factory=LazyList)
    groups: LazyList[MemoryGroup] = field(default_factory=LazyList)
    scope_tree: ScopeNode | None = None
    findings: LazyList[Finding] = field(default_factory=LazyList)
    outlook: str = ""
    could_donate: LazyList[ArgumentRow] = field(default_factory=LazyList)
    padded: LazyList[PaddedBufferRow] = field(default_factory=LazyList)
    unknown: LazyList[GapRow] = field(default_factory=LazyList)
    _arrays: LazyList[BufferRow] = field(default_factory=LazyList)
    """The text does without the few bytes of tuples."""

    def sections(self, style: Style) -> Iterator[str]:
        headline = [style.paint(line, "bold") for line in wrapped(self._headline())]
        yield "\n".join([*headline, *map(printable, (*self._parts(), *self.notes))])
        yield from self.group_tables(style, Columns(("Size", "Share"), self._group_cells, _weight))
        if not self.by:
            heading = ("Size", "Share", "Padding", "Line", "Until", "Buffer", "Kind", "Shape", "Source")
            title = "Largest buffers" if self.listed_bytes else "Largest buffers at the peak"
            yield from style.listing(title, heading, 5, self._arrays, self._buffer_cells)
            least = _WORTH_ADVICE * (self.listed_bytes or self.peak_bytes or 0)
            yield from paragraph(each.advice for each in self.padded[: style.top] if each.padding_bytes > least)
            yield from paragraph(wrapped(self.outlook))
            yield from ("\n".join(finding.lines(style)) for finding in self.findings[: style.top])
        yield from style.listing("Left out", ("Line", "Why"), 1, self.unknown, lambda gap: (str(gap.line), gap.reason))

    def summary(self) -> str:
        causes = [f"{byte_size(line.bytes)} from {line!s}" for line in self.lines[:3] if line.file]
        causes = causes or [f"{byte_size(buffer.bytes)} in {buffer.label}" for buffer in self.live[:3]]
        return sentences(self._headline(), "" if self.listed_bytes else self._peak(), "; ".join(causes))

    def focus(self) -> Location | None:
        return self.at

    def complaints(self) -> Iterator[str]:
        if (most := self.max_peak_bytes) is None:
            return
        needed, hidden = self.needed_bytes or 0, (self.possibly_stored and self.possibly_stored.bytes) or 0
        limit = byte_size(int(most))
        if needed > most:
            yield f"{self.path}: it needs {self.need_phrase}, which is {byte_size(int(needed - most))} above {limit}"
        elif needed + hidden > most:
            yield f"{self.path}: a library may store {byte_size(hidden)} in a fusion, so it may be above {limit}"
        elif self.needed_bytes is None or not self.is_complete:
            yield f"{self.path}: its memory cannot be counted in full, so it may be above {limit}"

    @property
    def has_failed(self) -> bool:
        return any(self.complaints())

    def _headline(self) -> str:
        if self.listed_bytes is None:
            return f"{self.module or self.path}: {self.fit[:1].lower()}{self.fit[1:]}"
        needed = f", of {byte_size(self.needed_bytes)} that XLA needs" if self.needed_bytes else ""
        return f"{self.path}: {byte_size(self.listed_bytes)} in {count(len(self.live), 'buffer')}{needed}"

    def _peak(self) -> str:
        at = self.at
        source = f", from {at.source_text}" if at and at.source_text else ""
        return f"The peak is {self.peak_phrase}" + (f", at {at.label} (line {at.line}{source})." if at else ".")

    def _parts(self) -> Iterator[str]:
        if self.listed_bytes is None:
            yield self._peak()
        if self.kinds:
            constants = f"; {byte_size(size)} of constants come on top" if (size := self.constant_bytes) else ""
            yield f"It is {listing(self.kinds_in_words())}{constants}."
        elif (arguments := self.argument_bytes) is not None and (outputs := self.output_bytes):
            yield f"The arguments take {byte_size(arguments)}, and the outputs {byte_size(outputs)}."
        if others := [f"S({each.space}) at {byte_size(each.peak_bytes)}" for each in self.spaces]:
            yield f"Other memory spaces peak apart: {listing(others)}."

    def kinds_in_words(self) -> list[str]:
        return [f"{byte_size(each.bytes)} of {BufferKind(each.key or '').plural}" for each in self.kinds]

    def _group_cells(self, groups: Sequence[MemoryGroup]) -> tuple[str, str]:
        [size] = _weight(groups)
        return byte_size(size), self._percent(size)

    def _buffer_cells(self, buffer: BufferRow) -> tuple[str, ...]:
        until = str(buffer.last_use.line) if buffer.last_use and buffer.kind is BufferKind.TEMPORARY else "end"
        padding = byte_size(buffer.padding_bytes) if buffer.padding_bytes else "-"
        figures = byte_size(buffer.bytes), self._percent(buffer.bytes), padding, str(buffer.line)
        return (
            *figures,
            "-" if self.listed_bytes else until,
            buffer.label,
            buffer.kind,
            buffer.short_shape,
            buffer.source_text,
        )

    def _percent(self, size: int) -> str:
        return percent(size, self.listed_bytes or self.peak_bytes or 0)


def _weight(groups: Sequence[MemoryGroup]) -> tuple[int]:
    return (sum(group.bytes for group in groups),)


def memory_report(
    subject: Subject,
    *,
    by: ByOption = None,
    depth: DepthOption = None,
    max_peak: Annotated[Bytes | None, "exit with 1 unless it is known to need at most this, such as 12GiB"] = None,
    device_memory: DeviceMemoryOption = None,
) -> MemoryReport:
    """Counts what a module needs, or the largest of a folder. Raises `NoAnswer` where there is nothing to count."""
    if max_peak is not None and not isinstance(max_peak, int | float):
        raise ValueError(f"max_peak takes a number of bytes, not {max_peak!r}")
    if isinstance(subject, FolderSubject):
        subject = subject.folder.choose(subject.outcome, by_size=True)
    oom, regions = outcome_of(subject).oom, subject.document.regions
    if oom and (oom.buffers or not regions) and all(region.module.is_excerpt for region in regions):
        report = _of_message(subject, oom, device_memory, by, depth)
    else:
        report = module_memory(subject, examine(subject), None if subject.dumps else oom, device_memory, by, depth)
    return replace(report, max_peak_bytes=max_peak)


def module_memory(
    subject: Subject,
    examination: Examination,
    oom: OutOfMemory | None,
    device_memory: int | None,
    by: By | None = None,
    depth: int | None = None,
) -> MemoryReport:
    memory, fit = memory_of(subject.module), fit_of(subject, oom, device_memory)
    live = memory.live_at(memory.peak.moment) if memory.peak else []
    items, kinds = attributed_bytes(live), Counter[BufferKind]()
    for buffer in live:
        kinds[buffer.kind] += buffer.bytes
    owned = zip(items, live, strict=True)
    scoped = (Scoped(item.site.context.label.scope[:depth], item.bytes, buffer.instruction) for item, buffer in owned)
    return replace(
        _with_groups(totals_of(subject, fit, MemoryReport), items, by, depth),
        kinds=[MemoryGroup(kind, size) for kind, size in kinds.most_common()],
        live=LazyList(live, partial(buffer_row, subject)),
        scope_tree=scope_tree(subject, scoped) if by == "scope" else None,
        findings=LazyList([each for each in finding_rows(subject, examination) if each.saves_bytes]),
        outlook=outlook(subject, fit, oom, examination),
        could_donate=donatable_rows(subject, memory),
        padded=padded_rows(subject, live),
        unknown=LazyList(memory.gaps, lambda gap: GapRow(**location_of(subject, gap.node), reason=gap.reason)),
        _arrays=LazyList(
            [each for each in live if not (each.shape and each.shape.is_tuple)], partial(buffer_row, subject)
        ),
    )


def _with_groups(
    report: MemoryReport, items: Sequence[AttributedBytes], by: By | None, depth: int | None
) -> MemoryReport:
    key, arrays = checked_key(by, depth), [item for item in items if not item.is_tuple]
    groups = LazyList[MemoryGroup](group_rows(items, key) if key else [])
    return replace(
        report, by=by, lines=line_rows(items), groups=groups, _tables=tables_for(by, depth, partial(group_rows, arrays))
    )


def _of_message(
    subject: Subject, oom: OutOfMemory, device_memory: int | None, by: By | None, depth: int | None
) -> MemoryReport:
    if not (buffers := buffers_in(subject.document.lines)):
        raise NoAnswer(f"{subject.path} lists no buffers; hlo-lsp explain says what follows from its figures")
    fit, live = fit_in_message(oom, device_memory), LazyList(buffers, partial(buffer_row, subject))
    report = MemoryReport(
        path=subject.path,
        needed_bytes=fit.needed_bytes,
        device_bytes=fit.device_bytes,
        fits=fit.fits,
        allocated_bytes=oom.needed,
        listed_bytes=sum(buffer.bytes for buffer in buffers),
        notes=[_ONLY_THE_LARGEST],
        live=live,
        padded=padded_rows(subject, buffers),
        _arrays=live,
    )
    return _with_groups(report, [buffer.attributed for buffer in buffers], by, depth)


@dataclass(frozen=True, repr=False)
class MemoryRanking(Report):
    """The modules of a folder. Its JSON is the list alone."""

    reports: list[MemoryReport]

    @staticmethod
    def of(reports: Sequence[MemoryReport]) -> "MemoryRanking":
        return MemoryRanking(sorted(reports, key=lambda each: 1 if each.needed_bytes is None else -each.needed_bytes))

    def sections(self, style: Style) -> Iterator[str]:
        def row(report: MemoryReport) -> tuple[str, ...]:
            return report.need_phrase, report.peak_phrase, relative_path(report.path)

        yield from style.listing(
            "Modules by what they need, each on its own", ("Needs", "Peak", "Module"), 2, self.reports, row
        )
        yield from self.reports[0].sections(style)
