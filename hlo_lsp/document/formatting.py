"""Lays out a document's modules as XLA does. All else stays: comments, broken statements, templates, a host's text."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from hlo_lsp.cancellation import cancellable
from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.syntax.printer import INDENT, extent, print_statement
from hlo_lsp.syntax.statements import (
    Blank,
    ComputationEnd,
    ComputationHeader,
    Elision,
    InstructionStatement,
    ModuleHeader,
    Statement,
    TableRow,
    TableTitle,
)
from hlo_lsp.syntax.token_stream import TokenKind, scan
from hlo_lsp.text.positions import Position, position_at
from hlo_lsp.text.regions.hosts import host_of


class Rewrite(NamedTuple):
    """The document's lines from `start` up to `stop` become `lines`. Either side may be empty."""

    start: int
    stop: int
    lines: list[str]


class _Block(NamedTuple):
    """Statements that share lines with each other, and with no others."""

    statements: list[Statement]
    start: Position
    end: Position
    is_broken: bool = False

    @property
    def is_table(self) -> bool:
        return not self.is_broken and all(isinstance(each, TableTitle | TableRow) for each in self.statements)


def rewrites(document: Document, *, lines: range | None = None, strip_metadata: bool = False) -> Iterator[Rewrite]:
    """Yields the changes in order.

    With `lines`, only the statements on those lines and what lies between them change.
    """
    wanted = range(len(document.lines)) if lines is None else lines
    is_all_hlo = sum(len(region.lines) for region in document.regions) == len(document.lines)
    is_plain = is_all_hlo and not host_of(document.path, document.language)
    for region in document.regions:
        if not region.is_piece:
            for rewrite in _Layout(document.lines, region, is_plain, strip_metadata).rewrites(wanted):
                if rewrite.lines != document.lines[rewrite.start : rewrite.stop]:
                    yield rewrite


class _Layout:
    def __init__(self, lines: list[str], region: LiveRegion, is_plain: bool, strip_metadata: bool) -> None:
        self._lines, self._region, self._strips = lines, region, strip_metadata
        self._is_plain = is_plain
        self._margin, self._body = self._indents()

    def rewrites(self, wanted: range) -> Iterator[Rewrite]:
        above: _Block | None = None
        for block in cancellable(_blocks(self._region, wanted.start, wanted.stop)):
            first, stop = block.start.line, block.end.line + 1
            if stop <= wanted.start or wanted.stop <= first:
                continue
            if above and not above.is_broken:
                yield Rewrite(above.end.line + 1, first, self._between(above, block))
            if not block.is_broken and (printed := self._printed(block)) is not None:
                lacks_line_end = self._is_plain and stop == len(self._lines)
                yield Rewrite(first, stop, [*printed, ""] if lacks_line_end else printed)
            above = block

    def _indents(self) -> tuple[str, str]:
        """Returns the indents of a header and of its instructions. In a host, the first such line sets them."""
        module = self._region.module
        outer = (node for each in module.all_computations() for node in (each.header, *each.ends()) if node)
        if self._is_plain and (module.computations() or module.preamble.ends()):
            return "", INDENT
        for nodes, step in ((outer, INDENT), (module.headers(), INDENT), (self._region.nodes(), "")):
            for node in nodes:
                start = position_at(node.statement.text, node.statement.start, self._region.line_of(node))
                if not (lead := self._lines[start.line][: start.column]).strip(" \t"):
                    return lead, lead + step
        return "", INDENT

    def _indent(self, statement: Statement) -> str:
        return self._body if isinstance(statement, InstructionStatement | Elision) else self._margin

    def _lead(self, block: _Block) -> str:
        """Returns what stands before the block on its line, unless that is just indentation."""
        lead = self._lines[block.start.line][: block.start.column]
        return lead if lead.strip() else ""

    def _tail(self, block: _Block) -> str:
        tail = self._lines[block.end.line][block.end.column :]
        return tail if tail.strip() else ""

    def _printed(self, block: _Block) -> list[str] | None:
        """Returns the block's new lines, or None if a change would harm the text of a log or a host."""
        lead, tail = self._lead(block), self._tail(block)
        if not self._is_all_hlo(block):
            return None
        if self._strips and block.is_table:
            tokens = (token for each in block.statements for token in scan(each.text, *extent(each)))
            rest = " ".join(token.text for token in tokens if token.kind is TokenKind.COMMENT) + tail
            return ((lead or self._margin) + rest).split("\n") if rest or "*/" in lead else []
        without = ("metadata",) if self._strips else ()
        lines: list[str] = []
        for statement in block.statements:
            if lines and _is_set_apart(block.statements[block.statements.index(statement) - 1], statement):
                lines.append("")
            indent = " " * len(lead) or self._indent(statement)
            lines += (indent + print_statement(statement, indent=indent, without=without)).split("\n")
        if lead and len(lines) not in (1, block.end.line + 1 - block.start.line):
            return None
        lines[0] = lead + lines[0][len(lead) :]
        lines[-1] += tail
        return lines

    def _is_all_hlo(self, block: _Block) -> bool:
        """Tells whether nothing inside the block was blanked, such as a log's prefix or another writer's line."""
        for line in range(block.start.line, block.end.line + 1):
            part = slice(block.start.column if line == block.start.line else 0, None)
            if line == block.end.line:
                part = slice(part.start, block.end.column)
            if self._lines[line][part] != self._region.lines[line - self._region.first_line][part]:
                return False
        return True

    def _between(self, above: _Block, below: _Block) -> list[str]:
        start, stop, first = above.end.line + 1, below.start.line, self._region.first_line
        lines = self._lines[start:stop]
        if not lines:
            is_free = not (self._lead(above) or self._tail(above) or self._lead(below) or below.is_broken)
            is_apart = _is_set_apart(above.statements[-1], below.statements[0])
            return [""] if is_free and is_apart and not (self._strips and above.is_table) else []
        is_foreign = lines != self._region.lines[start - first : stop - first]
        if is_foreign or any("/*" in line and not line.lstrip().startswith("//") for line in lines):
            return lines
        is_inside = isinstance(below.statements[0], InstructionStatement | Elision | ComputationEnd)
        most_blanks = 0 if self._strips and above.is_table else 1 if is_inside else 2
        laid_out: list[str] = []
        for is_blank, run in groupby(lines, key=lambda line: not line.strip()):
            if is_blank:
                laid_out += ["" for _ in run][:most_blanks]
            else:
                laid_out += _moved(list(run), self._comment_indent(below, is_inside))
        return laid_out

    def _comment_indent(self, below: _Block, is_inside: bool) -> Callable[[int], str]:
        """Returns the function that indents comments. FileCheck lines at the margin of an indented body stay there."""
        is_set_in = isinstance(below.statements[0], ComputationEnd) or below.start.column > len(self._margin)

        def indent(written: int) -> str:
            if is_inside and is_set_in and written <= len(self._margin):
                return self._margin[:written]
            return self._body if is_inside else self._margin

        return indent


