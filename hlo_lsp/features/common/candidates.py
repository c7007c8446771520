"""What a statement may refer to, may have and has, for the features that help with writing it."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from hlo_lsp.module.graph import Computation, Instruction, Node, by_order
from hlo_lsp.ops.attributes import COMMON_ATTRIBUTES, COMPUTATION_ATTRIBUTES, MODULE_ATTRIBUTES, Attribute
from hlo_lsp.ops.catalog import find_opcode
from hlo_lsp.syntax.outline import Outline, outline
from hlo_lsp.syntax.statements import Anonymous, ComputationEnd, InstructionStatement, ModuleHeader

Named = TypeVar("Named", Instruction, Computation)


def instructions_above(node: Node) -> Iterator[Instruction]:
    return _above(node.computation.instructions(), node.order)


def computations_above(node: Node) -> Iterator[Computation]:
    return _above(node.computation.module.computations(), node.computation.order)


def _above(ordered: Sequence[Named], order: int) -> Iterator[Named]:
    for place in reversed(range(bisect_left(ordered, order, key=by_order))):
        if (name := ordered[place].name) and not isinstance(name, Anonymous):
            yield ordered[place]


VISIBLE = 10_000
"""Editors draw no more of a line than this."""


def declared_attributes(node: Node) -> Mapping[str, Attribute]:
    match node.statement:
        case InstructionStatement(opcode=name):
            opcode = find_opcode(name)
            return {**(opcode.attributes if opcode else {}), **COMMON_ATTRIBUTES}
        case ModuleHeader():
            return MODULE_ATTRIBUTES
        case ComputationEnd():
            return COMPUTATION_ATTRIBUTES
    return {}


def nearby_outline(node: Node) -> Outline:
    """Of a vast statement, only the start."""
    statement = node.statement
    is_vast = statement.end - statement.start > VISIBLE
    return outline(replace(statement, end=statement.start + VISIBLE) if is_vast else statement)
