"""Selection ranges: ever larger parts of the text around a position."""

from collections.abc import Iterator

from hlo_lsp.document.region import Place
from hlo_lsp.features.common.extents import computation_range, statement_span
from hlo_lsp.module.graph import Node
from hlo_lsp.syntax.outline import outline
from hlo_lsp.syntax.token_stream import TokenKind, in_pieces, tokens_of, trimmed, within
from hlo_lsp.text.positions import Range, Span

_LONGEST_SEARCHED = 10_000


def selection_ranges(place: Place) -> list[Range]:
    """From the smallest up; each holds the one before."""
    region, node, offset = place
    line = region.line_of(node)
    holders = [other for other in region.nodes(line, line + 1) if statement_span(other).holds(offset)]
    spans = {span for holder in holders for span in _parts(holder, offset) if span and span.start < span.end}
    ranges = [region.range_of(node, span) for span in spans if span.holds(offset)]
    owners = {holder.computation for holder in (node, *holders)}
    ranges += filter(None, (computation_range(region, computation) for computation in owners))
    # The later start comes first, so that of two parts that meet at the cursor, the one after it is taken.
    ranges.sort(key=lambda where: (-where.start.line, -where.start.column, where.end))
    chain = [region.range_of(node, Span(offset, offset))]
    for where in ranges:
        if where != chain[-1] and where.start <= chain[-1].start and chain[-1].end <= where.end:
            chain.append(where)
    return chain[1:]


def _parts(node: Node, offset: int) -> Iterator[Span | None]:
    spans = outline(node.statement)
    pieces = [spans.name, spans.shape, spans.opcode]
    yield statement_span(node)
    if spans.arguments:
        yield spans.arguments
        start = spans.opcode.start if spans.opcode else spans.arguments.start - 1
        yield Span(start, spans.arguments.end + node.statement.text.startswith(")", spans.arguments.end))
    for operand in spans.operands:
        if operand.whole.holds(offset):
            yield operand.whole
            pieces += (operand.name, operand.shape)
    if not spans.operands:
        pieces.append(spans.arguments)
    for attribute in spans.attributes:
        yield Span(attribute.key.start, attribute.value.end)
        pieces += (attribute.key, attribute.value)
    for piece in pieces:
        if piece and piece.holds(offset):
            yield piece
            if piece.end - piece.start < _LONGEST_SEARCHED:
                yield from _inner_parts(node, piece, offset)


def _inner_parts(node: Node, piece: Span, offset: int) -> Iterator[Span]:
    """The word at the offset, and for each pair of brackets around it: the item, all the items, and the whole."""
    opened: list[tuple[int, int]] = []  # Where each open bracket and its current item start.
    for kind, start, end, _ in in_pieces(within(tokens_of(node.statement), piece)):
        if kind is TokenKind.OPEN:
            opened.append((start, end))
        elif kind not in (TokenKind.COMMA, TokenKind.CLOSE):
            if kind is not TokenKind.SIGN:
                yield Span(start, end - 1 if kind is TokenKind.KEY else end)
        elif opened:
            bracket, item = opened.pop()
            if item <= offset <= start:
                yield trimmed(node.statement.text, item, start)
            if kind is TokenKind.COMMA:
                opened.append((bracket, end))
            else:
                yield from (Span(bracket + 1, start), Span(bracket, end))
