"""The names in a statement, and what each refers to. Hover, navigation and rename all start here."""

from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.analysis.region import Place
from hlo_lsp.module.nodes import Computation, Instruction, Node
from hlo_lsp.syntax.outline import Outline, callee_spans, name_spans, outline
from hlo_lsp.syntax.statements import Anonymous, ComputationHeader
from hlo_lsp.text.positions import Span


class Mention(NamedTuple):
    node: Node
    span: Span
    """With its `%`, if it has one."""
    target: Instruction | Computation | None
    """None for an undefined name. One that is defined too late still has its target."""
    is_definition: bool = False


def mentions(node: Node, spans: Outline | None = None) -> Iterator[Mention]:
    statement, computation = node.statement, node.computation
    if isinstance(node, Instruction):
        spans = spans or outline(statement)
        if spans.name:
            yield Mention(node, spans.name, node, is_definition=True)
        operands = zip((operand.name for operand in spans.operands), node.statement.operands, strict=False)
        others = name_spans(statement.text, spans, "control-predecessors")
        for span, name in (*operands, *zip(others, node.statement.predecessors, strict=False)):
            if span and not isinstance(name, Anonymous):
                yield Mention(node, span, computation.names.get(name))
        for span, (_, name) in zip(callee_spans(node.statement, spans), node.statement.callees, strict=False):
            if not isinstance(name, Anonymous):
                yield Mention(node, span, computation.module.computation_named(name))
    elif isinstance(statement, ComputationHeader):
        spans = spans or outline(statement)
        if spans.name:
            yield Mention(node, spans.name, computation, is_definition=True)
        numbered = {parameter.statement.argument: parameter for parameter in reversed(computation.parameter_members)}
        for number, parameter in enumerate(spans.operands):
            if parameter.name:
                yield Mention(node, parameter.name, numbered.get(number))


def mention_at(place: Place) -> Mention | None:
    return next((mention for mention in mentions(place.node) if mention.span.holds(place.offset)), None)


def defining_node(target: Instruction | Computation) -> Node | None:
    return target.header if isinstance(target, Computation) else target
