"""Which instructions and computations a small module needs, to stand for one instruction of a large one."""

from collections import deque
from collections.abc import Iterable, Iterator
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

    @property
    def computation(self) -> Computation:
        return self.root.computation

    def inputs(self) -> set[Instruction]:
        return {operand for instruction in self.kept for operand in _operands(instruction)} - self.kept

    def callees(self) -> list[Computation]:
        """All that it calls, directly or not, in the order of the text."""
        found: set[Computation] = set()
        callers = list(self.kept)
        while callers:
            for _, name in callers.pop().statement.callees:
                callee = self.computation.module.computation_named(name)
                if callee and callee not in found and callee is not self.computation:
                    found.add(callee)
                    callers += callee.instructions()
        return sorted(found, key=lambda callee: callee.order)


def selections(target: Instruction, depth: int) -> Iterator[Selection]:
    """The smallest first, and then ever more of the surroundings, on which some verdicts depend."""
    for _ in range(_MOST_CALLERS):
        computation, users = target.computation, [outermost(user) for user in target.users()]
        yield _select([target], depth, _last_of_chain(target))
        yield _select([target, *users], depth + 1, _last_of_chain(users[-1] if users else target))
        yield Selection(frozenset(computation.instructions()), computation.root() or target, is_whole=True)
        if not (callers := computation.callers()):
            return
        target, depth = outermost(callers[0]), 0


def _select(wanted: Iterable[Instruction], depth: int, root: Instruction) -> Selection:
    levels: dict[Instruction, int] = {}  # For each that is kept, how many levels of its operands are.
    pending = deque((instruction, depth) for instruction in wanted)
    while pending:
        instruction, left = pending.popleft()
        if levels.get(instruction, -1) >= left:
            continue
        levels[instruction] = left
        for operand in _operands(instruction):
            if is_nested(operand) or _is_unfinished(operand):
                pending.append((operand, left))
            elif left or not (operand.shape and operand.shape.is_readable):
                pending.append((operand, max(left - 1, 0)))
        if _is_unfinished(instruction):
            pending += [(outermost(user), 0) for user in instruction.users()]
    return Selection(frozenset(levels), root)


def _operands(instruction: Instruction) -> Iterator[Instruction]:
    """Also those that are defined too late, so that the fault is kept."""
    return filter(None, map(instruction.definition, instruction.statement.operands))


def _is_unfinished(instruction: Instruction) -> bool:
    """It begins or continues something asynchronous, and is valid only together with its user."""
    return bool(instruction.declaration.finished_by)


def _last_of_chain(instruction: Instruction) -> Instruction:
    while _is_unfinished(instruction) and (later := [u for u in instruction.users() if u.order > instruction.order]):
        instruction = outermost(later[-1])
    return instruction
