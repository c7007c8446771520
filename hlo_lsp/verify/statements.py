"""Checks one statement: its syntax, its names, and for an instruction its opcode's rule."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import ne

from hlo_lsp.codes import Code, Severity
from hlo_lsp.ir.comparison import contrast, same
from hlo_lsp.ir.elements import ELEMENT_TYPES, ElementKind
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.module.inference import operation_of
from hlo_lsp.module.rows import Rows
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import COMPUTATION_ATTRIBUTES, MODULE_ATTRIBUTES
from hlo_lsp.ops.catalog import OPCODES, find_opcode
from hlo_lsp.ops.checking import OperationRule, check_operation
from hlo_lsp.ops.forms import attribute_faults, unknown_opcode
from hlo_lsp.ops.operation import Fault, Operand, Operation, value_of
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.outline import OPCODE, SHAPE, WHOLE, Part, span_of
from hlo_lsp.syntax.records import layout_fault
from hlo_lsp.syntax.spaces import odd_spaces
from hlo_lsp.syntax.statements import ComputationEnd, ComputationHeader, ModuleHeader
from hlo_lsp.text.positions import Span
from hlo_lsp.text.wording import closest, count, did_you_mean, listing, shorten
from hlo_lsp.verify.names import is_outside_excerpt, name_violations
from hlo_lsp.verify.tables import TABLES, unknown_table
from hlo_lsp.verify.violations import Violation, culprits_of, definitions, violation_of

SYNTAX_ERROR = Code(
    "syntax-error",
    "XLA's parser cannot read this. The rest of the module is still checked.",
    "a = f32[ parameter(0)",
    basic=True,
)
INVALID_LAYOUT = Code(
    "invalid-layout",
    "A layout lists each dimension of its array once, and its tiles and other details must make sense for it.",
    "a = f32[2,3]{0} parameter(0)",
)
OPERAND_SHAPE_OUTDATED = Code(
    "typed-operand-mismatch",
    "The shape written before an operand must be that of the operand's definition.",
    "a = f32[2] parameter(0)\nb = f32[2] negate(f32[3] a)",
)
DROPPED_OPERAND = Code(
    "dropped-operand",
    "XLA silently leaves out an operand that is only a shape, or an undefined name that is also an opcode.",
    "a = f32[] parameter(0)\nb = f32[] negate(a, add)",
    severity=Severity.WARNING,
    basic=True,
)

_WHOLE_ROW = re.compile(r"(?m)\d++ \{.*\}$")


def check_statement(node: Node) -> list[Violation]:
    """Returns the violations of a statement that is not an instruction."""
    statement = node.statement
    if title := unknown_table(node):
        message = f"there is no table {shorten(title)}{did_you_mean(closest(title, TABLES))}"
        at = Part("span", Span(statement.start, statement.start + len(title)))
        return [Violation(SYNTAX_ERROR, message, node, at, is_unknown=True)]
    if statement.fault:
        return [_syntax_error(node)]
    faults: list[Fault] = []
    if isinstance(statement, ModuleHeader):
        faults += attribute_faults("a module", statement.attributes, MODULE_ATTRIBUTES)
    elif isinstance(statement, ComputationEnd) and statement.attributes.values:
        faults += attribute_faults("a computation", statement.attributes, COMPUTATION_ATTRIBUTES)
    elif isinstance(statement, ComputationHeader) and (signature := statement.signature):
        for number, shape in enumerate(signature.parameters):
            if not shape.is_readable:
                faults.append(unreadable(shape, Part("operand shape", number)))
        if not signature.result.is_readable:
            faults.append(unreadable(signature.result, SHAPE))
    return [violation_of(fault, node) for fault in faults]


def check_instruction(
    instruction: Instruction, options: Options, rules: Sequence[OperationRule], *, has_sound_names: bool = False
) -> list[Violation]:
    """Returns an instruction's own violations. With `has_sound_names`, its names are not looked at again."""
    statement = instruction.statement
    if statement.fault and not statement.fault.attribute:
        return [_misspelt_opcode(instruction) or _syntax_error(instruction)]
    violations = _check_readable(
        instruction, options, rules, [] if has_sound_names else list(name_violations(instruction))
    )
    if not statement.fault:
        return violations
    # The unreadable value may have swallowed the attribute after it.
    at = value_of(statement.fault.attribute)
    others = [
        violation for violation in violations if violation.at != at and violation.code is not codes.MISSING_ATTRIBUTE
    ]
    return [_syntax_error(instruction), *others]


