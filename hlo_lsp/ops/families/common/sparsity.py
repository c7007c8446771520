"""Sparse and block-scaled factors of a product, whose indices and scales come as further operands."""

import re
from typing import NamedTuple

from hlo_lsp.ir.attributes import Opaque, Record
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import INT, AttributeType, optional, record_of
from hlo_lsp.ops.operation import Operation, value_of
from hlo_lsp.text.wording import count

SPARSITY, SCALING = "sparsity_config", "block_scaling_config"
SIDES = ("lhs", "rhs")


class Sparsity(NamedTuple):
    """Along `dimension`, the operand holds only `kept` elements of each `block`."""

    kept: int
    block: int
    dimension: int


def _written_as(pattern: str) -> AttributeType:
    def accepts(value: object) -> bool:
        return bool(re.fullmatch(pattern, value.text if isinstance(value, Opaque) else repr(value), re.A))

    return AttributeType("sizes such as 1x4", "1x4", accepts)


def _for_each_side(fields: dict[str, AttributeType], example: str) -> AttributeType:
    return record_of(dict.fromkeys(SIDES, record_of(fields, example)), f"{{rhs={example}}}")


_RATIO, _SIZES = _written_as(r"\d{1,18}x\d{1,18}"), _written_as(r"-?\d+|\d+(x\d+)+")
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
    """None where the attribute says nothing of that side."""
    value = dict(op.value(attribute, Record, Record(())).fields).get(side)
    return None if value is None else dict(value.fields if isinstance(value, Record) else ())


def _number(settings: dict[str, object], field: str) -> int:
    return value if isinstance(value := settings.get(field), int) else 0


def sparsity(op: Operation, side: str) -> Sparsity | None:
    if (settings := _settings(op, SPARSITY, side)) is None:
        return None
    ratio = settings.get("sparsity")
    kept, block = map(int, ratio.text.split("x")) if isinstance(ratio, Opaque) else (0, 0)
    return Sparsity(kept, block, _number(settings, "dimension"))


def further_operands(op: Operation) -> set[int]:
    """Checks the numbers of the operands that hold indices, scales and zero points, and returns them."""
    named, scales = set(), set()
    for side in SIDES:
        if (settings := _settings(op, SPARSITY, side)) is not None:
            named.add(_operand_number(op, SPARSITY, side, settings, "idx"))
        if (settings := _settings(op, SCALING, side)) is None:
            continue
        scale = _operand_number(op, SCALING, side, settings, "scale_idx")
        zero = _operand_number(op, SCALING, side, settings, "zero_idx") if "zero_idx" in settings else None
        if scale == zero or scale in scales:
            roles = f"the scale and the zero point of {side}" if scale == zero else "the scale of lhs and that of rhs"
            op.fail(codes.INVALID_ATTRIBUTE, f"operand {scale} cannot be both {roles}", at=value_of(SCALING))
        scales.add(scale)
        named.update((scale, zero or scale))
    return named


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
