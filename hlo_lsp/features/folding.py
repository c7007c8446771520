"""What can be folded: computations, stack frame tables, and statements or comments of several lines."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hlo_lsp.document.region import LiveRegion
from hlo_lsp.features.common.extents import computation_range, statement_range, statement_span
from hlo_lsp.features.common.mentions import is_named
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.syntax.statements import Blank, ComputationHeader, ModuleHeader, Statement, TableRow, TableTitle
from hlo_lsp.syntax.token_stream import TokenKind, tokens_of, within
from hlo_lsp.text.positions import Span


class Fold(NamedTuple):
    first_line: int
    """It stays in view."""
    last_line: int
    is_comment: bool = False


def folds(region: LiveRegion, nodes: Iterable[Node]) -> Iterator[Fold]:
    """`nodes` are the region's, in order; the caller may watch them go by."""
    return (fold for fold in _candidates(region, nodes) if fold.first_line < fold.last_line)


def _candidates(region: LiveRegion, nodes: Iterable[Node]) -> Iterator[Fold]:
    table: list[Node] = []
    for node in nodes:
        statement = node.statement
        if isinstance(statement, TableRow):
            table[1:] = [node]
        elif table:
            yield _table_fold(region, table)
            table = []
        if isinstance(statement, TableTitle):
            table = [node]
        elif isinstance(statement, ComputationHeader):
            yield from _computation_folds(region, node)
        if "\n" in statement.text:
            yield from _text_folds(region, node)
    if table:
        yield _table_fold(region, table)


def _table_fold(region: LiveRegion, table: list[Node]) -> Fold:
    return Fold(statement_range(region, table[0]).start.line, statement_range(region, table[-1]).end.line)


def _computation_folds(region: LiveRegion, header: Node) -> Iterator[Fold]:
    """An inline computation folds with the instruction that holds it."""
    computation = header.computation
    if is_named(computation) and (whole := computation_range(region, computation)):
        end = computation.ends()[0] if computation.ends() and not computation.continues_after_end else None
        # A `}` that starts its line stays in view.
        is_apart = end is not None and region.lines[whole.end.line - region.first_line].lstrip().startswith("}")
        yield Fold(whole.start.line, whole.end.line - is_apart)


def _text_folds(region: LiveRegion, node: Node) -> Iterator[Fold]:
    statement = node.statement
    span = Span(statement.start, statement.start) if isinstance(statement, Blank) else statement_span(node)
    if isinstance(statement, ModuleHeader) or (isinstance(node, Instruction) and is_named(node)):
        start, end = region.range_of(node, span)
        yield Fold(start.line, end.line)
    for comment in _comments(statement, span.end):
        start, end = region.range_of(node, comment)
        yield Fold(start.line, end.line, is_comment=True)


def _comments(statement: Statement, start: int) -> list[Span]:
    """`//` comments that have their lines to themselves, and follow one another, count as one."""
    text, found, joins = statement.text, list[Span](), False
    for token in within(tokens_of(statement), Span(start, statement.end)):
        is_whole_line = (
            token.text.startswith("//") and not text[text.rfind("\n", 0, token.start) + 1 : token.start].strip()
        )
        if joins and is_whole_line and text.count("\n", found[-1].end, token.start) == 1:
            found[-1] = Span(found[-1].start, token.end)
        elif token.kind is TokenKind.COMMENT:
            found.append(token.span)
        joins = is_whole_line
    return found
