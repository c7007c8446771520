"""A region: a run of lines on which all that is not HLO is blanked, so that columns stay true."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from hlo_lsp.text.positions import Position, Range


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
    """Holds one module, or one excerpt."""

    first_line: int
    lines: list[str]
    is_piece: bool = False
    """A template, or a part of a module that a program puts together. It gets no diagnostics."""
    directive: HostDirective | None = None

    @property
    def stop(self) -> int:
        return self.first_line + len(self.lines)

    def moved(self, lines: int) -> "Region":
        return replace(self, first_line=self.first_line + lines)


def keeping(line: str, start: int, end: int | None = None) -> str:
    """The line with just that part left, in its place."""
    return " " * start + line[start:end]


def is_blanked(original: str, line: str, column: int) -> bool:
    """Whether a column of a region's line lies in what was taken from before or after its HLO."""
    if line == original:
        return False
    margin = len(line) - len(line.lstrip(" "))
    return column > len(line) or bool(original[column:margin].strip())


def apart(regions: Iterable[Region]) -> list[Region]:
    """In order. A line belongs to one region at most: to the one that starts first."""
    kept: list[Region] = []
    for region in sorted(regions, key=lambda region: region.first_line):
        if not kept or kept[-1].stop <= region.first_line:
            kept.append(region)
    return kept
