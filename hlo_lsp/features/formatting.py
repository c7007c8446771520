"""Formatting as edits of spaces alone, which leave an editor's cursors, marks and folds where they are."""

import re
from collections.abc import Iterator

from hlo_lsp.document.document import Document
from hlo_lsp.document.formatting import Rewrite, rewrites
from hlo_lsp.syntax.spaces import ODD_SPACE
from hlo_lsp.text.positions import Position, Range, position_at

_SPACES = re.compile(rf"(?:\s|\ufeff|{ODD_SPACE.pattern})++")


def formatting_edits(document: Document, where: Range | None = None) -> Iterator[tuple[Range, str]]:
    """A range stands for the whole statements that it touches."""
    lines = None
    if where:
        start, end = sorted(where)
        lines = range(start.line, end.line if end.column == 0 and start.line < end.line else end.line + 1)
    for rewrite in rewrites(document, lines=lines):
        for changed, text in _edits(document.lines, rewrite):
            yield changed, text.replace("\n", document.newline)


def _edits(lines: list[str], rewrite: Rewrite) -> Iterator[tuple[Range, str]]:
    end = "\n" if rewrite.stop < len(lines) else ""
    old, new = ("\n".join(side) + end if side else "" for side in (lines[rewrite.start : rewrite.stop], rewrite.lines))
    old_gaps, new_gaps = _gaps(old), _gaps(new)
    position, offset = Position(rewrite.start, 0), 0

    def advance(to: int) -> Position:
        nonlocal position, offset
        line, column = position_at(old[offset:to], to - offset, position.line)
        position, offset = Position(line, column + position.column if line == position.line else column), to
        return position

    skipped = 0
    for place in sorted(old_gaps.keys() | new_gaps.keys()):
        was, becomes = old_gaps.get(place, ""), new_gaps.get(place, "")
        if was != becomes:
            yield Range(advance(place + skipped), advance(place + skipped + len(was))), becomes
        skipped += len(was)


def _gaps(text: str) -> dict[int, str]:
    """Each run of spaces, by the number of other characters before it."""
    gaps, skipped = {}, 0
    for gap in _SPACES.finditer(text):
        gaps[gap.start() - skipped] = gap[0]
        skipped += len(gap[0])
    return gaps
