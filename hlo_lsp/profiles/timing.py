"""The time of each instruction of a module, from the profile's program that is that module."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hlo_lsp.cancellation import cancellable
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.flow import runs_of, walk
from hlo_lsp.module.graph import Computation, Instruction, Module
from hlo_lsp.ops.traits import Runs
from hlo_lsp.profiles.profile import Platform, Profile, Program
from hlo_lsp.profiles.spans import PICOSECONDS, Cover
from hlo_lsp.profiles.xplane import shapes_in
from hlo_lsp.text.wording import listing, shorten


class Time(NamedTuple):
    """Over all the runs and devices of the profile."""

    seconds: float
    """Its own, less that of the instructions it calls."""
    calls: int
    """Its events."""
    runs: int
    """Fewer than its events where it launches several kernels."""


@dataclass(frozen=True)
class Timing:
    profile: Profile
    program: Program
    times: Mapping[Instruction, Time]
    """The slowest first. An instruction without an event is not among them."""
    unmatched: Mapping[str, float]
    """The seconds of the program's events that name no instruction of the module, the slowest first."""

    @cached_property
    def seconds(self) -> float:
        """Of the instructions, so without the unmatched."""
        return sum(time.seconds for time in self.times.values())

    @cached_property
    def unmatched_seconds(self) -> float:
        return sum(self.unmatched.values())

    @property
    def runs(self) -> int | None:
        """Of the module, on each device."""
        runs = [time.runs for instruction, time in self.times.items() if instruction.computation.is_entry]
        return round(_median(runs) / len(self.program.devices)) if runs else None


@cached_until_edit
def timing_of(module: Module, profile: Profile) -> Timing:
    """Raises `NoAnswer` where the profile is of another module."""
    programs = [program for program in profile.programs if module.name in (program.name, None)]
    if not programs:
        ran = shorten(listing(dict.fromkeys(program.name for program in profile.programs)), 300)
        raise NoAnswer(f"the profile {profile.path} is not of {module.name}: it has the times of {ran}")
    named = {each.name: each for computation in module.computations() for each in computation.instructions()}
    objections = []
    for program in programs:
        timing = _timing(profile, program, named)
        if (objection := next(_objections(module, timing, named), None)) is None:
            return timing
        objections.append(objection)
    namesake = f", though that is called {module.name} too" if module.name else ""
    raise NoAnswer(
        f"the profile {profile.path} is of another module{namesake}: {objections[0]}; "
        "times fit only the optimized module of the run that was profiled"
    )


def _timing(profile: Profile, program: Program, named: Mapping[str, Instruction]) -> Timing:
    strangers = [name for name in program.events if name not in named]
    seconds = {}
    for name in cancellable(program.events):
        called = list(walk(named[name], _called))[1:] if name in named else []
        # An event that names no instruction may be of a loop's body too, and must not count twice.
        seconds[name] = _own_seconds(program, name, [*(each.name for each in called), *strangers] if called else [])
    slowest = sorted(seconds, key=lambda name: -seconds[name])
    calls = {named[name]: sum(map(len, program.events[name].values())) for name in slowest if name in named}
    # The instructions of a computation run equally often, and on a GPU most of them launch one kernel.
    counts: defaultdict[Computation, list[int]] = defaultdict(list)
    for instruction, number in calls.items():
        counts[instruction.computation].append(number)
    runs = {home: _median(numbers) for home, numbers in counts.items() if profile.platform is Platform.GPU}
    times = {
        instruction: Time(seconds[instruction.name], number, min(number, runs.get(instruction.computation, number)))
        for instruction, number in calls.items()
    }
    return Timing(profile, program, times, {name: seconds[name] for name in slowest if name not in named})


def _median(numbers: Sequence[int]) -> int:
    return sorted(numbers)[(len(numbers) - 1) // 2]


def _own_seconds(program: Program, name: str, called: Sequence[str]) -> float:
    """A body may run on other threads than its loop, and several of its instructions at once."""
    inner = [program.events[each] for each in called if each in program.events]
    own = 0.0
    for device, spans in program.events[name].items():
        body = Cover(span for by_device in inner for span in by_device.get(device, ()))
        own += sum(max(end - start - (body.within(start, end) if inner else 0), 0) for start, end in spans)
    return own / PICOSECONDS


def _called(instruction: Instruction) -> Sequence[Instruction]:
    if not instruction.statement.callees or runs_of(instruction) not in (Runs.ONCE, Runs.LOOP, Runs.BRANCH):
        return ()
    return [member for callee in instruction.callees() if callee for member in callee.instructions()]


def _objections(module: Module, timing: Timing, named: Mapping[str, Instruction]) -> Iterator[str]:
    """A program that is compiled again, for other shapes or after a change, keeps its name and most of its names."""
    program = timing.program
    shapes = shapes_in(program.proto) if program.proto else program.shapes
    for instruction in timing.times:
        shape, there = instruction.shape, shapes.get(instruction.name)
        if there and shape and not shape.is_dynamic and (here := shape.text(layouts=False)) != there:
            yield f"%{instruction.name} is {there} there, and {shorten(here, 60)} here"
    missing = [f"%{shorten(name, 60)}" for name in timing.unmatched]
    if not timing.times:
        yield f"none of its instructions is here, such as {missing[0]}"
    if module.is_excerpt or not missing:
        return
    if lacking := next((name for name in timing.unmatched if name in shapes), None):
        yield f"it has an instruction %{lacking}, and this module has none"
    if timing.unmatched_seconds > timing.seconds and len(missing) >= len(timing.times):
        yield f"most of its time is in instructions that are not here, such as {missing[0]}"
    entry = module.entry()
    idle = [each for each in entry.instructions() if each.is_fusion and each not in timing.times] if entry else []
    if idle and (stranger := next((name for name in timing.unmatched if "fusion" in name), None)):
        yield f"it ran %{stranger}, which is not here, and never ran %{idle[0].name}"
