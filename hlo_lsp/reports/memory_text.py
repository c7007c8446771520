"""The report of `hlo-lsp memory` on one module, for a terminal."""

from hlo_lsp.analysis.memory.usage import by_line
from hlo_lsp.reports.memory import MemoryReport
from hlo_lsp.reports.places import source_as_text
from hlo_lsp.reports.tables import table
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import byte_size

USUAL_TOP = 8


def headline(report: MemoryReport) -> str:
    peak = report.memory.peak
    answer = f"{byte_size(peak.bytes)} at the peak, at {peak.instruction}" if peak else "the peak is unknown"
    return f"{report.module_name or report.document.path}: {answer}"


def summary(report: MemoryReport) -> str:
    """The answer and its three largest causes, on one line."""
    causes = [f"{byte_size(size)} from {frame}" for frame, size in by_line(report.at_peak)[:3] if frame]
    causes = causes or [f"{byte_size(buffer.bytes)} in {buffer.instruction}" for buffer in report.at_peak[:3]]
    return "; ".join([headline(report), *causes])


def memory_as_text(report: MemoryReport, top: int | None = None, *, colour: bool = False) -> str:
    top = top or USUAL_TOP
    lines = [(byte_size(size), str(frame or "(no source)")) for frame, size in by_line(report.at_peak)[:top]]
    live = [
        (byte_size(b.bytes), str(b.instruction), b.kind, source_as_text(b.instruction)) for b in report.at_peak[:top]
    ]
    return "\n\n".join(
        [
            "\n".join(map(printable, [headline(report), *report.notes()])),
            table(("Size", "Source"), lines, 1, colour),
            table(("Size", "Instruction", "Kind", "Source"), live, 1, colour),
        ]
    )
