"""Go to origin: follows a value through everything that only passes it on, to the instructions that compute it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from hlo_lsp.document.region import Place
from hlo_lsp.features.common.mentions import defining_node, mention_at
from hlo_lsp.ir.shapes import ShapeIndex
from hlo_lsp.module.nodes import Computation, Instruction, Node, in_order, parameter_number
from hlo_lsp.syntax.parser import MAX_NESTING

_PASS_ON = ("copy", "bitcast", "opt-barrier", "domain", "add-dependency")
_CALLS = ("fusion", "call")
_ASYNC_CALLS = ("async-start", "fusion-start", "call-start")
_MOST_STEPS = 500_000
"""Nested calls can make the ways to a value exponentially many."""


@dataclass(eq=False)
class _Context:
    """The call through which the search entered a computation, and through which alone it may leave."""

    call: Instruction | None = None
    outer: _Context | None = None
    inner: dict[Instruction, _Context] = field(default_factory=dict)

    def entering(self, call: Instruction) -> _Context:
        return self.inner.setdefault(call, _Context(call, self))


class _Value(NamedTuple):
    instruction: Instruction
    element: ShapeIndex
    """Which part of its result is meant."""
    context: _Context


def origins(place: Place, check: Callable[[], None] = lambda: None) -> list[Node]:
    """Of the name at the cursor, or else of the instruction there. `check` may end a long search by raising."""
    mention = mention_at(place)
    start = mention.target if mention else place.node
    if isinstance(start, Computation):
        return list(filter(None, [defining_node(start)]))
    if not isinstance(start, Instruction):
        return []
    pending = [_Value(start, (), _Context())]
    seen, found = set(pending), list[Node]()
    while pending and len(seen) < _MOST_STEPS:
        check()
        value = pending.pop()
        sources = list(_sources(value)) if len(value.element) <= MAX_NESTING else []
        if not sources:
            found.append(value.instruction)
        pending += (source for source in sources if source not in seen)
        seen.update(sources)
    return in_order(found or (value.instruction for value in pending))


def arguments(parameter: Instruction, call: Instruction) -> list[Instruction]:
    """What a caller passes for it. Nothing where it feeds single elements, as `reduce` does."""
    computation, opcode, number = parameter.computation, call.statement.opcode, parameter_number(parameter)
    if opcode == "conditional":
        passed = [call.operand(place) for place, branch in enumerate(_branches(call), 1) if branch is computation]
    elif opcode in ("while", *_CALLS, *_ASYNC_CALLS) and number >= 0:
        passed = [call.operand(number)]
    else:
        passed = []
    return list(filter(None, passed))


def carried(loop: Instruction) -> Instruction | None:
    """What each round of a `while` hands to the next."""
    body = loop.callee("body") if loop.statement.opcode == "while" else None
    return body.root() if body else None


def _sources(value: _Value) -> Iterator[_Value]:
    """One step back. Nothing where the instruction computes the value, or a fault hides where it comes from."""
    instruction, element, context = value
    opcode = instruction.opcode

    def operand(number: int, part: ShapeIndex) -> list[_Value]:
        source = instruction.operand(number) if number >= 0 else None
        return [_Value(source, part, context)] if source else []

    def results(callees: list[Computation | None], part: ShapeIndex) -> list[_Value]:
        roots = filter(None, (callee.root() for callee in callees if callee))
        return [_Value(root, part, context.entering(instruction)) for root in roots]

    if opcode == "parameter":
        yield from _passed(value)
    elif opcode in _PASS_ON or opcode == "async-update":
        yield from operand(0, element)
    elif opcode == "get-tuple-element" and (index := instruction.attributes.get("index", int)) is not None:
        yield from operand(0, (index, *element))
    elif opcode == "tuple" and element:
        yield from operand(element[0], element[1:])
    elif opcode in (*_CALLS, "conditional"):
        yield from results(instruction.callees(), element)
    elif opcode == "while":
        yield from operand(0, element) + results(instruction.callees("body"), element)
    elif opcode in ("copy-done", "async-done"):
        yield from operand(0, (int(opcode == "async-done"), *element))
    elif opcode == "copy-start" and element[:1] in ((0,), (1,)):
        yield from operand(0, element[1:])
    elif instruction.statement.opcode in _ASYNC_CALLS and element[:1] == (1,):
        yield from results(instruction.callees(), element[1:])


def _passed(value: _Value) -> Iterator[_Value]:
    parameter, element, context = value
    outer = context.outer or context
    for call in [context.call] if context.call else parameter.computation.callers():
        yield from (_Value(argument, element, outer) for argument in arguments(parameter, call))
        if root := carried(call):
            yield _Value(root, element, outer.entering(call))


def _branches(conditional: Instruction) -> list[Computation | None]:
    listed = conditional.callees("branch_computations")
    return listed or [conditional.callee("true_computation"), conditional.callee("false_computation")]
