"""A module's memory over its time, for an editor to draw: the live bytes, and what is live at a chosen moment."""

from dataclasses import dataclass

from hlo_lsp.reports.memory import Buffer, LineBytes, MemoryTotals
from hlo_lsp.reports.report import Rows
from hlo_lsp.reports.values import Located


@dataclass(frozen=True)
class Point:
    moment: int
    bytes: int
    name: str
    line: int


@dataclass(frozen=True)
class Timeline(MemoryTotals):
    space: int
    moments: int
    peak: Point
    points: list[Point]


@dataclass(frozen=True)
class Moment:
    space: int
    moment: int
    at: Located
    bytes: int
    buffers: int
    """How many are live, however many are listed."""
    live: Rows[Buffer]
    lines: Rows[LineBytes]
