"""`hlo.graph`: the instructions around a position, for an editor to draw. See docs/protocol.md."""

from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.analysis.neighbourhood import USUAL_DEPTH, neighbourhood_at
from hlo_lsp.document.document import Document
from hlo_lsp.errors import NoAnswer
from hlo_lsp.reports.graph.report import graph_report
from hlo_lsp.reports.report import as_json
from hlo_lsp.server.commands import Call, command
from hlo_lsp.server.convert import Converter
from hlo_lsp.text.positions import Range


@command("hlo.graph")
def graph(call: Call) -> object:
    position, width = call.position, call.number("width", least=1)
    depth = call.argument.get("depth", USUAL_DEPTH)
    expanded = call.argument.get("expanded", [])
    if type(depth) is not int or depth < 0:
        raise JsonRpcInvalidParams("depth takes a number from 0 up")
    if not (isinstance(expanded, list | tuple) and all(isinstance(key, str) for key in expanded)):
        raise JsonRpcInvalidParams("expanded takes a list of the nodes' ids")

    def answer(document: Document, convert: Converter) -> object:
        if not (place := document.place(convert.from_position(position))):
            raise NoAnswer("there is no HLO on this line")
        neighbourhood = neighbourhood_at(place.node, depth, expanded, width)
        is_body = place.node is neighbourhood.centre.computation.header
        return as_json(graph_report(place.region, neighbourhood, is_body=is_body), hooks={Range: convert.plain_range})

    return call.ask("Drawing the graph", answer)
