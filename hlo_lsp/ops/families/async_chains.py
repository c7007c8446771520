"""Checks the shapes of an async chain, from its start to its done, against the operation that it runs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NoReturn

from hlo_lsp.ir.attributes import Signature
from hlo_lsp.ir.comparison import Ignore, contrast, same
from hlo_lsp.ir.shapes import Shape, tuple_of
from hlo_lsp.ops import codes
from hlo_lsp.ops.checking import apply_rule
from hlo_lsp.ops.families.asynchronous import ASYNC_SHAPE, is_handle, on_step, with_output, wrapped_name
from hlo_lsp.ops.families.common.aliasing import ALIASING, check_aliasing
from hlo_lsp.ops.operation import Fault, Operand, Operation, RuleFailed, Unknown
from hlo_lsp.ops.registry import OPCODES, Opcode
from hlo_lsp.syntax.outline import ARGUMENTS, OPCODE, SHAPE, Part
from hlo_lsp.text.wording import count

_UNBOUND = tuple_of([])
_CALLEE_ATTRIBUTES = {"call": "to_apply", "fusion": "calls"}


class StepFailed(Exception):
    """Ends the check of a chain with a fault of one of its steps."""

    def __init__(self, step: Operation, fault: Fault) -> None:
        self.step, self.fault = step, fault


def check_chain(steps: Sequence[Operation]) -> None:
    """Checks the start, any updates, and the done if there is one. Raises `StepFailed` or `Unknown`."""
    start, last = steps[0], steps[-1]
    handles = steps[:-1] if _is_done(last) else steps
    if not all(is_handle(step.result) for step in handles):
        raise Unknown
    wrapped = OPCODES.get(wrapped_name(start.opcode) or "")
    attribute = _CALLEE_ATTRIBUTES.get(wrapped.name) if wrapped else "calls"
    if attribute and start.known_callee(attribute) is None:
        signature, what = _bound_signature(steps), "the operation"
    elif wrapped:
        signature, what = _check_wrapped(steps, wrapped), f"the {wrapped.name}"
    else:
        signature, what = _wrapper_signature(steps), str(start.callee("calls"))

    for step in handles:
        _check_binding(step, signature, what)
    if not (wrapped and ALIASING in wrapped.attributes):
        _check_start_aliasing(start, signature)
    for before, step in pairwise(handles):
        _check_progress(before, step)
    if _is_done(last):
        _check_done(handles[-1], last, signature, what)


def _is_done(step: Operation) -> bool:
    return step.opcode.endswith("-done")


def _output(step: Operation) -> Shape:
    return step.result if _is_done(step) else step.result.elements[1]


def _fail(step: Operation, message: str, at: Part = SHAPE, expected: Shape | None = None) -> NoReturn:
    raise StepFailed(step, Fault(ASYNC_SHAPE, message, at, expected=expected))


def _is_prefix(part: Shape, whole: Shape, ignore: Ignore) -> bool:
    """Tells whether `part` can grow into `whole`: `()` stands for what is not yet bound, and a tuple may stop early."""
    if part is _UNBOUND or same(part, whole, ignore):
        return True
    return 0 < len(part.elements) <= len(whole.elements) and all(
        _is_prefix(a, b, ignore) for a, b in zip(part.elements, whole.elements, strict=False)
    )


def _last_binding(steps: Sequence[Operation]) -> tuple[Operation, Signature]:
    """Returns the last step in short form, and the shapes that it gives the operation."""
    number = max(number for number, step in enumerate(steps) if wrapped_name(step.opcode))
    binder = steps[number]
    handle = steps[number - 1] if _is_done(binder) else binder
    return binder, Signature(handle.result.elements[0].elements, _output(binder))


def _bound_signature(steps: Sequence[Operation]) -> Signature:
    """Returns the signature of an unknown callee, from what is bound by the time of the done."""
    if not _is_done(done := steps[-1]):
        raise Unknown
    operands, output = steps[-2].result.elements[:2]
    return Signature(operands.elements, done.result if _is_prefix(output, done.result, done.exactness) else output)


def _wrapper_signature(steps: Sequence[Operation]) -> Signature:
    """Returns the wrapper's signature as later steps in short form overwrite it, which only a custom-call can bear."""
    wrapper = steps[0].callee("calls")
    if not any(wrapped_name(step.opcode) == "custom-call" for step in steps):
        return Signature(wrapper.parameters, wrapper.result)
    parameters, result = _last_binding(steps)[1]
    parameters += wrapper.parameters[len(parameters) :]
    return Signature(
        wrapper.parameters if same(tuple_of(parameters), tuple_of(wrapper.parameters)) else parameters,
        wrapper.result if same(result, wrapper.result) else result,
    )