def _moved(comments: Sequence[str], indent: Callable[[int], str]) -> list[str]:
    """Returns the comments, all moved by the same amount, since they may be lined up with each other."""
    least = min(len(line) - len(line.lstrip()) for line in comments)
    return [indent(least) + line[least:] for line in comments]


def _is_set_apart(above: Statement, below: Statement) -> bool:
    """Tells whether XLA prints an empty line between the two."""
    is_finished = isinstance(above, ModuleHeader | ComputationEnd | TableRow | TableTitle)
    return is_finished and isinstance(below, ComputationHeader | TableTitle)


def _blocks(region: LiveRegion, start: int, stop: int) -> Iterator[_Block]:
    rows, first = region.rows, region.first_line
    line, stop = max(start - first, 0), min(stop - first, len(rows.rows))
    line = rows.line_of(rows.rows[line][0]) if line < stop else stop
    while line < stop:
        row, after = rows.rows[line], line + 1
        while after < len(rows.rows) and rows.rows[after] is row:
            after += 1
        statements = [node.statement for node in row]
        if any(statement.fault for statement in statements):
            yield _Block(statements, Position(first + line, 0), Position(first + after - 1, 0), is_broken=True)
        elif not isinstance(statements[0], Blank):
            yield from _blocks_of_chunk(statements, first + line)
        line = after


def _blocks_of_chunk(statements: list[Statement], line: int) -> list[_Block]:
    blocks: list[_Block] = []
    reached = 0
    for statement in sorted(statements, key=lambda each: (each.start, -each.end)):
        if statement.start < reached:  # It is nested, and printed with the one around it.
            continue
        reached = statement.end
        start, end = (position_at(statement.text, offset, line) for offset in extent(statement))
        if blocks and blocks[-1].end.line == start.line:
            blocks[-1].statements.append(statement)
            blocks[-1] = blocks[-1]._replace(end=end)
        else:
            blocks.append(_Block([statement], start, end))
    return blocks
