"""Amounts of work, and how often they are done. Each remembers whether a part of it is unknown."""

from collections.abc import Iterable
from typing import NamedTuple


class Times(NamedTuple):
    number: int
    """The number counts one trip for each loop whose trips are unknown."""
    is_known: bool = True

    def plus(self, other: "Times") -> "Times":
        return Times(self.number + other.number, self.is_known and other.is_known)

    def times(self, other: "Times") -> "Times":
        if NEVER in (self, other):
            return NEVER
        return Times(self.number * other.number, self.is_known and other.is_known)


NEVER, ONCE, UNKNOWN_TIMES = Times(0), Times(1), Times(1, is_known=False)


class Work(NamedTuple):
    """An amount of work. The figures hold what could be counted."""

    flops: int = 0
    transcendentals: int = 0
    bytes_accessed: int = 0
    lacks_flops: bool = False
    """Where FLOPs are lacking, transcendentals are too."""
    lacks_bytes: bool = False

    def times(self, runs: Times) -> "Work":
        if runs == ONCE:
            return self
        return Work(
            self.flops * runs.number,
            self.transcendentals * runs.number,
            self.bytes_accessed * runs.number,
            self.lacks_flops or (not runs.is_known and self.flops + self.transcendentals > 0),
            self.lacks_bytes or (not runs.is_known and self.bytes_accessed > 0),
        )


NO_WORK, UNKNOWN_WORK = Work(), Work(lacks_flops=True, lacks_bytes=True)


def total(works: Iterable[Work]) -> Work:
    flops, transcendentals, bytes_accessed, lacks_flops, lacks_bytes = zip(NO_WORK, *works, strict=True)
    return Work(sum(flops), sum(transcendentals), sum(bytes_accessed), any(lacks_flops), any(lacks_bytes))


def most_of(works: Iterable[Work]) -> Work:
    """Returns the work that has each figure at its largest."""
    return Work._make(map(max, zip(*works, strict=True)))
