"""Buffers, `b(f32[2])`: arrays that are written in place, between a `Pin` or `CreateBuffer` and an `Unpin`."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from hlo_lsp.codes import Code
from hlo_lsp.ir.attributes import Alias, Aliases, Word
from hlo_lsp.ir.comparison import Ignore, contrast, same
from hlo_lsp.ir.shapes import Shape, ShapeIndex, tuple_of
from hlo_lsp.module.flow import Slot, destinations_in, walk
from hlo_lsp.module.graph import Computation, Instruction, Module, in_order
from hlo_lsp.ops.families.common.aliasing import ALIASING
from hlo_lsp.ops.operation import Operation
from hlo_lsp.ops.options import Options
from hlo_lsp.ops.traits import Runs, Trait
from hlo_lsp.syntax.outline import ARGUMENTS, NAME, SHAPE, Part
from hlo_lsp.text.wording import braced, count
from hlo_lsp.verify.ruleset import GENERIC
from hlo_lsp.verify.statements import own_errors
from hlo_lsp.verify.violations import Related, Violation, definitions

_CREATE = 'a = b(f32[2]) custom-call(), custom_call_target="CreateBuffer"\n'
_UNPIN = 'f32[2] custom-call(a), custom_call_target="Unpin", output_to_operand_aliasing={{}: (0, {})}'

INVALID_BUFFER_CALL = Code(
    "invalid-buffer-call",
    "`Pin` turns an array into a buffer, `Unpin` turns it back, and `CreateBuffer` makes one from nothing. `FanOut` "
    "makes several of one, and `FanIn` joins them again. Any other "
    "custom call aliases each buffer that it takes to exactly one that it gives.",
    'a = f32[2] custom-call(), custom_call_target="CreateBuffer"',
)
MISPLACED_BUFFER = Code(
    "misplaced-buffer",
    "Buffers pass only through custom calls, tuples, loops, asynchronous operations, `dynamic-update-slice` "
    "and custom fusions that copy a slice, and never enter a module as its parameters.",
    "a = b(f32[2]) parameter(0)",
)
SHARED_BUFFER = Code(
    "shared-buffer",
    "A buffer is changed in place, so each value of it may go on to only one writer or `Unpin`.",
    f"{_CREATE}b = {_UNPIN}\nc = {_UNPIN}",
)


@GENERIC.operation
def custom_call_handles_buffers(op: Operation) -> None:
    if op.opcode != "custom-call":
        return
    target = op.attributes.get("custom_call_target", str)
    aliases = op.value("output_to_operand_aliasing", Aliases, Aliases(())).entries
    if target == "CreateBuffer":
        _check_ends(op, target, operands=0, gives_buffer=True)
    elif target in ("Pin", "Unpin"):
        _check_ends(op, target, operands=1, gives_buffer=target == "Pin")
        _check_conversion(op, target, aliases)
    elif target in ("FanOut", "FanIn"):
        _check_fan(op, target, aliases)
    else:
        _check_buffers_are_aliased(op, aliases)


def _check_fan(op: Operation, target: str, aliases: tuple[Alias, ...]) -> None:
    is_out, given = target == "FanOut", len(op.operand_shapes)
    if given != 1 if is_out else given < 2:
        needed = "1 buffer" if is_out else "at least 2 buffers"
        op.fail(INVALID_BUFFER_CALL, f"{target} takes {needed}, but has {count(given, 'operand')}", at=ARGUMENTS)
    first, ignore = op.operand(0), Ignore.MEMORY_SPACE if op.options.layout_sensitive else Ignore.LAYOUT
    for operand in op.operands:
        if not operand.shape.is_buffer:
            op.fail(INVALID_BUFFER_CALL, f"{target} takes buffers, but {operand.is_}", operand)
        if not same(operand.shape, first.shape, ignore):
            a, b, remark = contrast(first.shape, operand.shape, ignore)
            message = f"{target} takes buffers of one shape, but {first} is {a} and {operand} is {b}{remark}"
            op.fail(INVALID_BUFFER_CALL, message, operand, first)
    copies = max(len(op.result.elements), 2)
    op.check_result(tuple_of([first.shape] * copies) if is_out else first.shape, ignore)
    output = (0,) if is_out else ()
    if [(alias.output, alias.source, alias.source_index) for alias in aliases] != [(output, 0, ())]:
        op.fail(INVALID_BUFFER_CALL, f"{target} needs output_to_operand_aliasing={{{braced(output)}: (0, {{}})}}")


def _check_ends(op: Operation, target: str, operands: int, gives_buffer: bool) -> None:
    if (given := len(op.operand_shapes)) != operands:
        op.fail(INVALID_BUFFER_CALL, f"{target} takes {count(operands, 'operand')}, but has {given}", at=ARGUMENTS)
    kinds = {True: "a buffer", False: "an array that is no buffer"}
    for operand in op.operands:
        if not operand.shape.is_array or operand.shape.is_buffer == gives_buffer:
            op.fail(INVALID_BUFFER_CALL, f"{target} takes {kinds[not gives_buffer]}, but {operand.is_}", operand)
    if not op.result.is_array or op.result.is_buffer != gives_buffer:
        op.fail(INVALID_BUFFER_CALL, f"{target} gives {kinds[gives_buffer]}, but is declared as {op.result}", at=SHAPE)


def _check_conversion(op: Operation, target: str, aliases: tuple[Alias, ...]) -> None:
    if not aliases:
        op.fail(
            INVALID_BUFFER_CALL, f"{target} works in place, so needs output_to_operand_aliasing={{{{}}: (0, {{}})}}"
        )
    if len(aliases) > 1:
        op.fail(INVALID_BUFFER_CALL, f"{target} has one alias, but output_to_operand_aliasing lists {len(aliases)}")
    # The custom call's own rule compares the aliased shapes, but overlooks bounds unless layouts count.
    operand, ignore = op.operand(0), Ignore.BUFFER | Ignore.LAYOUT
    is_passed = same(operand.shape, op.result, op.exactness | ignore)
    if is_passed and not same(operand.shape, op.result, ignore):
        given, declared, _ = contrast(operand.shape, op.result, ignore)
        message = f"{target} keeps its operand's dimensions, but {operand} is {given} and the result {declared}"
        op.fail(INVALID_BUFFER_CALL, message, operand, at=SHAPE)


def _check_buffers_are_aliased(op: Operation, aliases: tuple[Alias, ...]) -> None:
    sources = Counter((alias.source, alias.source_index) for alias in aliases)
    for operand in op.operands:
        for index in _buffers(operand.shape):
            if (uses := sources[operand.number, index]) != 1:
                message = f"each buffer needs one alias in the result, but {_part(index)}{operand} has {uses}"
                op.fail(INVALID_BUFFER_CALL, message, operand)
    outputs = Counter(alias.output for alias in aliases)
    for index in _buffers(op.result):
        if (uses := outputs[index]) != 1:
            message = f"each buffer needs one alias among the operands, but {_part(index)}the result has {uses}"
            op.fail(INVALID_BUFFER_CALL, message, at=SHAPE)


@GENERIC.module
def buffers_are_used_soundly(module: Module, options: Options) -> Iterator[Violation]:
    for instruction in _near_buffers(module):
        if instruction.statement.fault or _is_exempt(instruction):
            continue
        if misplaced := _misplaced(instruction) or _joined_twice(instruction):
            if not own_errors(instruction, options):
                yield misplaced
        elif _is_producer(instruction) and instruction.shape:
            yield from _shared(instruction, instruction.shape)


def _is_producer(instruction: Instruction) -> bool:
    return instruction.opcode in ("parameter", "async-done") or Trait.WRITES_BUFFERS in instruction.declaration.traits


def _near_buffers(module: Module) -> list[Instruction]:
    """Returns the instructions that give or take a buffer, whether their shape is declared or inferred."""
    pending = list(module.with_buffers())
    found = set(pending)
    while pending:
        holder = pending.pop()
        users = set(holder.users()) - found if holder.shape and holder.shape.has_buffer else set()
        found |= users
        pending += users
    return in_order(found)


def _is_exempt(instruction: Instruction) -> bool:
    if instruction.opcode == "call" and instruction.attributes.frontend("_xla_stream_annotation") is not None:
        return True
    is_wrapped = any(caller.statement.opcode.startswith("async-") for caller in instruction.computation.callers())
    return is_wrapped and not (instruction.opcode == "custom-call" and instruction.is_root)


def _misplaced(instruction: Instruction) -> Violation | None:
    opcode, shape = instruction.opcode, instruction.shape
    if opcode == "parameter" and instruction.computation.is_entry:
        message = f"a module's inputs cannot be buffers, but {instruction} is {shape}"
        return Violation(MISPLACED_BUFFER, message, instruction, SHAPE)
    if Trait.CARRIES_BUFFERS in instruction.declaration.traits or _copies_a_slice(instruction):
        return None
    operands = instruction.operands()
    holders = [
        (n, operand) for n, operand in enumerate(operands) if operand and operand.shape and operand.shape.has_buffer
    ]
    starts_with_buffer = bool(holders) and holders[0][0] == 0
    updates_buffer = opcode == "dynamic-update-slice" and starts_with_buffer
    reads_buffer = opcode == "dynamic-slice" and any(map(_copies_a_slice, instruction.computation.callers()))
    if updates_buffer or (reads_buffer and starts_with_buffer):
        del holders[0]
    for number, operand in holders:
        role = " but as its first operand" if opcode == "dynamic-update-slice" else ""
        message = f"{opcode} cannot take a buffer{role}, and {operand} is {operand.shape}"
        return Violation(MISPLACED_BUFFER, message, instruction, Part("operand", number), definitions(operand))
    if shape and shape.has_buffer != updates_buffer and None not in operands:
        verb = "updates a buffer, so must give one" if updates_buffer else "cannot give a buffer"
        return Violation(MISPLACED_BUFFER, f"this {opcode} {verb}, but is declared as {shape}", instruction, SHAPE)
    return None


def _joined_twice(call: Instruction) -> Violation | None:
    if call.attributes.get("custom_call_target", str) != "FanIn":
        return None
    operands = call.operands()
    for number, operand in enumerate(operands):
        if operand and operand in operands[:number]:
            message = f"FanIn joins distinct buffers, but takes {operand} twice"
            return Violation(INVALID_BUFFER_CALL, message, call, Part("operand", number), definitions(operand))
    return None


def _copies_a_slice(fusion: Instruction) -> bool:
    """Tells whether a custom fusion, or one that it wraps, writes a slice of one buffer into another."""
    root = _custom_root(fusion)
    if root and not _writes_a_slice(root) and ALIASING in fusion.attributes:
        pair = root.operands() if root.opcode == "tuple" else ()
        inner = pair[1] if len(pair) == 2 and pair[0] and pair[0].opcode == "parameter" else root
        root = inner and _custom_root(inner)
    return root is not None and _writes_a_slice(root)


def _custom_root(fusion: Instruction) -> Instruction | None:
    is_custom = fusion.is_fusion and fusion.attributes.get("kind", Word) == Word("kCustom")
    fused = fusion.callee("calls") if is_custom else None
    return fused.root() if fused else None


def _writes_a_slice(root: Instruction) -> bool:
    update = root.operand(1) if root.opcode == "dynamic-update-slice" else None
    return update is not None and update.opcode == "dynamic-slice"


def _slice_copier(user: Instruction) -> Computation | None:
    """Returns the callee in which the user copies a slice, synchronously or not.

    Such a copy writes only one operand.
    """
    callee = user.callee("calls")
    if callee is None or callee.order >= user.computation.order:
        return None
    wrapped = callee.root() if user.statement.opcode == "async-start" else user
    return callee if wrapped and _copies_a_slice(wrapped) else None


def _shared(producer: Instruction, shape: Shape) -> Iterator[Violation]:
    for index in _buffers(shape):
        if len(writers := list(_writers(producer, index))) > 1:
            message = f"a buffer may have one writer, but {_part(index)}{producer} has {len(writers)}"
            related = tuple(Related(writer, f"{writer} takes it") for writer in in_order(writers))
            yield Violation(SHARED_BUFFER, message, producer, NAME, related)
            return


def _writers(producer: Instruction, start: ShapeIndex) -> Iterator[Instruction]:
    """Yields the instructions that write one buffer, following it into tuples and out again. The root of a loop's body
    hands it to the next round.
    """

    def step(slot: Slot) -> Iterator[Slot]:
        for user in _later_users(slot.instruction):
            if user.opcode == "get-tuple-element" or (user.opcode == "tuple" and not user.is_root):
                yield from islice((hop.to for hop in destinations_in(user, slot) if hop.to), 1)

    for holder, index in walk(Slot(producer, start), step):
        for user in _later_users(holder):
            if copier := _slice_copier(user):
                for operand, parameter in zip(user.operands(), copier.parameters(), strict=False):
                    if operand is holder and any(_writers(parameter, index)):
                        yield user
            elif Trait.WRITES_BUFFERS in user.declaration.traits or _is_next_state(user):
                yield user


def _later_users(holder: Instruction) -> list[Instruction]:
    return [user for user in holder.users() if user.order > holder.order]


def _is_next_state(user: Instruction) -> bool:
    is_result = user.opcode == "tuple" and user.is_root
    return is_result and any(caller.declaration.runs is Runs.LOOP for caller in user.computation.callers())


def _buffers(shape: Shape) -> list[ShapeIndex]:
    return [index for index, leaf in shape.leaves() if leaf.is_buffer] if shape.has_buffer else []


def _part(index: ShapeIndex) -> str:
    return f"element {braced(index)} of " if index else ""
