"""Sparse and block-scaled factors of a product, whose indices and scales come as further operands."""

import re

from hlo_lsp.ir.attributes import Opaque, Record
from hlo_lsp.ir.comparison import same_dims
from hlo_lsp.ir.shapes import UNBOUNDED
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import INT, AttributeType, optional, record_of
from hlo_lsp.ops.operation import Operand, Operation, value_of
from hlo_lsp.text.wording import count

SPARSITY, SCALING = "sparsity_config", "block_scaling_config"
SIDES = ("lhs", "rhs")
_ROLES = {"idx": "indices", "scale_idx": "scale", "zero_idx": "zero point"}


def _text(value: object) -> str:
    return value.text if isinstance(value, Opaque) else repr(value)


def _written_as(pattern: str) -> AttributeType:
    def accepts(value: object) -> bool:
        return bool(re.fullmatch(pattern, _text(value), re.A))

    return AttributeType("sizes such as 1x4", "1x4", accepts)


def _for_each_side(fields: dict[str, AttributeType], example: str) -> AttributeType:
    return record_of(dict.fromkeys(SIDES, record_of(fields, example)), f"{{rhs={example}}}")


_RATIO, _SIZES = _written_as(r"\d{1,18}x\d{1,18}"), _written_as(r"-?\d{1,19}|\d{1,19}(x\d{1,19})+")
COMPRESSION = {
    SPARSITY: optional(
        _for_each_side(
            {"sparsity": _RATIO, "dimension": INT, "stride": INT, "idx": INT},
            "{sparsity=1x4 dimension=0 stride=1 idx=2}",
        ),
        "For a sparse operand: how many elements of each block it keeps, and which operand says where they belong.",
    ),
    SCALING: optional(
        _for_each_side(
            {"scale_idx": INT, "zero_idx": INT, "block_sizes": _SIZES, "strides": _SIZES, "steps": _SIZES},
            "{scale_idx=2}",
        ),
        "For a quantized operand: which operands hold the scale and the zero point of each block.",
    ),
}


def _settings(op: Operation, attribute: str, side: str) -> dict[str, object] | None:
    """Returns the attribute's fields for one side, or None where it says nothing of that side."""
    value = dict(op.value(attribute, Record, Record(())).fields).get(side)
    return None if value is None else dict(value.fields if isinstance(value, Record) else ())


def _number(settings: dict[str, object], field: str) -> int:
    return value if isinstance(value := settings.get(field), int) else 0


def _sizes(settings: dict[str, object], field: str) -> list[int]:
    return [int(size) for size in _text(settings[field]).split("x")] if field in settings else []


def dense_size(op: Operation, factor: Operand, dimension: int) -> int:
    """Returns the size of a dimension that is summed over, with the elements that a sparse factor leaves out."""
    side, size = SIDES[factor.number], factor.shape.dims[dimension]
    settings = _settings(op, SPARSITY, side)
    if settings is None or _number(settings, "dimension") != dimension:
        return size
    kept, block = _sizes(settings, "sparsity") or (0, 0)
    if not (kept and block):
        message = f"the sparsity of {side} needs two positive numbers, such as sparsity=2x4 to keep 2 elements of 4"
        op.fail(codes.INVALID_ATTRIBUTE, message, at=value_of(SPARSITY))
    if size == UNBOUNDED:
        return size
    if size % kept:
        message = f"{side} keeps {kept} elements of each block, but {factor.is_}, with {size} in dimension {dimension}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, factor)
    return size // kept * block


def check_further_operands(op: Operation) -> None:
    """Checks that each operand after the first two has exactly one role: it holds indices, scales or zero points."""
    roles: dict[int, str] = {}

    def named(attribute: str, side: str, settings: dict[str, object], field: str) -> Operand:
        number, role = _operand_number(op, attribute, side, settings, field), f"the {_ROLES[field]} of {side}"
        if number in roles:
            message = f"operand {number} cannot be both {roles[number]} and {role}"
            op.fail(codes.INVALID_ATTRIBUTE, message, at=value_of(attribute))
        roles[number] = role
        return op.array_operand(number)

    for number, side in enumerate(SIDES):
        if (settings := _settings(op, SPARSITY, side)) is not None:
            named(SPARSITY, side, settings, "idx")
        if (settings := _settings(op, SCALING, side)) is not None:
            scale = named(SCALING, side, settings, "scale_idx")
            zero = named(SCALING, side, settings, "zero_idx") if "zero_idx" in settings else None
            _check_scale(op, op.array_operand(number), scale, _sizes(settings, "block_sizes"))
            if zero and not same_dims(zero.shape, scale.shape):
                message = f"zero points need the dimensions of their scales, but {zero.is_} and {scale.is_}"
                op.fail(codes.OPERAND_SHAPE_MISMATCH, message, zero, scale)
    for operand in op.operands[len(SIDES) :]:
        if operand.number not in roles:
            message = f"neither {SPARSITY} nor {SCALING} names operand {operand.number}, {operand}"
            op.fail(codes.OPERAND_COUNT, message, operand)


def check_scale_rank(op: Operation, factor: Operand, scale: Operand) -> None:
    if scale.shape.rank != factor.shape.rank:
        message = f"a scale needs as many dimensions as its operand, but {scale.is_} and {factor.is_}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, scale, factor)


def check_equal_blocks(op: Operation, factor: Operand, scale: Operand) -> None:
    for dimension, (size, blocks) in enumerate(zip(factor.shape.dims, scale.shape.dims, strict=True)):
        if blocks == 0 or size % blocks:
            message = (
                f"a scale must split its operand into equal blocks, but {scale.is_} and {factor.is_}, "
                f"which it does not divide in dimension {dimension}"
            )
            op.fail(codes.OPERAND_SHAPE_MISMATCH, message, scale, factor)


def _check_scale(op: Operation, factor: Operand, scale: Operand, block_sizes: list[int]) -> None:
    """Checks a scale against its factor. Where the blocks' sizes are written, XLA does not compare them with shapes."""
    check_scale_rank(op, factor, scale)
    if not block_sizes:
        check_equal_blocks(op, factor, scale)
    elif len(block_sizes) != factor.shape.rank or min(block_sizes) < 1:
        message = f"block_sizes needs a positive size for each dimension of {factor}, which is {factor.shape}"
        op.fail(codes.INVALID_ATTRIBUTE, message, factor, at=value_of(SCALING))
    elif min(scale.shape.dims) < 1:
        op.fail(codes.OPERAND_SHAPE_MISMATCH, f"a scale needs dimensions of positive size, but {scale.is_}", scale)


def _operand_number(op: Operation, attribute: str, side: str, settings: dict[str, object], field: str) -> int:
    number = _number(settings, field)
    if not len(SIDES) <= number < len(op.operand_shapes):
        found = f"it is {number}" if field in settings else "it is missing"
        message = (
            f"the {field} of {side} must be the number of an operand after the first two, "
            f"but {found} and there are {count(len(op.operand_shapes), 'operand')}"
        )
        op.fail(codes.INVALID_ATTRIBUTE, message, at=value_of(attribute))
    return number
