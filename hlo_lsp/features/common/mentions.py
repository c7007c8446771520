"""The names in a statement, and what each refers to. Hover, navigation and rename all start here."""

from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.document.region import Place
from hlo_lsp.module.graph import Computation, Instruction, Node, in_order
from hlo_lsp.syntax.outline import Outline, callee_spans, name_span, outline
from hlo_lsp.syntax.statements import Anonymous, ComputationHeader
from hlo_lsp.text.positions import Span

Target = Instruction | Computation


class Mention(NamedTuple):
    node: Node
    span: Span
    """With its `%`, if it has one."""
    target: Target | None
    """None for an undefined name. One that is defined too late still has its target."""
    is_definition: bool = False

    @property
    def bare_span(self) -> Span:
        """Without the `%`."""
        return Span(self.span.start + self.node.statement.text.startswith("%", self.span.start), self.span.end)


def mentions(node: Node, spans: Outline | None = None) -> Iterator[Mention]:
    statement, computation = node.statement, node.computation
    if isinstance(node, Instruction):
        spans = spans or outline(statement)
        if spans.name and is_named(node):
            yield Mention(node, spans.name, node, is_definition=True)
        operands = zip((operand.name for operand in spans.operands), node.statement.operands, strict=False)
        others = spans.items("control-predecessors")
        for span, name in (*operands, *zip(others, node.statement.predecessors, strict=False)):
            if span and _is_written(name):
                yield Mention(node, _name_at(statement.text, span.start, name), computation.named(name))
        for span, (_, name) in zip(callee_spans(node.statement, spans), node.statement.callees, strict=False):
            if _is_written(name):
                callee = computation.module.computation_named(name)
                yield Mention(node, _name_at(statement.text, span.start, name), callee)
    elif isinstance(statement, ComputationHeader):
        spans = spans or outline(statement)
        if spans.name and is_named(computation):
            yield Mention(node, spans.name, computation, is_definition=True)
        numbered = {parameter.statement.argument: parameter for parameter in reversed(computation.parameters())}
        for number, parameter in enumerate(spans.operands):
            if parameter.name:
                yield Mention(node, parameter.name, numbered.get(number))


def mention_at(place: Place, spans: Outline | None = None) -> Mention | None:
    return definition_at(place) or next((m for m in mentions(place.node, spans) if m.span.holds(place.offset)), None)


def definition_at(place: Place) -> Mention | None:
    """The statement's own name, which is quick to find however long the rest is."""
    node = place.node
    target = node if isinstance(node, Instruction) else node.computation
    mention = definition_of(target) if defining_node(target) is node else None
    return mention if mention and mention.span.holds(place.offset) else None


def definition_of(target: Target) -> Mention | None:
    node = defining_node(target)
    return Mention(node, name_span(node.statement), target, is_definition=True) if node and is_named(target) else None


def defining_node(target: Target) -> Node | None:
    return target.header if isinstance(target, Computation) else target


def using_nodes(target: Target) -> list[Node]:
    """Those that name it, in order. A second definition of a name has none."""
    if isinstance(target, Computation):
        return list(target.callers())
    computation = target.computation
    signature = [computation.header] if computation.header and target.statement.opcode == "parameter" else []
    return signature + in_order(target.mentions())


def is_named(target: Target) -> bool:
    return _is_written(target.name)


def _is_written(name: str) -> bool:
    return bool(name) and not isinstance(name, Anonymous)


def _name_at(text: str, start: int, name: str) -> Span:
    """In broken text, an item of a list may run on after its name."""
    return Span(start, start + text.startswith("%", start) + len(name))
