"""What a module's header says of its inputs, its output and its devices."""

import re
from collections.abc import Iterator

from hlo_lsp.codes import Code, Severity
from hlo_lsp.ir.attributes import Signature
from hlo_lsp.ir.comparison import COMPATIBLE, Ignore, contrast, same
from hlo_lsp.module.graph import Computation, Instruction, Module, Node
from hlo_lsp.ops.checking import with_remark
from hlo_lsp.ops.operation import Fault, value_of
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.outline import SHAPE, Part, span_of
from hlo_lsp.text.wording import count
from hlo_lsp.verify.rules.module_aliases import sharing_violations
from hlo_lsp.verify.rules.shapes import shape_fault
from hlo_lsp.verify.ruleset import GENERIC
from hlo_lsp.verify.statements import own_errors, unreadable
from hlo_lsp.verify.violations import Related, Violation, definitions, violation_of

ENTRY_LAYOUT_MISMATCH = Code(
    "entry-layout-mismatch",
    "`entry_computation_layout` must give the shapes of the entry computation's parameters and root.",
    "HloModule m, entry_computation_layout={(f32[2])->f32[3]}\nENTRY main {\n  a = f32[2] parameter(0)\n}",
)
DOUBTFUL_COUNT = Code(
    "doubtful-device-count",
    "A module runs on at least one replica and one partition, though XLA's verifier does not check that.",
    "HloModule m, replica_count=0\nENTRY main {\n  a = f32[2] parameter(0)\n}",
    severity=Severity.WARNING,
)
UNCHECKED_RECOVERY = Code(
    "unchecked-recovery-module",
    "The header's `origin_recovery_table` quotes whole modules. XLA reads them, but hlo-lsp does not check them.",
    'HloModule m, origin_recovery_table={\n  {"x"} : {"a"},\n'
    '  "\n    ENTRY r {\n      p = f32[2] parameter(0)\n    }\n  "\n}\n'
    "ENTRY main {\n  a = f32[2] parameter(0)\n}",
    severity=Severity.INFORMATION,
)

_RECOVERY = "origin_recovery_table"
_QUOTED_MODULE = re.compile(r',\s*"')
_LAYOUT = "entry_computation_layout"
_LEFT_TO_THE_BACKEND = Ignore.TILES | Ignore.TAIL_ALIGNMENT | Ignore.MEMORY_SPACE


@GENERIC.module
def counts_are_positive(module: Module, options: Options) -> Iterator[Violation]:
    for name, number in (("replica_count", options.replica_count), ("num_partitions", options.num_partitions)):
        if (header := module.header()) and number < 1:
            yield Violation(DOUBTFUL_COUNT, f"{name} should be at least 1, but is {number}", header, value_of(name))


@GENERIC.module
def quoted_modules_are_not_checked(module: Module, options: Options) -> Iterator[Violation]:
    if (header := module.header()) and _RECOVERY in module.attributes():
        table = span_of(header.statement, value_of(_RECOVERY))
        if _QUOTED_MODULE.search(header.statement.text, table.start, table.end):
            message = "the modules quoted in this table are not checked; to check one, paste it into a file of its own"
            yield Violation(UNCHECKED_RECOVERY, message, header, Part("key", _RECOVERY))


@GENERIC.module
def interface_is_sound(module: Module, options: Options) -> Iterator[Violation]:
    """Checks the entry's layout, and then aliases and donors, but only if the shapes that they refer to are sound."""
    header, entry = module.header(), module.entry()
    if module.is_excerpt or (header and header.statement.fault):
        return
    stated = module.attributes().get(_LAYOUT, Signature)
    if header and stated and (fault := _stated_fault(stated)):
        yield violation_of(fault, header)
        return
    if not (entry and (actual := entry.signature)):
        return
    if header and stated:
        violations = list(_mismatches(header, stated, entry, actual, options))
    else:
        violations = list(_unsound_shapes(entry))
    yield from (violation for violation in violations if not _is_reported_otherwise(violation.node, options))
    if header and not violations:
        yield from sharing_violations(header, module.attributes(), stated or actual, options)


def _stated_fault(stated: Signature) -> Fault | None:
    for shape in (*stated.parameters, stated.result):
        if not shape.is_readable:
            return unreadable(shape, value_of(_LAYOUT))
        if fault := shape_fault(shape):
            return Fault(fault.code, fault.message, value_of(_LAYOUT))
    return None


def _unsound_shapes(entry: Computation) -> Iterator[Violation]:
    """Yields the faults of the entry computation's own shapes, which XLA validates where no layout is stated."""
    for instruction in dict.fromkeys((*entry.parameters(), entry.root())):
        fault = shape_fault(instruction.shape) if instruction and instruction.shape else None
        if instruction and fault and not fault.is_always_refused:
            yield Violation(fault.code, fault.message, instruction, SHAPE)


def _mismatches(
    header: Node, stated: Signature, entry: Computation, actual: Signature, options: Options
) -> Iterator[Violation]:
    if stated == actual:
        return
    if len(stated.parameters) != len(actual.parameters):
        message = (
            f"{_LAYOUT} lists {count(len(stated.parameters), 'parameter')}, but {entry} has {len(actual.parameters)}"
        )
        yield Violation(ENTRY_LAYOUT_MISMATCH, message, header, value_of(_LAYOUT), definitions(entry))
        return
    ignore = _LEFT_TO_THE_BACKEND if options.layout_sensitive else COMPATIBLE
    roles = [*(f"parameter {number}" for number in range(len(stated.parameters))), "the result"]
    instructions = [*entry.parameters(), entry.root()]
    blamed = set()
    for role, shape, instruction in zip(roles, (*stated.parameters, stated.result), instructions, strict=True):
        if (
            instruction
            and instruction.shape
            and instruction not in blamed
            and not same(shape, instruction.shape, ignore)
        ):
            blamed.add(instruction)
            there, here, remark = contrast(shape, instruction.shape, ignore)
            message = f"{_LAYOUT} gives {role} as {there}, but {instruction} is {here}{remark}"
            option = "layout_sensitive" if same(shape, instruction.shape) else None
            message = with_remark(message, option) if option else message
            related = (Related(header, f"{_LAYOUT} is given here", Part("key", _LAYOUT)),)
            yield Violation(ENTRY_LAYOUT_MISMATCH, message, instruction, SHAPE, related, option=option)


def _is_reported_otherwise(node: Node, options: Options) -> bool:
    """Tells whether the instruction's own rule or its computation's signature already objects to its shape."""
    if not isinstance(node, Instruction):
        return False
    signature = (declaration := node.computation.declaration) and declaration.signature
    if signature and node.is_root and node.shape and not same(signature.result, node.shape):
        return True
    return any(error.at == SHAPE for error in own_errors(node, options))
