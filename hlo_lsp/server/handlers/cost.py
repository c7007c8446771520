"""`hlo.cost`: the report of `hlo-lsp cost`."""

from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion, Place
from hlo_lsp.reports.cost import CostReport
from hlo_lsp.reports.cost_text import headline
from hlo_lsp.reports.module_report import Json
from hlo_lsp.server.commands import Call, command
from hlo_lsp.text.safety import printable


@command("hlo.cost")
def cost(call: Call) -> Json:
    top, loops_once = call.number("top", least=1), call.argument.get("loopsOnce") is True

    def answer(document: Document, region: LiveRegion, _: Place | None) -> Json:
        report = CostReport(document, region, loops_once=loops_once)
        result = {"uri": call.uri} | report.as_json(top)
        call.announce(printable(headline(report)))
        return result

    return call.ask_module("Counting the work", answer)
