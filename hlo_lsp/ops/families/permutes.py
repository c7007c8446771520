"""collective-permute, in which devices send arrays to each other in pairs."""

from collections import Counter

from hlo_lsp.codes import Code
from hlo_lsp.ir.shapes import Shape, tuple_of
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import INT_LISTS, optional, required
from hlo_lsp.ops.families.collectives import one_or_tuple
from hlo_lsp.ops.families.common.replica_groups import CHANNEL
from hlo_lsp.ops.families.transfers import started
from hlo_lsp.ops.operation import Operand, Operation, value_of
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import OUTPUT_OF_ITS_START, Route, Routing, Trait, packed
from hlo_lsp.syntax.outline import ARGUMENTS
from hlo_lsp.text.wording import braced, count

INVALID_PAIRS = Code(
    "invalid-source-target-pairs",
    "Each pair names two of the module's devices, and no device sends twice or receives twice.",
    "a = f32[2] parameter(0)\nb = f32[2] collective-permute(a), source_target_pairs={{0,1},{2,1}}",
)

_ATTRIBUTES = CHANNEL | {
    "source_target_pairs": required(INT_LISTS, "Which device sends to which, as {source,target}."),
    "slice_sizes": optional(
        INT_LISTS, "Makes it work in place, moving slices of these sizes into the second operand.", defaults=()
    ),
}


def _is_in_place(form: Routing) -> bool:
    return "slice_sizes" in form.attributes


@opcode(
    "collective-permute",
    "operands...",
    _ATTRIBUTES,
    section="collectivepermute",
    mixes_precision=True,
    traits=Trait.COLLECTIVE | Trait.SIDE_EFFECT_ACROSS_MODULES,
    overwrites=lambda form: [Route((), 1)] if _is_in_place(form) else [],
)
def collective_permute(op: Operation) -> Shape:
    """Sends each source device's arrays to its target. A device that is no target gets zeros."""
    if "slice_sizes" in op.attributes:
        return _in_place(op)[1]
    _check_pairs(op, 1)
    return one_or_tuple([operand.shape for operand in op.array_operands()])


@opcode(
    "collective-permute-start",
    "operands...",
    _ATTRIBUTES,
    section="collectivepermute",
    mixes_precision=True,
    traits=Trait.COLLECTIVE | Trait.SIDE_EFFECT | Trait.CHANGES_LAYOUT | Trait.REPACKS,
    forwards=lambda form: packed(1 if _is_in_place(form) else form.operand_count, at=(0,)),
    overwrites=lambda form: [Route((1,), 1)] if _is_in_place(form) else [],
    finished_by="collective-permute-done",
)
def collective_permute_start(op: Operation) -> Shape:
    """Begins a collective-permute, and gives its operands, its results and any context for collective-permute-done."""
    context = op.result.elements[2:]
    if "slice_sizes" in op.attributes:
        return tuple_of([*_in_place(op), *context])
    _check_pairs(op, 1)
    data = op.array_operand(0).shape if len(op.operands) == 1 else tuple_of(operand.shape for operand in op.operands)
    return tuple_of([data, data, *context])


@opcode(
    "collective-permute-done",
    "start",
    section="collectivepermute",
    mixes_precision=True,
    traits=Trait.SIDE_EFFECT | Trait.CHANGES_LAYOUT | Trait.REPACKS,
    forwards=OUTPUT_OF_ITS_START,
)
def collective_permute_done(op: Operation) -> Shape:
    """Waits for a collective-permute-start, and gives its results."""
    return started(op, 2)[1]


def _in_place(op: Operation) -> tuple[Shape, Shape]:
    """Returns the shapes of the input and the output."""
    if (given := len(op.operand_shapes)) != 4:
        needed = "4 operands (input, output, input_offsets, output_offsets)"
        op.fail(codes.OPERAND_COUNT, f"{op.opcode} with slice_sizes takes {needed}, but has {given}", at=ARGUMENTS)
    source, target, source_offsets, target_offsets = op.operands
    a, b = source.shape, target.shape
    if not ((a.is_array and b.is_array) or (a.is_tuple and b.is_tuple and len(a.elements) == len(b.elements))):
        message = (
            f"{op.opcode} in place needs two arrays, or two tuples of one length, but {source.is_} and {target.is_}"
        )
        op.fail(codes.OPERAND_KIND, message, target, source)
    _check_offsets(op, source, source_offsets)
    _check_offsets(op, target, target_offsets)
    first = source_offsets.shape if a.is_array else source_offsets.shape.at([0])
    _check_pairs(op, len(first.elements) if first else 0)
    return a, b


def _check_offsets(op: Operation, data: Operand, offsets: Operand) -> None:
    arrays: tuple[Shape, ...] = (data.shape,)
    places: tuple[Shape, ...] = (offsets.shape,)
    if data.shape.is_tuple:
        arrays, places = data.shape.elements, offsets.shape.elements
    if not (offsets.shape.is_tuple and len(arrays) == len(places) and all(map(_are_offsets, places, arrays))):
        needed = "a tuple with an offset for each dimension, or a tuple of such tuples"
        each = "each array of " if data.shape.is_tuple else ""
        message = f"{op.opcode} needs for {each}{data} {needed}, but {data.is_} and {offsets.is_}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, offsets, data)


def _are_offsets(offsets: Shape, data: Shape) -> bool:
    parts = offsets.elements
    if all(part.is_tuple for part in parts):
        return offsets.is_tuple and all(len(part.elements) == data.rank for part in parts)
    return all(part.is_array for part in parts) and len(parts) == data.rank


def _check_pairs(op: Operation, most_uses: int) -> None:
    at = value_of("source_target_pairs")
    pairs: tuple[tuple[int, ...], ...] = op.value("source_target_pairs", tuple)
    for pair in pairs:
        if len(pair) != 2:
            op.fail(INVALID_PAIRS, f"{braced(pair)} is not a pair of a source and a target", at=at)
    has_channel = "channel_id" in op.attributes
    noun, total = ("partition", op.options.num_partitions) if has_channel else ("replica", op.options.replica_count)
    for role, devices in zip(("source", "target"), zip(*pairs, strict=True), strict=False):
        for device, uses in Counter(devices).items():
            if device < 0:
                op.fail(INVALID_PAIRS, f"{role} {device} is negative", at=at)
            if total != 1 and device >= total:
                op.fail(INVALID_PAIRS, f"{role} {device} is out of range: the module has {count(total, noun)}", at=at)
            if uses > most_uses:
                message = f"{noun} {device} is the {role} of {count(uses, 'pair')}, but the limit is {most_uses}"
                op.fail(INVALID_PAIRS, message, at=at)
