"""The time of each instruction of a module, from the profile's program that is that module."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median_low
from typing import NamedTuple

from hlo_lsp.cancellation import cancellable
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.profiles.graphs import TURNING_OFF, resolve_graphs
from hlo_lsp.inputs.profiles.profile import Events, Platform, Profile, Program
from hlo_lsp.inputs.profiles.spans import PICOSECONDS, Cover
from hlo_lsp.inputs.profiles.xplane import shapes_in
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.flow import runs_of, walk
from hlo_lsp.module.graph import Computation, Instruction, Module, instructions_in
from hlo_lsp.ops.traits import Runs
from hlo_lsp.text.wording import listing, shorten

_FUSION = re.compile(r"(?:[a-z][\w\-]*)?fusion[\w.\-]*")


class Time(NamedTuple):
    """What one instruction took over all the runs and devices of the profile."""

    seconds: float
    """The time leaves out that of the instructions that it calls."""
    calls: int
    """The profile has this many events of the instruction."""
    runs: int
    """The instruction ran this often, which is less than its events where it launches several kernels."""


@dataclass(frozen=True)
class Timing:
    profile: Profile
    program: Program
    times: Mapping[Instruction, Time]
    """The slowest come first. An instruction without an event is not among them."""
    unmatched: Mapping[str, float]
    """These are the seconds of the program's events that name no instruction of the module, the slowest first."""
    is_confirmed: bool
    """This is true if the profile has shapes to compare. If not, it may be of the same function at another size."""
    remarks: Sequence[str]
    """The remarks say how kernels were matched with instructions, for every report that gives the times."""

    @cached_property
    def seconds(self) -> float:
        """Returns the time of the instructions, so without the unmatched."""
        return sum(time.seconds for time in self.times.values())

    @cached_property
    def unmatched_seconds(self) -> float:
        return sum(self.unmatched.values())

    @property
    def runs(self) -> int | None:
        """Returns how often the module ran on each device."""
        runs = [time.runs for instruction, time in self.times.items() if instruction.computation.is_entry]
        return round(median_low(runs) / len(self.program.devices)) if runs else None


@cached_until_edit
def timing_of(module: Module, profile: Profile) -> Timing:
    """Returns the module's times. Raises `NoAnswer` where the profile is of another module."""
    programs = [program for program in profile.programs if module.name in (program.name, None)]
    if not programs:
        ran = shorten(listing(dict.fromkeys(program.name for program in profile.programs)), 300)
        raise NoAnswer(f"the profile {profile.path} is not of {module.name}: it has the times of {ran}")
    named = {each.name: each for each in instructions_in(module)}
    objections = []
    for program in programs:
        shapes = shapes_in(program.proto) if program.proto else program.shapes
        timing = _timing(module, profile, program, named, is_confirmed=not shapes.keys().isdisjoint(named))
        if objection := next(_objections(module, timing, named, shapes), None):
            objections.append(objection)
        elif timing.times:
            return timing
        else:
            raise NoAnswer(f"no kernel in the profile {profile.path} is named after an instruction; {TURNING_OFF}")
    same_named = f", though that is called {module.name} too" if module.name else ""
    raise NoAnswer(
        f"the profile {profile.path} is of another module{same_named}: {objections[0]}; "
        "times fit only the optimized module of the run that was profiled"
    )


def _timing(
    module: Module, profile: Profile, program: Program, named: Mapping[str, Instruction], *, is_confirmed: bool
) -> Timing:
    events, shares_kernels = resolve_graphs(module, program)
    strangers = [name for name in events if name not in named]
    seconds = {}
    for name in cancellable(events):
        called = list(walk(named[name], _called))[1:] if name in named else []
        # An event that names no instruction may be of a loop's body too, and must not count twice.
        seconds[name] = _own_seconds(events, name, [*(each.name for each in called), *strangers] if called else [])
    slowest = sorted(seconds, key=lambda name: -seconds[name])
    calls = {named[name]: sum(map(len, events[name].values())) for name in slowest if name in named}
    # The instructions of a computation run equally often, and on a GPU most of them launch one kernel.
    counts: defaultdict[Computation, list[int]] = defaultdict(list)
    for instruction, number in calls.items():
        counts[instruction.computation].append(number)
    runs = {home: median_low(numbers) for home, numbers in counts.items() if profile.platform is Platform.GPU}
    times = {
        instruction: Time(seconds[instruction.name], number, min(number, runs.get(instruction.computation, number)))
        for instruction, number in calls.items()
    }
    unmatched, remarks = {name: seconds[name] for name in slowest if name not in named}, []
    if shares_kernels:
        remarks.append(
            "In a CUDA graph, fusions that are alike share a kernel, whose launches were given to each in turn."
        )
    if kernel := next((name for name in unmatched if name in program.graph_kernels), None):
        remarks.append(f"Kernels such as {shorten(kernel, 60)} ran in a CUDA graph, and have no line. {TURNING_OFF}.")
    return Timing(profile, program, times, unmatched, is_confirmed, remarks)


def _own_seconds(events: Events, name: str, called: Sequence[str]) -> float:
    """Returns the instruction's time less that of its body, which may run on other threads, and on several at once."""
    inner = [events[each] for each in called if each in events]
    own = 0.0
    for device, spans in events[name].items():
        body = Cover(span for by_device in inner for span in by_device.get(device, ()))
        own += sum(max(end - start - (body.within(start, end) if inner else 0), 0) for start, end in spans)
    return own / PICOSECONDS


def _called(instruction: Instruction) -> Sequence[Instruction]:
    if not instruction.statement.callees or runs_of(instruction) not in (Runs.ONCE, Runs.LOOP, Runs.BRANCH):
        return ()
    return [member for callee in instruction.callees() if callee for member in callee.instructions()]


def _objections(
    module: Module, timing: Timing, named: Mapping[str, Instruction], shapes: Mapping[str, str]
) -> Iterator[str]:
    """Yields the signs of another compilation, which keeps the module's name and most of the names in it."""
    # A sum or a gradient has one shape at any batch size, so what has no time of its own is compared too.
    for instruction in cancellable([*timing.times, *named.values()]):
        shape, there = instruction.shape, shapes.get(instruction.name)
        if there and shape and not shape.is_dynamic and (here := shape.text(layouts=False)) != there:
            yield f"%{instruction.name} is {there} there, and {shorten(here, 60)} here"
    # A library's kernel in a CUDA graph is named after no instruction, in any module.
    kernels = timing.program.graph_kernels
    missing = {name: time for name, time in timing.unmatched.items() if name not in kernels or _FUSION.fullmatch(name)}
    if not missing:
        return
    slowest = shorten(next(iter(missing)), 60)
    if not timing.times:
        yield f"none of its instructions is here, such as %{slowest}"
    if module.is_excerpt:
        return
    if lacking := next((name for name in missing if name in shapes), None):
        yield f"it has an instruction %{lacking}, and this module has none"
    if sum(missing.values()) > timing.seconds and len(missing) >= len(timing.times):
        yield f"most of its time is in instructions that are not here, such as %{slowest}"
    entry = module.entry()
    idle = [each for each in entry.instructions() if each.is_fusion and each not in timing.times] if entry else []
    if idle and (stranger := next(filter(_FUSION.fullmatch, missing), None)):
        yield f"it ran %{stranger}, which is not here, and never ran %{idle[0].name}"
