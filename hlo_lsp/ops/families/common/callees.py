"""Checks that the opcodes which call computations share."""

from collections.abc import Sequence

from hlo_lsp.ir.comparison import COMPATIBLE, Ignore, contrast, same
from hlo_lsp.ir.elements import PRED
from hlo_lsp.ir.shapes import Shape, array
from hlo_lsp.ops import codes
from hlo_lsp.ops.operation import Callee, Operand, Operation
from hlo_lsp.text.wording import count

ANY_PRECISION = COMPATIBLE | Ignore.PRECISION


def results_of(shape: Shape) -> tuple[Shape, ...]:
    """Returns the elements of a tuple, or else the shape alone."""
    return shape.elements if shape.is_tuple else (shape,)


def check_parameter_count(op: Operation, callee: Callee, passed: int) -> None:
    if len(callee.parameters) != passed:
        taken = count(len(callee.parameters), "parameter")
        message = f"this {op.opcode} passes {count(passed, 'value')} to {callee}, which has {taken}"
        op.fail(codes.CALLEE_MISMATCH, message, callee)


def check_argument(op: Operation, operand: Operand, callee: Callee, number: int, role: str = "") -> None:
    """Checks that the whole operand fits that parameter. `role` says what the callee is, such as "the body"."""
    parameter = callee.parameters[number]
    if not same(operand.shape, parameter, op.exactness):
        given, taken, remark = contrast(operand.shape, parameter, op.exactness)
        owner = f"{role}, {callee}," if role else callee
        message = f"{operand} is {given}, but parameter {number} of {owner} is {taken}{remark}"
        op.fail(codes.CALLEE_MISMATCH, message, operand, callee, expected=parameter)


def check_element_parameter(
    op: Operation, operand: Operand, callee: Callee, number: int, ignore: Ignore = ANY_PRECISION
) -> None:
    """Checks that one element of the operand fits that parameter."""
    element, parameter = array(operand.shape.element_type), callee.parameters[number]
    if not same(element, parameter, ignore):
        message = f"{operand.is_}, so parameter {number} of {callee} must be {element}, but it is {parameter}"
        op.fail(codes.CALLEE_MISMATCH, message, callee, operand)


def check_predicate(op: Operation, callee: Callee, role: str) -> None:
    if not same(callee.result, array(PRED)):
        message = f"the {role} of {op.opcode} must return pred[], but {callee} returns {callee.result}"
        op.fail(codes.CALLEE_MISMATCH, message, callee)


def check_reducer(op: Operation, reducer: Callee, inputs: Sequence[Operand]) -> tuple[Shape, ...]:
    """Checks that a reducer takes the running values, then an element of each input, and gives new running values.

    Precision may differ, except between a running value's parameter and its result. Returns their shapes.
    """
    check_parameter_count(op, reducer, 2 * len(inputs))
    totals = results_of(reducer.result)
    if len(totals) != len(inputs) or not all(total.is_scalar and not total.is_buffer for total in totals):
        needed = "a scalar" if len(inputs) == 1 else f"a tuple of {len(inputs)} scalars, one for each input"
        message = f"{op.opcode} needs {reducer} to return {needed}, but it returns {reducer.result}"
        op.fail(codes.CALLEE_MISMATCH, message, reducer)
    for number, (source, total) in enumerate(zip(inputs, totals, strict=True)):
        check_element_parameter(op, source, reducer, number)
        check_element_parameter(op, source, reducer, len(inputs) + number)
        if not same(total, parameter := reducer.parameters[number]):
            message = (
                f"{reducer} returns {total} for its running value, but takes it as {parameter} in parameter {number}"
            )
            op.fail(codes.CALLEE_MISMATCH, message, reducer)
    return totals
