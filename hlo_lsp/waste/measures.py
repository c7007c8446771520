"""The figures that checks measure against, and the rule for how much is worth a finding."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import NamedTuple, TypeVar

from hlo_lsp.analysis.cost.counting import ModuleCost, cost_of
from hlo_lsp.analysis.memory.interface import entry_of, interface_of
from hlo_lsp.analysis.memory.usage import LiveBuffer, Memory, memory_of
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.graph import Instruction, Module

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

LEAST_SHARE = 1 / 10
LEAST_BYTES = 2**20
LEAST_FLOPS = 100_000_000


class Measure(NamedTuple):
    name: str
    total: int
    is_exact: bool
    """It is neither an estimate nor only what could be counted."""
    is_in_flops: bool = False


class Weight(NamedTuple):
    amount: int
    of: Measure

    @property
    def fraction(self) -> float:
        return min(1, self.amount / self.of.total) if self.of.total else 0

    @property
    def share(self) -> float | None:
        return self.fraction if self.of.is_exact else None

    @property
    def matters(self) -> bool:
        return self.amount >= (LEAST_FLOPS if self.of.is_in_flops else LEAST_BYTES) and self.fraction >= LEAST_SHARE


class Measurements:
    """What the checks look at. Any of it may raise `NoAnswer`, where the module cannot be counted."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self.module = subject.module
        self.entry = entry_of(self.module)
        self.interface = interface_of(self.module, self.entry)
        self.is_scheduled = bool(self.module.attributes().get("is_scheduled", bool))
        self.cost: ModuleCost = cost_of(self.module, False)
        self.claimed: set[Instruction] = set()
        work = self.cost.work
        self.accessed = Measure("the bytes accessed", work.bytes_accessed, self.is_scheduled and not work.lacks_bytes)

    @property
    def memory(self) -> Memory:
        """It takes as much memory as the module itself, so take a cheap look first. So does `peak`."""
        return memory_of(self.module)

    @property
    def peak(self) -> Measure:
        memory = self.memory
        return Measure("the peak", memory.peak.bytes if memory.peak else 0, self.is_scheduled and not memory.gaps)

    @cached_property
    def _live(self) -> list[LiveBuffer]:
        peak = self.is_scheduled and self.peak.is_exact and self.memory.peak
        return self.memory.live_at(peak.moment) if peak else []

    def live(self) -> list[LiveBuffer]:
        """At the peak, and in no finding yet; the largest first. None where the peak is a guess."""
        return [buffer for buffer in self._live if buffer.instruction not in self.claimed]

    @cached_property
    def before(self) -> Module | None:
        """The module before optimization. That may cost a parse, so take a cheap look first."""
        is_optimized = self.is_scheduled or self.module.with_opcode("fusion")
        return self._subject.before_optimizations or (None if is_optimized else self.module)


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: defaultdict[K, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def bytes_in(buffers: Iterable[LiveBuffer]) -> int:
    return sum(buffer.bytes for buffer in buffers)
