"""Which events of a profile time an instruction. Both kinds of file are read through these rules."""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hlo_lsp.cancellation import cancellable
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.profiles.profile import Events, Limits, Platform, Profile, Program
from hlo_lsp.inputs.profiles.spans import PICOSECONDS, Cover, Span

STATS = frozenset(
    {"hlo_op", "hlo_module", "program_id", "device_ordinal", "device_offset_ps", "device_duration_ps", "long_name"}
)
"""Only these of an event's stats are read."""

_PROGRAM = re.compile(r"(?s)(.*?)(?:\((\d+)\))?")
_INSTRUCTION = re.compile(r"%?(\S*)(?: = (\w+\[[\d,]*\])?)?")
_OPERAND = re.compile(r"\b([a-z]\w{1,15}\[[\d,]*\])(?:\{[^ {}]*\})? %([\w.\-]+)")
_GRAPH = re.compile(r"command_buffer[._\d]*")
_SPARSE_CORE = "SparseCore"
_WHOLE = re.compile(r"[0-9]{1,19}")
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
    """Returns the name and the id in `jit_step(12)`."""
    match = _PROGRAM.fullmatch(label)
    return (match[1], match[2] or "") if match else (label, "")


class _Programs(dict[tuple[str, str], Program]):
    """The programs by name and id. What a device did for no module is under the empty name."""

    def __missing__(self, key: tuple[str, str]) -> Program:
        return self.setdefault(key, Program(*key))

    def of(self, event: Event) -> Program:
        return self[str(event.stats.get("hlo_module", "")), str(event.stats.get("program_id", ""))]


def profile_of(path: str, tracks: Sequence[Track], limits: Limits, remarks: list[str]) -> Profile:
    # Beside a device, the host's events with an `hlo_op` only launch its work.
    for platform, gather in (Platform.GPU, _gather_gpu), (Platform.TPU, _gather_tpu), (Platform.CPU, _gather_cpu):
        gather(tracks, programs := _Programs())
        if ran := [program for program in programs.values() if program.name and program.devices]:
            ran.sort(key=lambda program: -program.busy_seconds)
            busy_seconds = sum(each.busy_seconds for each in programs.values())
            return Profile(path, platform, ran, busy_seconds, limits, [*remarks, *_sparse_core_remarks(tracks)])
    lack = (
        f"the profile {path} has none of XLA's events, so it times no instruction. If it is JAX's, call the jitted "
        "function inside jax.profiler.trace, and wait there for its result with jax.block_until_ready"
    )
    raise NoAnswer(". ".join([lack, *(remark.removesuffix(".") for remark in remarks)]))


def _sparse_core_remarks(tracks: Sequence[Track]) -> Iterator[str]:
    """Yields a sentence on the time of a TPU's SparseCores, which run programs of their own beside the module."""
    spans: defaultdict[str, list[Span]] = defaultdict(list)
    for track in tracks:
        if _SPARSE_CORE in track.device and track.name.endswith((" Ops", " Modules")):
            spans[track.device] += ((event.start, event.end) for event in cancellable(track.events))
    if seconds := sum(Cover(each).length for each in spans.values()) / PICOSECONDS:
        yield f"SparseCores were busy for {seconds * 1000:,.3f} ms in all, which no time here includes; XProf shows it."


def _add(events: Events, name: str, device: str, span: Span) -> list[Span]:
    (spans := events[name].setdefault(device, [])).append(span)
    return spans


def _gather_gpu(tracks: Sequence[Track], programs: _Programs) -> None:
    """Gathers the kernels on the streams, which the other tracks only repeat."""
    for track in tracks:
        if "/device:GPU" in track.device and track.name.startswith("Stream"):
            for event in cancellable(track.events):
                program, span = programs.of(event), (event.start, event.end)
                instruction = str(event.stats.get("hlo_op", event.name))
                if _GRAPH.fullmatch(instruction):
                    # AMD's profiler puts a suffix on each kernel's name.
                    _add(program.graph_kernels, event.name.removesuffix(".kd"), track.device, span)
                else:
                    _add(program.events, instruction, track.device, span)


def _gather_tpu(tracks: Sequence[Track], programs: _Programs) -> None:
    """Gathers events that are named by their instruction's text, and lie within a module's run on another track."""
    tracks = [track for track in tracks if "/device:TPU" in track.device and _SPARSE_CORE not in track.device]
    runs = {
        track.device: sorted((event.start, event.name) for event in track.events)
        for track in tracks
        if track.name == "XLA Modules"
    }
    by_id = {key[1]: programs[key] for labels in runs.values() for _, label in labels if (key := program_key(label))[1]}
    for track in tracks:
        if track.name == "XLA Ops":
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
                    if text[1] not in program.events:
                        program.shapes |= {name: shape for shape, name in _OPERAND.findall(text.string)}
                    _add(program.events, text[1], track.device, (start, end))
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
    """Gathers the hosts' events. One that hands its work to the thread pool lasts until a mark `end: NAME`."""
    begun: defaultdict[str, list[_Begun]] = defaultdict(list)
    marks: defaultdict[str, list[tuple[float, int]]] = defaultdict(list)
    threads: list[Cover] = []
    for track in (track for track in tracks if "/device:" not in track.device):
        busy = []
        for event in cancellable(track.events):
            if instruction := str(event.stats.get("hlo_op", "")):
                busy.append(span := (event.start, event.end))
                program = programs.of(event)
                spans = _add(program.events, instruction, str(event.stats.get("device_ordinal", 0)), span)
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
    """Yields each event with its mark, taking the first to begin to be the first to end."""
    ends = deque(sorted(marks))
    for event in sorted(events, key=lambda event: event.start):
        while ends and ends[0][0] < event.start:
            ends.popleft()
        yield event, ends.popleft() if ends else None
