"""Which events of a profile time an instruction. Both kinds of file are read through these rules."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hlo_lsp.cancellation import cancellable
from hlo_lsp.errors import NoAnswer
from hlo_lsp.profiles.profile import Limits, Platform, Profile, Program
from hlo_lsp.profiles.spans import Cover, Span
from hlo_lsp.text.patterns import regex

STATS = frozenset(
    {"hlo_op", "hlo_module", "program_id", "device_ordinal", "device_offset_ps", "device_duration_ps", "long_name"}
)
"""All that is read of an event's stats."""

_PROGRAM = regex(r"(?s)(.*?)(?:\((\d+)\))?")
_INSTRUCTION = regex(r"%?(\S*)(?: = (\w+\[[\d,]*\])?)?")
_WHOLE = regex(r"[0-9]{1,19}")
_END = "end: "


class Event(NamedTuple):
    name: str
    start: float
    end: float
    stats: Mapping[str, Any]


class Track(NamedTuple):
    """A row of the timeline: a host's thread, a GPU's stream, or one view of a TPU."""

    device: str
    name: str
    events: Iterable[Event]


def program_key(label: str) -> tuple[str, str]:
    """The name and the id in `jit_step(12)`."""
    match = _PROGRAM.fullmatch(label)
    return (match[1], match[2] or "") if match else (label, "")


class _Programs(dict[tuple[str, str], Program]):
    """What a device did for no module is under the empty name."""

    def __missing__(self, key: tuple[str, str]) -> Program:
        return self.setdefault(key, Program(*key))

    def of(self, event: Event) -> Program:
        return self[str(event.stats.get("hlo_module", "")), str(event.stats.get("program_id", ""))]


def profile_of(path: str, tracks: Sequence[Track], limits: Limits, remarks: list[str]) -> Profile:
    # Beside a device, the host's events with an `hlo_op` only launch its work.
    for platform, gather in (Platform.GPU, _gather_gpu), (Platform.TPU, _gather_tpu), (Platform.CPU, _gather_cpu):
        gather(tracks, programs := _Programs())
        if ran := [program for program in programs.values() if program.name and program.events]:
            ran.sort(key=lambda program: -program.busy_seconds)
            return Profile(path, platform, ran, sum(each.busy_seconds for each in programs.values()), limits, remarks)
    raise NoAnswer(
        f"no instruction ran in the profile {path}; call the jitted function inside jax.profiler.trace, "
        "and wait there for its result with jax.block_until_ready"
    )


def _add(program: Program, instruction: str, device: str, span: Span) -> list[Span]:
    (spans := program.events[instruction].setdefault(device, [])).append(span)
    return spans


def _gather_gpu(tracks: Sequence[Track], programs: _Programs) -> None:
    """Each kernel on a stream names its instruction. The other tracks repeat the streams."""
    for track in tracks:
        if "/device:GPU" in track.device and track.name.startswith("Stream"):
            for event in cancellable(track.events):
                instruction = str(event.stats.get("hlo_op", event.name))
                _add(programs.of(event), instruction, track.device, (event.start, event.end))


def _gather_tpu(tracks: Sequence[Track], programs: _Programs) -> None:
    """An event is named by its instruction's text, and lies within a run of its module on another track."""
    runs = {
        track.device: sorted((event.start, event.name) for event in track.events)
        for track in tracks
        if "/device:TPU" in track.device and track.name == "XLA Modules"
    }
    by_id = {key[1]: programs[key] for labels in runs.values() for _, label in labels if (key := program_key(label))[1]}
    for track in tracks:
        if "/device:TPU" in track.device and track.name == "XLA Ops":
            here = runs.get(track.device, [])
            for event in cancellable(track.events):
                stats = event.stats
                if (program := by_id.get(str(stats.get("program_id")))) is None:
                    begun = bisect_right(here, event.start, key=lambda run: run[0])
                    program = programs[program_key(here[begun - 1][1])] if begun else programs.of(event)
                # The device's own clock is the more exact.
                start = _picoseconds(stats.get("device_offset_ps"), event.start)
                end = start + _picoseconds(stats.get("device_duration_ps"), event.end - event.start)
                if text := _INSTRUCTION.match(str(stats.get("long_name", event.name))):
                    _add(program, text[1], track.device, (start, end))
                    if text[2]:
                        program.shapes[text[1]] = text[2]


def _picoseconds(stat: object, otherwise: float) -> float:
    return float(written) if _WHOLE.fullmatch(written := str(stat)) else otherwise


class _Begun(NamedTuple):
    start: float
    program: Program
    spans: list[Span]
    place: int


def _gather_cpu(tracks: Sequence[Track], programs: _Programs) -> None:
    """An instruction that hands its work to the thread pool has a short event, and later a mark `end: NAME`."""
    begun: defaultdict[str, list[_Begun]] = defaultdict(list)
    marks: defaultdict[str, list[tuple[float, int]]] = defaultdict(list)
    threads: list[Cover] = []
    for track in (track for track in tracks if "/device:" not in track.device):
        busy = []
        for event in cancellable(track.events):
            if instruction := str(event.stats.get("hlo_op", "")):
                busy.append(span := (event.start, event.end))
                program = programs.of(event)
                spans = _add(program, instruction, str(event.stats.get("device_ordinal", 0)), span)
                begun[instruction].append(_Begun(event.start, program, spans, len(spans) - 1))
            elif event.name.startswith(_END):
                marks[event.name.removeprefix(_END)].append((event.start, len(threads)))
        threads.append(Cover(busy))
    for instruction, events in begun.items() if marks else ():
        for each, mark in cancellable(_paired(events, marks[instruction])):
            start, end = each.spans[each.place]
            if mark is None:
                each.program.unfinished += 1
            elif (moment := mark[0]) > end:
                # The thread that finishes the work runs the instructions that waited for it, and only then marks it.
                in_pool = moment - end - threads[mark[1]].within(end, moment)
                # Where its own thread did the most, the rest is mainly a wait for a free thread.
                if in_pool > end - start:
                    each.spans[each.place] = start, end + in_pool


def _paired(events: list[_Begun], marks: list[tuple[float, int]]) -> Iterator[tuple[_Begun, tuple[float, int] | None]]:
    """The first to begin is taken to be the first to end."""
    ends = deque(sorted(marks))
    for event in sorted(events, key=lambda event: event.start):
        while ends and ends[0][0] < event.start:
            ends.popleft()
        yield event, ends.popleft() if ends else None
