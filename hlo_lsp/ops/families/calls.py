"""Opcodes that run a computation on whole operands: calls, fusions, loops and branches."""

import re

from hlo_lsp.ir.comparison import Ignore, contrast, same
from hlo_lsp.ir.elements import PRED, S32
from hlo_lsp.ir.shapes import Shape, tuple_of
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import BOOL, COMPUTATION, COMPUTATIONS, one_of, optional, required
from hlo_lsp.ops.families.common.aliasing import ALIASING_ATTRIBUTES, check_aliasing
from hlo_lsp.ops.families.common.callees import check_argument, check_parameter_count, check_predicate
from hlo_lsp.ops.families.elementwise import merged
from hlo_lsp.ops.operation import Callee, Fault, Operand, Operation, RuleFailed, value_of
from hlo_lsp.ops.registry import exactly, opcode
from hlo_lsp.ops.traits import Runs, Trait, as_aliased
from hlo_lsp.syntax.outline import ARGUMENTS, OPCODE, SHAPE, Part
from hlo_lsp.text.wording import count, listing

_VERSION = re.compile(r"\s*(\+?0*\d{1,18}|-0+)\s*", re.A)
_BRANCH_ATTRIBUTES = {PRED: ("true_computation", "false_computation"), S32: ("branch_computations",)}


def _returned_by(op: Operation, callee: Callee) -> Shape:
    """Returns the callee's result. If the declared shape differs, either may be at fault, so the message names both."""
    if op.declared is not None and not same(callee.result, op.declared, op.exactness):
        returned, declared, remark = contrast(callee.result, op.declared, op.exactness)
        message = f"{callee} returns {returned}, but this {op.opcode} is declared as {declared}{remark}"
        op.fail(codes.RESULT_SHAPE_MISMATCH, message, callee, at=SHAPE, expected=callee.result)
    return callee.result


@opcode(
    "call",
    "[arguments...]",
    {
        "to_apply": required(COMPUTATION, "The computation to run."),
        "is_composite": optional(BOOL, "Whether this stands for a named operation, which the computation spells out."),
    },
    section="call",
    infers_shape=True,
    mixes_precision=True,
    compare=exactly,
    traits=Trait.CHANGES_LAYOUT | Trait.SWALLOWS_HANDLES | Trait.WRITES_BUFFERS,
    runs=Runs.ONCE,
)
def call(op: Operation) -> Shape:
    """Runs a computation with the operands as its parameters."""
    if op.flag("is_composite"):
        _check_composite(op)
    callee = op.callee("to_apply")
    check_parameter_count(op, callee, len(op.operand_shapes))
    for operand in op.operands:
        check_argument(op, operand, callee, operand.number)
    return _returned_by(op, callee)


def _check_composite(op: Operation) -> None:
    frontend = op.attributes.frontend
    if not frontend("composite.name"):
        need = "a composite.name"
    elif frontend("composite.attributes") == "":
        need = "composite.attributes to be left out or {}, but not empty,"
    elif (version := frontend("composite.version")) is not None and not _VERSION.fullmatch(version):
        need = "composite.version to be a whole number of 0 or more"
    else:
        return
    at = value_of("frontend_attributes" if "frontend_attributes" in op.attributes else "is_composite")
    op.fail(codes.INVALID_ATTRIBUTE, f"a composite call needs {need} in its frontend_attributes", at=at)


@opcode(
    "fusion",
    "[arguments...]",
    {
        "kind": required(
            one_of("kLoop", "kInput", "kOutput", "kCustom"), "How the backend generates code for the computation."
        ),
        "calls": required(COMPUTATION, "The fused computation, which belongs to this fusion alone."),
        **ALIASING_ATTRIBUTES,
    },
    section="fusion",
    mixes_precision=True,
    compare=exactly,
    traits=Trait.CHANGES_LAYOUT | Trait.WRITES_BUFFERS,
    overwrites=as_aliased,
    runs=Runs.FUSED,
)
def fusion(op: Operation) -> Shape:
    """Runs a computation as one kernel, which keeps its intermediate values out of memory."""
    if callee := op.known_callee("calls"):
        # XLA lets a fusion have operands beyond the parameters.
        if len(op.operand_shapes) < len(callee.parameters):
            check_parameter_count(op, callee, len(op.operand_shapes))
        for number in range(len(callee.parameters)):
            check_argument(op, op.operand(number), callee, number)
    result = _returned_by(op, callee) if callee else op.result
    # Whether tiles and memory spaces count depends on where the fusion stands, which the verifier knows.
    check_aliasing(op, op.exactness | Ignore.TILES | Ignore.MEMORY_SPACE)
    return result


