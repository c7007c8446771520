"""Which nodes stand on which lines, and what must be read again after an edit."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hlo_lsp.cancellation import checkpoint
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.syntax.chunks import split, starts_statement
from hlo_lsp.syntax.statements import InstructionStatement, Statement
from hlo_lsp.text.lines import LineEdit

Row = tuple[Node, ...]
Progress = Callable[[float], None]

_GAP = 1 << 32
_PROGRESS_LINES = 8192


class Splice(NamedTuple):
    """A run of nodes to be replaced. The new ones have no order until `Rows.apply`."""

    start: int
    stop: int
    old: list[Node]
    new: list[Node]
    rows: list[Row]


class Rows:
    """The nodes of each line's chunk. All the lines of one chunk have the same row."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.rows: list[Row] = []
        self._reaches: dict[Row, int] = {}
        """Each chunk that read on beyond itself maps to the number of lines that it read."""
        self.with_odd_spaces: set[Row] = set()

    def line_of(self, node: Node) -> int:
        """Returns the first line of the node's chunk, where its statement's text begins."""
        return bisect_left(self.rows, node.order, key=lambda row: row[-1].order)

    def written(self, row: Row) -> list[str]:
        """Returns the lines of a chunk."""
        start = self.line_of(row[0])
        return self.lines[start : self._end_of_chunk(start)]

    def nodes(self, start: int = 0, stop: int | None = None) -> Iterator[Node]:
        """Yields the nodes of every chunk that has a line in the range."""
        previous = None
        for line in range(start, len(self.rows) if stop is None else min(stop, len(self.rows))):
            if (row := self.rows[line]) is not previous:
                yield from row
                previous = row

    def load(self, progress: Progress | None) -> Splice:
        return self._read(0, progress)

    def edit(self, edit: LineEdit) -> Iterator[Splice]:
        """Applies an edit to the lines and yields its splices. The caller applies each before it asks for the next."""
        rows = self.rows
        start, stop = self.line_of(rows[edit.start][0]), self._end_of_chunk(edit.stop - 1)
        affected = [row for row, reach in self._reaches.items() if 0 < start - self.line_of(row[0]) < reach]
        # Until it is read again, the edited text is one chunk that holds the old nodes.
        self._forget(start, stop)
        stale = tuple(self.nodes(start, stop))
        self.lines[edit.start : edit.stop] = edit.lines
        rows[start:stop] = [stale] * (stop - start + len(edit.lines) - (edit.stop - edit.start))
        if start and not starts_statement(self.lines[start]):
            affected.append(rows[start - 1])
        for line, row in sorted({(self.line_of(row[0]), row) for row in (*affected, stale)}, key=lambda pair: pair[0]):
            if rows[line] is row:
                yield self._read(line)

    def apply(self, splice: Splice) -> None:
        rows, start, stop, room = self.rows, splice.start, splice.stop, len(splice.new) + 1
        low = rows[start - 1][-1].order if start else 0
        high = rows[stop][0].order if stop < len(rows) else low + room * _GAP
        rows[start:stop] = splice.rows
        if gap := (high - low) // room:
            nodes, orders = iter(splice.new), range(low + gap, high, gap)
        else:
            nodes, orders = self.nodes(), range(_GAP, _GAP << 30, _GAP)
        for node, order in zip(nodes, orders, strict=False):
            node.order = order

    def _read(self, start: int, progress: Progress | None = None) -> Splice:
        """Reads chunks until one ends where an old one did."""
        old_rows, total = self.rows, len(self.rows)
        new_rows: list[Row] = []
        nodes: list[Node] = []
        reaches, with_odd_spaces = {}, set()
        line, report_at = start, _PROGRESS_LINES
        for statements, stop, reach, has_odd_spaces in split(self.lines, start):
            first = statements[0]
            if len(statements) == 1 and isinstance(first, InstructionStatement):
                row: Row = (Instruction(first),)
            else:
                row = tuple(map(_node, statements))
            nodes += row
            if stop == line + 1:
                new_rows.append(row)
            else:
                new_rows += [row] * (stop - line)
            if reach > stop:
                reaches[row] = reach - line
            if has_odd_spaces:
                with_odd_spaces.add(row)
            line = stop
            if line < total and old_rows[line] is not old_rows[line - 1]:
                break
            if line > report_at:
                checkpoint()
                report_at = line + _PROGRESS_LINES
                if progress:
                    progress(line / len(self.lines))
        self._forget(start, line)
        self._reaches |= reaches
        self.with_odd_spaces |= with_odd_spaces
        return Splice(start, line, list(self.nodes(start, line)), nodes, new_rows)

    def _forget(self, start: int, stop: int) -> None:
        if self._reaches or self.with_odd_spaces:
            for row in {id(row): row for row in self.rows[start:stop]}.values():
                self._reaches.pop(row, None)
                self.with_odd_spaces.discard(row)

    def _end_of_chunk(self, line: int) -> int:
        return bisect_left(self.rows, self.rows[line][-1].order + 1, line, key=lambda row: row[-1].order)


def _node(statement: Statement) -> Node:
    return Instruction(statement) if isinstance(statement, InstructionStatement) else Node(statement)
