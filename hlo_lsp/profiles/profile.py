"""What a profile holds, whichever file it came from."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from hlo_lsp.profiles.spans import PICOSECONDS, Cover, Span


class Platform(StrEnum):
    CPU = "CPU"
    GPU = "GPU"
    TPU = "TPU"


class Limits(NamedTuple):
    """Of one device, where the profile states them."""

    flops_per_second: float | None = None
    bytes_per_second: float | None = None


@dataclass(eq=False)
class Program:
    """One compiled module, with its events. Two may have the same name."""

    name: str
    id: str
    """Empty where the file does not tell."""
    events: defaultdict[str, dict[str, list[Span]]] = field(default_factory=lambda: defaultdict(dict))
    """By instruction, then by device."""
    shapes: dict[str, str] = field(default_factory=dict)
    """Of the instructions whose events state an array, as in `f32[8,128]`."""
    proto: bytes | None = None
    """The module, as an `HloProto`."""
    unfinished: int = 0
    """The events that a CPU's threads were still working on when the profile stopped."""

    @cached_property
    def devices(self) -> set[str]:
        return {device for by_device in self.events.values() for device in by_device}

    @cached_property
    def busy_seconds(self) -> float:
        """For how long at least one of its instructions ran, added up over the devices."""
        covers = (
            Cover(span for by_device in self.events.values() for span in by_device.get(device, ()))
            for device in self.devices
        )
        return sum(cover.length for cover in covers) / PICOSECONDS


@dataclass(frozen=True, eq=False)
class Profile:
    path: str
    platform: Platform
    programs: list[Program]
    """Those that ran, the slowest first."""
    busy_seconds: float
    """Of all programs, and of what the devices did for none of them, such as copies from the host."""
    limits: Limits
    remarks: list[str]
    """Sentences on what it lacks."""
