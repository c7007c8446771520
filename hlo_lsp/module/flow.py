"""Where a value comes from and where it goes: through tuples, copies, calls, loops, fusions and async pairs.

It goes by the opcodes' traits. Go to origin, trip counts, and the rules on handles and buffers all walk here.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeVar

from hlo_lsp.ir.shapes import ShapeIndex
from hlo_lsp.module.graph import Computation, Instruction, parameter_number
from hlo_lsp.ops.traits import NOWHERE, Route, Router, Routing, Runs
from hlo_lsp.syntax.statements import Anonymous

T = TypeVar("T", bound=Hashable)

_OUTPUT_OF_A_HANDLE = (1,)
_PASSES_ITS_OPERANDS = (Runs.ONCE, Runs.FUSED, Runs.LOOP)


class Slot(NamedTuple):
    """A part of an instruction's result."""

    instruction: Instruction
    element: ShapeIndex = ()


class Hop(NamedTuple):
    """One step of a value. `to` is None where a fault hides the way."""

    to: Slot | None
    enters: Instruction | None = None
    """The step leads into a callee of this call."""
    leaves: Instruction | None = None
    """The step leads out of a callee of this call. From one round of a loop to the next, it both leaves and enters."""
    is_copy: bool = False


def walk(start: T, step: Callable[[T], Iterable[T]]) -> Iterator[T]:
    """Yields each place that can be reached, once and depth first.

    `step` is called only after the place was yielded.
    """
    pending, seen = [start], set[T]()
    while pending:
        if (place := pending.pop()) not in seen:
            seen.add(place)
            yield place
            pending += reversed(list(step(place)))


def forwarded(instruction: Instruction) -> tuple[Route, ...]:
    """Returns the parts of the instruction's result that are an operand's value."""
    return _routes(instruction, instruction.declaration.forwards).all


def overwritten(instruction: Instruction) -> tuple[Route, ...]:
    """Returns the parts of the result that the opcode, or `output_to_operand_aliasing`, writes into an operand."""
    return _routes(instruction, instruction.declaration.overwrites).all


def overwritable(instruction: Instruction) -> tuple[Route, ...]:
    """Returns the parts of the result that may be written into an operand which nothing needs afterwards."""
    return _routes(instruction, instruction.declaration.may_overwrite).all


def route_into(slot: Slot) -> Route | None:
    """Returns the route that forwards an operand's value into this slot, alone or within a tuple."""
    return _routes(slot.instruction, slot.instruction.declaration.forwards).into(slot.element)


def sources(slot: Slot, callers: Iterable[Instruction] | None = None) -> Iterator[Hop]:
    """Yields each step back, or none where the instruction computes the value. A parameter leads to `callers`, which by
    default are all.
    """
    instruction, element = slot
    declaration = instruction.declaration
    if instruction.statement.opcode == "parameter":
        for call in instruction.computation.callers() if callers is None else callers:
            for number in operands_for(instruction, call):
                yield Hop(_slot(call.operand(number), element), leaves=call)
            if call.declaration.runs is Runs.LOOP:
                yield Hop(_slot(_root(call.callee("body")), element), enters=call, leaves=call)
    elif route := route_into(slot):
        source = instruction.operand(route.operand)
        yield Hop(_slot(source, route.source + element[len(route.result) :]), is_copy=route.is_copy)
    elif declaration.runs is not Runs.PER_ELEMENT and element[: len(output := output_index(instruction))] == output:
        for callee in producing_callees(instruction):
            yield Hop(_slot(_root(callee), element[len(output) :]), enters=instruction)
        if declaration.runs is Runs.LOOP:
            yield Hop(_slot(instruction.operand(0), element))


def destinations(slot: Slot) -> Iterator[Hop]:
    """Yields each step that a value takes onwards. This is the inverse of `sources`."""
    holder, element = slot
    for user in holder.users():
        yield from destinations_in(user, slot)
    home = holder.computation
    for call in home.callers() if holder.is_root else ():
        if home in producing_callees(call):
            yield Hop(Slot(call, output_index(call) + element), leaves=call)
            if call.declaration.runs is Runs.LOOP:
                yield from (hop._replace(leaves=call) for hop in _entrances(call, 0, element))


