"""A module's memory over its time, for an editor to draw: the live bytes, and what is live at a chosen moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from hlo_lsp.analysis.memory.attribution import attributed_bytes
from hlo_lsp.analysis.memory.usage import Memory, memory_of
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.memory.rows import BufferRow, LineBytes, buffer_row, line_rows
from hlo_lsp.reports.report import LazyList
from hlo_lsp.reports.rows import InstructionRow, instruction_row, location_of

USUAL_POINTS = 1000
FEWEST_POINTS = 4


@dataclass(frozen=True)
class Point:
    moment: int
    bytes: int
    name: str
    line: int


@dataclass(frozen=True)
class Curve:
    space: int
    moments: int
    peak: Point
    points: list[Point]


@dataclass(frozen=True)
class Moment:
    space: int
    moment: int
    at: InstructionRow
    bytes: int
    buffers: int
    """This many are live, however many are listed."""
    live: LazyList[BufferRow]
    lines: LazyList[LineBytes]


def curve_of(subject: Subject, space: int, most_points: int = USUAL_POINTS) -> Curve:
    memory = memory_of(subject.module)
    live = _live_bytes(memory, space)

    def point(moment: int) -> Point:
        instruction = memory.schedule[moment]
        return Point(moment, live[moment], instruction.name, location_of(subject, instruction)["line"])

    return Curve(
        space=space,
        moments=len(live),
        peak=point(memory.peaks[space].moment),
        points=list(map(point, thinned(live, most_points))),
    )


def moment_of(subject: Subject, space: int, moment: int) -> Moment:
    memory = memory_of(subject.module)
    if not 0 <= moment < len(_live_bytes(memory, space)):
        raise NoAnswer(f"there is no moment {moment}; the last is {len(memory.schedule) - 1}")
    live = memory.live_at(moment, space)
    return Moment(
        space=space,
        moment=moment,
        at=instruction_row(subject, memory.schedule[moment]),
        bytes=sum(buffer.bytes for buffer in live),
        buffers=len(live),
        live=LazyList(live, partial(buffer_row, subject)),
        lines=line_rows(attributed_bytes(live)),
    )


def thinned(heights: Sequence[int], most: int) -> list[int]:
    """Returns the places of both ends, and of the highest and the lowest in each stretch, so that no peak is lost."""
    if len(heights) <= most:
        return list(range(len(heights)))
    stretches = (most - 2) // 2
    kept = {0, len(heights) - 1}
    for start, stop in pairwise(len(heights) * number // stretches for number in range(stretches + 1)):
        stretch = heights[start:stop]
        kept |= {start + stretch.index(max(stretch)), start + stretch.index(min(stretch))}
    return sorted(kept)


def _live_bytes(memory: Memory, space: int) -> list[int]:
    if not memory.schedule:
        raise NoAnswer("the text lacks the entry computation, so nothing is known of its memory over time")
    if space not in memory.peaks:
        raise NoAnswer(f"nothing lies in memory space {space}")
    return memory.live_bytes(space)
