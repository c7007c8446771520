"""Adds up the work of a module: from callees to callers what one run costs, then back how often each runs."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from hlo_lsp.analysis.cost.fusions import traffic_of
from hlo_lsp.analysis.cost.pricing import Price, price_of
from hlo_lsp.analysis.cost.trips import trip_count
from hlo_lsp.analysis.cost.work import NEVER, NO_WORK, ONCE, UNKNOWN_TIMES, UNKNOWN_WORK, Times, Work, most_of, total
from hlo_lsp.analysis.omissions import (
    Gap,
    computation_gaps,
    entry_gaps,
    fault_in,
    missing_callee,
    missing_operand,
    uncalled,
)
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.flow import runs_of
from hlo_lsp.module.graph import Computation, Instruction, Module, by_order
from hlo_lsp.ops.costs import Cost
from hlo_lsp.ops.traits import Runs

_BEYOND_COUNTING = 2**256
_CHECKPOINT_EVERY = 256


class Invocation(NamedTuple):
    callee: Computation
    times: Times
    """The callee runs this often for each run of the caller. A branch other than the costliest never runs."""


class InstructionWork(NamedTuple):
    """An instruction that does work of its own: it is not in a fusion, nor a mere call of others."""

    instruction: Instruction
    each: Work
    runs: Times
    work: Work
    """The work is that of all the runs."""


@dataclass
class ModuleCost:
    roots: Sequence[Computation]
    """The roots are the entry, or in a text without one, each computation that nothing calls."""
    root_runs: Times = ONCE
    """How often the roots run is unknown in a text that may be cut off before its entry."""
    loops_once: bool = False
    prices: dict[Instruction, Price] = field(default_factory=dict)
    """Each instruction that is reached has the price of one run, with all that it calls."""
    bodies: dict[Computation, Work] = field(default_factory=dict)
    """Each computation that is reached has the work of one run. Callees come first."""
    calls: dict[Instruction, list[Invocation]] = field(default_factory=dict)
    """A call, a loop, a conditional or an async start has these callees, whose work is its own."""
    fusions: dict[Instruction, Computation] = field(default_factory=dict)
    runs: dict[Computation, Times] = field(default_factory=dict)
    """Each computation runs this often, other than as a part of a fusion or on single elements."""
    fused_runs: dict[Computation, Times] = field(default_factory=dict)
    unknown: list[Gap] = field(default_factory=list)

    @property
    def work(self) -> Work:
        works = [self.bodies[root] for root in self.roots]
        return total(works if self.root_runs.is_known else [*works, UNKNOWN_WORK])

    @cached_property
    def charges(self) -> list[InstructionWork]:
        return [
            InstructionWork(instruction, each, runs, each if runs == ONCE else each.times(runs))
            for computation, runs in self.runs.items()
            for instruction in computation.instructions()
            if (each := self.prices[instruction].work) != NO_WORK and instruction not in self.calls
        ]

    def runs_of(self, computation: Computation) -> Times | None:
        """Returns how often it runs, fused or not; None if it runs only on single elements, or is not reached."""
        unfused, fused = self.runs.get(computation), self.fused_runs.get(computation)
        return unfused.plus(fused) if unfused and fused else unfused or fused


@cached_until_edit
def cost_of(module: Module, loops_once: bool = False) -> ModuleCost:
    entry, gaps = module.entry(), list(entry_gaps(module))
    roots, runs = [entry] if entry else uncalled(module), UNKNOWN_TIMES if gaps else ONCE
    cost = _Counter(ModuleCost(roots, runs, loops_once, unknown=gaps)).count()
    if not cost.prices:
        raise NoAnswer("no instruction can be read, so there is nothing to count")
    return cost


class _Counter:
    def __init__(self, cost: ModuleCost) -> None:
        self._cost = cost
        self._known: dict[Hashable, Price] = {}

    def count(self) -> ModuleCost:
        # A callee stands above its callers, so the order of the text serves, and no cycle can be followed.
        reached = sorted(self._reached(), key=lambda computation: computation.last_order)
        for computation in reached:
            self._price_all(computation)
        self._count_runs()
        self._cost.unknown.sort(key=lambda doubt: doubt.node.order)
        return self._cost

    def _reached(self) -> set[Computation]:
        pending = list(self._cost.roots)
        reached = set(pending)
        while pending:
            checkpoint()
            for instruction in pending.pop().instructions():
                for callee in instruction.callees() if instruction.statement.callees else ():
                    if callee and callee not in reached:
                        reached.add(callee)
                        pending.append(callee)
        return reached

    def _price_all(self, computation: Computation) -> None:
        cost, members = self._cost, computation.instructions()
        gaps = list(computation_gaps(computation))
        lacks_instructions = bool(gaps)
        for number, instruction in enumerate(members):
            if number % _CHECKPOINT_EVERY == 0:
                checkpoint()
            operands = instruction.operands()
            cost.prices[instruction] = price = self._recalled_price(instruction, operands)
            # Bare lines may use what they do not define, since the shape before an operand is enough to count with.
            if None in operands and computation.header:
                gaps.append(Gap(instruction, f"it {missing_operand(instruction)}"))
                lacks_instructions = True
            elif price.doubt:
                gaps.append(Gap(instruction, price.doubt))
        cost.unknown += gaps
        works = [cost.prices[member].work for member in members]
        cost.bodies[computation] = work = total([*works, UNKNOWN_WORK] if lacks_instructions else works)
        _check_countable(max(work.flops, work.transcendentals, work.bytes_accessed))

    def _recalled_price(self, instruction: Instruction, operands: Sequence[Instruction | None]) -> Price:
        """Returns the price, which is worked out once for the instructions that each layer repeats."""
        statement, shapes = instruction.statement, [operand and operand.shape for operand in operands]
        if (
            statement.callees
            or statement.fault
            or None in shapes
            or "custom_call_target" in statement.attributes.values
        ):
            return self._price(instruction)
        key = (statement.opcode, instruction.shape, statement.attributes, *shapes)
        if (price := self._known.get(key)) is None:
            price = self._known[key] = self._price(instruction)
        return price

    def _price(self, instruction: Instruction) -> Price:
        has_callees = bool(instruction.statement.callees)
        if fault := fault_in(instruction) or (has_callees and missing_callee(instruction)):
            return Price(UNKNOWN_WORK, doubt=f"it {fault}")
        return self._with_callees(instruction) if has_callees else price_of(instruction)

    def _with_callees(self, instruction: Instruction) -> Price:
        runs, callees = runs_of(instruction), list(filter(None, instruction.callees()))
        if runs is Runs.NEVER:
            return Price(NO_WORK)
        if runs is Runs.PER_ELEMENT:
            return self._applied(instruction)
        if runs is Runs.FUSED:
            return self._fused(instruction, callees[0])
        bodies, doubt = self._cost.bodies, ""
        if runs is Runs.LOOP:
            calls = self._looped(instruction)
            if not all(call.times.is_known for call in calls):
                doubt = "its trip count is unknown, so it is counted once"
        elif runs is Runs.BRANCH:
            costliest = max(callees, key=bodies.__getitem__)
            calls = [Invocation(callee, ONCE if callee is costliest else NEVER) for callee in dict.fromkeys(callees)]
        else:
            calls = [Invocation(callees[0], ONCE)]
        self._cost.calls[instruction] = calls
        if runs is Runs.BRANCH and self._cost.loops_once:
            return Price(most_of(bodies[callee] for callee in callees))
        return Price(total(bodies[callee].times(times) for callee, times in calls), doubt=doubt)

    def _looped(self, loop: Instruction) -> list[Invocation]:
        if self._cost.loops_once:
            times = {"body": ONCE, "condition": ONCE}
        elif (trips := trip_count(loop)) is None:
            times = {"body": UNKNOWN_TIMES, "condition": UNKNOWN_TIMES}
        else:
            times = {"body": Times(trips), "condition": Times(trips + 1)}
        return [Invocation(callee, times[role]) for role in times if (callee := loop.callee(role))]

    def _applied(self, instruction: Instruction) -> Price:
        """Returns the price with that of a callee on single elements, which adds arithmetic but no bytes."""
        price = price_of(instruction)
        works = [price.work]
        for attribute, number in price.cost.applies.items():
            callee = instruction.callee(attribute)
            each = self._cost.bodies[callee] if callee else UNKNOWN_WORK
            works.append(Work(each.flops * number, each.transcendentals * number, lacks_flops=each.lacks_flops))
        return price._replace(work=total(works))

    def _fused(self, fusion: Instruction, body: Computation) -> Price:
        self._cost.fusions[fusion] = body
        inside, traffic = self._cost.bodies[body], traffic_of(body, self._cost.prices)
        work = Work(
            inside.flops, inside.transcendentals, traffic.bytes if traffic else 0, inside.lacks_flops, not traffic
        )
        if traffic is None:
            return Price(work, doubt="the size of its result or of an operand is unknown")
        return Price(work, Cost(reads=traffic.reads, writes=traffic.writes))

    def _count_runs(self) -> None:
        cost = self._cost
        cost.runs.update(dict.fromkeys(cost.roots, cost.root_runs))
        for caller in sorted([*cost.calls, *cost.fusions], key=by_order, reverse=True):
            body = cost.fusions.get(caller)
            for counted in (cost.runs, cost.fused_runs):
                if runs := counted.get(caller.computation):
                    _check_countable(runs.number)
                    into = cost.fused_runs if body else counted
                    for callee, times in [Invocation(body, ONCE)] if body else cost.calls[caller]:
                        into[callee] = into.get(callee, NEVER).plus(runs.times(times))


def _check_countable(number: int) -> None:
    if number > _BEYOND_COUNTING:
        raise NoAnswer("the calls and loops of this module multiply to more work than can be counted")
