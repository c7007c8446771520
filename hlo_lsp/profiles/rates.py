"""The work that was done in a profile's time, from which the rates follow."""

from collections.abc import Iterable
from typing import NamedTuple

from hlo_lsp.analysis.cost.counting import ModuleCost
from hlo_lsp.analysis.cost.work import NO_WORK, UNKNOWN_WORK, Times, Work, total
from hlo_lsp.module.graph import Instruction
from hlo_lsp.profiles.timing import Time


class Spent(NamedTuple):
    seconds: float
    work: Work
    """Of the runs that the profile saw, on all its devices. So a rate is that of one device."""

    @property
    def flops_per_second(self) -> float | None:
        return self._rate(self.work.flops, self.work.lacks_flops)

    @property
    def bytes_per_second(self) -> float | None:
        return self._rate(self.work.bytes_accessed, self.work.lacks_bytes)

    def _rate(self, amount: int, is_partial: bool) -> float | None:
        return amount / self.seconds if self.seconds and (amount or not is_partial) else None


def spent_on(instruction: Instruction, time: Time, cost: ModuleCost) -> Spent:
    price, declaration = cost.prices.get(instruction), instruction.declaration
    if price is None or declaration.finished_by or declaration.is_done:
        # A start and its done take only the time to launch and to wait. The work goes on between them.
        return Spent(time.seconds, UNKNOWN_WORK)
    return Spent(time.seconds, NO_WORK if instruction in cost.calls else price.work.times(Times(time.runs)))


def all_spent(parts: Iterable[Spent]) -> Spent:
    parts = list(parts)
    return Spent(sum(part.seconds for part in parts), total(part.work for part in parts))
