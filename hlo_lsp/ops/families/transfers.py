"""Opcodes that move data between two places: two devices, a device and its host, or two memories."""

from hlo_lsp.ir.comparison import Ignore, contrast, same
from hlo_lsp.ir.elements import U32
from hlo_lsp.ir.shapes import TOKEN, Shape, array, tuple_of
from hlo_lsp.ops import attributes, codes
from hlo_lsp.ops.attributes import BOOL, INT, INT32, STRING, optional
from hlo_lsp.ops.costs import Cost, content_bytes
from hlo_lsp.ops.operation import Operation, value_of
from hlo_lsp.ops.registry import exactly, opcode
from hlo_lsp.ops.traits import Route, Trait, routes
from hlo_lsp.syntax.outline import SHAPE
from hlo_lsp.text.wording import count

_CONTEXT = array(U32)
_CHANNEL = {
    "channel_id": optional(INT, "Pairs a send with its recv, and each with its done."),
    "is_host_transfer": optional(BOOL, "Whether the other end is the host."),
}


def started(op: Operation, fewest: int) -> tuple[Shape, ...]:
    """Returns the elements of the tuple that a done takes from its start."""
    start = op.operand(0)
    if len(start.shape.elements) < fewest:
        needed = f"the tuple of {count(fewest, 'element')} or more that its start gives"
        op.fail(codes.OPERAND_KIND, f"{op.opcode} needs {needed}, but {start.is_}", start)
    return start.shape.elements


def _received(op: Operation, *rest: Shape) -> Shape:
    """Returns the tuple of the data and the rest. XLA reads only the first element of the declared shape."""
    if not op.result.elements:
        expected = tuple_of([op.result, *rest])
        message = (
            f"{op.opcode} gives a tuple that starts with the data, such as {expected}, but is declared as {op.result}"
        )
        op.fail(codes.RESULT_SHAPE_MISMATCH, message, at=SHAPE, expected=expected)
    return tuple_of([op.result.elements[0], *rest])


@opcode(
    "send",
    "operand, token",
    _CHANNEL,
    section="send",
    derives_shape=True,
    mixes_precision=True,
    traits=Trait.SIDE_EFFECT | Trait.CHANGES_LAYOUT,
    forwards=routes(Route((0,), 0)),
    finished_by="send-done",
)
def send(op: Operation) -> Shape:
    """Begins to send data to the recv on the same channel. Gives the data, a context and a token for send-done."""
    return tuple_of([op.operand(0).shape, _CONTEXT, TOKEN])


@opcode(
    "send-done",
    "send",
    _CHANNEL,
    section="senddone",
    derives_shape=True,
    mixes_precision=True,
    traits=Trait.SIDE_EFFECT | Trait.CHANGES_LAYOUT,
)
def send_done(_: Operation) -> Shape:
    """Waits for a send, and gives a token."""
    return TOKEN


@opcode(
    "recv",
    "token",
    _CHANNEL,
    section="recv",
    derives_shape=True,
    mixes_precision=True,
    traits=Trait.SIDE_EFFECT | Trait.CHANGES_LAYOUT,
    finished_by="recv-done",
)
def recv(op: Operation) -> Shape:
    """Begins to receive data from the send on the same channel. Gives a buffer, a context and a token for recv-done."""
    return _received(op, _CONTEXT, TOKEN)


@opcode(
    "recv-done",
    "recv",
    _CHANNEL,
    section="recvdone",
    derives_shape=True,
    mixes_precision=True,
    traits=Trait.SIDE_EFFECT | Trait.CHANGES_LAYOUT,
    forwards=routes(Route((0,), 0, (0,))),
)
def recv_done(op: Operation) -> Shape:
    """Waits for a recv, and gives the data and a token."""
    return tuple_of([started(op, 1)[0], TOKEN])


@opcode(
    "infeed",
    "token",
    {"infeed_config": optional(STRING, "Settings that only the backend reads.")},
    section="infeed",
    derives_shape=True,
    mixes_precision=True,
    traits=Trait.SIDE_EFFECT | Trait.CHANGES_LAYOUT,
)
def infeed(op: Operation) -> Shape:
    """Reads the next value from the host's queue, and gives it with a token."""
    op.token_operand(0)
    return _received(op, TOKEN)


@opcode(
    "outfeed",
    "operand, token",
    {
        "outfeed_shape": optional(attributes.SHAPE, "The operand's shape, with the layout that the host expects."),
        "outfeed_config": optional(STRING, "Settings that only the backend reads."),
    },
    section="outfeed",
    derives_shape=True,
    mixes_precision=True,
    traits=Trait.SIDE_EFFECT | Trait.CHANGES_LAYOUT,
    cost=lambda job: Cost(reads={0: content_bytes(job.operands[0])}),
)
def outfeed(op: Operation) -> Shape:
    """Writes a value to the host's queue, and gives a token."""
    op.token_operand(1)
    source = op.operand(0)
    written, at = op.value("outfeed_shape", Shape, source.shape), value_of("outfeed_shape")
    if "outfeed_shape" in op.attributes and not all(_is_well_formed(leaf) for _, leaf in written.leaves()):
        message = "outfeed_shape needs known element types, and layouts that list each dimension once"
        op.fail(codes.INVALID_ATTRIBUTE, message, at=at)
    if not same(written, source.shape, op.exactness):
        a, b, remark = contrast(written, source.shape, op.exactness)
        message = f"outfeed_shape must be the operand's shape, but it is {a} and {source} is {b}{remark}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, source, at=at, replacement=source.shape.text())
    return TOKEN


def _is_well_formed(leaf: Shape) -> bool:
    return leaf.is_readable and sorted(leaf.layout.order) == list(range(leaf.rank))


@opcode(
    "copy-start",
    "operand",
    {"cross_program_prefetch_index": optional(INT32, "Which of the prefetches that outlive one run this is.")},
    section="copy",
    mixes_precision=True,
    compare=lambda op: op.exactness | Ignore.LAYOUT_DETAILS,
    traits=Trait.CHANGES_LAYOUT,
    forwards=routes(Route((0,), 0, is_copy=True), Route((1,), 0)),
    finished_by="copy-done",
)
def copy_start(op: Operation) -> Shape:
    """Begins a copy, often to another memory space. Gives the destination, the source and a context for copy-done."""
    source = op.operand(0).shape
    return tuple_of([source, source, _CONTEXT])


@opcode(
    "copy-done",
    "start",
    section="copy",
    mixes_precision=True,
    compare=exactly,
    traits=Trait.CHANGES_LAYOUT,
    forwards=routes(Route((), 0, (0,))),
)
def copy_done(op: Operation) -> Shape:
    """Waits for a copy-start, and gives the copy."""
    destination, source, *_ = started(op, 2)
    ignore = op.exactness | Ignore.MEMORY_SPACE | Ignore.SPLITS
    if not same(destination, source, ignore):
        a, b, remark = contrast(destination, source, ignore)
        message = (
            f"an asynchronous copy can change only the memory space, but {op.operand(0)} copies {b} to {a}{remark}"
        )
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, op.operand(0))
    return destination
