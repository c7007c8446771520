"""Compares shapes, with XLA's many degrees of tolerance."""

from enum import Flag, auto

from hlo_lsp.ir.layouts import Layout
from hlo_lsp.ir.shapes import UNBOUNDED, Shape, ShapeIndex
from hlo_lsp.text.wording import braced, count, shorten

_SHORT = 48


class Ignore(Flag):
    NOTHING = 0
    ELEMENT_TYPE = auto()
    PRECISION = auto()
    DYNAMIC = auto()
    BUFFER = auto()
    ORDER = auto()
    TILES = auto()
    TAIL_ALIGNMENT = auto()
    ELEMENT_BITS = auto()
    MEMORY_SPACE = auto()
    SPLITS = auto()
    LAYOUT_DETAILS = TILES | TAIL_ALIGNMENT | ELEMENT_BITS | MEMORY_SPACE | SPLITS
    LAYOUT = ORDER | LAYOUT_DETAILS


COMPATIBLE = Ignore.LAYOUT | Ignore.DYNAMIC
"""This is XLA's usual comparison."""

_LAYOUT_FIELDS = {
    Ignore.ORDER: "order",
    Ignore.TILES: "tiles",
    Ignore.TAIL_ALIGNMENT: "tail_alignment",
    Ignore.ELEMENT_BITS: "element_bits",
    Ignore.MEMORY_SPACE: "memory_space",
    Ignore.SPLITS: "splits",
}


def same(first: Shape, second: Shape, ignore: Ignore = COMPATIBLE) -> bool:
    return first is second or first_difference(first, second, ignore) is None


def same_dims(first: Shape, second: Shape) -> bool:
    """Tells whether the sizes are equal, where `?` equals any."""
    return first.dims == second.dims or (
        first.rank == second.rank and all(same_size(a, b) for a, b in zip(first.dims, second.dims, strict=True))
    )


def same_size(first: int, second: int) -> bool:
    return first == second or UNBOUNDED in (first, second)


def same_layout(first: Layout, second: Layout, ignore: Ignore) -> bool:
    return (
        first == second
        or Ignore.LAYOUT in ignore
        or all(
            flag in ignore or getattr(first, field) == getattr(second, field) for flag, field in _LAYOUT_FIELDS.items()
        )
    )


def first_difference(first: Shape, second: Shape, ignore: Ignore) -> ShapeIndex | None:
    """Returns the tuple index at which two shapes differ, or None where they do not."""
    if first is second:
        return None
    if first.is_tuple and second.is_tuple and len(first.elements) == len(second.elements):
        for step, (a, b) in enumerate(zip(first.elements, second.elements, strict=True)):
            if (index := first_difference(a, b, ignore)) is not None:
                return (step, *index)
        return None
    return None if _same_leaf(first, second, ignore) else ()


def _same_leaf(first: Shape, second: Shape, ignore: Ignore) -> bool:
    a, b = first.element_type, second.element_type
    if not (first.is_array and second.is_array):
        return a is b and not first.is_tuple
    if not (a is b or Ignore.ELEMENT_TYPE in ignore or (Ignore.PRECISION in ignore and a.alike(b))):
        return False
    if first.is_buffer != second.is_buffer and Ignore.BUFFER not in ignore:
        return False
    if (first.dims, first.dynamic) != (second.dims, second.dynamic) and not (
        Ignore.DYNAMIC in ignore and same_dims(first, second)
    ):
        return False
    return same_layout(first.layout, second.layout, ignore)


def contrast(first: Shape, second: Shape, ignore: Ignore = COMPATIBLE) -> tuple[str, str, str]:
    """Words two differing shapes: each as text, and a remark on where they differ if they are long.

    Layouts are shown only where they are the difference.
    """
    layouts = same(first, second, ignore | Ignore.LAYOUT)
    a, b = first.text(layouts=layouts), second.text(layouts=layouts)
    index = first_difference(first, second, ignore) or ()
    inner_a, inner_b = first.at(index) or first, second.at(index) or second
    remark = ""
    if inner_a.is_tuple and inner_b.is_tuple and max(len(a), len(b)) > _SHORT:
        remark = f"{count(len(inner_a.elements), 'element')} against {len(inner_b.elements)}"
    elif index:
        remark = f"{shorten(inner_a.text(layouts=layouts))} against {shorten(inner_b.text(layouts=layouts))}"
    where = f"element {braced(index)}: " if index else ""
    return shorten(a), shorten(b), remark and f" ({where}{remark})"
