"""Checks of sizes that the opcodes which move data share."""

from hlo_lsp.ir.shapes import UNBOUNDED
from hlo_lsp.ops import codes
from hlo_lsp.ops.operation import Operand, Operation, value_of
from hlo_lsp.text.wording import count


def size_text(size: int) -> str:
    return "?" if size == UNBOUNDED else str(size)


def exceeds(size: int, limit: int) -> bool:
    """Tells whether a size is over the limit. `?` exceeds nothing, and nothing exceeds it."""
    return limit != UNBOUNDED and size > limit


def check_one_for_each_dimension(op: Operation, source: Operand, attribute: str, entries: int) -> None:
    if entries != source.shape.rank:
        message = (
            f"{attribute} needs one entry for each dimension of {source}, which is {source.shape}, "
            f"of {count(source.shape.rank, 'dimension')}, but has {entries}"
        )
        op.fail(codes.INVALID_DIMENSION, message, source, at=value_of(attribute))


def check_slice_sizes(op: Operation, source: Operand, attribute: str) -> tuple[int, ...]:
    """Returns the attribute's sizes, after checking that such a slice fits in the operand."""
    sizes = op.integers(attribute)
    check_one_for_each_dimension(op, source, attribute, len(sizes))
    for dimension, (size, limit) in enumerate(zip(sizes, source.shape.dims, strict=True)):
        if size < 0 or exceeds(size, limit):
            message = (
                f"{attribute} takes {size} from dimension {dimension}, but {source.is_}, "
                f"which allows 0 to {size_text(limit)}"
            )
            op.fail(codes.INVALID_ATTRIBUTE, message, source, at=value_of(attribute))
    return sizes
