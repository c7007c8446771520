"""The figures of the two modules, in all and by group."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from hlo_lsp.analysis.cost.attribution import AttributedWork, Tally, attributed_work, tallies
from hlo_lsp.analysis.cost.collectives import collectives_of
from hlo_lsp.analysis.cost.counting import cost_of
from hlo_lsp.analysis.cost.work import UNKNOWN_WORK, Work
from hlo_lsp.analysis.memory.attribution import AttributedBytes, attributed_bytes, bytes_by
from hlo_lsp.analysis.memory.usage import memory_of
from hlo_lsp.analysis.provenance.grouping import Key
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.profiles.rates import Spent
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.graph import Module
from hlo_lsp.reports.amounts import collectives_phrase, flops_phrase, memory_phrase, rounded
from hlo_lsp.reports.cost.rows import CostTotals, total_fields
from hlo_lsp.reports.cost.times import time_fields
from hlo_lsp.reports.diff.changes import opcode_counts
from hlo_lsp.reports.groups import Group
from hlo_lsp.text.wording import byte_size


@dataclass(frozen=True)
class Side:
    """One of the two modules. A figure that cannot be counted is None."""

    path: str
    module: str | None
    instructions: int
    needed_bytes: int | None
    is_estimate: bool
    """XLA's own total is not at hand for `needed_bytes`."""
    peak_bytes: int | None
    is_scheduled: bool
    flops: int | None
    collectives: int | None
    collective_bytes: int | None
    is_complete: bool
    lacks_memory: bool
    lacks_flops: bool
    lacks_collective_bytes: bool

    def figures(self) -> Iterator[tuple[int | None, str]]:
        """Yields the need, the peak, the FLOPs and the collectives, each as a number and in words."""
        is_whole = not self.lacks_memory
        yield self.needed_bytes, memory_phrase(self.needed_bytes, is_estimate=self.is_estimate, is_complete=is_whole)
        yield self.peak_bytes, memory_phrase(self.peak_bytes, is_estimate=not self.is_scheduled, is_complete=is_whole)
        yield (
            self.flops,
            "unknown" if self.flops is None else flops_phrase(Work(self.flops, lacks_flops=self.lacks_flops)),
        )
        size, is_counted = self.collective_bytes, not self.lacks_collective_bytes
        yield (
            size,
            "unknown" if size is None else collectives_phrase(self.collectives or 0, size, is_complete=is_counted),
        )


def side_of(subject: Subject) -> Side:
    module, memory, work, collectives = subject.module, None, None, None
    with suppress(NoAnswer):
        memory = memory_of(module)
    with suppress(NoAnswer):
        work, collectives = cost_of(module, False).work, collectives_of(module, False)
    return Side(
        path=subject.path,
        module=module.name,
        instructions=opcode_counts(module).total(),
        needed_bytes=subject.needed_bytes if memory else None,
        is_estimate=not subject.allocation,
        peak_bytes=memory.peak.bytes if memory and memory.peak else None,
        is_scheduled=bool(memory and memory.is_scheduled),
        flops=work.flops if work else None,
        collectives=None if collectives is None else len(collectives),
        collective_bytes=None if collectives is None else sum(each.total_bytes for each in collectives),
        is_complete=bool(
            memory and work and not memory.gaps and not work.lacks_flops and not subject.errors_affect_figures
        ),
        lacks_memory=not memory or bool(memory.gaps),
        lacks_flops=not work or work.lacks_flops,
        lacks_collective_bytes=not all(each.is_counted for each in collectives or ()),
    )


def steps_between(old: Side, new: Side) -> Iterator[str]:
    titles: dict[str, Callable[[int], str]] = {
        "Needs": byte_size,
        "Peak memory": byte_size,
        "Work": rounded,
        "Collectives": byte_size,
    }
    for (title, unit), before, after in zip(titles.items(), old.figures(), new.figures(), strict=True):
        yield f"{title:<13}{_step(before[0], after[0], before[1], after[1], unit)}"


def _step(old: int | None, new: int | None, before: str, after: str, unit: Callable[[int], str]) -> str:
    if old == new and before == after:
        return before if old is None else f"{before}, the same"
    if old is None or new is None or old == new:
        return f"{before} to {after}"
    return f"{before} to {after} ({_signed(new - old, unit)})"


def _signed(step: int, unit: Callable[[int], str]) -> str:
    return f"{'+' if step > 0 else '-'}{unit(abs(step))}" if step else "-"


@dataclass(frozen=True)
class GroupSide(CostTotals):
    bytes: int | None
    """This much is live at the peak. It is None where the module has no peak."""

    @property
    def figures(self) -> tuple[int, int, int, int]:
        return self.bytes or 0, self.flops, self.bytes_accessed, self.collective_bytes


@dataclass(frozen=True)
class DiffGroup(Group):
    old: GroupSide
    new: GroupSide


def steps_of(groups: Sequence[DiffGroup]) -> list[int]:
    """Returns by how much each figure has grown."""
    olds, news = (
        zip(*side, strict=True)
        for side in ([each.old.figures for each in groups], [each.new.figures for each in groups])
    )
    return [sum(new) - sum(old) for old, new in zip(olds, news, strict=True)]


def step_cells(groups: Sequence[DiffGroup]) -> list[str]:
    return list(map(_signed, steps_of(groups), (byte_size, rounded, byte_size, byte_size)))


def size_of_change(wholes: Sequence[int], groups: Sequence[DiffGroup]) -> tuple[float]:
    """Returns how large a change is, adding up its steps as parts of their wholes so that bytes and FLOPs compare."""
    return (sum(abs(step) / whole for step, whole in zip(steps_of(groups), wholes, strict=True) if whole),)


class Attribution(NamedTuple):
    """A module's memory and work by site. What cannot be counted is None."""

    memory: list[AttributedBytes] | None
    work: list[AttributedWork] | None


def attribution_of(module: Module) -> Attribution:
    live = work = None
    with suppress(NoAnswer):
        if peak := (memory := memory_of(module)).peak:
            live = attributed_bytes(memory.live_at(peak.moment))
    with suppress(NoAnswer):
        work = attributed_work(module, False)
    return Attribution(live, work)


def groups_of(old: Attribution, new: Attribution, key: Key) -> list[DiffGroup]:
    sums = [(each, bytes_by(each.memory or (), key), tallies(each.work or (), key)) for each in (old, new)]

    def sides(name: str | None) -> Iterator[GroupSide]:
        for side, sizes, works in sums:
            tally = Tally(UNKNOWN_WORK) if side.work is None else works.get(name, Tally())
            size = None if side.memory is None else sizes.get(name, 0)
            yield GroupSide(**total_fields(tally, time_fields(None, Spent())), bytes=size)

    names = dict.fromkeys(name for _, sizes, works in sums for name in (*sizes, *works))
    return [DiffGroup(name, *sides(name)) for name in names]
