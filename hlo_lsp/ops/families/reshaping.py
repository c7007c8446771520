"""Opcodes that repeat, rearrange or copy elements without changing them."""

from hlo_lsp.ir.comparison import COMPATIBLE, Ignore
from hlo_lsp.ir.elements import NUMERIC, S32
from hlo_lsp.ir.layouts import HOST_MEMORY_SPACE
from hlo_lsp.ir.shapes import Shape, array
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import INT, INT_LIST, one_of, optional, required
from hlo_lsp.ops.costs import Cost, Job, free
from hlo_lsp.ops.families.common.sizes import check_one_for_each_dimension, size_text
from hlo_lsp.ops.operation import Fault, Operation, RuleFailed, value_of
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import Route, Trait, routes
from hlo_lsp.syntax.outline import ARGUMENTS, OPCODE, SHAPE
from hlo_lsp.text.wording import count


@opcode(
    "broadcast",
    "operand",
    {"dimensions": optional(INT_LIST, "For each dimension of the operand, the result's dimension that it becomes.")},
    section="broadcastindim",
    infers_shape=True,
    traits=Trait.REARRANGES | Trait.CHANGES_LAYOUT,
)
def broadcast(op: Operation) -> Shape:
    """Repeats an array along the dimensions of the result that it lacks."""
    source, targets = op.array_operand(0), op.integers("dimensions")
    if source.shape.rank and "dimensions" not in op.attributes:
        message = f"broadcast needs the attribute dimensions unless its operand is a scalar, but {source.is_}"
        raise RuleFailed(Fault(codes.MISSING_ATTRIBUTE, message, OPCODE, (source,), missing_attribute="dimensions"))
    check_one_for_each_dimension(op, source, "dimensions", len(targets))
    result = op.array_result() if op.declared else _left_out_broadcast_shape(op, source.shape, targets)
    for dimension, (size, target) in enumerate(zip(source.shape.dims, targets, strict=True)):
        if not 0 <= target < result.rank:
            message = (
                f"dimensions names dimension {target}, but the result is {result}, of {count(result.rank, 'dimension')}"
            )
            op.fail(codes.INVALID_DIMENSION, message, at=value_of("dimensions"))
        if size != result.dims[target]:
            message = (
                f"broadcast keeps the size of each dimension, but dimension {dimension} of {source}, {source.shape}, "
                f"becomes dimension {target} of {result}: {size_text(size)} against {size_text(result.dims[target])}"
            )
            op.fail(codes.OPERAND_SHAPE_MISMATCH, message, source, at=value_of("dimensions"))
    return result.with_type(source.shape.element_type)


def _left_out_broadcast_shape(op: Operation, source: Shape, targets: tuple[int, ...]) -> Shape:
    """Returns a left-out shape as XLA's parser infers it: the dimension numbers are sizes of new major ones."""
    if source.is_unbounded:
        op.fail(codes.MISSING_SHAPE, f"a broadcast of the unbounded {source} needs its result shape written before it")
    return array(source.element_type, targets + source.dims, (False,) * len(targets) + source.dynamic)


def _reshaped(op: Operation) -> Shape:
    source, result = op.array_operand(0), op.array_result()
    if source.shape.is_unbounded or result.is_unbounded:
        # XLA multiplies the sizes in 64 bits, with the number that stands for `?` among them.
        if (source.shape.element_count - result.element_count) % 2**64:
            message = f"{op.opcode} cannot match the elements of {result} with those of {source}, {source.shape}"
            op.fail(codes.RESULT_SHAPE_MISMATCH, message, source, at=SHAPE)
    elif source.shape.element_count != result.element_count:
        message = (
            f"{op.opcode} keeps the number of elements, but {source.is_}, with {source.shape.element_count}, "
            f"and the result is {result}, with {result.element_count}"
        )
        op.fail(codes.RESULT_SHAPE_MISMATCH, message, source, at=SHAPE)
    return result.with_type(source.shape.element_type)


@opcode(
    "reshape",
    "operand",
    {
        "inferred_dimension": optional(
            INT, "The result's dimension that takes up a dynamic size of the operand.", defaults=(-1,)
        )
    },
    section="reshape",
    traits=Trait.REARRANGES | Trait.CHANGES_LAYOUT,
)
def reshape(op: Operation) -> Shape:
    """Gives the same elements, in row-major order, new dimensions."""
    shape, inferred = _reshaped(op), op.integer("inferred_dimension", -1)
    if inferred != -1:
        op.check_dimensions_of(None, "inferred_dimension", [inferred])
    return shape


@opcode(
    "dynamic-reshape", "operand, sizes...", section="dynamicreshape", mixes_precision=True, traits=Trait.CHANGES_LAYOUT
)
def dynamic_reshape(op: Operation) -> Shape:
    """Reshapes to sizes that are known only at run time, within the bounds of the result's shape."""
    shape, sizes = _reshaped(op), op.operands[1:]
    if len(sizes) != shape.rank:
        message = f"dynamic-reshape needs a size for each dimension of {shape}, but has {len(sizes)}"
        op.fail(codes.OPERAND_COUNT, message, at=ARGUMENTS)
    for size in sizes:
        if size.shape.element_type is not S32:
            op.fail(codes.UNSUPPORTED_TYPE, f"dynamic-reshape needs sizes of s32, but {size.is_}", size)
    return shape


