"""Checks one operation against its opcode's declaration."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from hlo_lsp.codes import INTERNAL_ERROR
from hlo_lsp.ir.attributes import Attributes, Invalid, Word
from hlo_lsp.ir.comparison import same
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import COMMON_ATTRIBUTES, Attribute
from hlo_lsp.ops.operation import Fault, Operand, Operation, Refusal, Unknown, value_of
from hlo_lsp.ops.options import SWITCHES
from hlo_lsp.ops.registry import OPCODES, Opcode, find_opcode
from hlo_lsp.ops.retired import RETIRED_OPCODES
from hlo_lsp.syntax.outline import ARGUMENTS, OPCODE, SHAPE, Part
from hlo_lsp.text.wording import closest, count, did_you_mean, listing, shorten

OperationRule = Callable[[Operation], object]

_OPTION_REMARKS = {
    "layout_sensitive": "accepted with layout-sensitive off",
    "allow_mixed_precision": "accepted with allow-mixed-precision",
    "allow_unbounded_dynamism": "accepted with allow-unbounded-dynamism",
}


class Verdict(NamedTuple):
    shape: Shape | None
    """The shape that the instruction's users see."""
    faults: list[Fault]


def check_operation(op: Operation, further_rules: Iterable[OperationRule] = ()) -> Verdict:
    declaration = find_opcode(op.opcode)
    if declaration is None:
        return Verdict(op.declared, [unknown_opcode(op.opcode)])
    shape = op.declared
    faults = list(attribute_faults(op.opcode, op.attributes, COMMON_ATTRIBUTES | dict(declaration.attributes)))
    faults += _operand_count_faults(op, declaration)
    if faults:
        return Verdict(shape, faults)

    outcome = _run(lambda variant: apply_rule(variant, declaration), op, faults)
    if isinstance(outcome, Shape) and outcome is not shape and (shape is None or declaration.derives_shape):
        shape = outcome
        if op.declared is not None and not same(outcome, op.declared):
            message = f"XLA ignores this shape: this {op.opcode} gives {outcome}"
            faults.append(Fault(codes.IGNORED_SHAPE, message, SHAPE, expected=outcome))
        op = replace(op, declared=shape)
    for rule in further_rules:
        _run(rule, op, faults)
    return Verdict(shape, faults)


def apply_rule(op: Operation, declaration: Opcode) -> Shape:
    """The expected shape. Raises `Refusal` or `Unknown`."""
    if op.declared is None and not declaration.infers_shape:
        raise Unknown
    expected = declaration.rule(op)
    if not (declaration.mixes_precision or op.options.allow_mixed_precision):
        _check_one_precision(op)
    if not declaration.derives_shape:
        op.check_result(expected, declaration.compare(op))
    return expected


def _run(rule: OperationRule, op: Operation, faults: list[Fault]) -> object:
    try:
        return rule(op)
    except Unknown:
        pass
    except Refusal as refusal:
        faults.append(_with_option(refusal.fault, rule, op))
    except Exception as error:
        faults.append(
            Fault(INTERNAL_ERROR, f"a rule for {op.opcode} failed, so this is not fully checked: {error!r}", OPCODE)
        )
    return None


def _with_option(fault: Fault, rule: OperationRule, op: Operation) -> Fault:
    """Names the option that alone would make the fault go away, if there is one."""
    for switch in SWITCHES:
        lenient = switch != "layout_sensitive"
        if getattr(op.options, switch) != lenient:
            try:
                rule(replace(op, options=replace(op.options, **{switch: lenient})))
            except Exception:
                continue
            return replace(fault, message=with_remark(fault.message, switch), option=switch)
    return fault


def with_remark(message: str, switch: str) -> str:
    return f"{message} ({_OPTION_REMARKS[switch]})"


def _check_one_precision(op: Operation) -> None:
    first: tuple[Operand, Shape] | None = None
    for operand in op.operands:
        for _, leaf in operand.shape.leaves():
            if not leaf.element_type.is_float:
                continue
            first = first or (operand, leaf)
            other, element_type = first[0], first[1].element_type
            if leaf.element_type is not element_type:
                found = listing(dict.fromkeys((other.is_, operand.is_)))
                expected = operand.shape.with_type(element_type) if operand.shape.is_array else None
                message = f"{op.opcode} needs one floating-point precision, but {found}"
                op.fail(codes.MIXED_PRECISION, message, operand, other, expected=expected)


def unknown_opcode(name: str) -> Fault:
    if successor := RETIRED_OPCODES.get(name):
        return Fault(codes.UNKNOWN_OPCODE, f"{name} is a removed opcode; today it is written as {successor}", OPCODE)
    guess = closest(name.lower().replace("_", "-"), OPCODES)
    message = f"there is no opcode {shorten(name)}{did_you_mean(guess)}"
    return Fault(codes.UNKNOWN_OPCODE, message, OPCODE, replacement=guess, is_unknown=True)


def attribute_faults(owner: str, given: Attributes, declared: Mapping[str, Attribute]) -> Iterator[Fault]:
    misspelt = set()
    for name, value in given.values.items():
        if name not in declared:
            misspelt.add(guess := closest(name, declared.keys() - given.values.keys()))
            message = f"{owner} has no attribute {shorten(name)}{did_you_mean(guess)}"
            yield Fault(codes.UNKNOWN_ATTRIBUTE, message, Part("key", name), replacement=guess, is_unknown=True)
        elif name in given.repeated:
            yield Fault(codes.REPEATED_ATTRIBUTE, f"{name} is given more than once", Part("key", name))
        elif isinstance(value, Invalid):
            yield Fault(codes.INVALID_ATTRIBUTE, value.reason, value_of(name), is_unknown=value.is_unknown)
        elif not (kind := declared[name].type).accepts(value):
            is_word = isinstance(value, Word) and bool(kind.choices)
            folded = {choice.lower(): choice for choice in kind.choices}
            guess = folded.get(closest(value.text.lower(), folded) or "") if isinstance(value, Word) else None
            message = f"{name} takes {kind.description}"
            yield Fault(codes.INVALID_ATTRIBUTE, message, value_of(name), replacement=guess, is_unknown=is_word)
    for name, attribute in declared.items():
        if attribute.is_required and name not in given and name not in misspelt:
            message = f"{owner} needs the attribute {name}, as in {name}={attribute.type.example}"
            yield Fault(codes.MISSING_ATTRIBUTE, message, OPCODE, missing_attribute=name)


def _operand_count_faults(op: Operation, declaration: Opcode) -> Iterator[Fault]:
    given, fewest = len(op.operand_shapes), declaration.fewest_operands
    if given < fewest or (given > fewest and not declaration.is_variadic):
        needed = "at least " * declaration.is_variadic + count(fewest, "operand")
        names = f" ({', '.join(declaration.operands)})" if len(declaration.operands) > 1 else ""
        at = Part("operand", fewest) if given > fewest else ARGUMENTS
        yield Fault(codes.OPERAND_COUNT, f"{op.opcode} takes {needed}{names}, but has {given}", at)
