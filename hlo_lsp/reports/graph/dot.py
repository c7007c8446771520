"""A graph's nodes and edges in Graphviz's DOT."""

import textwrap
from collections.abc import Iterator, Sequence

from hlo_lsp.codes import Severity
from hlo_lsp.reports.graph.parts import GraphEdge, GraphNode, Role
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import count, shorten

_FILLS = {
    Role.INPUT: "#e3f4e4",
    Role.ROUTE: "#f2f2f2",
    Role.CALL: "#efe4f8",
    Role.COLLECTIVE: "#fdebd3",
    Role.COMPUTE: "#e1edfb",
    Role.UNDEFINED: "#ffffff",
}
_RED, _AMBER = "#d1242f", "#9a6700"


def in_dot(labels: Sequence[str], nodes: Sequence[GraphNode], edges: Sequence[GraphEdge], centre: str) -> str:
    lines = [
        f'graph [label={_quoted(*labels)}, labelloc=t, fontname="Helvetica"]',
        'node [shape=box, style="rounded,filled", color="#6e7781", fontname="Helvetica", fontsize=11]',
        'edge [color="#6e7781", fontname="Helvetica", fontsize=9]',
        *(_node(node, is_centre=node.id == centre) for node in nodes),
        *map(_edge, edges),
    ]
    return "digraph hlo {\n" + "".join(f"  {line};\n" for line in lines) + "}"


def _node(node: GraphNode, *, is_centre: bool) -> str:
    settings = [f"label={_quoted(*_lines(node))}", f'fillcolor="{_FILLS[node.role]}"']
    if node.details:
        settings.append(f"tooltip={_quoted(*node.details)}")
    if node.role is Role.UNDEFINED:
        settings.append('style="rounded,dashed"')
    if node.problems:
        colour = _RED if any(problem.severity is Severity.ERROR for problem in node.problems) else _AMBER
        settings.append(f'color="{colour}", fontcolor="{colour}"')
    if is_centre:
        settings.append("penwidth=3")
    return f"{_quoted(node.id)} [{', '.join(settings)}]"


def _lines(node: GraphNode) -> Iterator[str]:
    yield from filter(None, (node.name, node.operation, node.shape, node.source))
    for problem in node.problems:
        yield from textwrap.wrap(shorten(f"{problem.severity}: {problem.message}", 300), 48)
    hidden = {"operand": node.hidden_operands, "user": node.hidden_users}
    if more := [f"+{count(number, noun)}" for noun, number in hidden.items() if number]:
        yield ", ".join(more)


def _edge(edge: GraphEdge) -> str:
    arrow = f"{_quoted(edge.from_)} -> {_quoted(edge.to)}"
    if edge.is_control:
        return f"{arrow} [style=dashed]"
    return f"{arrow} [label={_quoted(f' {edge.label}')}]" if edge.label else arrow


def _quoted(*lines: str) -> str:
    r"""Returns the lines as one string of DOT, in which `\N` and `&lt;` would have a meaning even between quotes."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(printable(line).translate(escapes) for line in lines) + '"'
