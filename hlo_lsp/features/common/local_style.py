"""Writes new text the way that the text around it is written."""

import re
from bisect import bisect_left
from itertools import chain
from itertools import count as numbers
from typing import NamedTuple

from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.graph import Computation, Instruction, Node, by_order
from hlo_lsp.syntax.outline import name_span
from hlo_lsp.syntax.statements import Anonymous
from hlo_lsp.text.positions import Position, Range
from hlo_lsp.text.wording import count, shorten

_NEIGHBOURS = 8
_GLANCE = 1000
_BRIEF = 40
_ARRAY_WITH_DIMENSIONS = re.compile(r"\w\[[\d<?][^\]]*\](\{\d)?")


class Edit(NamedTuple):
    range: Range
    text: str


def spelling(node: Node) -> str:
    """The name of an instruction or computation as its definition has it, with or without `%`."""
    return name_span(node.statement).of(node.statement.text)


def sigil(node: Node) -> str:
    """What new names near this node start with."""
    named = (near for near in _around(node) if not isinstance(near.name, Anonymous))
    model = next(named, node.computation.header)
    return "%" if model and spelling(model).startswith("%") else ""


def shows_layouts(text: str) -> bool | None:
    """None where the text has no array that could have a layout."""
    found = _ARRAY_WITH_DIMENSIONS.search(text)
    return bool(found[1]) if found else None


def layouts_near(node: Node) -> bool:
    """Whether the instructions around this node write their layouts."""
    statements = (near.statement for near in _around(node))
    verdicts = (shows_layouts(near.text[near.start : near.start + _GLANCE]) for near in statements)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _around(node: Node) -> list[Instruction]:
    """The nearest instructions of its computation: itself, those above, then those below."""
    members = node.computation.instructions()
    after = bisect_left(members, node.order + 1, key=by_order)
    return [*reversed(members[max(0, after - _NEIGHBOURS) : after]), *members[after : after + _NEIGHBOURS]]


def brief(shape: Shape) -> str:
    """For a hint or a menu. It costs little however long a tuple is."""
    if not shape.is_tuple:
        return shorten(str(shape), _BRIEF)
    text = f"({', '.join(map(brief, shape.elements[:4]))})"
    return text if len(text) <= _BRIEF and len(shape.elements) <= 4 else f"({count(len(shape.elements), 'element')})"


def fresh_name(computation: Computation, stem: str) -> str:
    names = chain([stem], (f"{stem}.{number}" for number in numbers(1)))
    return next(name for name in names if name not in computation.names() and not computation.is_mentioned(name))


def line_before(document: Document, region: LiveRegion, at: Position, text: str) -> Edit | None:
    """Puts a line above the one whose HLO starts at the position, with its indentation and any prefix of a log.

    None where other HLO comes first on that line, or where a new line might fall outside the region.
    """
    line, hlo = document.lines[at.line], region.lines[at.line - region.first_line]
    margin = line[: at.column]
    is_prefix = at.line > region.first_line and len(line) == len(hlo)
    if hlo[: at.column].strip() or (margin.strip() and not is_prefix):
        return None
    return Edit(Range(at, at), text + document.newline + margin)
