"""Matrix products, generalized to any number of dimensions."""

from collections.abc import Collection
from typing import NamedTuple

from hlo_lsp.ir.comparison import same_dims, same_size
from hlo_lsp.ir.dimension_numbers import dot_dimensions
from hlo_lsp.ir.elements import BF16, ElementType, higher_precision
from hlo_lsp.ir.shapes import Shape, array
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import INT_LIST, optional
from hlo_lsp.ops.costs import Cost, Job
from hlo_lsp.ops.families.common.precision import OPERAND_PRECISION, PRECISION
from hlo_lsp.ops.families.common.products import dot_flops, ragged_dot_flops
from hlo_lsp.ops.families.common.sparsity import (
    COMPRESSION,
    SCALING,
    SPARSITY,
    check_equal_blocks,
    check_further_operands,
    check_scale_rank,
    dense_size,
)
from hlo_lsp.ops.operation import Operand, Operation, value_of
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import Trait
from hlo_lsp.syntax.outline import OPCODE, SHAPE, Part
from hlo_lsp.text.wording import braced, count

_DIMENSIONS = {
    "lhs_batch_dims": optional(INT_LIST, "The dimensions of lhs along which separate products are computed."),
    "lhs_contracting_dims": optional(INT_LIST, "The dimensions of lhs that are summed over.", usual_value="{1}"),
    "rhs_batch_dims": optional(INT_LIST, "The dimensions of rhs that pair up with lhs_batch_dims."),
    "rhs_contracting_dims": optional(
        INT_LIST, "The dimensions of rhs that pair up with lhs_contracting_dims.", usual_value="{0}"
    ),
}


class _Side(NamedTuple):
    """One of the two factors, with its dimensions by role."""

    operand: Operand
    batch: tuple[int, ...]
    contracting: tuple[int, ...]
    free: tuple[int, ...]


def product_type(op: Operation, lhs: Operand, rhs: Operand) -> ElementType:
    """Returns the declared element type, since a product may have any, or else the higher precision of the factors."""
    if op.declared is None:
        return higher_precision(lhs.shape.element_type, rhs.shape.element_type)
    return op.array_result().element_type


def _at(op: Operation, *attributes: str) -> Part:
    """Returns the first of these that is written."""
    return next((value_of(name) for name in attributes if name in op.attributes), OPCODE)


def _side(op: Operation, number: int, name: str) -> _Side:
    operand = op.array_operand(number)
    batch = op.check_dimensions_of(operand, f"{name}_batch_dims")
    contracting = op.check_dimensions_of(operand, f"{name}_contracting_dims")
    if shared := set(batch) & set(contracting):
        message = f"dimension {min(shared)} of {operand} cannot be both a batch and a contracting dimension"
        op.fail(codes.INVALID_DIMENSION, message, operand, at=value_of(f"{name}_contracting_dims"))
    free = tuple(dimension for dimension in range(operand.shape.rank) if dimension not in batch + contracting)
    return _Side(operand, batch, contracting, free)


def _sides(op: Operation) -> tuple[_Side, _Side]:
    lhs, rhs = _side(op, 0, "lhs"), _side(op, 1, "rhs")
    _check_pairs(op, "contracting", lhs.operand, rhs.operand)
    _check_pairs(op, "batch", lhs.operand, rhs.operand)
    return lhs, rhs


def _check_pairs(op: Operation, role: str, lhs: Operand, rhs: Operand) -> None:
    left_name, right_name = f"lhs_{role}_dims", f"rhs_{role}_dims"
    left, right, at = op.integers(left_name), op.integers(right_name), _at(op, right_name, left_name)
    if len(left) != len(right):
        message = f"{role} dimensions come in pairs, but {left_name} lists {len(left)} and {right_name} {len(right)}"
        op.fail(codes.INVALID_DIMENSION, message, at=at)
    for a, b in zip(left, right, strict=True):
        if role == "contracting":
            is_equal = same_size(dense_size(op, lhs, a), dense_size(op, rhs, b))
        else:
            is_equal = same_size(lhs.shape.dims[a], rhs.shape.dims[b])
        if not is_equal:
            message = (
                f"{role} dimensions need equal sizes, but dimension {a} of {lhs}, {lhs.shape}, "
                f"is paired with dimension {b} of {rhs}, {rhs.shape}"
            )
            op.fail(codes.OPERAND_SHAPE_MISMATCH, message, rhs, lhs)


