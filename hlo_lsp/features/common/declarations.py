"""What a statement may have and what it has, for the features that help with writing it."""

from collections.abc import Mapping
from dataclasses import replace

from hlo_lsp.module.graph import Node
from hlo_lsp.ops.attributes import COMMON_ATTRIBUTES, COMPUTATION_ATTRIBUTES, MODULE_ATTRIBUTES, Attribute
from hlo_lsp.ops.catalog import find_opcode
from hlo_lsp.syntax.outline import Outline, outline
from hlo_lsp.syntax.statements import ComputationEnd, InstructionStatement, ModuleHeader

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
