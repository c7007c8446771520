"""What the reports say of a profile."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hlo_lsp.analysis.cost.counting import ModuleCost
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.profiles.files import read_profile
from hlo_lsp.profiles.profile import Platform
from hlo_lsp.profiles.timing import Timing, timing_of
from hlo_lsp.reports.report import Rows
from hlo_lsp.reports.terminal import share
from hlo_lsp.reports.times import ProfileSummary, Unmatched, duration
from hlo_lsp.text.wording import count, shorten

_NOTICEABLE = 0.01


def with_profile(subject: Subject, path: str | os.PathLike[str]) -> Subject:
    """Raises `NoAnswer` where the profile is of another module."""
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
        unmatched=Rows([Unmatched(*each) for each in timing.unmatched.items()]),
    )


def time_notes(timing: Timing, cost: ModuleCost) -> Iterator[str]:
    """What the times count, and what they leave out."""
    profile, program, whole = timing.profile, timing.program, timing.seconds + timing.unmatched_seconds
    own = ", and a loop or a call has only its own" if any(each in cost.calls for each in timing.times) else ""
    yield f"Times are added up over all runs and devices{own}. For a timeline, open the profile in XProf."
    if timing.unmatched:
        most = shorten(next(iter(timing.unmatched)), 60)
        part = share(timing.unmatched_seconds, whole)
        yield f"A further {duration(timing.unmatched_seconds)} ({part}) matched no instruction, above all {most}."
    else:
        yield "All of the module's time matched an instruction."
    if whole > program.busy_seconds * (1 + _NOTICEABLE):
        yield f"Instructions ran side by side, so on the clock they took {duration(program.busy_seconds)}."
    if (rest := profile.busy_seconds - program.busy_seconds) > profile.busy_seconds * _NOTICEABLE:
        yield f"The profile has {duration(rest)} more, of other modules or of none."
    if program.unfinished:
        yield f"The profile lacks the end of {count(program.unfinished, 'event')}, whose time may be too low."
    if not (program.proto or program.shapes):
        yield "Only names could be compared, so the times may be, or include, those of this function for other shapes."
    if not any(profile.limits) and profile.platform is not Platform.CPU:
        yield "The profile does not state the device's limits."
    yield from profile.remarks
