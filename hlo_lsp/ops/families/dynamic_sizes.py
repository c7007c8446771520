"""Opcodes that read and set the run-time size of a dimension."""

from hlo_lsp.ir.elements import S32
from hlo_lsp.ir.shapes import Shape, array
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import INT_LIST, required
from hlo_lsp.ops.operation import Operation, value_of
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import ITS_OPERAND, Trait

_DIMENSION = {"dimensions": required(INT_LIST, "The one dimension whose size is meant.")}


def _sized_dimension(op: Operation) -> int:
    source, dimension = op.array_operand(0), op.only_dimension()
    op.check_dimensions_of(source, "dimensions")
    if source.shape.dims[dimension] >= 2**31:
        message = f"run-time sizes are s32, which cannot hold that of dimension {dimension}: {source.is_}"
        op.fail(codes.INVALID_DIMENSION, message, source, at=value_of("dimensions"))
    return dimension


@opcode(
    "get-dimension-size",
    "operand",
    _DIMENSION,
    section="getdimensionsize",
    infers_shape=True,
    traits=Trait.CHANGES_LAYOUT,
)
def get_dimension_size(op: Operation) -> Shape:
    """The size that a dimension has at run time."""
    _sized_dimension(op)
    return array(S32)


@opcode(
    "set-dimension-size",
    "operand, size",
    _DIMENSION,
    section="setdimensionsize",
    infers_shape=True,
    overwrites=ITS_OPERAND,
)
def set_dimension_size(op: Operation) -> Shape:
    """Makes a dimension dynamic and sets its size. Its old size becomes its bound."""
    dimension, shape, size = _sized_dimension(op), op.operand(0).shape, op.scalar_operand(1, "the size")
    if size.shape.element_type is not S32:
        message = f"set-dimension-size needs a size of s32, but {size.is_}"
        op.fail(codes.UNSUPPORTED_TYPE, message, size, expected=array(S32))
    dynamic = (flag or d == dimension for d, flag in enumerate(shape.dynamic))
    return array(shape.element_type, shape.dims, dynamic, shape.layout)
