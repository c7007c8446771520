"""Runs through a program once, in the order of its text, noting when each value is made and used.

A callee runs before its caller's own moment, a loop's condition and body once, and a conditional's branches in turn.
"""

from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hlo_lsp.analysis.memory.overwriting import overwrites_of
from hlo_lsp.analysis.memory.values import Step, Value
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.errors import NoAnswer
from hlo_lsp.ir.comparison import same
from hlo_lsp.ir.shapes import Shape, ShapeIndex
from hlo_lsp.module.flow import branches, forwarded, runs_of
from hlo_lsp.module.graph import Computation, Instruction, parameter_number
from hlo_lsp.ops.traits import NOWHERE, Runs, Trait

_CHECKPOINT_EVERY = 256
_MOST_REPEATS = 1_000_000
"""Of instructions in computations with several callers. Thirty computations that each call the next twice make 2^30."""
_OUTPUT: ShapeIndex = (1,)

Operands = Sequence[Value | None]


class Overwrite(NamedTuple):
    """`new` takes the memory of `old`, which has to be dead after the moment."""

    old: Value
    new: Value
    moment: int


@dataclass
class Trace:
    steps: list[Step] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    """Each after its elements."""
    overwrites: list[Overwrite] = field(default_factory=list)
    merges: list[tuple[Value, Value]] = field(default_factory=list)
    """A value, and the merge that it flows into."""
    computations: set[Computation] = field(default_factory=set)
    arguments: dict[int, Value] = field(default_factory=dict)
    output: Value | None = None


class _Call(NamedTuple):
    callee: Computation
    arguments: Operands
    is_loop: bool = False


class _Run(NamedTuple):
    parameters: dict[int, Value]
    root: Value | None
    entered: int
    """The moment of its last parameter."""


@dataclass
class _Flight:
    """An asynchronous operation, from its start to its done."""

    start: Instruction
    operands: list[Value | None]
    output: Value | None = None
    made: Sequence[Value] = ()


# A generator yields each call that it makes, so that a chain of calls may be as deep as it likes.
Calling = Generator[_Call, _Run, Value | None]


def trace(entry: Computation) -> Trace:
    if _repeats(entry) > _MOST_REPEATS:
        raise NoAnswer(f"the calls of this module unfold to over {_MOST_REPEATS:,} instructions")
    return _Tracer().trace(entry)


def _repeats(entry: Computation) -> int:
    """Counted without unfolding. Callers stand below their callees."""
    runs, repeats = Counter([entry]), 0
    for computation in reversed(entry.module.all_computations()):
        if times := runs[computation]:
            repeats += (times - 1) * (len(computation.instructions()) + 1)
            for call in computation.instructions():
                if call.statement.callees and runs_of(call) in (Runs.ONCE, Runs.ASYNC, Runs.LOOP, Runs.BRANCH):
                    for callee in filter(None, call.callees()):
                        runs[callee] += times
    return repeats


