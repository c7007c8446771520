"""A drawing in Graphviz's DOT."""

import textwrap
from collections.abc import Iterator

from hlo_lsp.codes import Severity
from hlo_lsp.module.graph import Instruction
from hlo_lsp.reports.graph import Arrow, Box, Drawing, NodeRole
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import count, shorten

_FILLS = {
    NodeRole.INPUT: "#e3f4e4",
    NodeRole.ROUTE: "#f2f2f2",
    NodeRole.CALL: "#efe4f8",
    NodeRole.COLLECTIVE: "#fdebd3",
    NodeRole.COMPUTE: "#e1edfb",
    NodeRole.UNDEFINED: "#ffffff",
}
_RED, _AMBER = "#d1242f", "#9a6700"


def as_dot(drawing: Drawing) -> str:
    lines = [
        f'graph [label={_quoted(f"in {drawing.computation}", *drawing.notes())}, labelloc=t, fontname="Helvetica"]',
        'node [shape=box, style="rounded,filled", color="#6e7781", fontname="Helvetica", fontsize=11]',
        'edge [color="#6e7781", fontname="Helvetica", fontsize=9]',
        *(_node(box, is_centre=box.vertex is drawing.neighbourhood.centre) for box in drawing.boxes()),
        *map(_edge, drawing.arrows()),
    ]
    return "digraph hlo {\n" + "".join(f"  {line};\n" for line in lines) + "}"


def _node(box: Box, *, is_centre: bool) -> str:
    settings = [f"label={_quoted(*_lines(box))}", f'fillcolor="{_FILLS[box.role]}"']
    if isinstance(box.vertex, Instruction) and box.vertex.shape:
        settings.append(f"tooltip={_quoted(f'{box.vertex} = {shorten(box.vertex.shape.text(), 500)}')}")
    if box.role is NodeRole.UNDEFINED:
        settings.append('style="rounded,dashed"')
    if box.problems:
        colour = _RED if any(problem.severity is Severity.ERROR for problem in box.problems) else _AMBER
        settings.append(f'color="{colour}", fontcolor="{colour}"')
    if is_centre:
        settings.append("penwidth=3")
    return f"{_quoted(box.key)} [{', '.join(settings)}]"


def _lines(box: Box) -> Iterator[str]:
    yield from filter(None, (box.name, box.operation, box.shape, box.source))
    for problem in box.problems:
        yield from textwrap.wrap(shorten(f"{problem.severity}: {problem.message}", 300), 48)
    hidden = {"operand": box.hidden_operands, "user": box.hidden_users}
    if more := [f"+{count(number, noun)}" for noun, number in hidden.items() if number]:
        yield ", ".join(more)


def _edge(arrow: Arrow) -> str:
    edge = f"{_quoted(arrow.source)} -> {_quoted(arrow.user)}"
    if arrow.is_control:
        return f"{edge} [style=dashed]"
    return f"{edge} [label={_quoted(f' {arrow.label}')}]" if arrow.label else edge


def _quoted(*lines: str) -> str:
    r"""Graphviz gives a meaning to `\N` and to `&lt;`, even between quotes."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(printable(line).translate(escapes) for line in lines) + '"'
