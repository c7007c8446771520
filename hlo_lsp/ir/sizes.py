"""How many bytes a shape takes. Tuples sum their arrays, bounded dimensions count at their bound."""

import math
from collections.abc import Callable
from itertools import pairwise

from hlo_lsp.ir.layouts import COMBINED, WHOLE
from hlo_lsp.ir.shapes import Shape


def data_bytes(shape: Shape) -> int | None:
    """Returns the bytes of the data alone, with sub-byte types packed, or None for an unbounded shape."""
    return _total(shape, lambda leaf: leaf.element_count * leaf.element_type.bits)


def unpadded_bytes(shape: Shape) -> int | None:
    """Returns the bytes at the elements' stored width (XLA's `ByteSizeOf`), or None for an unbounded shape."""
    return _total(shape, lambda leaf: leaf.element_count * stored_bits(leaf))


def stored_bytes(shape: Shape) -> int | None:
    """Returns the bytes with the layout's padding (XLA's `ArraySize`), or None for an unbounded shape."""
    return _total(shape, lambda leaf: _padded_count(leaf) * stored_bits(leaf))


def stored_bits(shape: Shape) -> int:
    """Returns the width of one element in memory: whole bytes, unless the layout packs it with E(n)."""
    return shape.layout.element_bits or _round_up(shape.element_type.bits, 8)


def _total(shape: Shape, bits: Callable[[Shape], int]) -> int | None:
    if shape.is_unbounded:
        return None
    return sum(_round_up(bits(leaf), 8) // 8 for _, leaf in shape.leaves() if leaf.is_array)


def _padded_count(shape: Shape) -> int:
    """Returns the number of elements with padding. Only the first tile pads; later ones rearrange what is inside it."""
    layout = shape.layout
    if not layout.tiles or sorted(layout.order) != list(range(shape.rank)):
        return shape.element_count
    tile = layout.tiles[0]
    sizes = [1] * (len(tile) - shape.rank) + [_largest_split(shape, d) for d in reversed(layout.order)]
    untiled = len(sizes) - len(tile)
    total, combined = math.prod(sizes[:untiled]), 1
    for size, step in zip(sizes[untiled:], tile, strict=True):
        combined *= size
        if step != COMBINED:
            total, combined = total * (combined if step == WHOLE else _round_up(combined, step)), 1
    return _round_up(total * combined, layout.tail_alignment)


def _largest_split(shape: Shape, dimension: int) -> int:
    """Returns the size of a dimension's largest part, since each memory that holds a split array is that large."""
    layout = shape.layout
    place = layout.order[::-1].index(dimension)
    points = next((points for split, points in layout.splits if split == place), ())
    return max(end - start for start, end in pairwise((0, *points, shape.dims[dimension])))


def _round_up(number: int, step: int) -> int:
    return -(-number // step) * step if step > 0 else number
