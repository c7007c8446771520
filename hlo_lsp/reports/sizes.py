"""The largest values of a text, whether they are live together or not."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated

from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.sizes import SizedValue, largest_values
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.report import LazyList, Report
from hlo_lsp.reports.rows import ValueRow, value_fields
from hlo_lsp.reports.terminal import Style
from hlo_lsp.text.wording import byte_size, shorten


@dataclass(frozen=True, repr=False)
class SizesReport(Report):
    USUAL_TOP = JSON_TOP = 20

    note: str
    is_per_device: bool
    values: LazyList[ValueRow]
    doubts: list[str]

    def sections(self, style: Style) -> Iterator[str]:
        heading = ("Size", "Padding", "Line", "Instruction", "Opcode", "Shape", "Source")
        yield style.table(heading, map(_row, self.values[: style.top]), figures=3)
        yield self.note

    def complaints(self) -> Iterable[str]:
        return self.doubts


def _row(value: ValueRow) -> tuple[str, ...]:
    padding = min(value.padding_bytes or 0, value.bytes or 0)
    figures = byte_size(value.bytes or 0), byte_size(padding) if padding else "-", str(value.line)
    return *figures, value.label, shorten(value.opcode or "", 30), shorten(value.shape or "", 60), value.source_text


def sizes_report(
    subject: Subject,
    *,
    all: Annotated[bool, "also values with no memory of their own, as in fusions and tuples"] = False,
) -> SizesReport:
    devices, regions = devices_of(subject.module), [subject.named] if subject.named else subject.document.regions
    values, doubts = largest_values(regions, with_all=all), list(subject.remarks)
    if any(region.errors() for region in regions):
        if not values:
            raise NoAnswer(f"no value can be read from {subject.path}; hlo-lsp check says why")
        doubts.append(f"{subject.path} has errors, so a size may be missing or wrong; hlo-lsp check lists them")

    def row(value: SizedValue) -> ValueRow:
        fields = value_fields(replace(subject, named=value.region), value.instruction, value.shape)
        fields["bytes"] = value.bytes
        return ValueRow(**fields)

    note = f"These are sizes of values, not peak memory, which hlo-lsp memory gives. They are for {devices}."
    return SizesReport(note, not devices.are_together, LazyList(values, row), doubts)
