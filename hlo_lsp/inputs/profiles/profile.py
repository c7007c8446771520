"""What a profile holds, whichever file it came from."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from hlo_lsp.inputs.profiles.spans import PICOSECONDS, Cover, Span

Events = defaultdict[str, dict[str, list[Span]]]
"""The spans of events are kept by name, and then by device."""


class Platform(StrEnum):
    CPU = "CPU"
    GPU = "GPU"
    TPU = "TPU"


class Limits(NamedTuple):
    """The highest rates of one device, where the profile states them."""

    flops_per_second: float | None = None
    bytes_per_second: float | None = None


@dataclass(eq=False)
class Program:
    """One compiled module, with its events. Two may have the same name."""

    name: str
    id: str
    """The id is empty where the file does not tell."""
    events: Events = field(default_factory=lambda: defaultdict(dict))
    """These events name their instruction."""
    graph_kernels: Events = field(default_factory=lambda: defaultdict(dict))
    """These events are from CUDA graphs, and name only their kernel."""
    shapes: dict[str, str] = field(default_factory=dict)
    """The events state these arrays for instructions and their operands, as in `f32[8,128]`."""
    proto: bytes | None = None
    """The proto is the module, as an `HloProto`."""
    unfinished: int = 0
    """A CPU's threads were still working on this many events when the profile stopped."""

    @cached_property
    def devices(self) -> set[str]:
        return {device for by_device in self._all_events() for device in by_device}

    @cached_property
    def busy_seconds(self) -> float:
        """Returns for how long at least one of its instructions ran, added up over the devices."""
        covers = (
            Cover(span for by_device in self._all_events() for span in by_device.get(device, ()))
            for device in self.devices
        )
        return sum(cover.length for cover in covers) / PICOSECONDS

    def _all_events(self) -> list[dict[str, list[Span]]]:
        return [*self.events.values(), *self.graph_kernels.values()]


@dataclass(frozen=True, eq=False)
class Profile:
    path: str
    platform: Platform
    programs: list[Program]
    """The slowest program comes first."""
    busy_seconds: float
    """This is the time of all programs, and of what the devices did for none, such as copies from the host."""
    limits: Limits
    remarks: list[str]
    """The remarks say what the times leave out, for every report that gives them."""
