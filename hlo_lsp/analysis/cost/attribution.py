"""The work of a module, attributed to the sites in the user's program that ask for it, and added up by any key."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple, TypeVar

from hlo_lsp.analysis.cost.collectives import collectives_of
from hlo_lsp.analysis.cost.counting import Invocation, ModuleCost, cost_of
from hlo_lsp.analysis.cost.pricing import output_of
from hlo_lsp.analysis.cost.work import NEVER, NO_WORK, ONCE, Times, Work, total
from hlo_lsp.analysis.provenance.grouping import Site, grouped, site_in
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.flow import walk
from hlo_lsp.module.graph import Computation, Instruction, Module
from hlo_lsp.ops.traits import Trait

K = TypeVar("K")

_MOST_SITES = 1000
"""One computation is told apart for at most this many sites. Calls of calls can multiply them without end."""
_NEGLIGIBLE = 1 / 1000
_FEWEST_LEADING = 500


class AttributedWork(NamedTuple):
    """What an instruction does for one site. A fusion has its bytes, and the instructions in it have their FLOPs."""

    instruction: Instruction | None
    site: Site
    runs: Times
    work: Work
    """The work is that of all the runs."""
    collective_bytes: int = 0
    flops_by_rule: int | None = 0
    """These FLOPs are those of one run, without what the instruction calls."""

    @property
    def opcode(self) -> str | None:
        return self.instruction.statement.opcode if self.instruction else None

    @property
    def element_type(self) -> str | None:
        """Returns the type of the largest array in the result; for a product, the wider of its operands' types."""
        if not self.instruction:
            return None
        is_product = self.flops_by_rule and Trait.ELEMENTWISE not in self.instruction.declaration.traits
        factors = self.instruction.operands()[:2] if is_product else ()
        shapes = [factor.shape for factor in factors if factor] or [output_of(self.instruction)]
        arrays = [leaf for shape in shapes if shape for _, leaf in shape.leaves() if leaf.is_array]
        chosen = max(arrays, key=lambda each: each.element_type.bits if factors else each.element_count, default=None)
        return chosen.element_type.name if chosen else None


class Tally(NamedTuple):
    work: Work = NO_WORK
    collective_bytes: int = 0


def tallies(items: Iterable[AttributedWork], key: Callable[[AttributedWork], K]) -> dict[K, Tally]:
    """Returns the sum for each key, the costliest first."""
    groups = grouped(items, key)
    checkpoint()
    sums = {
        name: Tally(total(each.work for each in group), sum(each.collective_bytes for each in group))
        for name, group in groups.items()
    }
    return dict(sorted(sums.items(), key=lambda item: (-item[1].work.flops, -item[1].work.bytes_accessed)))


@cached_until_edit
def attributed_work(module: Module, loops_once: bool = False) -> list[AttributedWork]:
    """Returns the work of each instruction for each site. The items add up to the module's totals."""
    cost = cost_of(module, loops_once)
    exchanged = {collective.instruction: collective.bytes or 0 for collective in collectives_of(module, loops_once)}
    items = list(_attributed(cost, cost.prices, exchanged))
    # As XLA counts a conditional, each figure is that of the branch in which it is largest.
    whole, attributed = cost.work, total(item.work for item in items)
    rest = Work(
        whole.flops - attributed.flops,
        whole.transcendentals - attributed.transcendentals,
        whole.bytes_accessed - attributed.bytes_accessed,
    )
    return items if rest == NO_WORK else [*items, AttributedWork(None, Site(), ONCE, rest)]


def leading_work(module: Module) -> list[AttributedWork]:
    """Returns the items that have all but a negligible part of the FLOPs. They are few, and give the percentages."""
    cost = cost_of(module, False)
    flops = {
        each: cost.prices[each].work.flops * runs.number
        for computation in cost.bodies
        if (runs := cost.runs_of(computation))
        for each in computation.instructions()
        if each not in cost.calls and each not in cost.fusions
    }
    ranked = sorted(flops, key=flops.__getitem__)
    negligible = bisect_right(list(accumulate(map(flops.__getitem__, ranked))), cost.work.flops * _NEGLIGIBLE)
    leading = ranked[min(negligible, max(0, len(ranked) - _FEWEST_LEADING)) :]
    homes = {each.computation for each in leading}
    reaching = walk(None, lambda home: [call.computation for call in home.callers()] if home else homes)
    return list(_attributed(cost, {*leading, *(call for home in reaching if home for call in home.callers())}, {}))


def _attributed(
    cost: ModuleCost, wanted: Container[Instruction], exchanged: dict[Instruction, int]
) -> Iterator[AttributedWork]:
    """Yields the items from callers to callees, noting how often each callee runs for which site, and whether fused."""
    callers: defaultdict[Computation, dict[tuple[Site, bool], Times]] = defaultdict(dict)
    callers.update({root: {(Site(), False): cost.root_runs} for root in cost.roots})
    for computation in reversed(cost.bodies):
        for (outer, is_fused), runs in callers.pop(computation, {}).items():
            for instruction in filter(wanted.__contains__, computation.instructions()):
                price, body = cost.prices[instruction], cost.fusions.get(instruction)
                calls = [Invocation(body, ONCE)] if body else cost.calls.get(instruction, ())
                work = price.work
                if calls:
                    work = Work(bytes_accessed=work.bytes_accessed, lacks_bytes=work.lacks_bytes) if body else NO_WORK
                if is_fused:
                    work = Work(work.flops, work.transcendentals, lacks_flops=work.lacks_flops)
                is_charged = work != NO_WORK or instruction in exchanged
                if not (is_charged or calls):
                    continue
                checkpoint()
                site = site_in(instruction, outer)
                for callee, times in calls:
                    sites = callers[callee]
                    place = site if len(sites) < _MOST_SITES else Site(), is_fused or bool(body)
                    sites[place] = sites.get(place, NEVER).plus(runs.times(times))
                if is_charged:
                    sent = exchanged.get(instruction, 0) * runs.number
                    yield AttributedWork(instruction, site, runs, work.times(runs), sent, price.cost.flops)
