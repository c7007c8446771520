"""Which instructions and computations a small module needs, to stand for one instruction of a large one."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from hlo_lsp.module.flow import is_nested, outermost
from hlo_lsp.module.graph import Computation, Instruction

_MOST_CALLERS = 4


@dataclass(frozen=True)
class Selection:
    """Instructions of one computation, which becomes the entry. Their other operands become its parameters."""

    kept: frozenset[Instruction]
    root: Instruction
    is_whole: bool = False
    """The computation is to stay just as it is written."""
    other_results: tuple[Instruction, ...] = ()
    """These are returned too, in a tuple with the root."""

    @property
    def computation(self) -> Computation:
        return self.root.computation

    def inputs(self) -> set[Instruction]:
        return {operand for instruction in self.kept for operand in operands_of(instruction)} - self.kept


def callees_of(callers: Iterable[Instruction], without: Collection[Instruction] = ()) -> list[Computation]:
    """Returns all that they call, directly or not, in the order of the text. Calls in `without` do not count."""
    found: set[Computation] = set()
    pending = list(callers)
    homes = {caller.computation for caller in pending}
    while pending:
        caller = pending.pop()
        for _, name in caller.statement.callees if caller not in without else ():
            callee = caller.computation.module.computation_named(name)
            if callee and callee not in found and callee not in homes:
                found.add(callee)
                pending += callee.instructions()
    return sorted(found, key=lambda callee: callee.order)


def selections(target: Instruction, depth: int) -> Iterator[Selection]:
    """Yields the smallest selection first, and then ever more of the surroundings, on which some verdicts depend."""
    for _ in range(_MOST_CALLERS):
        computation, users = target.computation, [outermost(user) for user in target.users()]
        yield Selection(with_companions([target], depth), _last_of_chain(target))
        yield Selection(with_companions([target, *users], depth + 1), _last_of_chain(users[-1] if users else target))
        yield Selection(frozenset(computation.instructions()), computation.root() or target, is_whole=True)
        if not (callers := computation.callers()):
            return
        target, depth = outermost(callers[0]), 0


def with_companions(wanted: Iterable[Instruction], depth: int = 0) -> frozenset[Instruction]:
    """Returns the instructions with so many levels of operands, and with those that they cannot be written without."""
    levels: dict[Instruction, int] = {}  # For each that is kept, how many levels of its operands are.
    pending = deque((instruction, depth) for instruction in wanted)
    while pending:
        instruction, left = pending.popleft()
        if levels.get(instruction, -1) >= left:
            continue
        levels[instruction] = left
        for operand in operands_of(instruction):
            if is_nested(operand) or _is_unfinished(operand):
                pending.append((operand, left))
            elif left or not (operand.shape and operand.shape.is_readable):
                pending.append((operand, max(left - 1, 0)))
        if _is_unfinished(instruction):
            pending += [(outermost(user), 0) for user in instruction.users()]
    return frozenset(levels)


def operands_of(instruction: Instruction) -> Iterator[Instruction]:
    """Returns even the operands that are defined too late, so that the fault is kept."""
    return filter(None, map(instruction.definition, instruction.statement.operands))


def _is_unfinished(instruction: Instruction) -> bool:
    """Tells whether it begins or continues something asynchronous, and so is valid only together with its user."""
    return bool(instruction.declaration.finished_by)


def _last_of_chain(instruction: Instruction) -> Instruction:
    while _is_unfinished(instruction) and (later := [u for u in instruction.users() if u.order > instruction.order]):
        instruction = outermost(later[-1])
    return instruction
