"""Inlay hints: the shapes that the text leaves out, shown where they would be written."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.features.common.candidates import nearby_outline
from hlo_lsp.features.common.local_style import brief, layouts_near
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.graph import Instruction
from hlo_lsp.text.positions import Position, Range, position_at

_MOST_ELEMENTS = 8


class Hint(NamedTuple):
    position: Position
    label: str
    text: str | None = None
    """For a result: what to insert so that the shape is written out."""


def inlay_hints(document: Document, where: Range) -> Iterator[Hint]:
    for region in document.regions:
        for node in region.nodes(where.start.line, where.end.line + 1):
            if isinstance(node, Instruction):
                yield from (hint for hint in _hints(region, node) if where.start <= hint.position <= where.end)


def _hints(region: LiveRegion, instruction: Instruction) -> Iterator[Hint]:
    statement, settings = instruction.statement, region.settings
    result = instruction.shape if settings.result_shape_hints and statement.shape is None else None
    if not (result or (settings.operand_shape_hints and statement.operands)):
        return
    spans, line = nearby_outline(instruction), region.line_of(instruction)
    if result and spans.opcode and spans.arguments and not spans.shape:
        text = result.text(layouts=layouts_near(instruction)) if len(result.elements) <= _MOST_ELEMENTS else None
        yield Hint(position_at(statement.text, spans.opcode.start, line), _label(result), text and f"{text} ")
    if not (settings.operand_shape_hints and spans.arguments):
        return
    for place, name in zip(spans.operands, statement.operands, strict=False):
        operand = instruction.resolve(name) if place.name and not place.shape else None
        if operand and operand.shape:
            yield Hint(position_at(statement.text, place.whole.start, line), _label(operand.shape))


@lru_cache(maxsize=1024)
def _label(shape: Shape) -> str:
    return brief(shape)
