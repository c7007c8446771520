"""What a statement may refer to, the nearest first. Lazy, since there may be very many."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import TypeVar

from hlo_lsp.module.graph import Computation, Instruction, Node, by_order
from hlo_lsp.syntax.statements import Anonymous

Named = TypeVar("Named", Instruction, Computation)


def instructions_above(node: Node) -> Iterator[Instruction]:
    return _above(node.computation.instructions(), node.order)


def computations_above(node: Node) -> Iterator[Computation]:
    return _above(node.computation.module.computations(), node.computation.order)


def _above(ordered: Sequence[Named], order: int) -> Iterator[Named]:
    for place in reversed(range(bisect_left(ordered, order, key=by_order))):
        if (name := ordered[place].name) and not isinstance(name, Anonymous):
            yield ordered[place]
