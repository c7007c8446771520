"""Follows the handle of an async operation, which may pass through tuples, copies and loops on its way."""

from collections import Counter
from collections.abc import Iterable, Iterator

from hlo_lsp.module.flow import Hop, Slot, destinations, destinations_in, sources, walk
from hlo_lsp.module.graph import Computation, Instruction, in_order
from hlo_lsp.ops.operation import Unknown
from hlo_lsp.ops.traits import Runs, Trait

LATER_STEPS = ("async-update", "async-done")

_CARRYING_TARGETS = (
    "Sharding",
    "LocalToGlobalShape",
    "GlobalToLocalShape",
    "xla.sdy.LocalToGlobalShape",
    "xla.sdy.GlobalToLocalShape",
    "xla.sdy.FuncResultSharding",
)
_MOST_VISITS = 4
"""The walk visits one instruction at most this often, with different indices. An ill-typed loop could otherwise nest a
handle without end.
"""


def is_carrier(instruction: Instruction) -> bool:
    """Tells whether the instruction may take a handle in order to pass it on."""
    return Trait.CARRIES_HANDLES in instruction.declaration.traits or is_custom_call(instruction, *_CARRYING_TARGETS)


def is_custom_call(instruction: Instruction, *targets: str) -> bool:
    return instruction.opcode == "custom-call" and instruction.attributes.get("custom_call_target", str) in targets


def real_users(instruction: Instruction) -> list[Instruction]:
    """Returns the users that XLA sees: it drops all the operands of an async-done but the first."""
    name = instruction.name
    return [user for user in instruction.users() if user.opcode != "async-done" or user.statement.operands[0] == name]


def producer_of(consumer: Instruction) -> Instruction | None:
    """Returns the start or update that the first operand comes from. Raises `Unknown` where a fault hides the way."""
    followed: set[Instruction] = set()

    def step(slot: Slot) -> Iterable[Slot]:
        is_new = slot.instruction not in followed
        followed.add(slot.instruction)
        return _sources(slot) if is_new else ()

    reached = (slot.instruction for slot in walk(_operand(consumer, 0), step))
    return next(filter(_gives_a_handle_that_travels, reached), None)


def later_steps(producer: Instruction) -> list[Instruction]:
    """Returns the updates and dones that take the handle, in order. Raises `Unknown` where a fault hides the way."""
    users = real_users(producer)
    if len(users) == 1 and users[0].opcode in LATER_STEPS:
        return users if users[0].statement.operands[0] == producer.name else []
    visits: Counter[Instruction] = Counter()

    def step(slot: Slot) -> Iterable[Slot]:
        visits[slot.instruction] += 1
        return _destinations(slot) if visits[slot.instruction] <= _MOST_VISITS else ()

    takers = (user for holder, _ in walk(Slot(producer), step) for user in holder.users())
    return [user for user in in_order(takers) if user.opcode in LATER_STEPS and producer_of(user) is producer]


def _gives_a_handle_that_travels(instruction: Instruction) -> bool:
    declaration = instruction.declaration
    is_collective_start = bool(declaration.finished_by) and Trait.COLLECTIVE in declaration.traits
    return is_collective_start or declaration.finished_by == "async-done"


def _sources(slot: Slot) -> Iterator[Slot]:
    """Yields the slots that a handle may have come from, in XLA's order of preference."""
    instruction, element = slot
    opcode = instruction.opcode
    if instruction.statement.fault or _lacks_its_index(instruction):
        raise Unknown
    if opcode == "parameter":
        loops = _loops(instruction.computation)
        yield from _ends(sources(slot, loops if len(loops) == 1 else ()))
    elif opcode == "tuple" and not element:  # XLA takes a tuple around a handle for the handle.
        yield from (_operand(instruction, number) for number in range(len(instruction.statement.operands)))
    elif is_custom_call(instruction, *_CARRYING_TARGETS):
        yield _operand(instruction, 0)._replace(element=element)
    elif is_carrier(instruction):
        yield from _ends(sources(slot))


def _destinations(slot: Slot) -> Iterator[Slot]:
    holder, element = slot
    for user in filter(is_carrier, holder.users()):
        if user.opcode == "custom-call" or (user.opcode == "get-tuple-element" and not element):
            yield Slot(user, element)  # XLA also takes a part of a handle for the handle.
        elif _lacks_its_index(user):
            raise Unknown
        else:
            yield from _ends(destinations_in(user, slot))
    if holder.is_root and (loops := _loops(holder.computation)):
        yield from _ends(hop for hop in destinations(slot) if hop.leaves in loops)


def _lacks_its_index(instruction: Instruction) -> bool:
    return instruction.opcode == "get-tuple-element" and instruction.attributes.get("index", int) is None


def _ends(hops: Iterable[Hop]) -> Iterator[Slot]:
    for hop in hops:
        if hop.to is None:
            raise Unknown
        yield hop.to


def _loops(body: Computation) -> list[Instruction]:
    callers = body.callers()
    if not callers and not body.is_entry:
        entry = body.module.entry()
        if entry is None or not entry.is_closed or body.module.is_excerpt:
            raise Unknown  # Its caller may be in the part that is cut off.
    return [caller for caller in callers if caller.declaration.runs is Runs.LOOP and caller.callee("body") is body]


def _operand(instruction: Instruction, number: int) -> Slot:
    if (operand := instruction.operand(number)) is None:
        raise Unknown
    return Slot(operand)
