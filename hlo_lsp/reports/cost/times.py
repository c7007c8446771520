"""Times and rates from a profile, and what a reader has to know of them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict

from hlo_lsp.analysis.cost.counting import ModuleCost
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.profiles.files import read_profile
from hlo_lsp.inputs.profiles.profile import Limits, Platform
from hlo_lsp.inputs.profiles.rates import Spent
from hlo_lsp.inputs.profiles.timing import Timing, timing_of
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.amounts import rounded
from hlo_lsp.reports.report import LazyList
from hlo_lsp.reports.terminal import percent
from hlo_lsp.text.wording import byte_size, count, shorten

_UNITS = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))


def duration(seconds: float) -> str:
    """Returns words such as `1.23 ms`."""
    nearest = float(f"{seconds:.3g}")
    size, unit = next((each for each in _UNITS if nearest >= each[0]), _UNITS[-1])
    return f"{nearest / size:,g} {unit}" if nearest else "0 s"


@dataclass(frozen=True)
class Rate:
    """What one device reached."""

    per_second: float
    share_of_limit: float | None
    is_complete: bool
    """If not, a part of the work could not be counted, and the rate is higher."""

    @staticmethod
    def of(amount: int, is_partial: bool, seconds: float, limit: float | None) -> "Rate | None":
        if not seconds or (is_partial and not amount):
            return None
        return Rate(amount / seconds, amount / seconds / limit if limit else None, not is_partial)


@dataclass(frozen=True, repr=False)
class Timed:
    """A row's time and rates. Without a profile, all are None."""

    seconds: float | None
    flops_rate: Rate | None
    bytes_rate: Rate | None

    def rate_cells(self) -> list[str]:
        """Returns FLOPs and bytes per second, as in `1.2T (13.0%)`."""
        cells = []
        for rate, written in (self.flops_rate, rounded), (self.bytes_rate, byte_size):
            if rate and rate.per_second:
                part = "" if rate.share_of_limit is None else f" ({rate.share_of_limit:.1%})"
                cells.append(f"{written(round(rate.per_second))}{'' if rate.is_complete else '+'}{part}")
            else:
                cells.append("?" if self.seconds and not rate else "-")
        return cells

    def rates_phrase(self) -> str:
        """Returns words such as `1.2T FLOPs/s (13.0% of the limit) and 3 GiB/s`, or none where neither is known."""
        phrases = []
        for rate, written, unit in (self.flops_rate, rounded, " FLOPs/s"), (self.bytes_rate, byte_size, "/s"):
            if rate and rate.per_second:
                part = "" if rate.share_of_limit is None else f" ({rate.share_of_limit:.1%} of the limit)"
                phrases.append(
                    f"{'' if rate.is_complete else 'at least '}{written(round(rate.per_second))}{unit}{part}"
                )
        return " and ".join(phrases)


class TimeFields(TypedDict):
    seconds: float | None
    flops_rate: Rate | None
    bytes_rate: Rate | None


def time_fields(timing: Timing | None, spent: Spent) -> TimeFields:
    if not (timing and timing.is_confirmed):
        return TimeFields(seconds=spent.seconds if timing else None, flops_rate=None, bytes_rate=None)
    (seconds, work), limits = spent, timing.profile.limits
    return TimeFields(
        seconds=seconds,
        flops_rate=Rate.of(work.flops, work.lacks_flops, seconds, limits.flops_per_second),
        bytes_rate=Rate.of(work.bytes_accessed, work.lacks_bytes, seconds, limits.bytes_per_second),
    )


def timed_together(parts: Sequence[Timed]) -> Timed:
    seconds = sum(part.seconds or 0 for part in parts)

    def mean(rates: Sequence[Rate | None]) -> Rate | None:
        known = [(rate, (part.seconds or 0) / seconds) for rate, part in zip(rates, parts, strict=True) if rate]
        if not known:
            return None
        per_second = sum(rate.per_second * weight for rate, weight in known)
        of_limit = sum((rate.share_of_limit or 0) * weight for rate, weight in known)
        return Rate(per_second, of_limit or None, all(rate and rate.is_complete for rate in rates))

    return Timed(seconds, mean([part.flops_rate for part in parts]), mean([part.bytes_rate for part in parts]))


@dataclass(frozen=True)
class Unmatched:
    """Events of the module's program that name none of its instructions."""

    name: str
    seconds: float


@dataclass(frozen=True)
class ProfileSummary:
    path: str
    platform: Platform
    devices: int
    runs: int | None
    """The module ran this often on each device."""
    limits: Limits
    unmatched_seconds: float
    unmatched: LazyList[Unmatched]

    def phrase(self, seconds: float) -> str:
        """Returns words such as `960 ms in 3 runs on 8 GPU devices, 40 ms a run`."""
        runs, devices = self.runs, count(self.devices, f"{self.platform} device")
        if not runs:
            return f"{duration(seconds)} on {devices}"
        each = f", {duration(seconds / runs / self.devices)} a run" if runs * self.devices > 1 else ""
        return f"{duration(seconds)} in {count(runs, 'run')} on {devices}{each}"


_NOTICEABLE = 0.01


def with_profile(subject: Subject, path: str | os.PathLike[str]) -> Subject:
    """Returns the subject with the profile. Raises `NoAnswer` where the profile is of another module."""
    profile = read_profile(Path(path))
    try:
        timing_of(subject.module, profile)
    except NoAnswer as error:
        raise (
            NoAnswer(f"{error}; --module names another of the folder's modules") if subject.others else error
        ) from None
    return replace(subject, profile=profile)


def profile_summary(timing: Timing) -> ProfileSummary:
    profile = timing.profile
    return ProfileSummary(
        path=profile.path,
        platform=profile.platform,
        devices=len(timing.program.devices),
        runs=timing.runs,
        limits=profile.limits,
        unmatched_seconds=timing.unmatched_seconds,
        unmatched=LazyList([Unmatched(*each) for each in timing.unmatched.items()]),
    )


def time_notes(timing: Timing, cost: ModuleCost) -> Iterator[str]:
    """Yields what the times count, and what they leave out."""
    profile, program, whole = timing.profile, timing.program, timing.seconds + timing.unmatched_seconds
    own = ", and a loop or a call has only its own" if any(each in cost.calls for each in timing.times) else ""
    yield f"Times are added up over all runs and devices{own}. For a timeline, open the profile in XProf."
    if timing.unmatched:
        most = shorten(next(iter(timing.unmatched)), 60)
        part = percent(timing.unmatched_seconds, whole)
        yield f"A further {duration(timing.unmatched_seconds)} ({part}) matched no instruction, above all {most}."
    else:
        yield "All of the module's time matched an instruction."
    if whole > program.busy_seconds * (1 + _NOTICEABLE):
        yield f"Instructions ran side by side, so on the clock they took {duration(program.busy_seconds)}."
    if (rest := profile.busy_seconds - program.busy_seconds) > profile.busy_seconds * _NOTICEABLE:
        yield f"The profile has {duration(rest)} more, of other modules or of none."
    if program.unfinished:
        yield f"The profile lacks the end of {count(program.unfinished, 'event')}, whose time may be too low."
    if not any(profile.limits) and profile.platform is not Platform.CPU:
        yield "The profile does not state the device's limits."
    yield from profile_remarks(timing)


def profile_remarks(timing: Timing) -> Iterator[str]:
    """Yields what the reader of any report with times has to know."""
    if not timing.is_confirmed:
        yield "The profile has only names to compare, so it may be of this function at another size. It gives no rates."
    yield from timing.remarks
    yield from timing.profile.remarks