def destinations_in(user: Instruction, slot: Slot) -> Iterator[Hop]:
    """Yields the steps by which one user hands a value on."""
    holder, element = slot
    routes = _routes(user, user.declaration.forwards)
    for number in (number for number, name in enumerate(user.statement.operands) if name == holder.name):
        for route in routes.by_operand.get(number, ()):
            if element[: len(route.source)] == route.source:
                yield Hop(Slot(user, route.result + element[len(route.source) :]), is_copy=route.is_copy)
        if user.declaration.runs is Runs.LOOP:
            yield Hop(Slot(user, element))
        yield from _entrances(user, number, element)


def operands_for(parameter: Instruction, call: Instruction) -> list[int]:
    """Returns the numbers of the operands that a call passes for the parameter. The list is empty where the call feeds
    it single elements, as `reduce` does.
    """
    runs = runs_of(call)
    if runs is Runs.BRANCH:
        return [number for number, branch in enumerate(branches(call), 1) if branch is parameter.computation]
    number = parameter_number(parameter)
    return [number] if runs in (*_PASSES_ITS_OPERANDS, Runs.ASYNC) and number >= 0 else []


def runs_of(call: Instruction) -> Runs:
    """Returns how a call runs its callees: `reduce-scatter-start` runs its reducer as `reduce-scatter` does."""
    declaration = call.declaration
    return declaration.operation.runs if declaration.runs is Runs.ASYNC else declaration.runs


def fused_body(instruction: Instruction) -> Computation | None:
    return instruction.callee("calls") if instruction.statement.callees and instruction.is_fusion else None


def producing_callees(call: Instruction) -> list[Computation | None]:
    """Returns the callees whose root may be the call's output."""
    runs = runs_of(call)
    if runs is Runs.LOOP:
        return [call.callee("body")]
    return [] if runs in (Runs.PER_ELEMENT, Runs.NEVER) else call.callees()


def output_index(call: Instruction) -> ShapeIndex:
    """Returns where in the call's result the output of its callees is."""
    return _OUTPUT_OF_A_HANDLE if call.declaration.runs is Runs.ASYNC else ()


def branches(conditional: Instruction) -> list[Computation | None]:
    """Returns the branches in the order of their operands."""
    listed = conditional.callees("branch_computations")
    return listed or [conditional.callee("true_computation"), conditional.callee("false_computation")]


def _entrances(call: Instruction, operand: int, element: ShapeIndex) -> Iterator[Hop]:
    for callee in dict.fromkeys(call.callees()) if runs_of(call) not in (Runs.PER_ELEMENT, Runs.NEVER) else ():
        if callee is None:
            yield Hop(None, enters=call)
            continue
        for parameter in callee.parameters():
            if operand in operands_for(parameter, call):
                yield Hop(Slot(parameter, element), enters=call)


def _slot(instruction: Instruction | None, element: ShapeIndex) -> Slot | None:
    return Slot(instruction, element) if instruction else None


def _root(computation: Computation | None) -> Instruction | None:
    return computation.root() if computation else None


class _Routes:
    """An instruction's routes, indexed both ways, since a tuple may have thousands."""

    def __init__(self, routes: Iterable[Route]) -> None:
        self.all = tuple(routes)
        self._by_result = {route.result: route for route in self.all}
        self.by_operand: dict[int, list[Route]] = {}
        for route in self.all:
            self.by_operand.setdefault(route.operand, []).append(route)

    def into(self, element: ShapeIndex) -> Route | None:
        return next(filter(None, (self._by_result.get(element[:length]) for length in range(len(element) + 1))), None)


_NO_ROUTES = _Routes(())


def _routes(instruction: Instruction, router: Router) -> _Routes:
    if router is NOWHERE:
        return _NO_ROUTES
    return _routes_of(router, Routing(instruction.shape, instruction.attributes, len(instruction.statement.operands)))


@lru_cache(maxsize=1024)
def _routes_of(router: Router, form: Routing) -> _Routes:
    return _Routes(router(form))


def is_nested(instruction: Instruction) -> bool:
    """Tells whether the instruction is written inside another, as `%tuple#0` is."""
    return isinstance(instruction.name, Anonymous) and not instruction.statement.is_unnamed


def outermost(instruction: Instruction) -> Instruction:
    while is_nested(instruction) and (users := instruction.users()):
        instruction = users[0]
    return instruction
