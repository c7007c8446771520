"""Adds up the work of a module: from callees to callers what one run costs, then back how often each runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from hlo_lsp.analysis.cost.fusions import traffic_of
from hlo_lsp.analysis.cost.pricing import Price, price_of
from hlo_lsp.analysis.cost.trips import trip_count
from hlo_lsp.analysis.cost.work import NEVER, NO_WORK, ONCE, UNKNOWN_TIMES, UNKNOWN_WORK, Times, Work, most_of, total
from hlo_lsp.analysis.patience import pause
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.flow import runs_of
from hlo_lsp.module.graph import Computation, Instruction, Module, Node, by_order
from hlo_lsp.module.keeping import kept
from hlo_lsp.ops.costs import Cost
from hlo_lsp.ops.traits import Runs
from hlo_lsp.syntax.statements import InstructionStatement, display

_BEYOND_COUNTING = 2**256
_PAUSE_EVERY = 256


class Invocation(NamedTuple):
    callee: Computation
    times: Times
    """For each run of the caller. A branch other than the costliest never runs."""


class Charge(NamedTuple):
    """An instruction that does work of its own: it is not in a fusion, nor a mere call of others."""

    instruction: Instruction
    each: Work
    runs: Times
    work: Work
    """Of all its runs."""


class Doubt(NamedTuple):
    node: Node
    reason: str


@dataclass
class ModuleCost:
    roots: Sequence[Computation]
    """The entry; or in a text without one, each computation that nothing calls."""
    root_runs: Times = ONCE
    """Unknown in a module that is cut off before its entry."""
    loops_once: bool = False
    prices: dict[Instruction, Price] = field(default_factory=dict)
    """Of one run of each instruction that is reached, with all that it calls."""
    bodies: dict[Computation, Work] = field(default_factory=dict)
    """Of one run of each computation that is reached, callees first."""
    calls: dict[Instruction, list[Invocation]] = field(default_factory=dict)
    """For each instruction whose work is that of its callees: a call, a loop, a conditional or an async start."""
    runs: dict[Computation, Times] = field(default_factory=dict)
    """How often each runs, other than as a part of a fusion or on single elements."""
    fused_runs: dict[Computation, Times] = field(default_factory=dict)
    unknown: list[Doubt] = field(default_factory=list)

    @property
    def work(self) -> Work:
        return total(self.bodies[root] for root in self.roots).times(self.root_runs)

    @cached_property
    def charges(self) -> list[Charge]:
        return [
            Charge(instruction, each, runs, each if runs == ONCE else each.times(runs))
            for computation, runs in self.runs.items()
            for instruction in computation.instructions()
            if (each := self.prices[instruction].work) != NO_WORK and instruction not in self.calls
        ]

    def runs_of(self, computation: Computation) -> Times | None:
        """Fused or not. None for one that runs only on single elements, or is not reached."""
        unfused, fused = self.runs.get(computation), self.fused_runs.get(computation)
        return unfused.plus(fused) if unfused and fused else unfused or fused


@kept
def cost_of(module: Module, loops_once: bool = False) -> ModuleCost:
    entry = module.entry()
    uncalled = [scope for scope in module.scopes() if scope.instructions() and not scope.calls()]
    runs = ONCE if entry or module.is_excerpt else UNKNOWN_TIMES
    cost = _Counter(ModuleCost([entry] if entry else uncalled, runs, loops_once)).count()
    if not cost.prices:
        raise NoAnswer("no instruction can be read, so there is nothing to count")
    return cost


def cost_within(computation: Computation) -> ModuleCost:
    """As if it were the entry."""
    return _Counter(ModuleCost([computation])).count()


class _Counter:
    def __init__(self, cost: ModuleCost) -> None:
        self._cost = cost
        self._fusions: dict[Instruction, Computation] = {}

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
            pause()
            for instruction in pending.pop().instructions():
                for callee in instruction.callees() if instruction.statement.callees else ():
                    if callee and callee not in reached:
                        reached.add(callee)
                        pending.append(callee)
        return reached

    def _price_all(self, computation: Computation) -> None:
        cost, members = self._cost, computation.instructions()
        for number, instruction in enumerate(members):
            if number % _PAUSE_EVERY == 0:
                pause()
            price = self._with_callees(instruction) if instruction.statement.callees else price_of(instruction)
            cost.prices[instruction] = price
            if price.doubt:
                cost.unknown.append(Doubt(instruction, price.doubt))
        gaps = list(_gaps(computation))
        cost.unknown += gaps
        works = [cost.prices[member].work for member in members]
        cost.bodies[computation] = work = total([*works, UNKNOWN_WORK] if gaps else works)
        _check_countable(max(work.flops, work.transcendentals, work.bytes_accessed))

    def _with_callees(self, instruction: Instruction) -> Price:
        runs, callees = runs_of(instruction), list(filter(None, instruction.callees()))
        if runs is Runs.NEVER:
            return Price(NO_WORK)
        if len(callees) < len(instruction.statement.callees):
            return Price(UNKNOWN_WORK, doubt=_why_missing(instruction))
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
        """A callee on single elements adds arithmetic, but no bytes."""
        price = price_of(instruction)
        works = [price.work]
        for attribute, number in price.cost.applies.items():
            callee = instruction.callee(attribute)
            each = self._cost.bodies[callee] if callee else UNKNOWN_WORK
            works.append(Work(each.flops * number, each.transcendentals * number, lacks_flops=each.lacks_flops))
        return price._replace(work=total(works))

    def _fused(self, fusion: Instruction, body: Computation) -> Price:
        self._fusions[fusion] = body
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
        for caller in sorted([*cost.calls, *self._fusions], key=by_order, reverse=True):
            body = self._fusions.get(caller)
            for counted in (cost.runs, cost.fused_runs):
                if runs := counted.get(caller.computation):
                    _check_countable(runs.number)
                    into = cost.fused_runs if body else counted
                    for callee, times in [Invocation(body, ONCE)] if body else cost.calls[caller]:
                        into[callee] = into.get(callee, NEVER).plus(runs.times(times))


def _gaps(computation: Computation) -> Iterator[Doubt]:
    for flaw in computation.flaws():
        if not isinstance(flaw.statement, InstructionStatement):
            yield Doubt(flaw, "instructions may be missing here")
    if computation.header and not computation.is_closed:
        yield Doubt(computation.root() or computation.header, f"{computation} is cut off after this")


def _why_missing(caller: Instruction) -> str:
    named = zip(caller.statement.callees, caller.callees(), strict=True)
    name = next(name for (_, name), callee in named if callee is None)
    if caller.computation.module.computation_named(name):
        return f"it calls {display(name)}, which is not defined above it, as in a cycle of calls"
    return f"it calls {display(name)}, which is not in the text"


def _check_countable(number: int) -> None:
    if number > _BEYOND_COUNTING:
        raise NoAnswer("the calls and loops of this module multiply to more work than can be counted")
