"""The picture of the instructions around one. An editor draws it, and its text is Graphviz's DOT."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from hlo_lsp.codes import Severity
from hlo_lsp.reports.report import Report
from hlo_lsp.reports.terminal import Style
from hlo_lsp.text.positions import Range
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import count, shorten


class Role(StrEnum):
    """What a node is coloured by."""

    INPUT = "input"
    """A parameter, a constant, or anything else without operands."""
    ROUTE = "route"
    """It only hands values on."""
    CALL = "call"
    """A fusion, call, loop or conditional."""
    COLLECTIVE = "collective"
    COMPUTE = "compute"
    UNDEFINED = "undefined"


_FILLS = {
    Role.INPUT: "#e3f4e4",
    Role.ROUTE: "#f2f2f2",
    Role.CALL: "#efe4f8",
    Role.COLLECTIVE: "#fdebd3",
    Role.COMPUTE: "#e1edfb",
    Role.UNDEFINED: "#ffffff",
}
_RED, _AMBER = "#d1242f", "#9a6700"


@dataclass(frozen=True)
class Problem:
    severity: Severity
    message: str


@dataclass(frozen=True)
class Link:
    name: str
    range: Range


@dataclass(frozen=True)
class Body(Link):
    attribute: str


@dataclass(frozen=True)
class GraphNode:
    """Its labels are short, and printable."""

    id: str
    name: str
    operation: str
    role: Role
    shape: str = ""
    source: str = ""
    """Its line of Python."""
    problems: tuple[Problem, ...] = ()
    hidden_operands: int = 0
    hidden_users: int = 0
    range: Range | None = None
    details: tuple[str, ...] = ()
    """What is too long for its box."""
    bodies: tuple[Body, ...] = ()


@dataclass(frozen=True)
class GraphEdge:
    from_: str
    to: str
    label: str
    """The operand's numbers, where its user has several."""
    is_control: bool


@dataclass(frozen=True, repr=False)
class GraphReport(Report):
    computation: str
    callers: list[Link]
    caller_count: int
    centre: str
    is_body: bool
    nodes: list[GraphNode]
    edges: list[GraphEdge]
    left_out: int
    notes: list[str]
    """What the picture lacks."""

    def complaints(self) -> list[str]:
        return self.notes

    def sections(self, style: Style) -> Iterator[str]:
        lines = [
            f'graph [label={_quoted(f"in {self.computation}", *self.notes)}, labelloc=t, fontname="Helvetica"]',
            'node [shape=box, style="rounded,filled", color="#6e7781", fontname="Helvetica", fontsize=11]',
            'edge [color="#6e7781", fontname="Helvetica", fontsize=9]',
            *(_node(node, is_centre=node.id == self.centre) for node in self.nodes),
            *map(_edge, self.edges),
        ]
        yield "digraph hlo {\n" + "".join(f"  {line};\n" for line in lines) + "}"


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
    r"""Graphviz gives a meaning to `\N` and to `&lt;`, even between quotes."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(printable(line).translate(escapes) for line in lines) + '"'
