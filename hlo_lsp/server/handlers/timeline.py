"""The commands that return a module's memory over time, and what is live at one moment.

Each imports its report when it is run, so that the server starts sooner.
"""

from hlo_lsp.analysis.memory.usage import memory_of
from hlo_lsp.analysis.memory.values import DEVICE_MEMORY
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.flow import outermost
from hlo_lsp.module.graph import Instruction
from hlo_lsp.reports.report import as_json
from hlo_lsp.server.commands import Call, command
from hlo_lsp.server.convert import Converter

_TITLE = "Counting memory"


@command("hlo.memory.overTime")
def over_time(call: Call) -> object:
    from hlo_lsp.reports.memory.fit import fit_of
    from hlo_lsp.reports.memory.timeline import FEWEST_POINTS, USUAL_POINTS, curve_of
    from hlo_lsp.reports.memory.totals import MemoryTotals, totals_of

    space, points = _space(call), call.number("points", least=FEWEST_POINTS) or USUAL_POINTS

    def answer(subject: Subject) -> object:
        curve, totals = curve_of(subject, space, points), totals_of(subject, fit_of(subject, None, None), MemoryTotals)
        return {"uri": call.uri} | as_json(totals) | as_json(curve)

    return call.ask_subject(_TITLE, answer)


@command("hlo.memory.at")
def at_a_moment(call: Call) -> object:
    from hlo_lsp.reports.memory.timeline import moment_of

    space, moment, top = _space(call), call.number("moment", least=0), call.number("top", least=1)

    def answer(subject: Subject) -> object:
        chosen = _moment_at_cursor(call, subject) if moment is None else moment
        return {"uri": call.uri} | as_json(moment_of(subject, space, chosen), top)

    return call.ask_subject(_TITLE, answer)


def _moment_at_cursor(call: Call, subject: Subject) -> int:
    document, memory = subject.document, memory_of(subject.module)
    place = document.place(Converter(call.uri, document.lines, call.server.encoding).from_position(call.position))
    if not (call.argument.get("position") and place and isinstance(place.node, Instruction)):
        raise NoAnswer("give a moment, or the position of an instruction")
    if not (moments := memory.moments_of(outermost(place.node))):
        raise NoAnswer(f"{place.node} has no moment of its own, as it is fused, applied to elements, or never run")
    return max(moments, key=memory.live_bytes().__getitem__)


def _space(call: Call) -> int:
    return call.number("space", least=0) or DEVICE_MEMORY
