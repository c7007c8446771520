"""A profile's time with the work that was done in it, for an instruction or added up by any key."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from hlo_lsp.analysis.cost.counting import ModuleCost
from hlo_lsp.analysis.cost.shares import WorkShare
from hlo_lsp.analysis.cost.work import NO_WORK, ONCE, UNKNOWN_WORK, Times, Work, total
from hlo_lsp.analysis.grouping import Site, site_in
from hlo_lsp.cancellation import cancellable
from hlo_lsp.module.graph import Instruction
from hlo_lsp.profiles.timing import Time, Timing

K = TypeVar("K")


class Spent(NamedTuple):
    seconds: float = 0.0
    work: Work = NO_WORK
    """Of the runs that the profile saw, on all its devices. So work over seconds is the rate of one device."""


def spent_on(instruction: Instruction, time: Time, cost: ModuleCost) -> Spent:
    price, declaration = cost.prices.get(instruction), instruction.declaration
    if price is None or declaration.finished_by or declaration.is_done:
        # A start and its done take only the time to launch and to wait. The work goes on between them.
        return Spent(time.seconds, UNKNOWN_WORK)
    return Spent(time.seconds, NO_WORK if instruction in cost.calls else price.work.times(Times(time.runs)))


def all_spent(parts: Iterable[Spent]) -> Spent:
    parts = list(parts)
    return Spent(sum(part.seconds for part in parts), total(part.work for part in parts))


def time_shares(timing: Timing, cost: ModuleCost, shares: Iterable[WorkShare]) -> list[tuple[WorkShare, Spent]]:
    """An instruction that runs for several sites is shared out by its runs. A fusion is timed only as a whole."""
    by_instruction = defaultdict(list)
    for share in shares:
        if share.instruction in timing.times and share.runs.number:
            by_instruction[share.instruction].append(share)
    shared = []
    for instruction, time in cancellable(timing.times.items()):
        sites = by_instruction[instruction] or [WorkShare(instruction, site_in(instruction, Site()), ONCE, NO_WORK)]
        whole = sum(share.runs.number for share in sites)
        for share in sites:
            part = share.runs.number / whole
            its_time = time._replace(seconds=time.seconds * part, runs=round(time.runs * part))
            shared.append((share, spent_on(instruction, its_time, cost)))
    return shared


def spent_by(shared: Iterable[tuple[WorkShare, Spent]], key: Callable[[WorkShare], K]) -> dict[K, Spent]:
    """The slowest first."""
    groups = defaultdict(list)
    for share, spent in shared:
        groups[key(share)].append(spent)
    sums = {name: all_spent(group) for name, group in groups.items()}
    return dict(sorted(sums.items(), key=lambda item: -item[1].seconds))
