"""Where HLO sits in a document."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Region:
    """A run of lines that holds one module. Whatever else is on them is blanked, so columns stay true."""

    first_line: int
    lines: list[str]


def find_regions(lines: list[str], path: str) -> list[Region]:
    return [Region(0, lines.copy())]
