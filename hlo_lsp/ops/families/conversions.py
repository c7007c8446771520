"""Opcodes that read the same bits in another way, or that round."""

from hlo_lsp.ir.comparison import Ignore, contrast, same
from hlo_lsp.ir.elements import ElementKind
from hlo_lsp.ir.shapes import Shape, array
from hlo_lsp.ir.sizes import unpadded_bytes
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import INT, required
from hlo_lsp.ops.operation import Operation, value_of
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import ITS_OPERAND, Trait
from hlo_lsp.syntax.outline import SHAPE
from hlo_lsp.text.wording import count


@opcode(
    "bitcast",
    "operand",
    section="bitcast",
    mixes_precision=True,
    traits=Trait.REARRANGES | Trait.CHANGES_LAYOUT,
    forwards=ITS_OPERAND,
)
def bitcast(op: Operation) -> Shape:
    """Views the operand's memory as another shape and layout. No data moves."""
    if op.options.layout_sensitive:
        source = op.operand(0)
        if not all(shape.is_array or shape.is_token for shape in (source.shape, op.result)):
            message = f"bitcast works on arrays, but {source.is_} and the result is {op.result}"
            op.fail(codes.OPERAND_KIND, message, source, at=SHAPE if source.shape.is_array else None)
        if unpadded_bytes(source.shape) != unpadded_bytes(op.result):
            message = (
                f"bitcast keeps the size in memory, but {source.is_}, of {_size(source.shape)}, "
                f"and the result is {op.result}, of {_size(op.result)}"
            )
            op.fail(codes.RESULT_SHAPE_MISMATCH, message, source, at=SHAPE)
    return op.result


def _size(shape: Shape) -> str:
    size = unpadded_bytes(shape)
    return "unbounded size" if size is None else count(size, "byte")


@opcode("bitcast-convert", "operand", section="bitcastconverttype", traits=Trait.ELEMENTWISE)
def bitcast_convert(op: Operation) -> Shape:
    """Reads each element's bits as another type. A narrower type adds a last dimension, and a wider one takes it."""
    source, new = op.array_operand(0), op.array_result().element_type
    shape, old = source.shape, source.shape.element_type
    if old.is_complex != new.is_complex:
        message = f"bitcast-convert cannot go between complex and real types, but {source.is_} and the result is {new}"
        op.fail(codes.UNSUPPORTED_TYPE, message, source, at=SHAPE)
    ratio = max(old.storage_bits, new.storage_bits) // min(old.storage_bits, new.storage_bits)
    if old.storage_bits > new.storage_bits:
        return array(new, (*shape.dims, ratio), (*shape.dynamic, False))
    if ratio == 1:
        return shape.with_type(new)
    if shape.dims[-1:] != (ratio,):
        message = f"one {new} is made of {ratio} {old}, so the last dimension must be {ratio}, but {source.is_}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, source)
    if shape.dynamic[-1]:
        message = f"the last dimension becomes one {new}, so it cannot be dynamic, but {source.is_}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, source)
    return shape.pick(range(shape.rank - 1)).with_type(new)


@opcode("stochastic-convert", "operand, random", traits=Trait.ELEMENTWISE)
def stochastic_convert(op: Operation) -> Shape:
    """Converts each element to the result's type, rounding up or down as its random bits decide."""
    source, random = op.array_operands()
    op.check_kind(source, [ElementKind.FLOAT], "elements in its first operand")
    bits, random_type = source.shape.element_type.storage_bits, random.shape.element_type
    if random_type.kind is not ElementKind.UNSIGNED or random_type.bits != bits:
        message = f"{source.is_}, so the random bits must be unsigned and {bits} wide, but {random.is_}"
        op.fail(codes.OPERAND_TYPE_MISMATCH, message, random, source)
    if not same(source.shape, random.shape, Ignore.ELEMENT_TYPE):
        ours, theirs, _ = contrast(source.shape, random.shape, Ignore.ELEMENT_TYPE)
        message = (
            f"stochastic-convert needs operands of equal dimensions and layouts, but {source} is {ours} "
            f"and {random} is {theirs}"
        )
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, random, source)
    return source.shape.with_type(op.array_result().element_type)


@opcode(
    "reduce-precision",
    "operand",
    {
        "exponent_bits": required(INT, "The width of the narrower format's exponent, at least 1."),
        "mantissa_bits": required(INT, "The width of the narrower format's mantissa, at least 0."),
    },
    section="reduceprecision",
    mixes_precision=True,
    traits=Trait.ELEMENTWISE,
)
def reduce_precision(op: Operation) -> Shape:
    """Rounds each element as a trip through a narrower floating-point format would. The type stays."""
    source = op.array_operand(0)
    op.check_kind(source, [ElementKind.FLOAT])
    for attribute, least in (("exponent_bits", 1), ("mantissa_bits", 0)):
        bits = op.integer(attribute)
        if not least <= bits % 2**32 < 2**31:  # XLA keeps the low 32 bits.
            message = f"{attribute} takes a number from {least} to {2**31 - 1}, but is {bits}"
            op.fail(codes.INVALID_ATTRIBUTE, message, at=value_of(attribute))
    return source.shape