def _check_readable(
    instruction: Instruction, options: Options, rules: Sequence[OperationRule], violations: list[Violation]
) -> list[Violation]:
    """Returns `violations`, which are about the instruction's names, together with those of its shapes and its rule."""
    statement = instruction.statement
    faults = list(_shape_faults(instruction))
    op = operation_of(instruction, options)
    if statement.shape and not statement.shape.is_readable:
        op = replace(op, operand_shapes=[None] * len(statement.operands))
    if violations and not faults and (warnings := _without_dropped_operands(instruction, op, violations, rules)):
        return warnings
    rule_faults = check_operation(op, rules).faults
    misnamed = set(_misnamed_parts(instruction, violations)) if rule_faults else ()
    for fault in faults + [fault for fault in rule_faults if fault.at not in misnamed]:
        related = sorted(definitions(*culprits_of(fault, instruction)), key=lambda place: place.node.order)
        violations.append(violation_of(fault, instruction, tuple(related)))
    return violations


def _misnamed_parts(instruction: Instruction, violations: list[Violation]) -> Iterator[Part]:
    """Yields the parts that have a wrong name. Their other faults can wait until the name is right."""
    for violation in violations:
        if not is_outside_excerpt(violation):
            match violation.at:
                case Part("callee", int(number)):
                    yield value_of(instruction.statement.callees[number].attribute)
                case part:
                    yield part


def _without_dropped_operands(
    instruction: Instruction, op: Operation, violations: list[Violation], rules: Sequence[OperationRule]
) -> list[Violation] | None:
    """Returns warnings in place of the violations, if XLA drops every undefined name and what is left is valid."""
    if any(violation.at.kind != "operand" for violation in violations):
        return None
    resolved = instruction.operands()
    if dropped_operands(instruction) < resolved.count(None):
        return None
    kept = [operand for operand in resolved if operand]
    names, shapes = [operand.name for operand in kept], [operand.shape for operand in kept]
    faults = check_operation(replace(op, operand_names=names, operand_shapes=shapes, warnings=[]), rules).faults
    if any(fault.code.severity is Severity.ERROR for fault in faults):
        return None
    warnings = [
        replace(violation, code=DROPPED_OPERAND, message=f"{violation.message}, so XLA leaves it out")
        for violation in violations
    ]
    return warnings + [violation_of(fault, instruction) for fault in faults]


def dropped_operands(instruction: Instruction) -> int:
    """Returns how many operands XLA leaves out; see `DROPPED_OPERAND`."""
    statement = instruction.statement
    return sum(
        not (instruction.resolve(name) or span_of(statement, Part("operand", n)).of(statement.text).startswith("%"))
        for n, name in enumerate(statement.operands)
        if (not name or name in OPCODES) and instruction.computation.header
    )


def own_errors(instruction: Instruction, options: Options) -> list[Violation]:
    """Returns the errors that the instruction has by itself, so that a wider rule need not report them again."""
    violations = check_instruction(instruction, options, ())
    return [violation for violation in violations if violation.code.severity is Severity.ERROR]


