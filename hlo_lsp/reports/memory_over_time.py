"""A module's memory over its time, as JSON to draw: the live bytes, and what is live at a chosen moment."""

from collections.abc import Sequence
from itertools import pairwise

from hlo_lsp.analysis.memory.usage import by_line
from hlo_lsp.errors import NoAnswer
from hlo_lsp.reports.memory import MemoryReport, lines_as_json
from hlo_lsp.reports.module_report import Json

USUAL_POINTS = 1000
FEWEST_POINTS = 4


def timeline_as_json(report: MemoryReport, space: int, most_points: int = USUAL_POINTS) -> Json:
    memory = report.memory
    live = _live_bytes(report, space)

    def point(moment: int) -> Json:
        instruction = memory.schedule[moment]
        line = report.region.range_of(instruction).start.line + 1
        return {"moment": moment, "bytes": live[moment], "name": instruction.name, "line": line}

    return report.totals() | {
        "space": space,
        "moments": len(live),
        "peak": point(memory.peaks[space].moment),
        "points": list(map(point, thinned(live, most_points))),
    }


def moment_as_json(report: MemoryReport, space: int, moment: int, top: int | None = None) -> Json:
    memory = report.memory
    if not 0 <= moment < len(_live_bytes(report, space)):
        raise NoAnswer(f"there is no moment {moment}; the last is {len(memory.schedule) - 1}")
    live = memory.live_at(moment, space)
    return {
        "space": space,
        "moment": moment,
        "at": report.instruction(memory.schedule[moment]),
        "bytes": sum(buffer.bytes for buffer in live),
        "buffers": len(live),
        "live": list(map(report.buffer, live[:top])),
        "lines": lines_as_json(by_line(live)[:top]),
    }


def thinned(heights: Sequence[int], most: int) -> list[int]:
    """The places of both ends, and of the highest and the lowest in each stretch, so that no peak is lost."""
    if len(heights) <= most:
        return list(range(len(heights)))
    stretches = (most - 2) // 2
    kept = {0, len(heights) - 1}
    for start, stop in pairwise(len(heights) * number // stretches for number in range(stretches + 1)):
        stretch = heights[start:stop]
        kept |= {start + stretch.index(max(stretch)), start + stretch.index(min(stretch))}
    return sorted(kept)


def _live_bytes(report: MemoryReport, space: int) -> list[int]:
    if not report.memory.schedule:
        raise NoAnswer("the text lacks the entry computation, so nothing is known of its memory over time")
    if space not in report.memory.peaks:
        raise NoAnswer(f"nothing lies in memory space {space}")
    return report.memory.live_bytes(space)
