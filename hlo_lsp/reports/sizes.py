"""The report of `hlo-lsp sizes`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hlo_lsp.reports.report import Report, Rows, TextOnly
from hlo_lsp.reports.terminal import Style
from hlo_lsp.reports.values import Value
from hlo_lsp.text.wording import byte_size, shorten


@dataclass(frozen=True, repr=False)
class SizesReport(Report):
    USUAL_TOP = JSON_TOP = 20

    note: str
    is_per_device: bool
    values: Rows[Value]
    doubts: TextOnly[list[str]]

    def sections(self, style: Style) -> Iterator[str]:
        heading = ("Size", "Padding", "Line", "Instruction", "Opcode", "Shape", "Source")
        yield style.table(heading, map(_row, self.values[: style.top]), figures=3)
        yield self.note

    def complaints(self) -> Iterable[str]:
        return self.doubts


def _row(value: Value) -> tuple[str, ...]:
    padding = min(value.padding_bytes or 0, value.bytes or 0)
    figures = byte_size(value.bytes or 0), byte_size(padding) if padding else "-", str(value.line)
    return *figures, value.label, shorten(value.opcode or "", 30), shorten(value.shape or "", 60), value.origin
