"""Reads a profile's `.xplane.pb`, which alone holds the modules and the devices' limits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hlo_lsp.document.files import UnreadableFile
from hlo_lsp.profiles.events import STATS, Event, Track, profile_of, program_key
from hlo_lsp.profiles.profile import Limits, Profile
from hlo_lsp.profiles.schema import parsed

# XLA's numbers for the common element types.
_ELEMENT_TYPES = {1: "pred", 2: "s8", 4: "s32", 6: "u8", 8: "u32", 10: "f16", 11: "f32", 12: "f64", 16: "bf16"}


def read_xplane(path: str, data: bytes, trace: Profile | None = None) -> Profile:
    """With `trace`, which was written beside it, it only adds the modules, unless two of them have one name."""
    if (space := parsed("Space", data)) is None:
        raise UnreadableFile(path, "it is cut off or damaged, or is no profile")
    planes = [_Plane(plane) for plane in space.planes]
    protos: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
    for (name, number), proto in (each for plane in planes for each in plane.protos()):
        protos[name][number] = proto
    profile = trace
    if profile is None or any(len(protos[each.name]) > 1 and not each.id for each in profile.programs):
        limits = next((limits for plane in planes if any(limits := plane.limits())), Limits())
        profile = profile_of(path, [track for plane in planes for track in plane.tracks()], limits, [])
    for program in profile.programs:
        namesakes = [proto for number, proto in protos[program.name].items() if program.id in (number, "")]
        program.proto = namesakes[0] if len(namesakes) == 1 else None
    return profile


def shapes_in(proto: bytes) -> dict[str, str]:
    """Of an `HloProto`'s instructions that give an array of a common type, as in `f32[8,128]`."""
    hlo = parsed("Hlo", proto)
    return {
        instruction.name: f"{element}[{','.join(map(str, instruction.shape.dimensions))}]"
        for computation in (hlo.module.computations if hlo else ())
        for instruction in computation.instructions
        if (element := _ELEMENT_TYPES.get(instruction.shape.element_type))
    }


class _Plane:
    """A host or a device. It keeps each name once, and refers to it by number."""

    def __init__(self, plane: Any) -> None:
        self._plane = plane
        self._names: dict[int, str] = {entry.key: entry.value.name for entry in plane.stat_names}

    def tracks(self) -> Iterator[Track]:
        wanted = {number: name for number, name in self._names.items() if name in STATS}
        kinds = {
            entry.key: (str(entry.value.name), self._values(entry.value.stats, wanted))
            for entry in self._plane.event_kinds
        }
        # Picoseconds since 1970 would be too many for a float to keep.
        origin = min((line.timestamp_ns for line in self._plane.lines if line.events), default=0)

        def events(line: Any) -> Iterator[Event]:
            offset = (line.timestamp_ns - origin) * 1000.0
            for event in line.events:
                name, shared = kinds.get(event.kind) or ("", {})
                start = offset + event.offset_ps
                yield Event(name, start, start + event.duration_ps, shared | self._values(event.stats, wanted))

        return (Track(str(self._plane.name), str(line.name), events(line)) for line in self._plane.lines)

    def limits(self) -> Limits:
        stats = self._values(self._plane.stats, self._names)

        def limit(name: str, unit: float) -> float | None:
            return value * unit if isinstance(value := stats.get(name), int | float) and value > 0 else None

        bandwidth = limit("peak_hbm_bw_gigabytes_per_second", 1e9) or limit("memory_bandwidth", 1)
        return Limits(limit("peak_teraflops_per_second", 1e12), bandwidth)

    def protos(self) -> Iterator[tuple[tuple[str, str], bytes]]:
        for entry in self._plane.event_kinds if self._plane.name == "/host:metadata" else ():
            for stat in entry.value.stats:
                if stat.data:
                    yield program_key(str(entry.value.name)), stat.data

    def _values(self, stats: Iterable[Any], wanted: Mapping[int, str]) -> dict[str, Any]:
        return {
            name: self._names.get(stat.ref, "")
            if stat.ref
            else stat.text or stat.signed or stat.unsigned or stat.real or 0
            for stat in stats
            if (name := wanted.get(stat.name))
        }
