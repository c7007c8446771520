"""The report of `hlo-lsp memory` on one of XLA's out-of-memory messages."""

from collections.abc import Iterator

from hlo_lsp.analysis.memory.exhaustion import Exhaustion, Listed
from hlo_lsp.analysis.memory.padding import Waste, waste_in
from hlo_lsp.analysis.memory.usage import totals_by_line
from hlo_lsp.analysis.sources import Frame
from hlo_lsp.reports.memory import lines_as_json, waste_as_json
from hlo_lsp.reports.memory_text import USUAL_TOP, lines_as_text, padding_advice
from hlo_lsp.reports.module_report import Json
from hlo_lsp.reports.places import place_as_json, source_as_json
from hlo_lsp.reports.tables import listing_of, painted, share
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import byte_size, count, shorten

_NOTE = (
    "These are the buffers that XLA's report names, on one device. It lists only the largest, so the peak is unknown; "
    "for that, give hlo-lsp memory the folder that --xla_dump_to writes."
)
_UNKNOWN = ("module", "peakBytes", "at", "argumentBytes", "outputBytes", "aliasedBytes", "constantBytes")


class ExhaustionReport:
    def __init__(self, path: str, exhaustion: Exhaustion) -> None:
        self._path, (self._buffers, self._total) = path, exhaustion
        self._listed = sum(buffer.bytes for buffer in self._buffers)

    def as_json(self, top: int | None = None) -> Json:
        return {
            "path": self._path,
            **dict.fromkeys(_UNKNOWN),
            "allocatedBytes": self._total,
            "listedBytes": self._listed,
            "spaces": [],
            "isScheduled": True,
            "isComplete": False,
            "isPerDevice": True,
            "notes": [_NOTE],
            "live": list(map(self._value, self._buffers[:top])),
            "lines": lines_as_json(self._lines()[:top]),
            "couldDonate": [],
            "padded": [self._value(buffer) | waste_as_json(waste) for buffer, waste in self._wasteful()[:top]],
            "unknown": [],
        }

    def as_text(self, top: int | None = None, *, colour: bool = False) -> str:
        return "\n\n".join(self._sections(top or USUAL_TOP, colour))

    def _sections(self, top: int, colour: bool) -> Iterator[str]:
        needed = f", of {byte_size(self._total)} that XLA needs" if self._total else ""
        answer = f"{self._path}: {byte_size(self._listed)} in {count(len(self._buffers), 'buffer')}{needed}"
        yield f"{painted(answer, 'bold', colour)}\n{_NOTE}"
        yield from lines_as_text(self._lines(), top, colour)
        heading = ("Size", "Share", "Padding", "Line", "Buffer", "Shape", "Source")
        yield from listing_of("Largest buffers", heading, 4, self._buffers, self._row, top, colour)
        if advice := [padding_advice(_name(each), each.shape, waste) for each, waste in self._wasteful()[:top]]:
            yield "\n".join(map(printable, advice))

    def _lines(self) -> list[tuple[Frame | None, int]]:
        return totals_by_line((buffer.source, buffer.bytes) for buffer in self._buffers)

    def _wasteful(self) -> list[tuple[Listed, Waste]]:
        return [(buffer, waste) for buffer in self._buffers if buffer.shape and (waste := waste_in(buffer.shape))]

    def _value(self, buffer: Listed) -> Json:
        return {
            "name": buffer.name,
            "computation": None,
            **place_as_json(self._path, buffer.range),
            "source": source_as_json(buffer.source),
            "opcode": buffer.opcode,
            "shape": buffer.shape.text() if buffer.shape else None,
            "bytes": buffer.bytes,
            "paddingBytes": buffer.padding,
            "index": [],
            "kind": buffer.kind.value,
            "lastUse": None,
            "operandOf": buffer.user,
        }

    def _row(self, buffer: Listed) -> tuple[str, ...]:
        source = buffer.source
        origin = (
            str(source.frame or source.op_name) if source else f"an operand of %{buffer.user}" if buffer.user else ""
        )
        return (
            byte_size(buffer.bytes),
            share(buffer.bytes, self._listed),
            byte_size(buffer.padding) if buffer.padding else "-",
            str(buffer.range.start.line + 1),
            shorten(_name(buffer), 40),
            shorten(buffer.shape.text(), 60) if buffer.shape else "?",
            shorten(origin, 300),
        )


def _name(buffer: Listed) -> str:
    return f"%{buffer.name}" if buffer.name else buffer.opcode or buffer.kind.value
