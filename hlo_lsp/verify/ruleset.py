"""Sets of rules: the generic verifier is one, and each target adds another."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from hlo_lsp.module.graph import Computation, Instruction, Module
from hlo_lsp.ops.checking import OperationRule
from hlo_lsp.ops.options import Options
from hlo_lsp.verify.violations import Violation

InstructionRule = Callable[[Instruction, Options], Iterable[Violation]]
ComputationRule = Callable[[Computation, Options], Iterable[Violation]]
ModuleRule = Callable[[Module, Options], Iterable[Violation]]


@dataclass
class RuleSet:
    """A set of rules, whose methods are decorators. Prefer them in the order below: the first costs least.

    All but operation rules may ask the module anything. They run again when an answer that they got changes.
    """

    operation_rules: list[OperationRule] = field(default_factory=list)
    instruction_rules: dict[str, list[InstructionRule]] = field(default_factory=dict)
    computation_rules: list[ComputationRule] = field(default_factory=list)
    module_rules: list[ModuleRule] = field(default_factory=list)

    def operation(self, rule: OperationRule) -> OperationRule:
        """Adds a rule that runs once for all the instructions that look alike, whatever their opcode, and for what a
        short async form wraps. The rule reports with `op.fail` and `op.warn`.
        """
        self.operation_rules.append(rule)
        return rule

    def instruction(self, *opcodes: str) -> Callable[[InstructionRule], InstructionRule]:
        """Adds a rule that runs for each instruction of these opcodes that has no syntax error."""

        def declare(rule: InstructionRule) -> InstructionRule:
            for opcode in opcodes:
                self.instruction_rules.setdefault(opcode, []).append(rule)
            return rule

        return declare

    def computation(self, rule: ComputationRule) -> ComputationRule:
        self.computation_rules.append(rule)
        return rule

    def module(self, rule: ModuleRule) -> ModuleRule:
        self.module_rules.append(rule)
        return rule

    def __or__(self, other: "RuleSet") -> "RuleSet":
        opcodes = self.instruction_rules | other.instruction_rules
        return RuleSet(
            self.operation_rules + other.operation_rules,
            {name: self.instruction_rules.get(name, []) + other.instruction_rules.get(name, []) for name in opcodes},
            self.computation_rules + other.computation_rules,
            self.module_rules + other.module_rules,
        )


BASIC = RuleSet()
"""These rules check syntax and names, and run even with verification off."""
GENERIC = RuleSet()
"""These rules are those of XLA's default verifier."""
