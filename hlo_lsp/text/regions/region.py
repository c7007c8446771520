"""A region: a run of lines on which all that is not HLO is blanked, so that columns stay true."""

from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import NamedTuple

from hlo_lsp.text.positions import Position, Range


class Nature(Flag):
    """What the text around a region says about it."""

    PLAIN = 0
    PIECE = auto()
    """A piece is a template, or a part of a module that a program puts together. It gets no diagnostics."""
    WINDOW = auto()
    """A window is lines from the midst of a module."""
    QUOTE = auto()
    """A quote is instructions in a message, which may have left out their attributes."""
    IN_ERROR = auto()
    """The region follows one of XLA's errors."""
    IN_MEMORY_REPORT = auto()
    IN_TEST = auto()
    """The region is in one of XLA's C++ tests."""
    UNVERIFIED = auto()
    """The test parses the region, but never verifies it."""


class HostDirective(NamedTuple):
    """An `hlo-lsp:` comment in the host's own language, above a region."""

    lines_above: int
    start: int
    end: int
    words: str

    def range(self, first_line: int) -> Range:
        line = first_line - self.lines_above
        return Range(Position(line, self.start), Position(line, self.end))


@dataclass(frozen=True)
class Region:
    """The lines of one module, or of one excerpt."""

    first_line: int
    lines: list[str]
    nature: Nature = Nature.PLAIN
    directive: HostDirective | None = None

    @property
    def stop(self) -> int:
        return self.first_line + len(self.lines)

    def moved(self, lines: int) -> "Region":
        return replace(self, first_line=self.first_line + lines)


class Redrawn(NamedTuple):
    """The regions that, after an edit, take the place of those that started from `start` up to `stop`."""

    start: int
    stop: int
    regions: list[Region]


def keeping(line: str, start: int, end: int | None = None) -> str:
    """Returns the line with only the part from `start` to `end` left, in its place."""
    return " " * start + line[start:end]


def is_blanked(original: str, line: str, column: int) -> bool:
    """Tells whether a column of a region's line lies in what was taken from before or after its HLO."""
    if line == original:
        return False
    margin = len(line) - len(line.lstrip(" "))
    return column > len(line) or bool(original[column:margin].strip())
