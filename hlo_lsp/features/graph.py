"""Which neighbourhood a position in the text stands for."""

from bisect import bisect_right
from collections.abc import Iterable

from hlo_lsp.analysis.neighbourhood import Neighbourhood, around, body_of
from hlo_lsp.analysis.selection import outermost
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.graph import Computation, Instruction, Node, by_order


def neighbourhood_at(node: Node, depth: int, expanded: Iterable[str]) -> Neighbourhood:
    """A computation's header stands for its whole body, and the module's header for the entry's root."""
    computation = node.computation
    if node is computation.header and (root := computation.root()):
        return body_of(computation, root)
    if centre := _at_or_above(node) or _last_root([*computation.module.scopes(), computation.module.entry()]):
        return around(outermost(centre), depth, expanded)
    raise NoAnswer("this module has no instructions yet")


def _at_or_above(node: Node) -> Instruction | None:
    """So that the picture holds still while a new line is being typed."""
    instructions = node.computation.instructions()
    return instructions[max(bisect_right(instructions, node.order, key=by_order) - 1, 0)] if instructions else None


def _last_root(computations: list[Computation | None]) -> Instruction | None:
    roots = (computation.root() for computation in reversed(computations) if computation)
    return next(filter(None, roots), None)
