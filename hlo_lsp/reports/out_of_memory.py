"""The report of `hlo-lsp memory` on one of XLA's out-of-memory messages."""

from collections.abc import Iterator
from dataclasses import dataclass

from hlo_lsp.reports.memory import Buffer, MemoryReport, PaddedBuffer
from hlo_lsp.reports.terminal import Style, paragraph, share
from hlo_lsp.text.wording import byte_size, count, shorten


@dataclass(frozen=True)
class ListedBuffer(Buffer):
    operand_of: str | None
    """For one that is not listed itself, but written as an operand of this one."""
    purpose: str | None
    """In XLA's words, for one that belongs to no instruction."""

    @property
    def label(self) -> str:
        return shorten(self.purpose, 60) if self.purpose else super().label

    @property
    def origin(self) -> str:
        return super().origin or (f"an operand of %{self.operand_of}" if self.operand_of else "")


@dataclass(frozen=True)
class PaddedListedBuffer(ListedBuffer, PaddedBuffer):
    pass


@dataclass(frozen=True, repr=False)
class OutOfMemoryReport(MemoryReport):
    listed_bytes: int

    def sections(self, style: Style) -> Iterator[str]:
        yield style.heading(self._headline(), self.notes)
        yield from self._groups(style, self.listed_bytes)
        heading = ("Size", "Share", "Padding", "Line", "Buffer", "Shape", "Source")
        yield from style.listing("Largest buffers", heading, 4, self.live, self._row)
        yield from paragraph(buffer.advice() for buffer in self.padded[: style.top])

    def _headline(self) -> str:
        needed = f", of {byte_size(self.allocated_bytes)} that XLA needs" if self.allocated_bytes else ""
        return f"{self.path}: {byte_size(self.listed_bytes)} in {count(len(self.live), 'buffer')}{needed}"

    def _row(self, buffer: Buffer) -> tuple[str, ...]:
        padding = byte_size(buffer.padding_bytes) if buffer.padding_bytes else "-"
        figures = byte_size(buffer.bytes), share(buffer.bytes, self.listed_bytes), padding, str(buffer.line)
        return *figures, buffer.label, shorten(buffer.shape or "?", 60), buffer.origin
