"""Hover: finds what is under the cursor, for the files beside this one to explain."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hlo_lsp.analysis.provenance.sources import row_stack
from hlo_lsp.document.region import Place
from hlo_lsp.features.common.extents import statement_span
from hlo_lsp.features.common.mentions import Mention, definition_at, is_named, mention_at
from hlo_lsp.features.hover.attributes import explain_attribute, explain_opcode
from hlo_lsp.features.hover.markup import Line
from hlo_lsp.features.hover.names import explain_computation, explain_element, explain_instruction
from hlo_lsp.features.hover.shapes import explain_shape
from hlo_lsp.features.hover.sources import explain_stack
from hlo_lsp.features.links import SourceFiles
from hlo_lsp.inputs.profiles.profile import Profile
from hlo_lsp.module.graph import Computation, Instruction
from hlo_lsp.syntax.outline import Outline, outline
from hlo_lsp.syntax.parser import pattern, read_piece
from hlo_lsp.syntax.statements import TableRow
from hlo_lsp.syntax.token_stream import TokenKind, tokens_of, within
from hlo_lsp.text.positions import Range, Span

_Candidate = tuple[Span, Iterable[Line]]

_SHAPE_KEY = re.compile("|".join(map(pattern, ("SHAPE_KEY", "SHAPES_KEY", "ENTRY_LAYOUT_KEY")))).fullmatch


class Hover(NamedTuple):
    range: Range
    lines: list[Line]


def hover(place: Place, files: SourceFiles | None = None, profile: Profile | None = None) -> Hover | None:
    """`files` finds the Python files to link to, and `profile` has the times."""
    for span, explanation in _candidates(place, files or SourceFiles(), profile):
        if span.holds(place.offset) and (lines := list(explanation)):
            return Hover(place.region.range_of(place.node, span), lines)
    return None


def _candidates(place: Place, files: SourceFiles, profile: Profile | None) -> Iterator[_Candidate]:
    """The most specific first. Explanations are lazy, so only the one that is shown costs anything."""
    _, node, offset = place
    if definition := definition_at(place):
        yield _name(definition, files, profile)
    if isinstance(node.statement, TableRow):
        yield statement_span(node), explain_stack(tuple(row_stack(node)), files)
    spans = outline(node.statement)
    if isinstance(node, Instruction) and (span := _element_span(node, spans)):
        yield span, explain_element(node, files)
    if mention := mention_at(place, spans):
        yield _name(mention, files, profile)
    yield from _arrays(place, spans)
    for attribute in spans.attributes:
        if attribute.key.start <= offset <= attribute.value.end and not (mention and mention.target is None):
            yield Span(attribute.key.start, attribute.value.end), explain_attribute(node, attribute.name, files)
    if isinstance(node, Instruction):
        if spans.opcode:
            yield spans.opcode, explain_opcode(node.statement.opcode)
        if spans.shape and node.shape:
            yield spans.shape, explain_shape(node.shape)
        if spans.arguments and node.statement.argument is not None:
            yield spans.arguments, explain_instruction(node, files, profile)


def _element_span(instruction: Instruction, spans: Outline) -> Span | None:
    """Of `name#1`, which stands for a get-tuple-element."""
    if is_named(instruction) or spans.opcode or not spans.operands:
        return None
    name = spans.operands[0].name
    return name and Span(name.start, spans.whole.end)


def _name(mention: Mention, files: SourceFiles, profile: Profile | None) -> _Candidate:
    target = mention.target
    if isinstance(target, Computation):
        return mention.span, explain_computation(target)
    return mention.span, explain_instruction(target, files, profile) if target else ()


def _arrays(place: Place, spans: Outline) -> Iterator[_Candidate]:
    """The array shape at the cursor, also where it is one element of a tuple."""
    offset = place.offset
    holders = [spans.shape, *(operand.shape for operand in spans.operands)]
    holders += (attribute.value for attribute in spans.attributes if _SHAPE_KEY(f"{attribute.name}="))
    for holder in holders:
        if holder and holder.holds(offset):
            for token in within(tokens_of(place.node.statement), holder):
                if (
                    token.kind is TokenKind.ARRAY
                    and token.span.holds(offset)
                    and (shape := read_piece(token.text, "shape"))
                ):
                    yield token.span, explain_shape(shape, with_layout="{" in token.text)
