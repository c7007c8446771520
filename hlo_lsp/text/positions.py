"""Places in text. Lines and columns count from 0, and columns count code points."""

from typing import Literal, NamedTuple

Encoding = Literal["utf-8", "utf-16", "utf-32"]

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Position(NamedTuple):
    line: int
    column: int


class Range(NamedTuple):
    start: Position
    end: Position

    def moved(self, lines: int) -> "Range":
        return Range(*(Position(line + lines, column) for line, column in self))


class Span(NamedTuple):
    """Offsets into one string."""

    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def holds(self, offset: int) -> bool:
        """Tells whether the offset is inside, which a cursor just after the last character is too."""
        return self.start <= offset <= self.end


def position_at(text: str, offset: int, first_line: int = 0) -> Position:
    line_start = text.rfind("\n", 0, offset) + 1
    return Position(first_line + text.count("\n", 0, line_start), offset - line_start)


def to_units(line: str, column: int, encoding: Encoding) -> int:
    """Converts a column to the code units that an editor counts."""
    if line.isascii():
        return column
    codec, width = _CODECS[encoding]
    return len(line[:column].encode(codec, "surrogatepass")) // width


def from_units(line: str, units: int, encoding: Encoding) -> int:
    """Converts an editor's code units to a column, which is never past the line's end."""
    if line.isascii():
        return min(units, len(line))
    codec, width = _CODECS[encoding]
    # Lone surrogates become one replacement character each, so that only a cut character is dropped below.
    whole = line[:units].encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return len(whole.encode(codec)[: units * width].decode(codec, "ignore"))
