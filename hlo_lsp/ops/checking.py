"""Checks one operation against its opcode's declaration."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import NamedTuple, TypeVar

from hlo_lsp.codes import INTERNAL_ERROR
from hlo_lsp.ir.attributes import Attributes
from hlo_lsp.ir.comparison import same
from hlo_lsp.ir.elements import TUPLE
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ops import codes
from hlo_lsp.ops.catalog import Opcode, find_opcode
from hlo_lsp.ops.families.asynchronous import on_step, wrapped_operation
from hlo_lsp.ops.forms import form_faults, unknown_opcode
from hlo_lsp.ops.operation import Fault, Operand, Operation, RuleFailed, Unknown
from hlo_lsp.ops.options import SWITCHES
from hlo_lsp.syntax.outline import OPCODE, SHAPE
from hlo_lsp.text.wording import listing

T = TypeVar("T")
OperationRule = Callable[[Operation], object]

_OPTION_REMARKS = {
    "layout_sensitive": "accepted with layout-sensitive off",
    "allow_mixed_precision": "accepted with allow-mixed-precision",
    "allow_unbounded_dynamism": "accepted with allow-unbounded-dynamism",
}


class Verdict(NamedTuple):
    shape: Shape | None
    """The instruction's users see this shape."""
    faults: list[Fault]


class _PartlyRead(Attributes):
    """Attributes of which some could not be read. A rule goes on as far as it can without those."""

    __slots__ = ("_unread",)

    def __init__(self, written: Attributes, unread: Collection[object]) -> None:
        super().__init__(pair for pair in written.values.items() if pair[0] not in unread)
        self._unread = unread

    def __contains__(self, name: str) -> bool:
        return self.get(name, object) is not None

    def get(self, name: str, kind: type[T]) -> T | None:
        if name in self._unread:
            raise Unknown
        return super().get(name, kind)


def check_operation(op: Operation, further_rules: Iterable[OperationRule] = ()) -> Verdict:
    declaration = find_opcode(op.opcode)
    if declaration is None:
        return Verdict(op.declared, [unknown_opcode(op.opcode)])
    shape = op.declared
    if faults := list(form_faults(declaration, op.attributes, len(op.operand_shapes))):
        if not all(fault.is_unknown and fault.at.kind == "value" for fault in faults):
            return Verdict(shape, faults)
        op = replace(op, attributes=_PartlyRead(op.attributes, {fault.at.key for fault in faults}))

    outcome, fault = _run(lambda variant: apply_rule(variant, declaration), op)
    if fault:
        faults.append(fault)
        if fault.at == SHAPE:
            op = replace(op, declared=None)  # Whatever else is said of a wrong shape would restate this.
    elif isinstance(outcome, Shape) and outcome is not shape and (shape is None or declaration.derives_shape):
        shape = outcome
        if op.declared is not None and not same(outcome, op.declared):
            message = f"XLA ignores this shape: this {op.opcode} gives {outcome}"
            faults.append(Fault(codes.IGNORED_SHAPE, message, SHAPE, expected=outcome))
        op = replace(op, declared=shape)
    wrapped = wrapped_operation(op) if declaration.short_for and not isinstance(op.attributes, _PartlyRead) else None
    for rule in further_rules:
        if fault := _run(rule, op)[1]:
            faults.append(fault)
        elif wrapped and (fault := _run(rule, wrapped)[1]):
            faults.append(on_step(op, fault))
    faults += op.warnings
    return Verdict(shape, list(dict.fromkeys(faults)) if faults else faults)


def apply_rule(op: Operation, declaration: Opcode) -> Shape:
    """Runs an opcode's rule, and returns the expected shape. Raises `RuleFailed` or `Unknown`."""
    if op.declared is None and not declaration.infers_shape:
        raise Unknown
    expected = declaration.rule(op)
    if not (declaration.mixes_precision or op.options.allow_mixed_precision):
        _check_one_precision(op)
    if not declaration.derives_shape and expected is not op.declared:
        op.check_result(expected, declaration.compare(op))
    return expected


def _run(rule: OperationRule, op: Operation) -> tuple[object, Fault | None]:
    """Runs a rule, and returns its result or the fault that ends it."""
    try:
        return rule(op), None
    except Unknown:
        return None, None
    except RuleFailed as failure:
        return None, _with_option(failure.fault, rule, op)
    except Exception as error:
        message = f"a rule for {op.opcode} failed, so this is not fully checked: {error!r}"
        return None, Fault(INTERNAL_ERROR, message, OPCODE)


def _with_option(fault: Fault, rule: OperationRule, op: Operation) -> Fault:
    """Names the option that alone would make the fault go away, if there is one."""
    for switch in SWITCHES:
        lenient = switch != "layout_sensitive"
        if getattr(op.options, switch) != lenient:
            try:
                rule(replace(op, warnings=[], options=replace(op.options, **{switch: lenient})))
            except Exception:
                continue
            return replace(fault, message=with_remark(fault.message, switch), option=switch)
    return fault


def with_remark(message: str, switch: str) -> str:
    return f"{message} ({_OPTION_REMARKS[switch]})"


def _check_one_precision(op: Operation) -> None:
    types = {shape and shape.element_type for shape in op.operand_shapes}
    if len(types) < 2 and not types & {None, TUPLE}:
        return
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