def _shape_faults(instruction: Instruction) -> Iterator[Fault]:
    statement = instruction.statement
    if statement.shape is None:
        if (declaration := find_opcode(statement.opcode)) and not declaration.infers_shape:
            yield Fault(codes.MISSING_SHAPE, f"{statement.opcode} needs its result shape written before it", OPCODE)
    elif not statement.shape.is_readable:
        yield unreadable(statement.shape, SHAPE)
    if statement.is_unnamed and not instruction.computation.is_excerpt:
        yield Fault(SYNTAX_ERROR, "expected a name and '=' before this instruction", WHOLE)
    seen = set()
    for number, written in enumerate(statement.operand_shapes):
        operand = instruction.operand(number)
        if (operand and written is operand.shape) or (operand, written) in seen:
            continue
        at = Part("operand shape", number)
        seen.add((operand, written))
        if written and not written.is_readable:
            if not (operand and operand.statement.shape is written):
                yield unreadable(written, at)
        elif written and operand and operand.shape and not same(written, operand.shape):
            here, there, remark = contrast(written, operand.shape)
            message = f"{operand} is written as {here} here, but is defined as {there}{remark}"
            culprit = Operand(number, operand.name, operand.shape)
            yield Fault(OPERAND_SHAPE_OUTDATED, message, at, (culprit,), operand.shape, operand.shape.text())


def unreadable(shape: Shape, at: Part) -> Fault:
    """Says why XLA's parser would refuse a shape."""
    leaf = next(leaf for _, leaf in shape.leaves() if not leaf.is_readable)
    if leaf.element_type.kind is ElementKind.UNKNOWN:
        name = leaf.element_type.name
        guess = closest(name.lower(), ELEMENT_TYPES)
        fixed = shape.text().replace(f"{name}[", f"{guess}[") if guess else None
        # One wrong letter is too much of so short a name for `closest`, and several types may be as near.
        near = [other for other in ELEMENT_TYPES if len(other) == len(name) and sum(map(ne, name, other)) == 1]
        meant = guess or (listing(near, "or") if near else None)
        message = f"there is no element type {shorten(name)}{did_you_mean(meant)}"
        return Fault(codes.UNKNOWN_ELEMENT_TYPE, message, at, replacement=fixed, is_unknown=True)
    if unknown := layout_fault([leaf]):
        return Fault(SYNTAX_ERROR, unknown.reason, at, is_unknown=True)
    if leaf.layout.physical_shape:
        return Fault(INVALID_LAYOUT, "a physical shape, P(...), belongs to sparse arrays, which XLA no longer has", at)
    listed = len(leaf.layout.order)
    return Fault(INVALID_LAYOUT, f"{leaf} has {count(leaf.rank, 'dimension')}, but its layout lists {listed}", at)


def _misspelt_opcode(instruction: Instruction) -> Violation | None:
    """Reports the opcode in a slip such as `paramter(0)`, where the parser stumbles over the 0 instead."""
    statement = instruction.statement
    is_unknown = statement.shape and not find_opcode(statement.opcode) and f" {statement.opcode}(" in statement.text
    if is_unknown and closest(statement.opcode, ["parameter", "constant"]):
        return violation_of(unknown_opcode(statement.opcode), instruction)
    return None


def _syntax_error(node: Node) -> Violation:
    fault = node.statement.fault
    assert fault
    at = Part("span", fault.span)
    is_unknown = bool(fault.attribute or _WHOLE_ROW.match(node.statement.text, node.statement.start))
    return Violation(SYNTAX_ERROR, fault.message, node, at, replacement=fault.replacement, is_unknown=is_unknown)


def odd_space_violations(rows: Rows) -> list[Violation]:
    """Returns one violation, at the first of all the spaces that XLA does not take."""
    if not rows.with_odd_spaces:
        return []
    row = min(rows.with_odd_spaces, key=lambda row: row[0].order)
    node, written = row[0], "\n".join(rows.written(row))
    at = odd_spaces(written)[0]
    name = unicodedata.name(written[at]).lower()
    message = f"this is a {name}, as in text copied from a web page; XLA takes only plain spaces, here and below"
    return [Violation(SYNTAX_ERROR, message, node, Part("span", Span(at, at + 1)))]