def _product(op: Operation, lhs: _Side, rhs: _Side, *leading: Shape, dropped: Collection[int] = ()) -> Shape:
    parts = (
        *leading,
        lhs.operand.shape.pick(lhs.batch + lhs.free),
        rhs.operand.shape.pick(dimension for dimension in rhs.free if dimension not in dropped),
    )
    sizes, dynamic = (size for part in parts for size in part.dims), (flag for part in parts for flag in part.dynamic)
    shape = array(product_type(op, lhs.operand, rhs.operand), sizes, dynamic)
    declared = (op.declared or shape).dims
    if not leading and sorted(declared) == sorted(shape.dims) and not same_dims(op.declared or shape, shape):
        message = (
            f"this {op.opcode} gives {shape}, but is declared as {op.declared}: "
            f"batch dimensions come first, then the rest of {lhs.operand}, then of {rhs.operand}"
        )
        op.fail(codes.RESULT_SHAPE_MISMATCH, message, lhs.operand, rhs.operand, at=SHAPE, expected=shape)
    return shape


_FACTORS, _ATTRIBUTES = "lhs, rhs, [indices_and_scales...]", _DIMENSIONS | PRECISION | COMPRESSION


def _dot_cost(job: Job) -> Cost:
    return Cost(dot_flops(job.operands[0], dot_dimensions(job.attributes).lhs.contracting, job.result))


@opcode(
    "dot",
    _FACTORS,
    _ATTRIBUTES,
    section="dot",
    infers_shape=True,
    mixes_precision=True,
    traits=Trait.CHANGES_LAYOUT,
    cost=_dot_cost,
)
def dot(op: Operation) -> Shape:
    """Multiplies two arrays and sums over the contracting dimensions.

    The result has the batch dimensions first, then the other dimensions of lhs, then those of rhs.
    """
    check_further_operands(op)
    return _product(op, *_sides(op))


@opcode(
    "dot-general",
    _FACTORS,
    _ATTRIBUTES,
    section="dot",
    infers_shape=True,
    mixes_precision=True,
    traits=Trait.CHANGES_LAYOUT,
    cost=_dot_cost,
)
def dot_general(op: Operation) -> Shape:
    """A dot of sparse or block-scaled operands, whose indices and scales come as further operands."""
    check_further_operands(op)
    if len(op.operand_shapes) == 2:
        op.fail(
            codes.MISSING_ATTRIBUTE, f"dot-general needs {SPARSITY} or {SCALING}; without them it is written as dot"
        )
    if "operand_precision" in op.attributes and len(op.value("operand_precision", tuple)) != 2:
        message = "dot-general needs two precisions, one for lhs and one for rhs"
        op.fail(codes.INVALID_ATTRIBUTE, message, at=value_of("operand_precision"))
    return _product(op, *_sides(op))


@opcode(
    "scaled-dot",
    "lhs, rhs, lhs_scale, rhs_scale",
    _DIMENSIONS | PRECISION,
    infers_shape=True,
    mixes_precision=True,
    traits=Trait.CHANGES_LAYOUT,
    cost=_dot_cost,
)
def scaled_dot(op: Operation) -> Shape:
    """A dot whose operands are first multiplied by scales, one for each block of elements."""
    lhs, rhs = _sides(op)
    scales = op.array_operands()[2:]
    for name, side, scale in zip(("lhs", "rhs"), (lhs, rhs), scales, strict=True):
        if not _is_placeholder(scale.shape, side.operand.shape):
            _check_scale(op, name, side, scale)
    if all(scale.shape.is_scalar for scale in scales):
        op.fail(codes.OPERAND_KIND, "scaled-dot needs at least one scale that is no scalar", *scales)
    # XLA's parser takes the third operand for rhs when it works out the shape.
    if op.declared is None and not same_dims(scales[0].shape, rhs.operand.shape):
        op.fail(codes.MISSING_SHAPE, "this scaled-dot needs its result shape written before it")
    return _product(op, lhs, rhs)