def _transpose_cost(job: Job) -> Cost:
    """Returns the cost of moving the data, or none where the layouts undo the transpose."""
    source, result, taken = job.operands[0], job.result, job.value("dimensions", tuple)
    before = [dimension for dimension in source.layout.order if source.dims[dimension] != 1]
    after = [taken[dimension] for dimension in result.layout.order if result.dims[dimension] != 1]
    return free(job) if before == after else Cost()


@opcode(
    "transpose",
    "operand",
    {"dimensions": required(INT_LIST, "For each dimension of the result, the operand's dimension that it is.")},
    section="transpose",
    infers_shape=True,
    traits=Trait.REARRANGES | Trait.CHANGES_LAYOUT,
    cost=_transpose_cost,
)
def transpose(op: Operation) -> Shape:
    """Puts the dimensions in another order."""
    source = op.array_operand(0)
    check_one_for_each_dimension(op, source, "dimensions", len(op.integers("dimensions")))
    permutation = op.check_dimensions_of(source, "dimensions")
    shape, layout = source.shape.pick(permutation), source.shape.layout
    if op.declared and op.declared.dims != shape.dims and (shape.is_unbounded or op.declared.is_unbounded):
        op.check_result(shape, op.tolerance & ~Ignore.DYNAMIC)  # Here `?` matches only `?`.
    if set(layout.order) != set(permutation):
        return shape
    # The inferred layout leaves every element where it is in memory.
    return shape.with_layout(layout._replace(order=tuple(map(permutation.index, layout.order))))


@opcode(
    "reverse",
    "operand",
    {"dimensions": required(INT_LIST, "The dimensions to reverse.")},
    section="rev_reverse",
    infers_shape=True,
)
def reverse(op: Operation) -> Shape:
    """Reverses the order of the elements along each of the given dimensions."""
    source = op.array_operand(0)
    op.check_dimensions_of(source, "dimensions")
    return source.shape


@opcode(
    "shuffle",
    "operand",
    {
        "dimensions": required(INT_LIST, "The dimensions along which elements move."),
        "mode": required(one_of("rotate"), "How the elements move."),
        "shifts": optional(INT_LIST, "For each of the dimensions, the number of places to rotate by."),
    },
    infers_shape=True,
    traits=Trait.CHANGES_LAYOUT,
)
def shuffle(op: Operation) -> Shape:
    """Moves elements along the given dimensions. In a rotation, those that leave at one end return at the other."""
    source = op.array_operand(0)
    dimensions, shifts = op.check_dimensions_of(source, "dimensions"), op.integers("shifts")
    if not dimensions:
        op.fail(codes.INVALID_DIMENSION, "shuffle needs at least one dimension", at=value_of("dimensions"))
    if "shifts" not in op.attributes:
        message = "a rotation needs the attribute shifts, as in shifts={1}"
        raise RuleFailed(Fault(codes.MISSING_ATTRIBUTE, message, OPCODE, missing_attribute="shifts"))
    if len(shifts) != len(dimensions):
        message = f"shifts needs one entry for each of dimensions, which lists {len(dimensions)}, but has {len(shifts)}"
        op.fail(codes.INVALID_ATTRIBUTE, message, at=value_of("shifts"))
    return source.shape


@opcode("iota", "", {"iota_dimension": required(INT, "The dimension along which the values grow.")}, section="iota")
def iota(op: Operation) -> Shape:
    """Counts 0, 1, 2 and so on along one dimension, and repeats that along the others."""
    result = op.array_result()
    op.check_dimensions_of(None, "iota_dimension", [op.integer("iota_dimension")])
    if result.element_type.kind not in NUMERIC:
        op.fail(codes.UNSUPPORTED_TYPE, f"iota gives numbers, but is declared as {result}", at=SHAPE)
    return result


def _copy_comparison(op: Operation) -> Ignore:
    """Returns what a copy may change. To or from the host it keeps its precision, and from the host its layout too."""
    source, result = op.operand(0).shape, op.declared
    if not (op.options.layout_sensitive and result and result.is_array and source.is_array):
        return op.tolerance
    was_on_host, is_on_host = (shape.layout.memory_space == HOST_MEMORY_SPACE for shape in (source, result))
    if was_on_host == is_on_host:
        return op.tolerance
    return COMPATIBLE if is_on_host else Ignore.MEMORY_SPACE


@opcode(
    "copy",
    "operand",
    section="copy",
    infers_shape=True,
    compare=_copy_comparison,
    traits=Trait.ELEMENTWISE | Trait.REARRANGES | Trait.CHANGES_LAYOUT | Trait.CARRIES_HANDLES,
    forwards=routes(Route((), 0, is_copy=True)),
)
def copy(op: Operation) -> Shape:
    """Copies a value into new memory, perhaps with another layout."""
    return op.operand(0).shape