@opcode(
    "while",
    "state",
    {
        "condition": required(COMPUTATION, "Tells from the state whether to run the body once more."),
        "body": required(COMPUTATION, "Computes the next state."),
    },
    section="while",
    infers_shape=True,
    mixes_precision=True,
    compare=exactly,
    traits=Trait.CARRIES_HANDLES | Trait.CARRIES_BUFFERS | Trait.WRITES_BUFFERS,
    runs=Runs.LOOP,
)
def while_loop(op: Operation) -> Shape:
    """Applies the body to a state for as long as the condition holds, and gives the last state."""
    state, condition, body = op.operand(0), op.known_callee("condition"), op.known_callee("body")
    for role, callee in (("the body", body), ("the condition", condition)):
        if callee:
            check_parameter_count(op, callee, 1)
            check_argument(op, state, callee, 0, role)
    if condition:
        check_predicate(op, condition, "condition")
    if body is None:
        return op.result
    # XLA compares the body's result only with the loop's shape, which is the state's if it is left out.
    shape = op.declared or state.shape
    if same(shape, state.shape, op.exactness) and not same(body.result, shape, op.exactness):
        returned, needed, remark = contrast(body.result, shape, op.exactness)
        message = f"the body, {body}, returns {returned}, but the loop's state is {needed}{remark}"
        op.fail(codes.CALLEE_MISMATCH, message, body, state)
    return _returned_by(op, body)


@opcode(
    "conditional",
    "selector, arguments...",
    {
        "true_computation": optional(COMPUTATION, "Runs on the first argument if a pred selector is true."),
        "false_computation": optional(COMPUTATION, "Runs on the second argument if a pred selector is false."),
        "branch_computations": optional(
            COMPUTATIONS, "The branches that an s32 selector counts through. One out of range picks the last."
        ),
    },
    section="conditional",
    infers_shape=True,
    mixes_precision=True,
    compare=exactly,
    traits=Trait.CHANGES_LAYOUT | Trait.SWALLOWS_HANDLES | Trait.WRITES_BUFFERS,
    runs=Runs.BRANCH,
)
def conditional(op: Operation) -> Shape:
    """Runs the one branch that the selector picks, on that branch's own argument."""
    named = _branches(op, op.scalar_operand(0, "its selector"))
    if len(op.operand_shapes) != len(named) + 1:
        given = count(len(op.operand_shapes) - 1, "argument")
        message = (
            f"conditional needs one argument for each branch after its selector, {len(named)} here, but has {given}"
        )
        op.fail(codes.OPERAND_COUNT, message, at=ARGUMENTS)
    for number, branch in enumerate(named):
        if branch:
            check_parameter_count(op, branch, 1)
            check_argument(op, op.operand(number + 1), branch, 0, f"branch {number}")
    branches = [branch for branch in named if branch]
    if not branches:
        return op.result

    # Of branches that disagree, the one at fault is that which differs from the declared shape.
    model = next((b for b in branches if op.declared and same(b.result, op.declared, op.exactness)), branches[0])
    shape = _returned_by(op, model)
    for branch in branches:
        if not same(branch.result, op.declared or shape, op.exactness):
            odd, usual, remark = contrast(branch.result, op.declared or shape, op.exactness)
            message = f"all branches must return one shape, but {branch} returns {odd} and {model} {usual}{remark}"
            op.fail(codes.CALLEE_MISMATCH, message, branch, model)
        shape = _either(shape, branch.result)
    return op.declared or shape


def _branches(op: Operation, selector: Operand) -> list[Callee | None]:
    needed = _BRANCH_ATTRIBUTES.get(selector.shape.element_type)
    if needed is None:
        op.fail(codes.UNSUPPORTED_TYPE, f"conditional needs a selector of pred or s32, but {selector.is_}", selector)
    need = f"{selector.is_}, so this conditional needs {listing(needed)}"
    for names in _BRANCH_ATTRIBUTES.values():
        for name in names:
            if name in op.attributes and name not in needed:
                op.fail(codes.INVALID_ATTRIBUTE, f"{need}, not {name}", selector, at=Part("key", name))
    if missing := next((name for name in needed if name not in op.attributes), None):
        raise RuleFailed(Fault(codes.MISSING_ATTRIBUTE, need, OPCODE, (selector,), missing_attribute=missing))
    branches = [branch for name in needed for branch in op.known_callees(name)]
    if not branches:
        op.fail(codes.INVALID_ATTRIBUTE, "conditional needs at least one branch", at=value_of(needed[0]))
    return branches


def _either(first: Shape, second: Shape) -> Shape:
    """Returns, for two matching shapes, one that is dynamic wherever either is."""
    if first is second or not second.is_dynamic:
        return first
    return tuple_of(map(_either, first.elements, second.elements)) if first.is_tuple else merged(first, second)
