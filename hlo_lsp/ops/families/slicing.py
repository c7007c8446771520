"""Opcodes that cut arrays, extend them and join them."""

from functools import reduce

from hlo_lsp.ir.comparison import Ignore, same_size
from hlo_lsp.ir.elements import INTEGER, higher_precision
from hlo_lsp.ir.shapes import UNBOUNDED, Shape, array
from hlo_lsp.ir.windows import PadAmounts, Padding, SliceRange, Slices
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import INT_LIST, PADDING, SLICES, required
from hlo_lsp.ops.costs import Cost, bytes_of, takes_a_part
from hlo_lsp.ops.families.common.sizes import check_one_for_each_dimension, check_slice_sizes, exceeds
from hlo_lsp.ops.operation import Operand, Operation, value_of
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import ITS_OPERAND, Trait
from hlo_lsp.syntax.outline import ARGUMENTS
from hlo_lsp.text.wording import count


@opcode(
    "slice",
    "operand",
    {"slice": required(SLICES, "For each dimension, [start:limit] or [start:limit:stride]. The limit is left out.")},
    section="slice",
    cost=takes_a_part,
)
def static_slice(op: Operation) -> Shape:
    """Cuts out a box, or every nth element of it, at a fixed place."""
    source, ranges = op.array_operand(0), op.value("slice", Slices).ranges
    shape = source.shape
    check_one_for_each_dimension(op, source, "slice", len(ranges))
    for dimension, cut in enumerate(ranges):
        if fault := _range_fault(cut, source, dimension):
            message = f"the slice [{cut.start}:{cut.limit}] of dimension {dimension} {fault}"
            op.fail(codes.INVALID_ATTRIBUTE, message, source, at=value_of("slice"))
    sizes = [-((cut.start - cut.limit) // cut.stride) for cut in ranges]
    dynamic = (shape.dynamic[d] and shape.dims[d] != UNBOUNDED and size != 1 for d, size in enumerate(sizes))
    return array(shape.element_type, sizes, dynamic)


def _range_fault(cut: SliceRange, source: Operand, dimension: int) -> str | None:
    if cut.start < 0:
        return "starts below 0"
    if exceeds(cut.limit, size := source.shape.dims[dimension]):
        return f"goes past its size, {size}: {source.is_}"
    if cut.start > cut.limit:
        return "starts after its limit"
    return None if cut.stride > 0 else f"needs a positive stride, but has {cut.stride}"


def _check_start_indices(op: Operation, source: Operand, first_number: int) -> None:
    """Checks that the start indices are one integer scalar for each dimension or, in an older form, one vector."""
    indices = [op.array_operand(number) for number in range(first_number, len(op.operands))]
    rank = source.shape.rank
    if len(indices) == 1 and indices[0].shape.rank == 1:
        if indices[0].shape.dims != (rank,):
            message = f"{source.is_}, so a vector of start indices needs {count(rank, 'element')}, but {indices[0].is_}"
            op.fail(codes.OPERAND_SHAPE_MISMATCH, message, indices[0], source)
    elif len(indices) != rank:
        message = (
            f"{op.opcode} needs a start index for each dimension of {source}, which is {source.shape}, "
            f"of {count(rank, 'dimension')}, but has {len(indices)}"
        )
        op.fail(codes.OPERAND_COUNT, message, source, at=ARGUMENTS)
    else:
        for index in indices:
            op.scalar_operand(index.number, "each start index")
    for index in indices:
        op.check_kind(index, INTEGER, "start indices")
        if index.shape.element_type is not (first := indices[0]).shape.element_type:
            message = f"{op.opcode} needs start indices of one element type, but {first.is_} and {index.is_}"
            op.fail(codes.OPERAND_TYPE_MISMATCH, message, index, first, expected=first.shape)


@opcode(
    "dynamic-slice",
    "operand, start_indices...",
    {"dynamic_slice_sizes": required(INT_LIST, "The size of the slice in each dimension.")},
    section="dynamicslice",
    cost=takes_a_part,
)
def dynamic_slice(op: Operation) -> Shape:
    """Cuts out a box of fixed size, at a place known at run time. The place is moved so that the box fits."""
    source = op.array_operand(0)
    _check_start_indices(op, source, 1)
    shape, sizes = source.shape, check_slice_sizes(op, source, "dynamic_slice_sizes")
    return array(shape.element_type, sizes, (shape.dynamic[d] and 1 < n == shape.dims[d] for d, n in enumerate(sizes)))


def _in_place(op: Operation) -> Ignore:
    """Returns what to ignore between shapes in the same memory. Inside a fusion, values have no memory of their own."""
    return op.exactness | Ignore.MEMORY_SPACE | Ignore.TILES if op.in_fusion else op.exactness


@opcode(
    "dynamic-update-slice",
    "operand, update, start_indices...",
    section="dynamicupdateslice",
    compare=_in_place,
    traits=Trait.WRITES_BUFFERS | Trait.ELEMENTWISE_IN_FIRST,
    overwrites=ITS_OPERAND,
    cost=lambda job: Cost(reads={0: 0}, writes=bytes_of(job.operands[1])),
)
def dynamic_update_slice(op: Operation) -> Shape:
    """Overwrites a box of the operand with the update, at a place known at run time."""
    source = op.operand(0) if op.operand(0).shape.is_buffer else op.array_operand(0)
    update = op.array_operand(1)
    _check_start_indices(op, source, 2)
    op.check_same_type(source, update)
    shape, part = source.shape, update.shape
    if part.rank != shape.rank or any(map(exceeds, part.dims, shape.dims)):
        needed = "of the operand's rank" if part.rank != shape.rank else "that fits in the operand"
        message = f"dynamic-update-slice needs an update {needed}, but {update.is_} and {source.is_}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, update, source)
    if shape.is_buffer:
        return shape
    dynamic = (shape.dynamic[d] or (part.dynamic[d] and part.dims[d] == n) for d, n in enumerate(shape.dims))
    return array(shape.element_type, shape.dims, dynamic, shape.layout)


@opcode(
    "pad",
    "operand, value",
    {"padding": required(PADDING, "For each dimension, low_high or low_high_interior, joined by x.")},
    section="pad",
    infers_shape=True,
)
def pad(op: Operation) -> Shape:
    """Puts a value before, after and between the elements. Negative padding at an edge removes elements."""
    source, value = op.array_operand(0), op.scalar_operand(1, "the padding value")
    shape, padding = source.shape, op.value("padding", Padding).dimensions
    check_one_for_each_dimension(op, source, "padding", len(padding))
    op.check_same_type(source, value)
    sizes = list(map(_padded_size, shape.dims, padding))
    for dimension, size in enumerate(sizes):
        if shape.dims[dimension] != UNBOUNDED and not 0 <= size < 2**63:
            message = f"this padding gives dimension {dimension} the impossible size {size}: {source.is_}"
            op.fail(codes.INVALID_ATTRIBUTE, message, source, at=value_of("padding"))
    return array(higher_precision(shape.element_type, value.shape.element_type), sizes, shape.dynamic)


def _padded_size(size: int, amounts: PadAmounts) -> int:
    return size if size == UNBOUNDED else amounts.low + size + max(size - 1, 0) * amounts.interior + amounts.high


@opcode(
    "concatenate",
    "first, [others...]",
    {"dimensions": required(INT_LIST, "The one dimension along which the operands are joined.")},
    section="concatindim_concatenate",
    infers_shape=True,
)
def concatenate(op: Operation) -> Shape:
    """Joins arrays end to end along one dimension."""
    parts, joined = op.array_operands(), op.only_dimension()
    first = parts[0]
    op.check_dimensions_of(first, "dimensions")
    for part in parts[1:]:
        op.check_same_type(first, part)
        if part.shape.rank != first.shape.rank:
            message = f"concatenate needs operands of one rank, but {first.is_} and {part.is_}"
            op.fail(codes.OPERAND_SHAPE_MISMATCH, message, part, first)
    dimensions = [
        _summed_dimension(parts, d) if d == joined else _shared_dimension(op, parts, d) for d in range(first.shape.rank)
    ]
    element_type = reduce(higher_precision, (part.shape.element_type for part in parts))
    return array(element_type, (size for size, _ in dimensions), (flag for _, flag in dimensions))


def _summed_dimension(parts: list[Operand], dimension: int) -> tuple[int, bool]:
    sizes = [part.shape.dims[dimension] for part in parts]
    return UNBOUNDED if UNBOUNDED in sizes else sum(sizes), any(part.shape.dynamic[dimension] for part in parts)


def _shared_dimension(op: Operation, parts: list[Operand], dimension: int) -> tuple[int, bool]:
    first, *others = [part for part in parts if part.shape.dims[dimension] != UNBOUNDED] or parts
    for part in others:
        if not same_size(first.shape.dims[dimension], part.shape.dims[dimension]):
            message = (
                f"concatenate needs equal sizes in dimension {dimension}, which it does not join, "
                f"but {first.is_} and {part.is_}"
            )
            op.fail(codes.OPERAND_SHAPE_MISMATCH, message, part, first)
    return first.shape.dims[dimension], any(part.shape.dynamic[dimension] for part in (first, *others))