class _Tracer:
    def __init__(self) -> None:
        self._trace = Trace()
        self._flights: dict[Value | None, _Flight] = {}

    @property
    def _now(self) -> int:
        return len(self._trace.steps)

    def trace(self, entry: Computation) -> Trace:
        stack = [self._run(_Call(entry, ()))]
        finished: _Run | None = None
        while stack:
            try:
                stack.append(self._run(stack[-1].send(finished) if finished else next(stack[-1])))
                finished = None
            except StopIteration as stop:
                stack.pop()
                finished = stop.value
        assert finished
        self._trace.arguments, self._trace.output = finished.parameters, finished.root
        _settle(self._trace.values)
        return self._trace

    def _run(self, call: _Call) -> Generator[_Call, _Run, _Run]:
        self._trace.computations.add(call.callee)
        steps, start = self._trace.steps, self._now
        results: dict[Instruction | None, Value] = {}
        parameters, entered = {}, start
        for instruction in call.callee.instructions():
            if len(steps) % _CHECKPOINT_EVERY == 0:
                checkpoint()
            operands = tuple(map(results.get, instruction.operands()))
            runs = (declaration := instruction.declaration).runs
            if instruction.statement.opcode == "parameter":
                result = parameters[parameter_number(instruction)] = self._parameter(instruction, call, start)
                entered = self._now
            elif runs is Runs.PER_ELEMENT and declaration.forwards is declaration.overwrites is NOWHERE:
                result = self._computed(instruction, operands)
            elif runs is Runs.PER_ELEMENT or runs is Runs.FUSED:
                result = self._plain(instruction, operands)
            elif runs is Runs.ASYNC or runs is Runs.NEVER:
                result = yield from self._asynchronous(instruction, operands)
            else:
                result = (yield from self._control(instruction, operands, ())) or self._plain(instruction, operands)
            results[instruction] = result
            steps.append(Step(instruction, operands, result))
        if root := results.get(call.callee.root()):
            root.held_whole = self._now
        return _Run(parameters, root, entered)

    def _parameter(self, parameter: Instruction, call: _Call, start: int) -> Value:
        """It is there from the start of its computation, wherever it is written."""
        number = parameter_number(parameter)
        argument = call.arguments[number] if 0 <= number < len(call.arguments) else None
        if argument is None:
            return self._make(parameter, (), parameter.shape, start=start)
        argument.used_whole = self._now
        if call.is_loop:
            return self._make(parameter, (), parameter.shape, start=start, is_merge=True)
        return argument

    def _computed(self, instruction: Instruction, operands: Operands) -> Value:
        """The common case of `_plain`, written out: a result that is all new."""
        now, shape = len(self._trace.steps), instruction.shape
        for operand in operands:
            if operand:
                operand.used_whole = now
        if shape and shape.elements:
            return self._make(instruction, (), shape, start=now)
        self._trace.values.append(value := Value(instruction, (), shape, (), now, now))
        return value

    def _plain(self, instruction: Instruction, operands: Operands) -> Value:
        handed_on, now = _handed_on(instruction, operands), self._now
        if handed_on and _picks_an_element(instruction):
            for operand in filter(None, operands):
                operand.used = now
        else:
            self._use(operands)
        result = self._assemble(instruction, (), instruction.shape, handed_on)
        self._note_overwrites(instruction, operands, result)
        return result

    def _control(self, call: Instruction, operands: Operands, index: ShapeIndex) -> Calling:
        """The output of its callees. None where it runs none, or a fault hides them."""
        runs, callees = runs_of(call), call.callees()
        if not (callees and all(callees)):
            return None
        output = None
        if runs is Runs.LOOP and operands:
            output = yield from self._loop(call, operands[0], index)
        elif runs is Runs.BRANCH:
            roots = []
            for branch, operand in zip(filter(None, branches(call)), operands[1:], strict=False):
                roots.append((yield _Call(branch, [operand])).root)
            self._use(operands)
            output = self._either(call, index, list(filter(None, roots)))
        elif runs in (Runs.ONCE, Runs.ASYNC) and callees[0]:
            output = (yield _Call(callees[0], operands)).root
        self._use([output])
        return output

    def _loop(self, loop: Instruction, initial: Value | None, index: ShapeIndex) -> Calling:
        condition, body = loop.callee("condition"), loop.callee("body")
        if not (condition and body and initial):
            return None
        test = yield _Call(condition, [initial], is_loop=True)
        trip = yield _Call(body, [initial], is_loop=True)
        if not (0 in test.parameters and 0 in trip.parameters and trip.root):
            return None
        self._use([trip.root])

        def carried(at: ShapeIndex, first: Value, tested: Value, before: Value, after: Value) -> Value:
            if after is before:
                for state in (tested, before):
                    _never_changes(state, first)
                return first
            parts = zip(first.elements, tested.elements, before.elements, after.elements, strict=False)
            elements = tuple(carried((*at, number), *part) for number, part in enumerate(parts))
            last = self._add(Value(loop, at, before.shape, elements, self._now, self._now, is_merge=True))
            self._trace.overwrites.append(Overwrite(first, last, trip.entered))
            self._trace.merges += [(tested, last), (before, last), (after, last)]
            return last

        return carried(index, initial, test.parameters[0], trip.parameters[0], trip.root)

    def _either(self, conditional: Instruction, index: ShapeIndex, roots: Sequence[Value]) -> Value | None:
        if len(set(roots)) < 2:
            return roots[0] if roots else None
        declared = conditional.shape and conditional.shape.at(index)
        columns = zip(*(root.elements for root in roots), strict=False) if declared else ()
        elements = (self._either(conditional, (*index, number), column) for number, column in enumerate(columns))
        merge = Value(conditional, index, roots[0].shape, tuple(filter(None, elements)), self._now, self._now)
        merge.is_merge = True
        self._trace.merges += [(root, merge) for root in roots]
        return self._add(merge)

    def _asynchronous(self, step: Instruction, operands: Operands) -> Generator[_Call, _Run, Value]:
        """The operation runs at the first step that has bound all it needs, and keeps what it makes until the done."""
        declaration, handle = step.declaration, operands[0] if operands else None
        if declaration.runs is Runs.ASYNC:
            flight = _Flight(step, list(operands))
        elif handle in self._flights:
            flight = self._flights[handle]
            flight.operands += operands[1:]
        else:  # The handle has been through a loop's state.
            return self._plain(step, operands)
        index = () if declaration.is_done else _OUTPUT
        shape = step.shape and step.shape.at(index)
        if flight.output is None and (declaration.is_done or _is_bound(flight, shape)):
            first = len(self._trace.values)
            output = yield from self._control(flight.start, flight.operands, _OUTPUT)
            flight.output = output or self._make(flight.start, _OUTPUT, shape, start=self._now)
            flight.made = self._trace.values[first:]
            self._note_overwrites(flight.start, flight.operands, flight.output, within=_OUTPUT)
        self._use(operands)
        given = {index: flight.output} if flight.output else {}
        if declaration.is_done:
            for value in flight.made:
                value.end = self._now
            return self._assemble(step, (), step.shape, given)
        given |= {(0, number): operand for number, operand in enumerate(flight.operands) if operand}
        if handle and step is not flight.start:
            given |= {(number,): context for number, context in enumerate(handle.elements) if number > 1}
        result = self._assemble(step, (), step.shape, given)
        if step is flight.start:
            self._note_overwrites(step, operands, result)
        self._flights[result] = flight
        return result

    def _use(self, values: Operands) -> None:
        now = self._now
        for value in filter(None, values):
            value.used_whole = now

    def _note_overwrites(self, writer: Instruction, operands: Operands, result: Value, within: ShapeIndex = ()) -> None:
        """`result` is the part of the writer's result at `within`."""
        for route in overwrites_of(writer):
            old = _part(operands, route.operand, route.source)
            if old and route.result[: len(within)] == within and (new := result.at(route.result[len(within) :])):
                pairs = zip(old.parts(), new.parts(), strict=False)
                self._trace.overwrites += [Overwrite(*pair, self._now) for pair in pairs]

    def _assemble(
        self, maker: Instruction, index: ShapeIndex, shape: Shape | None, given: Mapping[ShapeIndex, Value]
    ) -> Value:
        """A result of the given values, and of new ones for its other parts."""
        if (value := given.get(index)) and not value.elements:
            value.used_whole = self._now
            return value
        parts = enumerate(shape.elements if shape else ())
        if value is None:
            elements = tuple(self._assemble(maker, (*index, number), part, given) for number, part in parts)
        elif value.elements and Trait.REPACKS in maker.declaration.traits:
            inner = {(*index, number): element for number, element in enumerate(value.elements)}
            elements = tuple(self._assemble(maker, (*index, number), part, inner) for number, part in parts)
        else:
            value.used_whole = self._now
            return value
        now = self._now
        return self._add(Value(maker, index, shape, elements, now, now))

    def _make(
        self, maker: Instruction, index: ShapeIndex, shape: Shape | None, start: int, is_merge: bool = False
    ) -> Value:
        parts = enumerate(shape.elements if shape else ())
        elements = tuple(self._make(maker, (*index, number), part, start, is_merge) for number, part in parts)
        return self._add(Value(maker, index, shape, elements, start, self._now, is_merge=is_merge))

    def _add(self, value: Value) -> Value:
        self._trace.values.append(value)
        return value


