"""The report of `hlo-lsp memory` on one module, for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hlo_lsp.analysis.memory.interface import Argument
from hlo_lsp.analysis.memory.padding import Waste
from hlo_lsp.analysis.memory.usage import BufferKind, LiveBuffer, by_line
from hlo_lsp.analysis.memory.values import DEVICE_MEMORY, own_bytes
from hlo_lsp.analysis.sources import Frame, written_source
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.module.graph import Node
from hlo_lsp.reports.amounts import peak_phrase
from hlo_lsp.reports.memory import MemoryReport
from hlo_lsp.reports.places import source_as_text
from hlo_lsp.reports.tables import listing_of, painted, share
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import braced, byte_size, count, listing, shorten

USUAL_TOP = 8

_MOST_ADVISED = 3
_WORTH_ADVICE = 1 / 100
"""Of the peak."""


def headline(report: MemoryReport) -> str:
    name, peak = report.module_name or report.document.path, report.memory.peak
    if peak is None:
        return f"{name}: the peak is unknown"
    source = f", from {source}" if (source := source_as_text(peak.instruction)) else ""
    where = f"{peak.instruction} (line {_line_of(report, peak.instruction)}{shorten(source, 200)})"
    return f"{name}: the peak is {peak_phrase(report.memory)}, at {where}"


def summary(report: MemoryReport) -> str:
    """The answer and its three largest causes, on one line."""
    causes = [f"{byte_size(size)} from {frame}" for frame, size in by_line(report.at_peak)[:3] if frame]
    causes = causes or [f"{byte_size(buffer.bytes)} in {buffer.instruction}" for buffer in report.at_peak[:3]]
    return "; ".join([headline(report), *causes])


def memory_as_text(report: MemoryReport, top: int | None = None, *, colour: bool = False) -> str:
    return "\n\n".join(_sections(report, top or USUAL_TOP, colour))


def _sections(report: MemoryReport, top: int, colour: bool) -> Iterator[str]:
    total, gaps = sum(buffer.bytes for buffer in report.at_peak), report.memory.gaps

    def row(buffer: LiveBuffer) -> tuple[str, ...]:
        return (
            byte_size(buffer.bytes),
            share(buffer.bytes, total),
            str(_line_of(report, buffer.instruction)),
            str(_line_of(report, buffer.last_use))
            if buffer.last_use and buffer.kind is BufferKind.TEMPORARY
            else "end",
            _name(buffer),
            buffer.kind.value,
            shorten(str(buffer.shape), 40),
            shorten(source_as_text(buffer.instruction), 300),
        )

    yield "\n".join([painted(headline(report), "bold", colour), *map(printable, [*_totals(report), *report.notes()])])
    yield from lines_as_text(by_line(report.at_peak), top, colour)
    heading = ("Size", "Share", "Line", "Until", "Buffer", "Kind", "Shape", "Source")
    yield from listing_of("Largest buffers at the peak", heading, 4, report.at_peak, row, top, colour)
    if advice := list(_advice(report, total)):
        yield "\n".join(map(printable, advice))
    yield from listing_of(
        "Left out", ("Line", "Why"), 1, gaps, lambda gap: (str(_line_of(report, gap.node)), gap.reason), top, colour
    )


def lines_as_text(lines: Sequence[tuple[Frame | None, int]], top: int, colour: bool) -> Iterator[str]:
    total = sum(size for _, size in lines)

    def row(line: tuple[Frame | None, int]) -> tuple[str, ...]:
        frame, size = line
        return byte_size(size), share(size, total), shorten(str(frame), 300) if frame else "(arguments, or no source)"

    if any(frame for frame, _ in lines):
        ranked = sorted(lines, key=lambda line: -line[1])
        yield from listing_of("By line of Python", ("Size", "Share", "Source"), 2, ranked, row, top, colour)


def _totals(report: MemoryReport) -> Iterator[str]:
    memory, sizes = report.memory, Counter[BufferKind]()
    for buffer in report.at_peak:
        sizes[buffer.kind] += buffer.bytes
    if parts := [f"{byte_size(sizes[kind])} of {noun}" for kind, noun in _NOUNS.items() if sizes[kind]]:
        constants = f"; {byte_size(size)} of constants come on top" if (size := memory.constant_bytes) else ""
        yield f"It is {listing(parts)}{constants}."
    elif (arguments := memory.interface.argument_bytes) is not None and (outputs := memory.interface.output_bytes):
        yield f"The arguments take {byte_size(arguments)}, and the outputs {byte_size(outputs)}."
    if others := [f"S({space}) at {byte_size(p.bytes)}" for space, p in memory.peaks.items() if space != DEVICE_MEMORY]:
        yield f"Other memory spaces peak apart: {listing(others)}."


_NOUNS = {BufferKind.TEMPORARY: "temporaries", BufferKind.ARGUMENT: "arguments", BufferKind.OUTPUT: "outputs"}


def _advice(report: MemoryReport, peak: int) -> Iterator[str]:
    arguments = report.donatable
    if (size := sum(own_bytes(argument.shape) or 0 for argument in arguments)) > peak * _WORTH_ADVICE:
        named = [_argument(report, argument) for argument in arguments[:_MOST_ADVISED]]
        more = [f"{len(arguments) - _MOST_ADVISED:,} more"] if len(arguments) > _MOST_ADVISED else []
        yield (
            f"{count(len(arguments), 'argument')} of {byte_size(size)} could be donated (donate_argnums in JAX), since "
            f"an output has the same shape: {listing(named + more)}."
        )
    for buffer, waste in report.wasteful[:_MOST_ADVISED]:
        if buffer.padding > peak * _WORTH_ADVICE:
            yield padding_advice(_name(buffer), buffer.shape, waste)


def _argument(report: MemoryReport, argument: Argument) -> str:
    parameter = report.parameters.get(argument.number)
    source = parameter and written_source(parameter)
    name = source.op_name if source and source.op_name else str(parameter or f"parameter {argument.number}")
    element = braced(argument.element) if argument.element else ""
    return f"{shorten(name, 60)}{element} ({byte_size(own_bytes(argument.shape) or 0)})"


def padding_advice(name: str, shape: Shape | None, waste: Waste) -> str:
    cause = f"dimension {waste.dimension} of {shape} is padded from {waste.size:,} to {waste.padded_size:,}"
    if not (better := waste.better):
        return f"{name} is mostly padding: {cause}."
    remedy = f"In the order {braced(better.layout.order)} it would take {byte_size(stored_bytes(better) or 0)}."
    return f"{name} is mostly padding: {cause}. {remedy}"


def _name(buffer: LiveBuffer) -> str:
    return shorten(str(buffer.instruction), 40) + (braced(buffer.element) if buffer.element else "")


def _line_of(report: MemoryReport, node: Node) -> int:
    return report.region.range_of(node).start.line + 1
