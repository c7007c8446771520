"""Stretches of time, in picoseconds."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

PICOSECONDS = 1e12

Span = tuple[float, float]


class Cover:
    """The time that lies in at least one of some spans."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._starts: list[float] = []
        self._ends: list[float] = []
        for start, end in sorted(spans):
            if self._ends and start <= self._ends[-1]:
                self._ends[-1] = max(end, self._ends[-1])
            else:
                self._starts.append(start)
                self._ends.append(end)
        self._sums = [0.0, *accumulate(end - start for start, end in zip(self._starts, self._ends, strict=True))]

    @property
    def length(self) -> float:
        return self._sums[-1]

    def within(self, start: float, end: float) -> float:
        return self._before(end) - self._before(start)

    def _before(self, moment: float) -> float:
        begun = bisect_right(self._starts, moment)
        return self._sums[begun] - max(self._ends[begun - 1] - moment, 0) if begun else 0
