"""Which sharding constraint asked for a collective. Only the module before optimization still has them."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from hlo_lsp.analysis.sources import Frame, inner_source, is_in_library, source_of
from hlo_lsp.cancellation import cancellable
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.tilings import Leaf, shard_shape
from hlo_lsp.module.flow import runs_of, walk
from hlo_lsp.module.graph import Instruction, Module
from hlo_lsp.ops.traits import Runs, Trait
from hlo_lsp.waste.dataflow import is_constraint, is_elementwise, shardings_of


class Request(NamedTuple):
    """A value reaches a constraint through elementwise users."""

    constraint: Instruction
    wanted: Leaf
    shard: Shape
    """What that leaves on each device."""
    had: Leaf | None
    """From the argument or the constraint that the value comes from in the same way, if there is one."""


class Constraints:
    def __init__(self, before: Module | None) -> None:
        self._by_stack: defaultdict[tuple[Frame, ...], list[tuple[str, Request]]] = defaultdict(list)
        for constraint in cancellable(filter(is_constraint, before.with_opcode("custom-call") if before else ())):
            self._add(constraint)

    def request_for(self, collective: Instruction, fits: Callable[[Request], bool]) -> Request | None:
        """A collective has the name and frames of what it moves. None unless just one constraint fits."""
        name, requests = inner_source(collective).op_name, self._by_stack.get(_stack(collective), ())
        fitting = [each for operation, each in requests if operation in name and fits(each)]
        return fitting[0] if len({(_stack(each.constraint), each.wanted) for each in fitting}) == 1 else None

    def _add(self, constraint: Instruction) -> None:
        wanted, operand, shape = shardings_of(constraint), constraint.operand(0), constraint.shape
        if len(wanted) == 1 and operand and shape and (shard := shard_shape(wanted[0], shape)):
            trail = list(walk(operand, _elementwise_operands))
            stated = {sharding for each in trail for sharding in shardings_of(each)}
            ends = (each for each in trail if not is_elementwise(each) and each.opcode != "broadcast")
            is_plain = len(stated) == 1 and all(map(shardings_of, ends))
            request = Request(constraint, wanted[0], shard, stated.pop() if is_plain else None)
            for each in (*trail, constraint):
                if operation := inner_source(each).op_name.rpartition("/")[2]:
                    self._by_stack[_stack(each)].append((operation, request))


def _elementwise_operands(user: Instruction) -> list[Instruction]:
    """A call is taken for elementwise, as `jit(relu)` is, where it keeps the number of elements."""
    passes = is_elementwise(user) or Trait.REARRANGES in user.declaration.traits or runs_of(user) is Runs.ONCE
    size = user.shape and user.shape.element_count
    return [each for each in user.operands() if passes and each and each.shape and each.shape.element_count == size]


def _stack(instruction: Instruction) -> tuple[Frame, ...]:
    """The user's frames, which stay the same when a nested `jit` is inlined."""
    source = source_of(instruction)
    stack = source.stack if source else ()
    return tuple(frame for frame in stack if not is_in_library(frame.file)) or stack