def _handed_on(instruction: Instruction, operands: Operands) -> dict[ShapeIndex, Value]:
    given: dict[ShapeIndex, Value] = {}
    for route in forwarded(instruction):
        if value := _part(operands, route.operand, route.source):
            if route.is_copy:  # The copy of a tuple points to the same elements.
                given |= {(*route.result, number): element for number, element in enumerate(value.elements)}
            else:
                given[route.result] = value
    return given


def _picks_an_element(instruction: Instruction) -> bool:
    """Then the tuple's other elements may die before it. A done waits for all of its handle."""
    return not instruction.declaration.is_done and bool(forwarded(instruction)[0].source)


def _part(operands: Operands, number: int, index: ShapeIndex) -> Value | None:
    operand = operands[number] if 0 <= number < len(operands) else None
    return operand and operand.at(index)


def _is_bound(flight: _Flight, output: Shape | None) -> bool:
    callee = next(iter(flight.start.callees()), None)
    if callee and (signature := callee.signature) and runs_of(flight.start) in (Runs.ASYNC, Runs.ONCE, Runs.FUSED):
        return len(flight.operands) >= len(signature.parameters) and bool(output and same(output, signature.result))
    return not (output and output.is_tuple and not output.elements)


def _never_changes(state: Value, initial: Value) -> None:
    state.same_as = initial
    for element, first in zip(state.elements, initial.elements, strict=False):
        _never_changes(element, first)


def _settle(values: Sequence[Value]) -> None:
    """Tells the elements of each tuple how long the whole was needed."""
    for value in reversed(values):
        if value.used_whole > value.used:
            value.used = value.used_whole
        if value.used > value.end or value.held_whole > value.end:
            value.end = max(value.used, value.held_whole)
        for element in value.elements:
            element.used_whole = max(element.used_whole, value.used_whole)
            element.held_whole = max(element.held_whole, value.held_whole)
        if initial := value.same_as:
            initial.used, initial.end = max(initial.used, value.used), max(initial.end, value.end)
