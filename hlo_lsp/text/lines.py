"""A document's text as a list of lines, so that an edit costs only the lines that it touches."""

from itertools import count
from typing import NamedTuple

from hlo_lsp.text.positions import Position, Range

_BLOCK = 1024
_PIECE = 1 << 20


class LineEdit(NamedTuple):
    """Lines `start` up to `stop` become `lines`. Neither side is ever empty."""

    start: int
    stop: int
    lines: list[str]


class Text(NamedTuple):
    """A text as lines, which lets the one long string be freed before a module is built from it."""

    lines: list[str]
    newline: str
    size: int

    @classmethod
    def of(cls, text: str) -> "Text":
        lines = split_lines(text)
        return cls(lines, "\r\n" if text.startswith("\r\n", len(lines[0])) else "\n", len(text))


def split_lines(text: str) -> list[str]:
    """Splits a text where LSP does; `str.splitlines` would also break at form feeds and the like."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    # A piece at a time, since no other thread runs during one call of `split`.
    lines, start = [], 0
    while (end := text.find("\n", start + _PIECE)) >= 0:
        lines += text[start:end].split("\n")
        start = end + 1
    return lines + text[start:].split("\n")


def next_line_with(lines: list[str], text: str, start: int) -> int | None:
    for first in range(start, len(lines), _BLOCK):
        if text in lines[first] or text in "\n".join(lines[first : first + _BLOCK]):
            return next(number for number in count(first) if text in lines[number])
    return None


def clamp(lines: list[str], position: Position) -> Position:
    if position.line >= len(lines):
        return Position(len(lines) - 1, len(lines[-1]))
    return Position(position.line, min(position.column, len(lines[position.line])))


def replacing(lines: list[str], where: Range, text: str) -> LineEdit:
    start, end = sorted(clamp(lines, position) for position in where)
    new = split_lines(text)
    new[0] = lines[start.line][: start.column] + new[0]
    new[-1] += lines[end.line][end.column :]
    return LineEdit(start.line, end.line + 1, new)


def difference(old: list[str], new: list[str]) -> LineEdit | None:
    """Returns the one edit that turns `old` into `new`, without their common lines at either end; None if equal."""
    if old == new:
        return None
    most = min(len(old), len(new)) - 1
    head = _shared_lines(old, new, most)
    tail = _shared_lines(old[::-1], new[::-1], most - head)
    return LineEdit(head, len(old) - tail, new[head : len(new) - tail])


def _shared_lines(old: list[str], new: list[str], most: int) -> int:
    count = 0
    while count + _BLOCK <= most and old[count : count + _BLOCK] == new[count : count + _BLOCK]:
        count += _BLOCK
    while count < most and old[count] == new[count]:
        count += 1
    return count
