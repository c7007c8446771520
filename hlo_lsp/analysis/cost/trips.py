"""How often a loop runs: as XLA noted it, or from a counter that moves by a fixed step to a fixed limit."""

import re
from typing import NamedTuple

from hlo_lsp.ir.attributes import Word
from hlo_lsp.ir.elements import INTEGER, ElementKind
from hlo_lsp.ir.shapes import Shape, ShapeIndex
from hlo_lsp.module.flow import Slot, operands_for, sources
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.traits import Runs
from hlo_lsp.syntax.lookup import backend_config

_MOST_STEPS = 300
"""The search takes at most this many steps for one loop, which also bounds the depth of the recursion."""
_WHOLE_NUMBER = re.compile(r"[\s{(]*(-?\d{1,20})[\s})]*").fullmatch
_MIRRORED = {"LT": "GT", "LE": "GE", "GT": "LT", "GE": "LE", "EQ": "EQ", "NE": "NE"}

_Calls = tuple[Instruction, ...]
"""A place was reached through these calls, the innermost last."""


class _Variable(NamedTuple):
    """An element of a loop's state, as it is when a trip begins."""

    loop: Instruction
    element: ShapeIndex
    calls: _Calls


class _Sum(NamedTuple):
    number: int
    variable: _Variable | None = None


class _NotCounted(Exception):
    pass


def trip_count(loop: Instruction) -> int | None:
    """Returns how often the body runs, or None if that depends on data or on more arithmetic than a counter's."""
    match backend_config(loop.statement):
        case {"known_trip_count": {**noted}} | {"knownTripCount": {**noted}}:
            # Protobuf leaves out a 0.
            if (found := _WHOLE_NUMBER(str(noted.get("n", 0)))) and int(found[1]) >= 0:
                return int(found[1])
    try:
        return _Search().trips(loop)
    except _NotCounted:
        return None


class _Search:
    def __init__(self) -> None:
        self._steps = 0

    def trips(self, loop: Instruction) -> int:
        test, calls = self._origin(_root(loop, "condition"), (loop,))
        direction = test.instruction.attributes.get("direction", Word)
        if test.instruction.opcode != "compare" or not direction or direction.text not in _MIRRORED:
            raise _NotCounted
        (counter, limit), relation = (_operand(test.instruction, number) for number in (0, 1)), direction.text
        left, right = self._value(counter, calls), self._value(limit, calls)
        if not (left.variable and self._step(left.variable)):
            left, right, relation = right, left, _MIRRORED[relation]
        if not (left.variable and left.variable.loop is loop):
            raise _NotCounted
        start, step = left.number + self._first(left.variable), self._step(left.variable)
        trips = _solve(start, step, relation, self._constant(right))
        _check_fits(start + trips * step, counter.instruction.shape)
        return trips

    def _first(self, variable: _Variable) -> int:
        return self._constant(self._value(_operand(variable.loop, 0, variable.element), variable.calls))

    def _step(self, variable: _Variable) -> int:
        after = self._value(_root(variable.loop, "body", variable.element), (*variable.calls, variable.loop))
        if after.variable != variable:
            raise _NotCounted
        return after.number

    def _constant(self, value: _Sum) -> int:
        """Returns the number that the value always has. A variable that no trip changes is constant too."""
        if value.variable and self._step(value.variable):
            raise _NotCounted
        return value.number + (self._first(value.variable) if value.variable else 0)

    def _value(self, slot: Slot, calls: _Calls) -> _Sum:
        (instruction, element), calls = self._origin(slot, calls)

        def operand(number: int) -> _Sum:
            return self._value(_operand(instruction, number), calls)

        match instruction.opcode:
            case "parameter" if calls:
                return _Sum(0, _Variable(calls[-1], element, calls[:-1]))
            case "parameter":
                return self._passed_by_all(Slot(instruction, element))
            case "while":
                return _Sum(self._constant(_Sum(0, _Variable(instruction, element, calls))))
            case "constant" if found := _WHOLE_NUMBER(str(instruction.statement.argument)):
                value = _Sum(int(found[1]))
            case "convert" | "reshape" | "broadcast":
                value = operand(0)
            case "add":
                # Of two variables, the step is the one that stays the same.
                moving, fixed = operand(0), operand(1)
                if not moving.variable:
                    moving, fixed = fixed, moving
                value = _Sum(moving.number + self._constant(fixed), moving.variable)
            case "subtract":
                moving = operand(0)
                value = _Sum(moving.number - self._constant(operand(1)), moving.variable)
            case "multiply":
                value = _Sum(self._constant(operand(0)) * self._constant(operand(1)))
            case _:
                raise _NotCounted
        _check_fits(0 if value.variable else value.number, instruction.shape)
        return value

    def _passed_by_all(self, parameter: Slot) -> _Sum:
        values = {self._value(parameter, (call,)) for call in parameter.instruction.computation.callers()}
        numbers = set(map(self._constant, values))
        if len(numbers) != 1:
            raise _NotCounted
        return _Sum(numbers.pop())

    def _origin(self, slot: Slot, calls: _Calls) -> tuple[Slot, _Calls]:
        """Follows a value back to what computes it, to a loop's state, or to a parameter whose caller is not known."""
        while (steps := self._steps + 1) < _MOST_STEPS:
            self._steps, instruction = steps, slot.instruction
            if instruction.statement.fault:
                break
            if instruction.opcode == "parameter":
                if not calls or calls[-1].declaration.runs is Runs.LOOP:
                    return slot, calls
                if len(numbers := operands_for(instruction, calls[-1])) != 1:
                    break
                slot, calls = _operand(calls[-1], numbers[0], slot.element), calls[:-1]
                continue
            hops = list(sources(slot))
            if len(hops) != 1:
                return slot, calls
            if hops[0].to is None:
                break
            slot, calls = hops[0].to, (*calls, hops[0].enters) if hops[0].enters else calls
        raise _NotCounted


def _solve(start: int, step: int, relation: str, limit: int) -> int:
    """Returns for how many steps `counter relation limit` holds."""
    if relation in ("GT", "GE"):
        start, step, relation, limit = -start, -step, _MIRRORED[relation], -limit
    distance = limit - start + (relation == "LE")
    if relation == "EQ" and (distance or step):
        return 0 if distance else 1
    if relation == "NE" and step and distance % step == 0 and distance // step >= 0:
        return distance // step
    if relation in ("LT", "LE") and (distance <= 0 or step > 0):
        return -(-distance // step) if distance > 0 else 0
    raise _NotCounted


def _check_fits(number: int, shape: Shape | None) -> None:
    """Raises `_NotCounted` unless the shape is one integer that holds the number without wrapping around."""
    if not (shape and shape.element_type.kind in INTEGER and shape.element_count == 1):
        raise _NotCounted
    span = 2**shape.element_type.bits
    least = -span // 2 if shape.element_type.kind is ElementKind.SIGNED else 0
    if not least <= number < least + span:
        raise _NotCounted


def _operand(instruction: Instruction, number: int, element: ShapeIndex = ()) -> Slot:
    if (operand := instruction.operand(number)) is None:
        raise _NotCounted
    return Slot(operand, element)


def _root(loop: Instruction, attribute: str, element: ShapeIndex = ()) -> Slot:
    callee = loop.callee(attribute)
    if not (callee and (root := callee.root())):
        raise _NotCounted
    return Slot(root, element)