def _is_placeholder(scale: Shape, scaled: Shape) -> bool:
    """Tells whether the scale is the single bf16 number with which a bf16 operand is left unscaled."""
    return scale.element_type is scaled.element_type is BF16 and set(scale.dims) <= {1} and bool(set(scaled.dims) - {1})


def _check_scale(op: Operation, name: str, side: _Side, scale: Operand) -> None:
    operand = side.operand
    check_scale_rank(op, operand, scale)
    if len(side.contracting) != 1:
        message = f"a scaled operand needs exactly one contracting dimension, but {operand} has {len(side.contracting)}"
        op.fail(codes.INVALID_DIMENSION, message, operand, at=_at(op, f"{name}_contracting_dims"))
    check_equal_blocks(op, operand, scale)


def _ragged_dot_cost(job: Job) -> Cost:
    return Cost(ragged_dot_flops(job.operands[0], job.operands[1], dot_dimensions(job.attributes).rhs))


@opcode(
    "ragged-dot",
    "lhs, rhs, group_sizes",
    {
        **_DIMENSIONS,
        "lhs_ragged_dims": optional(INT_LIST, "The one dimension of lhs that is cut into groups."),
        "rhs_group_dims": optional(INT_LIST, "The dimension of rhs that holds a matrix for each group, if any."),
        **OPERAND_PRECISION,
    },
    infers_shape=True,
    mixes_precision=True,
    traits=Trait.CHANGES_LAYOUT,
    cost=_ragged_dot_cost,
)
def ragged_dot(op: Operation) -> Shape:
    """Cuts one dimension of lhs into groups of the given sizes, and computes a dot for each group."""
    lhs, rhs = _sides(op)
    ragged = op.only_dimension("lhs_ragged_dims")
    op.check_dimensions_of(lhs.operand, "lhs_ragged_dims")
    sizes = _group_sizes(op, lhs, ragged)
    groups = sizes.shape.pick([-1])
    if ragged in lhs.free:
        return _product(op, lhs, rhs, dropped=[_group_dimension(op, rhs, sizes)])
    if op.integers("rhs_group_dims"):
        role = "batch" if ragged in lhs.batch else "contracting"
        message = f"the ragged dimension is a {role} dimension, so rhs can have no group dimension"
        op.fail(codes.INVALID_DIMENSION, message, at=value_of("rhs_group_dims"))
    return _product(op, lhs, rhs) if ragged in lhs.batch else _product(op, lhs, rhs, groups)


def _group_sizes(op: Operation, lhs: _Side, ragged: int) -> Operand:
    """Returns the operand of group sizes: one list, or one for each index of the dimensions before the ragged one."""
    sizes = op.array_operand(2)
    order = lhs.batch + (lhs.contracting if ragged in lhs.contracting else lhs.free)
    outer = lhs.operand.shape.pick(order[: order.index(ragged)])
    if not sizes.shape.dims or sizes.shape.dims[:-1] not in ((), outer.dims):
        nested = f", or dimensions {braced(outer.dims)} and then one for the groups" if outer.dims else ""
        message = f"the group sizes need one dimension{nested}, but {sizes.is_}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, sizes, lhs.operand)
    return sizes


def _group_dimension(op: Operation, rhs: _Side, sizes: Operand) -> int:
    dimension, operand = op.only_dimension("rhs_group_dims"), rhs.operand
    op.check_dimensions_of(operand, "rhs_group_dims")
    if dimension not in rhs.free:
        message = (
            f"dimension {dimension} of {operand} is a batch or contracting dimension, so it cannot hold the groups"
        )
        op.fail(codes.INVALID_DIMENSION, message, operand, at=value_of("rhs_group_dims"))
    if not same_size(sizes.shape.dims[-1], operand.shape.dims[dimension]):
        groups = count(sizes.shape.dims[-1], "group")
        message = (
            f"{sizes} lists {groups}, but {operand.is_}, with {operand.shape.dims[dimension]} in dimension {dimension}"
        )
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, operand, sizes)
    return dimension
