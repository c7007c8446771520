"""How far a statement or a computation reaches in its document."""

from hlo_lsp.document.region import LiveRegion
from hlo_lsp.module.graph import Computation, Node, by_order
from hlo_lsp.syntax.token_stream import tokens_of, without_comments
from hlo_lsp.text.positions import Range, Span


def statement_span(node: Node) -> Span:
    """Without the blank lines and comments that follow it."""
    text, start, end = node.statement.text, node.statement.start, node.statement.end
    if text.find("//", start, end) >= 0 or text[start:end].rstrip().endswith("*/"):
        code = without_comments(tokens_of(node.statement))
        return Span(start, code[-1].end if code else start)
    while end > start and text[end - 1].isspace():
        end -= 1
    return Span(start, end)


def statement_range(region: LiveRegion, node: Node) -> Range:
    return region.range_of(node, statement_span(node))


def computation_range(region: LiveRegion, computation: Computation) -> Range | None:
    """From its header to its `}`, or as far as it goes. None for instructions that have no header."""
    if not (header := computation.header):
        return None
    last = max((header, *computation.instructions()[-1:], *computation.ends()[:1]), key=by_order)
    start = header.statement.start
    return Range(region.range_of(header, Span(start, start)).start, statement_range(region, last).end)
