"""The commands that return a module's memory: its report, its course over time, and what is live at one moment."""

from collections.abc import Callable

from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.analysis.memory.values import DEVICE_MEMORY
from hlo_lsp.analysis.selection import outermost
from hlo_lsp.document.document import Document
from hlo_lsp.document.region import Place
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.graph import Instruction
from hlo_lsp.reports.memory import Json, MemoryReport
from hlo_lsp.reports.memory_over_time import FEWEST_POINTS, USUAL_POINTS, moment_as_json, timeline_as_json
from hlo_lsp.reports.memory_text import headline
from hlo_lsp.server.commands import Call, command
from hlo_lsp.server.convert import Converter
from hlo_lsp.text.safety import printable

REPORT, OVER_TIME, AT = "hlo.memory", "hlo.memory.overTime", "hlo.memory.at"


@command(REPORT)
def report(call: Call) -> object:
    top = _number(call, "top", least=1)

    def answer(report: MemoryReport, _: Place | None) -> Json:
        call.announce(printable(headline(report)))
        return report.as_json(top)

    return _ask(call, answer)


@command(OVER_TIME)
def over_time(call: Call) -> object:
    space, points = _space(call), _number(call, "points", least=FEWEST_POINTS) or USUAL_POINTS
    return _ask(call, lambda report, _: timeline_as_json(report, space, points))


@command(AT)
def at_a_moment(call: Call) -> object:
    space, moment, top = _space(call), _number(call, "moment", least=0), _number(call, "top", least=1)

    def answer(report: MemoryReport, place: Place | None) -> Json:
        return moment_as_json(report, space, _moment_of(report, place) if moment is None else moment, top)

    return _ask(call, answer)


def _ask(call: Call, question: Callable[[MemoryReport, Place | None], Json]) -> Json:
    """About the module at the position, or else the first."""
    position = call.position if call.argument.get("position") else None

    def answer(document: Document, convert: Converter) -> Json:
        if not document.regions:
            raise NoAnswer("this document holds no HLO")
        place = document.place(convert.from_position(position)) if position else None
        first = next((region for region in document.regions if not region.module.is_excerpt), document.regions[0])
        return {"uri": call.uri} | question(MemoryReport(document, place.region if place else first), place)

    return call.ask("Counting memory", answer)


def _moment_of(report: MemoryReport, place: Place | None) -> int:
    if not (place and isinstance(place.node, Instruction)):
        raise NoAnswer("give a moment, or the position of an instruction")
    if not (moments := report.memory.moments_of(outermost(place.node))):
        raise NoAnswer(f"{place.node} has no moment of its own, as it is fused, applied to elements, or never run")
    return max(moments, key=report.memory.live_bytes().__getitem__)


def _space(call: Call) -> int:
    return _number(call, "space", least=0) or DEVICE_MEMORY


def _number(call: Call, name: str, least: int) -> int | None:
    number = call.argument.get(name)
    if number is None or (type(number) is int and number >= least):
        return number
    raise JsonRpcInvalidParams(f"{name} takes a number from {least} up")
