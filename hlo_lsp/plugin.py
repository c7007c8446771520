"""All that a plug-in needs. These names stay stable; see docs/extending.md."""

from hlo_lsp.codes import Code, Severity
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.graph import Computation, Instruction, Module
from hlo_lsp.ops.operation import Operation, value_of
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.outline import NAME, OPCODE, SHAPE
from hlo_lsp.verify.ruleset import RuleSet
from hlo_lsp.verify.targets.target import Clues, Target
from hlo_lsp.verify.violations import Violation as Finding
from hlo_lsp.verify.violations import definitions

__all__ = [
    "NAME",
    "OPCODE",
    "SHAPE",
    "Clues",
    "Code",
    "Computation",
    "Finding",
    "Instruction",
    "Module",
    "Operation",
    "Options",
    "RuleSet",
    "Severity",
    "Shape",
    "Target",
    "definitions",
    "value_of",
]
