"""What rules report. A violation points at a part of a node; lines and columns come last."""

from dataclasses import dataclass
from typing import NamedTuple

from hlo_lsp.codes import Code
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.graph import Computation, Instruction, Node
from hlo_lsp.ops.operation import Fault, Operand
from hlo_lsp.syntax.outline import NAME, OPCODE, Part


class Related(NamedTuple):
    node: Node
    message: str
    at: Part = NAME


@dataclass(frozen=True, eq=False)
class Violation:
    code: Code
    message: str
    """A message never holds a line number, since violations outlive edits elsewhere."""
    node: Node
    at: Part = OPCODE
    related: tuple[Related, ...] = ()
    needs_whole: Computation | None = None
    """A fault of absence, such as a missing user, is shown only if this computation is complete and has no fault of
    syntax or names, since those would cause it.
    """
    expected: Shape | None = None
    """This and the fields below are as in `Fault`; quick fixes read them."""
    replacement: str | None = None
    missing_attribute: str | None = None
    option: str | None = None
    is_unknown: bool = False


def violation_of(fault: Fault, node: Node, related: tuple[Related, ...] = ()) -> Violation:
    hints = (fault.expected, fault.replacement, fault.missing_attribute, fault.option, fault.is_unknown)
    return Violation(fault.code, fault.message, node, fault.at, related, None, *hints)


def culprits_of(fault: Fault, instruction: Instruction) -> list[Instruction | Computation | None]:
    callees = instruction.callees()
    return [instruction.operand(c.number) if isinstance(c, Operand) else callees[c.number] for c in fault.culprits]


def definitions(*things: Instruction | Computation | None) -> tuple[Related, ...]:
    """Returns a note of where each instruction or computation is defined."""
    nodes = ((thing.header if isinstance(thing, Computation) else thing, thing) for thing in dict.fromkeys(things))
    return tuple(Related(node, f"{thing} is defined here") for node, thing in nodes if node)
