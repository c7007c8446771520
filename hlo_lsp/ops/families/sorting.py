"""Opcodes that put elements in order."""

from hlo_lsp.ir.elements import S32
from hlo_lsp.ir.shapes import Shape, array, tuple_of
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import BOOL, COMPUTATION, INT, INT_LIST, optional, required
from hlo_lsp.ops.costs import Cost, Job
from hlo_lsp.ops.families.common.callees import check_element_parameter, check_parameter_count, check_predicate
from hlo_lsp.ops.operation import Operation, value_of
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import packed


def _sort_cost(job: Job) -> Cost:
    """Counts n log n comparisons, where XLA takes n to be all the keys, and not those of one row."""
    keys = job.operands[0].element_count
    return Cost(keys * (keys - 1).bit_length())


@opcode(
    "sort",
    "keys, [values...]",
    {
        "dimensions": required(INT_LIST, "The one dimension to sort along."),
        "is_stable": optional(BOOL, "Whether equal elements keep their order."),
        "to_apply": required(
            COMPUTATION, "Takes two elements of each operand in turn, and tells whether the first comes first."
        ),
    },
    section="sort",
    infers_shape=True,
    mixes_precision=True,
    may_overwrite=lambda form: packed(form.operand_count),
    cost=_sort_cost,
)
def sort(op: Operation) -> Shape:
    """Sorts along one dimension. Several operands are all reordered in the same way, and give a tuple."""
    keys, *values = operands = op.array_operands()
    for other in values:
        op.check_same_dims(keys, other)
    op.check_dimensions_of(keys, "dimensions", [op.only_dimension()])
    if comparator := op.known_callee("to_apply"):
        check_parameter_count(op, comparator, 2 * len(operands))
        check_predicate(op, comparator, "comparator")
        for number in range(len(comparator.parameters)):
            check_element_parameter(op, operands[number // 2], comparator, number)
    return tuple_of(operand.shape for operand in operands) if values else keys.shape


@opcode(
    "topk",
    "operand",
    {
        "k": required(INT, "How many elements to take."),
        "largest": optional(
            BOOL, "Whether to take the largest elements, as by default, or the smallest.", defaults=(True,)
        ),
        "is_stable": optional(BOOL, "Whether equal elements keep their order, as by default.", defaults=(True,)),
    },
    section="topk",
    infers_shape=True,
)
def top_k(op: Operation) -> Shape:
    """Gives the k largest or smallest elements along the last dimension, and their indices."""
    source, k = op.array_operand(0), op.integer("k")
    shape = source.shape
    if shape.is_scalar:
        op.fail(codes.OPERAND_KIND, f"topk needs an array of at least one dimension, but {source.is_}", source)
    if not 0 <= k <= shape.dims[-1]:
        message = f"k must be between 0 and the size of the last dimension, but it is {k} and {source.is_}"
        op.fail(codes.INVALID_ATTRIBUTE, message, source, at=value_of("k"))
    values = array(shape.element_type, (*shape.dims[:-1], k), (*shape.dynamic[:-1], False))
    return tuple_of([values, values.with_type(S32)])
