"""The work of a module by line of Python."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from hlo_lsp.analysis.cost.collectives import collectives_of
from hlo_lsp.analysis.cost.counting import ModuleCost, cost_of
from hlo_lsp.analysis.cost.work import NEVER, Times, Work, total
from hlo_lsp.analysis.sources import Frame, source_of
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.graph import Computation, Instruction, Module, by_order

_Shares = dict[Frame | None, Times]


class LineCost(NamedTuple):
    frame: Frame | None
    work: Work
    collective_bytes: int


@cached_until_edit
def lines_of(module: Module, loops_once: bool = False) -> list[LineCost]:
    """The costliest first, and what has no source last."""
    cost = cost_of(module, loops_once)
    by_line = _LineShares(cost)
    works: defaultdict[Frame | None, list[Work]] = defaultdict(list)
    exchanged: Counter[Frame | None] = Counter()
    for instruction, each, runs, work in cost.charges:
        checkpoint()
        for frame, times in by_line.shares(instruction, runs):
            works[frame].append(work if times is runs else each.times(times))
    for collective in collectives_of(module, loops_once):
        for frame, times in by_line.shares(collective.instruction, collective.runs):
            exchanged[frame] += (collective.bytes or 0) * times.number
    lines = [LineCost(frame, total(works.get(frame, ())), exchanged[frame]) for frame in {**works, **exchanged}]
    return sorted(lines, key=lambda line: (line.frame is None, -line.work.flops, -line.work.bytes_accessed))


class _LineShares:
    """One nested `jit` may be called from many lines, each of which answers for its own calls."""

    def __init__(self, cost: ModuleCost) -> None:
        self._cost = cost

    def shares(self, instruction: Instruction, runs: Times) -> Iterable[tuple[Frame | None, Times]]:
        source = source_of(instruction)
        if source and source.is_one_of_several and instruction.computation in self._by_caller:
            return self._by_caller[instruction.computation].items()
        return [(source.frame if source else None, runs)]

    @cached_property
    def _by_caller(self) -> dict[Computation, _Shares]:
        shares: dict[Computation, _Shares] = {}
        for caller in sorted(self._cost.calls, key=by_order, reverse=True):
            checkpoint()
            source, home = source_of(caller), caller.computation
            own = {source.frame if source else None: self._cost.runs.get(home, NEVER)}
            for frame, runs in (shares.get(home, own) if source and source.is_one_of_several else own).items():
                for callee, times in self._cost.calls[caller]:
                    counted = shares.setdefault(callee, {})
                    counted[frame] = counted.get(frame, NEVER).plus(runs.times(times))
        return shares
