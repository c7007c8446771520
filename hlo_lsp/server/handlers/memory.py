"""The commands that return a module's memory: its report, its course over time, and what is live at one moment."""

from collections.abc import Callable

from hlo_lsp.analysis.memory.values import DEVICE_MEMORY
from hlo_lsp.analysis.selection import outermost
from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion, Place
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.graph import Instruction
from hlo_lsp.reports.memory import MemoryReport
from hlo_lsp.reports.memory_over_time import FEWEST_POINTS, USUAL_POINTS, moment_as_json, timeline_as_json
from hlo_lsp.reports.memory_text import summary
from hlo_lsp.reports.module_report import Json
from hlo_lsp.server.commands import Call, command
from hlo_lsp.server.convert import Converter
from hlo_lsp.text.safety import printable

REPORT, OVER_TIME, AT = "hlo.memory", "hlo.memory.overTime", "hlo.memory.at"


@command(REPORT)
def report(call: Call) -> object:
    top = call.number("top", least=1)

    def answer(report: MemoryReport, _: Place | None) -> Json:
        result = report.as_json(top)
        if call.shows:
            _present(call, report)
        return result

    return _ask(call, answer)


def _present(call: Call, report: MemoryReport) -> None:
    """For an editor that has no view of its own."""
    if peak := report.memory.peak:
        convert = Converter(call.uri, report.document.lines, call.server.encoding)
        call.show(call.uri, convert.range(report.region.range_of(peak.instruction)))
    call.announce(printable(summary(report)))


@command(OVER_TIME)
def over_time(call: Call) -> object:
    space, points = _space(call), call.number("points", least=FEWEST_POINTS) or USUAL_POINTS
    return _ask(call, lambda report, _: timeline_as_json(report, space, points))


@command(AT)
def at_a_moment(call: Call) -> object:
    space, moment, top = _space(call), call.number("moment", least=0), call.number("top", least=1)

    def answer(report: MemoryReport, place: Place | None) -> Json:
        return moment_as_json(report, space, _moment_of(report, place) if moment is None else moment, top)

    return _ask(call, answer)


def _ask(call: Call, question: Callable[[MemoryReport, Place | None], Json]) -> Json:
    def answer(document: Document, region: LiveRegion, place: Place | None) -> Json:
        return {"uri": call.uri} | question(MemoryReport(document, region), place)

    return call.ask_module("Counting memory", answer)


def _moment_of(report: MemoryReport, place: Place | None) -> int:
    if not (place and isinstance(place.node, Instruction)):
        raise NoAnswer("give a moment, or the position of an instruction")
    if not (moments := report.memory.moments_of(outermost(place.node))):
        raise NoAnswer(f"{place.node} has no moment of its own, as it is fused, applied to elements, or never run")
    return max(moments, key=report.memory.live_bytes().__getitem__)


def _space(call: Call) -> int:
    return call.number("space", least=0) or DEVICE_MEMORY