def _check_wrapped(steps: Sequence[Operation], wrapped: Opcode) -> Signature:
    """Runs the rule of a short form's operation, and returns its signature."""
    start = steps[0]
    binder, (parameters, result) = _last_binding(steps)
    if attribute := _CALLEE_ATTRIBUTES.get(wrapped.name):
        callee = start.callee(attribute)
        parameters += callee.parameters[len(parameters) :]
        if binder is start and not same(result, callee.result):
            result = callee.result
    if not _is_done(steps[-1]) and (result is _UNBOUND or len(parameters) < wrapped.fewest_operands):
        raise Unknown
    if len(parameters) < wrapped.fewest_operands:
        needed = f"{'at least ' if wrapped.is_variadic else ''}{count(wrapped.fewest_operands, 'operand')}"
        message = f"{wrapped.name} takes {needed}, but this {start.opcode} and its updates bind {len(parameters)}"
        raise StepFailed(start, Fault(codes.OPERAND_COUNT, message, ARGUMENTS))

    used = parameters if wrapped.is_variadic else parameters[: wrapped.fewest_operands]
    op = replace(_with_operands(start, used), opcode=wrapped.name, declared=result)
    try:
        op.check_result(apply_rule(op, wrapped), wrapped.compare(op))
    except RuleFailed as failure:
        fault = _as_seen_from(start, failure.fault)
        if fault.at != SHAPE:
            raise StepFailed(start, fault) from None
        step = next((step for step in steps if _output(step) is result), start)
        culprits = fault.culprits if step is start else ()
        raise StepFailed(step, replace(on_step(step, fault), culprits=culprits)) from None
    return Signature(parameters, result)


def _with_operands(start: Operation, shapes: Sequence[Shape]) -> Operation:
    """Returns the start, as if it had the operands that are bound later too."""
    names = [*start.operand_names, *[""] * len(shapes)][: len(shapes)]
    return replace(start, operand_names=names, operand_shapes=shapes)


def _as_seen_from(start: Operation, fault: Fault) -> Fault:
    """Drops what points at operands that are bound later."""
    given = len(start.operand_shapes)
    culprits = tuple(c for c in fault.culprits if not isinstance(c, Operand) or c.number < given)
    if fault.at.kind == "operand" and fault.at.key not in range(given):
        return replace(fault, at=OPCODE, culprits=culprits, expected=None, replacement=None)
    return replace(fault, culprits=culprits)


def _check_binding(step: Operation, signature: Signature, what: str) -> None:
    bound, output = step.result.elements[:2]
    parameters, ignore = tuple_of(signature.parameters), step.exactness
    if not _is_prefix(bound, parameters, ignore):
        taken, listed, remark = contrast(parameters, bound, ignore)
        _fail(step, f"{what} takes {taken}, but element {{0}} of this shape binds {listed}{remark}")
    if not _is_prefix(output, signature.result, ignore):
        given, listed, remark = contrast(signature.result, output, ignore)
        message = f"{what} gives {given}, but element {{1}} of this shape is {listed}{remark}"
        _fail(step, message, expected=with_output(step, signature.result))


def _check_start_aliasing(start: Operation, signature: Signature) -> None:
    """Checks the start's aliases, which speak of the handle as it is once everything is bound."""
    if ALIASING in start.attributes:
        handle = tuple_of([tuple_of(signature.parameters), signature.result, *start.result.elements[2:]])
        try:
            check_aliasing(_with_operands(start, signature.parameters), start.exactness | Ignore.BUFFER, handle)
        except RuleFailed as failure:
            raise StepFailed(start, _as_seen_from(start, failure.fault)) from None


def _check_progress(before: Operation, step: Operation) -> None:
    for place, role in enumerate(("operands", "output")):
        earlier, later = before.result.elements[place], step.result.elements[place]
        if not _is_prefix(earlier, later, step.exactness):
            a, b, remark = contrast(earlier, later, step.exactness)
            _fail(step, f"{step.opcode} can only add to the {role} bound so far, {a}, but has {b}{remark}")
    added = len(step.result.elements[0].elements) - len(before.result.elements[0].elements)
    if (given := len(step.operand_shapes) - 1) != added:
        message = f"the shape binds {count(added, 'more operand')}, but this {step.opcode} has {given} after its handle"
        _fail(step, message, ARGUMENTS)


def _check_done(before: Operation, done: Operation, signature: Signature, what: str) -> None:
    if not same(signature.result, done.result, done.exactness):
        given, declared, remark = contrast(signature.result, done.result, done.exactness)
        message = f"{what} gives {given}, but this {done.opcode} is declared as {declared}{remark}"
        raise StepFailed(done, Fault(codes.RESULT_SHAPE_MISMATCH, message, SHAPE, expected=signature.result))
    bound, parameters = before.result.elements[0], tuple_of(signature.parameters)
    if not same(bound, parameters):
        _fail(done, f"{what} takes {parameters}, but only {bound} is bound before this {done.opcode}", Part("operand"))
