"""Hover: explains what is under the cursor."""

from typing import NamedTuple

from hlo_lsp.analysis.region import Place
from hlo_lsp.features.markup import Hlo, Line
from hlo_lsp.features.mentions import defining_node, mention_at
from hlo_lsp.module.nodes import Instruction
from hlo_lsp.text.positions import Range
from hlo_lsp.text.wording import shorten


class Hover(NamedTuple):
    range: Range
    lines: list[Line]


def hover(place: Place) -> Hover | None:
    mention = mention_at(place)
    if not (mention and mention.target and (node := defining_node(mention.target))):
        return None
    target, statement = mention.target, node.statement
    summary = target.shape if isinstance(target, Instruction) else target.signature
    line = " ".join(statement.text[statement.start : min(statement.end, statement.start + 400)].split())
    lines: list[Line] = [Hlo(str(summary or "unknown shape")), Hlo(shorten(line, 200))]
    return Hover(place.region.range_of(place.node, mention.span), lines)
