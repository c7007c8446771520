"""A profile's time with the work that was done in it, for an instruction or added up by any key."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from hlo_lsp.analysis.cost.attribution import AttributedWork
from hlo_lsp.analysis.cost.counting import ModuleCost
from hlo_lsp.analysis.cost.work import NO_WORK, ONCE, UNKNOWN_WORK, Times, Work, total
from hlo_lsp.analysis.provenance.grouping import Site, grouped, site_in
from hlo_lsp.cancellation import cancellable
from hlo_lsp.inputs.profiles.timing import Time, Timing
from hlo_lsp.module.graph import Instruction

K = TypeVar("K")


class Spent(NamedTuple):
    seconds: float = 0.0
    work: Work = NO_WORK
    """The work is that of all the profiled runs on all devices, so work over seconds is the rate of one device."""


def spent_on(instruction: Instruction, time: Time, cost: ModuleCost) -> Spent:
    price, declaration = cost.prices.get(instruction), instruction.declaration
    if price is None or declaration.finished_by or declaration.is_done:
        # A start and its done take only the time to launch and to wait. The work goes on between them.
        return Spent(time.seconds, UNKNOWN_WORK)
    return Spent(time.seconds, NO_WORK if instruction in cost.calls else price.work.times(Times(time.runs)))


def all_spent(parts: Iterable[Spent]) -> Spent:
    parts = list(parts)
    return Spent(sum(part.seconds for part in parts), total(part.work for part in parts))


def attributed_time(
    timing: Timing, cost: ModuleCost, items: Iterable[AttributedWork]
) -> list[tuple[AttributedWork, Spent]]:
    """Returns the time spent for each site. An instruction's time is divided among its sites by their runs, and a
    fusion is timed only as a whole.
    """
    by_instruction = grouped(
        (item for item in items if item.instruction in timing.times and item.runs.number), lambda item: item.instruction
    )
    attributed = []
    for instruction, time in cancellable(timing.times.items()):
        sites = by_instruction.get(instruction) or [
            AttributedWork(instruction, site_in(instruction, Site()), ONCE, NO_WORK)
        ]
        whole = sum(item.runs.number for item in sites)
        for item in sites:
            part = item.runs.number / whole
            its_time = time._replace(seconds=time.seconds * part, runs=round(time.runs * part))
            attributed.append((item, spent_on(instruction, its_time, cost)))
    return attributed


def spent_by(attributed: Iterable[tuple[AttributedWork, Spent]], key: Callable[[AttributedWork], K]) -> dict[K, Spent]:
    """Returns the sum for each key, the slowest first."""
    groups = grouped(attributed, lambda pair: key(pair[0]))
    sums = {name: all_spent(spent for _, spent in group) for name, group in groups.items()}
    return dict(sorted(sums.items(), key=lambda item: -item[1].seconds))
