"""async-start, async-update and async-done, and their short forms such as `call-start`.

A start or update gives a handle, `((operands...), output, context...)`. It may leave operands and outputs for a later
step to bind, so the rules here check only what one step shows; `async_chains` checks the steps together.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from hlo_lsp.codes import Code
from hlo_lsp.ir.attributes import Aliases, Attributes
from hlo_lsp.ir.comparison import Ignore, contrast, same
from hlo_lsp.ir.shapes import Shape, tuple_of
from hlo_lsp.ops.attributes import COMPUTATION, STRING, optional, required
from hlo_lsp.ops.families.common.aliasing import ALIASING, ALIASING_ATTRIBUTES, INVALID_OPERAND_ALIAS, check_aliasing
from hlo_lsp.ops.operation import Fault, Operand, Operation, value_of
from hlo_lsp.ops.registry import OPCODES, SHORT_FORMS, Opcode, canonical_name, opcode
from hlo_lsp.ops.traits import ITS_OPERAND, OUTPUT_OF_ITS_START, Route, Routing, Runs, Trait, as_aliased
from hlo_lsp.syntax.outline import ARGUMENTS, SHAPE
from hlo_lsp.text.wording import count

ASYNC_SHAPE = Code(
    "async-shape-mismatch",
    "An async step has the shape ((operands...), output, context...), which must fit the operation that it runs.",
    "a = f32[2] parameter(0)\nb = (f32[2], f32[2]) negate-start(a)\nc = f32[2] negate-done(b)",
)

THREAD = "async_execution_thread"
_ON_THREAD = {
    THREAD: optional(STRING, "The thread or core that runs the operation; main unless given.", defaults=("main",))
}
_LATER_STEP = _ON_THREAD | {"calls": optional(COMPUTATION, "The computation that the start calls.")}
_CONTEXT = 2
_OF_THE_HANDLE = ("sharding", "origin")

_NO_SHORT_FORM = ("all-gather", "all-reduce", "collective-permute", "copy", "send", "recv", "parameter", "constant")
_STEPS = {
    "start": "Begins to run {0} alongside what follows, and gives a handle for {0}-update or {0}-done.",
    "update": "Carries on from {0}-start, and may bind more of its operands and its output.",
    "done": "Waits for {0}-start, and gives its output.",
}


def is_handle(shape: Shape) -> bool:
    return len(shape.elements) >= 2 and shape.elements[0].is_tuple


def wrapped_name(written: str) -> str | None:
    """Returns the operation in a short form, such as `call` for `call-start`, and None for `async-start`."""
    name = written.rpartition("-")[0]
    return None if name == "async" else name


def wrapped_operation(start: Operation) -> Operation | None:
    """Returns the `negate` that a `negate-start` runs, and so on, if the start binds enough of its operands."""
    inner = OPCODES.get(wrapped_name(start.opcode) or "") if canonical_name(start.opcode) == "async-start" else None
    if not (inner and start.declared and is_handle(start.declared)):
        return None
    if len(start.operand_shapes) < inner.fewest_operands:
        return None
    attributes = Attributes(pair for pair in start.attributes.values.items() if pair[0] not in _OF_THE_HANDLE)
    return replace(start, opcode=inner.name, declared=start.declared.elements[1], attributes=attributes)


def with_output(step: Operation, output: Shape) -> Shape:
    """Returns the shape that the step would have if its operation had this output."""
    elements = step.result.elements
    return output if step.opcode.endswith("-done") else tuple_of([elements[0], output, *elements[2:]])


def on_step(step: Operation, fault: Fault) -> Fault:
    """Returns a fault of the wrapped operation as the step's, of whose shape that operation's result is only a part."""
    if fault.at != SHAPE:
        return fault
    return replace(fault, expected=fault.expected and with_output(step, fault.expected), replacement=None)


@opcode(
    "async-start",
    "[operands...]",
    {"calls": required(COMPUTATION, "The computation to run.")} | _ON_THREAD | ALIASING_ATTRIBUTES,
    section="async",
    mixes_precision=True,
    traits=Trait.CHANGES_LAYOUT | Trait.CARRIES_BUFFERS | Trait.REPACKS,
    forwards=lambda form: [Route((0, number), number) for number in range(form.operand_count)],
    overwrites=as_aliased,
    runs=Runs.ASYNC,
    finished_by="async-done",
)
def async_start(op: Operation) -> Shape:
    """Begins a computation that runs alongside what follows, and gives a handle for async-update or async-done."""
    bound = _bound_operands(op)
    if len(bound) != len(op.operand_shapes):
        message = f"this {op.opcode} has {count(len(op.operand_shapes), 'operand')}, but its shape lists {len(bound)}"
        op.fail(ASYNC_SHAPE, message, at=ARGUMENTS)
    _check_last_bound(op, op.operands)
    wrapped = OPCODES.get(wrapped_name(op.opcode) or "")
    is_own = not (wrapped and ALIASING in wrapped.attributes)
    if is_own and any(not alias.output for alias in op.value(ALIASING, Aliases, Aliases(())).entries):
        message = f"{op.opcode} cannot alias its whole handle; name an element, such as {{1}} for the output"
        op.fail(INVALID_OPERAND_ALIAS, message, at=value_of(ALIASING))
    return op.result


@opcode(
    "async-update",
    "handle, [operands...]",
    _LATER_STEP | ALIASING_ATTRIBUTES,
    section="async",
    mixes_precision=True,
    traits=Trait.CHANGES_LAYOUT | Trait.CARRIES_BUFFERS | Trait.REPACKS,
    forwards=ITS_OPERAND,
    runs=Runs.NEVER,
    finished_by="async-done",
)
def async_update(op: Operation) -> Shape:
    """Carries on an async-start, and may bind more of its operands and its output."""
    bound, (handle, *fresh) = _bound_operands(op), op.operands
    if len(fresh) > len(bound):
        message = f"this {op.opcode} binds {count(len(fresh), 'operand')}, but its shape lists only {len(bound)}"
        op.fail(ASYNC_SHAPE, message, at=ARGUMENTS)
    _check_last_bound(op, fresh)
    for alias in op.value(ALIASING, Aliases, Aliases(())).entries:
        if (alias.source, alias.source_index[:1], alias.output[:1]) != (0, (_CONTEXT,), (_CONTEXT,)):
            message = f"{op.opcode} can alias only its context, element {{2}}, with that of {handle}"
            op.fail(INVALID_OPERAND_ALIAS, message, at=value_of(ALIASING))
    check_aliasing(op, op.exactness | Ignore.BUFFER)
    return op.result


@opcode(
    "async-done",
    "handle, [ignored...]",
    _LATER_STEP,
    section="async",
    mixes_precision=True,
    traits=Trait.CHANGES_LAYOUT | Trait.CARRIES_BUFFERS | Trait.REPACKS,
    forwards=OUTPUT_OF_ITS_START,
    runs=Runs.NEVER,
)
def async_done(op: Operation) -> Shape:
    """Waits for an async-start, and gives the output of its computation."""
    return op.result


def _bound_operands(op: Operation) -> tuple[Shape, ...]:
    if not is_handle(op.result):
        message = f"{op.opcode} gives a tuple of the form ((operands...), output, context...), not {op.result}"
        op.fail(ASYNC_SHAPE, message, at=SHAPE)
    return op.result.elements[0].elements


def _check_last_bound(op: Operation, operands: Sequence[Operand]) -> None:
    """Checks that the operands which a step binds come last in its list."""
    bound, *rest = op.result.elements
    first = len(bound.elements) - len(operands)
    for place, operand in enumerate(operands, first):
        if not same(bound.elements[place], operand.shape, op.exactness):
            listed, given, remark = contrast(bound.elements[place], operand.shape, op.exactness)
            found = f"element {{0,{place}}} of this shape is {listed}"
            message = f"{found}, but it stands for {operand}, which is {given}{remark}"
            expected = tuple_of([tuple_of([*bound.elements[:first], *(each.shape for each in operands)]), *rest])
            op.fail(ASYNC_SHAPE, message, operand, at=SHAPE, expected=expected)


def short_form(name: str) -> Opcode | None:
    """Returns the declaration of a short form, or None for another name. `OP-start` stands for an async-start of a
    computation that holds just an OP, and takes OP's attributes.
    """
    inner, _, step = name.rpartition("-")
    if step not in _STEPS or inner not in OPCODES or inner in _NO_SHORT_FORM or inner.rpartition("-")[2] in _STEPS:
        return None
    long_form = OPCODES[f"async-{step}"]
    attributes = {key: attribute for key, attribute in long_form.attributes.items() if key != "calls"}
    if step == "start":
        attributes |= OPCODES[inner].attributes
        optional = long_form.optional_operands if not OPCODES[inner].fewest_operands else frozenset()
        long_form = replace(long_form, optional_operands=optional, overwrites=partial(_overwritten_by, OPCODES[inner]))
    doc = _STEPS[step].format(inner)
    return replace(long_form, name=name, doc=doc, attributes=attributes, short_for=long_form.name)


def _overwritten_by(wrapped: Opcode, start: Routing) -> list[Route]:
    """Returns what a start overwrites. Its aliasing is the wrapped operation's if that takes one, and else its own."""
    inner = wrapped.overwrites(start._replace(shape=start.shape and start.shape.at([1])))
    own = [] if ALIASING in wrapped.attributes else as_aliased(start)
    return [*own, *(route._replace(result=(1, *route.result)) for route in inner)]


SHORT_FORMS.append(short_form)
