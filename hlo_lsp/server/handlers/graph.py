"""`hlo.graph`: the instructions around a position, for an editor to draw. See docs/graph.md."""

from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.analysis.neighbourhood import USUAL_DEPTH, key_of
from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.errors import NoAnswer
from hlo_lsp.features.graph import neighbourhood_at
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.reports.graph import Arrow, Box, Drawing, bodies_of
from hlo_lsp.reports.places import source_as_text
from hlo_lsp.server.commands import Call, command
from hlo_lsp.server.convert import Converter
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import shorten

Json = dict[str, object]

_MOST_CALLERS = 20


@command("hlo.graph")
def graph(call: Call) -> object:
    position = call.position
    depth = call.argument.get("depth", USUAL_DEPTH)
    expanded = call.argument.get("expanded", [])
    if type(depth) is not int or depth < 0:
        raise JsonRpcInvalidParams("depth takes a number from 0 up")
    if not (isinstance(expanded, list | tuple) and all(isinstance(key, str) for key in expanded)):
        raise JsonRpcInvalidParams("expanded takes a list of the nodes' ids")

    def answer(document: Document, convert: Converter) -> Json:
        if not (place := document.place(convert.from_position(position))):
            raise NoAnswer("there is no HLO on this line")
        drawing = Drawing(place.region, neighbourhood_at(place.node, depth, expanded))
        return _Writer(place.region, convert).graph(drawing, is_body=place.node is drawing.computation.header)

    return call.ask("Drawing the graph", answer)


class _Writer:
    def __init__(self, region: LiveRegion, convert: Converter) -> None:
        self._region, self._convert = region, convert

    def graph(self, drawing: Drawing, *, is_body: bool) -> Json:
        callers = drawing.computation.callers()
        return {
            "computation": str(drawing.computation),
            "callers": [{"name": str(caller), "range": self._range(caller)} for caller in callers[:_MOST_CALLERS]],
            "callerCount": len(callers),
            "centre": key_of(drawing.neighbourhood.centre),
            "isBody": is_body,
            "nodes": list(map(self._node, drawing.boxes())),
            "edges": list(map(_edge, drawing.arrows())),
            "leftOut": drawing.neighbourhood.left_out,
            "notes": drawing.notes(),
        }

    def _node(self, box: Box) -> Json:
        instruction = box.vertex if isinstance(box.vertex, Instruction) else None
        bodies = bodies_of(instruction) if instruction else []
        return {
            "id": box.key,
            "name": box.name,
            "operation": box.operation,
            "shape": box.shape,
            "source": box.source,
            "role": box.role.value,
            "problems": [{"severity": severity.value, "message": message} for severity, message in box.problems],
            "hiddenOperands": box.hidden_operands,
            "hiddenUsers": box.hidden_users,
            "range": instruction and self._range(instruction),
            "details": _details(instruction) if instruction else [],
            "bodies": [
                {"attribute": attribute, "name": str(body), "range": self._range(body.header)}
                for attribute, body in bodies
                if body.header
            ],
        }

    def _range(self, node: Node) -> Json:
        return self._convert.plain_range(self._region.range_of(node))


def _edge(arrow: Arrow) -> Json:
    return {"from": arrow.source, "to": arrow.user, "label": arrow.label, "isControl": arrow.is_control}


def _details(instruction: Instruction) -> list[str]:
    """What is too long for its box."""
    shape = instruction.shape.text() if instruction.shape else "?"
    lines = f"{instruction} = {shorten(shape, 300)} {instruction.statement.opcode}", source_as_text(instruction)
    return [printable(shorten(line, 600)) for line in lines if line]
