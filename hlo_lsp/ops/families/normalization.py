"""Batch normalization and its gradient."""

from collections.abc import Iterable

from hlo_lsp.ir.comparison import same_dims
from hlo_lsp.ir.elements import ElementKind
from hlo_lsp.ir.shapes import Shape, tuple_of
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import FLOAT32, INT, required
from hlo_lsp.ops.costs import unknown_arithmetic
from hlo_lsp.ops.operation import Operand, Operation
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import Trait

_ATTRIBUTES = {
    "epsilon": required(FLOAT32, "A small number that is added to the variance, so that nothing is divided by zero."),
    "feature_index": required(INT, "The dimension of the features, each of which is normalized by itself."),
}


def _per_feature(op: Operation, source: Operand, vectors: Iterable[Operand], any_rank_from: int | None = None) -> Shape:
    """Checks the operands that hold one number for each feature, and returns their shape.

    Of the operands from number `any_rank_from` on, XLA looks only at the first dimension.
    """
    op.check_kind(source, [ElementKind.FLOAT])
    shape = source.shape.pick(op.check_dimensions_of(source, "feature_index", [op.integer("feature_index")]))
    for vector in vectors:
        op.check_same_type(source, vector)
        is_lenient = any_rank_from is not None and vector.number >= any_rank_from and vector.shape.rank > 1
        if not same_dims(vector.shape.pick([0]) if is_lenient else vector.shape, shape):
            message = (
                f"{op.opcode} needs one number for each feature in dimension {op.integer('feature_index')} "
                f"of {source}, which makes {shape}, but {vector.is_}"
            )
            op.fail(codes.OPERAND_SHAPE_MISMATCH, message, vector, source, expected=shape)
    return shape


@opcode(
    "batch-norm-training",
    "operand, scale, offset",
    _ATTRIBUTES,
    section="batchnormtraining",
    infers_shape=True,
    traits=Trait.CHANGES_LAYOUT,
    cost=unknown_arithmetic,
)
def batch_norm_training(op: Operation) -> Shape:
    """Normalizes each feature by its own mean and variance in the batch, and gives the result with those two."""
    source, *vectors = op.array_operands()
    statistic = _per_feature(op, source, vectors)
    return tuple_of([source.shape, statistic, statistic])


@opcode(
    "batch-norm-inference",
    "operand, scale, offset, mean, variance",
    _ATTRIBUTES,
    section="batchnorminference",
    infers_shape=True,
    traits=Trait.CHANGES_LAYOUT,
    cost=unknown_arithmetic,
)
def batch_norm_inference(op: Operation) -> Shape:
    """Normalizes each feature by a given mean and variance, then scales and shifts it."""
    source, *vectors = op.array_operands()
    _per_feature(op, source, vectors, any_rank_from=3)
    return source.shape


@opcode(
    "batch-norm-grad",
    "operand, scale, mean, variance, output_gradient",
    _ATTRIBUTES,
    section="batchnormgrad",
    infers_shape=True,
    traits=Trait.CHANGES_LAYOUT,
    cost=unknown_arithmetic,
)
def batch_norm_grad(op: Operation) -> Shape:
    """The gradients of batch normalization with respect to its operand, scale and offset."""
    source, *vectors, gradient = op.array_operands()
    vector = _per_feature(op, source, vectors)
    op.check_same_type(source, gradient)
    op.check_same_dims(source, gradient)
    return tuple_of([source.shape, vector, vector])
