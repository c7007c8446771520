"""Reads a profile's `.xplane.pb`, which alone holds the modules and the devices' limits."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hlo_lsp.document.files import UnreadableFile
from hlo_lsp.inputs.profiles.events import STATS, Event, Track, profile_of, program_key
from hlo_lsp.inputs.profiles.profile import Limits, Profile
from hlo_lsp.inputs.profiles.schema import parsed
from hlo_lsp.text.wording import shorten

# XLA's element types, in the order of their numbers.
_ELEMENT_TYPES = (
    "- pred s8 s16 s32 s64 u8 u16 u32 u64 f16 f32 f64 - - c64 bf16 - c128 f8e5m2 f8e4m3fn s4 u4 f8e4m3b11fnuz "
    "f8e5m2fnuz f8e4m3fnuz s2 u2 f8e4m3 f8e3m4 s1 u1 f4e2m1fn f8e8m0fnu"
)
_ARRAY_TYPES = {number: name for number, name in enumerate(_ELEMENT_TYPES.split()) if name != "-"}
_LONGEST_WARNING = 400


def read_xplane(path: str, data: bytes) -> Profile:
    if (space := parsed("Space", data)) is None:
        raise UnreadableFile(path, "it is cut off or damaged, or is no profile")
    planes = [_Plane(plane) for plane in space.planes]
    protos: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
    for (name, number), proto in (each for plane in planes for each in plane.protos()):
        protos[name][number] = proto
    limits = next((limits for plane in planes if any(limits := plane.limits())), Limits())
    warnings = dict.fromkeys(" ".join(str(each).split()).rstrip(".") for each in (*space.errors, *space.warnings))
    remarks = [
        f"Times may be missing, since the profiler says: {shorten(each, _LONGEST_WARNING)}." for each in warnings
    ]
    profile = profile_of(path, [track for plane in planes for track in plane.tracks()], limits, remarks)
    for program in profile.programs:
        same_named = [proto for number, proto in protos[program.name].items() if program.id in (number, "")]
        program.proto = same_named[0] if len(same_named) == 1 else None
    return profile


def shapes_in(proto: bytes) -> dict[str, str]:
    """Returns the shape, as in `f32[8,128]`, of each array in an `HloProto` that has a name to itself."""
    hlo = parsed("Hlo", proto)
    instructions = [
        each for computation in (hlo.module.computations if hlo else ()) for each in computation.instructions
    ]
    uses = Counter(instruction.name for instruction in instructions)
    return {
        instruction.name: f"{element}[{','.join(map(str, instruction.shape.dimensions))}]"
        for instruction in instructions
        if uses[instruction.name] == 1 and (element := _ARRAY_TYPES.get(instruction.shape.element_type))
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
        earliest = min((line.timestamp_ns for line in self._plane.lines if line.events), default=0)

        def events(line: Any) -> Iterator[Event]:
            offset = (line.timestamp_ns - earliest) * 1000.0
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
