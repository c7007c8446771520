"""Follows the handle of an async operation, which may pass through tuples, copies and loops on its way."""

from collections import Counter
from collections.abc import Iterator

from hlo_lsp.ir.shapes import ShapeIndex
from hlo_lsp.module.nodes import Computation, Instruction, in_order
from hlo_lsp.ops.operation import Unknown

PRODUCERS = frozenset(
    {"async-start", "async-update", "all-gather-start", "all-reduce-start", "collective-permute-start"}
)
LATER_STEPS = ("async-update", "async-done")

_CARRIERS = ("tuple", "get-tuple-element", "opt-barrier", "copy", "while")
_CARRYING_TARGETS = (
    "Sharding",
    "LocalToGlobalShape",
    "GlobalToLocalShape",
    "xla.sdy.LocalToGlobalShape",
    "xla.sdy.GlobalToLocalShape",
    "xla.sdy.FuncResultSharding",
)
_MOST_VISITS = 4
"""To one instruction, with different indices. An ill-typed loop could otherwise nest a handle without end."""

_Place = tuple[Instruction, ShapeIndex]
"""An instruction, and where in its result the handle is."""


def is_carrier(instruction: Instruction) -> bool:
    """Whether it may take a handle, to pass it on."""
    return instruction.opcode in _CARRIERS or is_custom_call(instruction, *_CARRYING_TARGETS)


def is_custom_call(instruction: Instruction, *targets: str) -> bool:
    return instruction.opcode == "custom-call" and instruction.attributes.get("custom_call_target", str) in targets


def real_users(instruction: Instruction) -> list[Instruction]:
    """XLA drops all the operands of an async-done but the first."""
    name = instruction.name
    return [user for user in instruction.users() if user.opcode != "async-done" or user.statement.operands[0] == name]


def producer_of(consumer: Instruction) -> Instruction | None:
    """The start or update that its first operand comes from. Raises `Unknown` where a fault hides the way."""
    pending: list[_Place] = [(_operand(consumer, 0), ())]
    seen = set()
    while pending:
        instruction, index = pending.pop()
        if instruction.opcode in PRODUCERS:
            return instruction
        if instruction not in seen:
            seen.add(instruction)
            pending += reversed(list(_sources(instruction, index)))
    return None


def later_steps(producer: Instruction) -> list[Instruction]:
    """The updates and dones that take its handle, in order. Raises `Unknown` where a fault hides the way."""
    users = real_users(producer)
    if len(users) == 1 and users[0].opcode in LATER_STEPS:
        return users if users[0].statement.operands[0] == producer.name else []
    steps: list[Instruction] = []
    pending: list[_Place] = [(producer, ())]
    seen: set[_Place] = set()
    visits: Counter[Instruction] = Counter()
    while pending:
        place = holder, index = pending.pop()
        if place not in seen and visits[holder] < _MOST_VISITS:
            seen.add(place)
            visits[holder] += 1
            steps += (user for user in holder.users() if user.opcode in LATER_STEPS)
            pending += _destinations(holder, index)
    return [step for step in in_order(steps) if producer_of(step) is producer]


def _sources(instruction: Instruction, index: ShapeIndex) -> Iterator[_Place]:
    """Where an element of its result may come from, in XLA's order of preference."""
    opcode, operand_count = instruction.opcode, len(instruction.statement.operands)
    if instruction.statement.fault:
        raise Unknown
    if opcode == "get-tuple-element":
        yield _operand(instruction, 0), (_element(instruction), *index)
    elif opcode == "tuple":
        numbers = index[:1] or range(operand_count)
        yield from ((_operand(instruction, n), index[1:]) for n in numbers if 0 <= n < operand_count)
    elif opcode == "parameter":
        if loop := _only_loop(instruction.computation):
            yield _operand(loop, 0), index
            yield _root(instruction.computation), index
    elif is_carrier(instruction):
        if opcode == "while":
            yield _root(instruction.callee("body")), index
        yield _operand(instruction, 0), index


def _destinations(holder: Instruction, index: ShapeIndex) -> Iterator[_Place]:
    for user in filter(is_carrier, holder.users()):
        if user.opcode == "tuple":
            yield from ((user, (n, *index)) for n, name in enumerate(user.statement.operands) if name == holder.name)
        elif user.opcode != "get-tuple-element":
            yield user, index
            if user.opcode == "while":
                yield from _entrances(user.callee("body"), index)
        elif not index or index[0] == _element(user):
            yield user, index[1:]
    if holder.is_root and (loops := _loops(holder.computation)):
        yield from ((loop, index) for loop in loops)
        yield from _entrances(holder.computation, index)


def _entrances(body: Computation | None, index: ShapeIndex) -> Iterator[_Place]:
    if body is None:
        raise Unknown
    return ((parameter, index) for parameter in body.parameters())


def _loops(body: Computation) -> list[Instruction]:
    callers = body.callers()
    if not callers and not body.is_entry:
        entry = body.module.entry()
        if entry is None or not entry.is_closed or body.module.is_excerpt:
            raise Unknown  # Its caller may be in the part that is cut off.
    return [caller for caller in callers if caller.opcode == "while" and caller.callee("body") is body]


def _only_loop(body: Computation) -> Instruction | None:
    loops = _loops(body)
    return loops[0] if len(loops) == 1 else None


def _operand(instruction: Instruction, number: int) -> Instruction:
    if (operand := instruction.operand(number)) is None:
        raise Unknown
    return operand


def _root(computation: Computation | None) -> Instruction:
    if computation is None or (root := computation.root()) is None:
        raise Unknown
    return root


def _element(instruction: Instruction) -> int:
    if (index := instruction.attributes.get("index", int)) is None:
        raise Unknown
    return index
