"""Explains shapes: how large they are, and how they lie in memory."""

from collections.abc import Iterator

from hlo_lsp.features.hover.markup import Hlo, Item, Line, Quote, first_few
from hlo_lsp.ir.elements import ElementKind
from hlo_lsp.ir.layouts import COMBINED, HOST_MEMORY_SPACE, TILE_SIGNS, WHOLE, default_layout
from hlo_lsp.ir.shapes import UNBOUNDED, Shape
from hlo_lsp.ir.sizes import data_bytes, stored_bytes, unpadded_bytes
from hlo_lsp.text.wording import byte_size, count, listing, plural, shorten

_MEMORY_SPACES = {
    1: "fast memory near the cores (VMEM on a TPU)",
    HOST_MEMORY_SPACE: "the host's memory",
    6: "the host's memory, not pinned",
}
_LARGEST = 2**63
_MOST_SUMMED = 5_000


def explain_shape(shape: Shape, *, with_layout: bool = False) -> Iterator[Line]:
    heading, *amounts = summary(shape)
    yield Hlo(str(shape)) if shape.is_array and not with_layout else heading
    yield from amounts
    if shape.is_array:
        element = shape.element_type
        numbers = f"{element.bits}-bit {element.kind}" + ("s" if element.is_integer else " numbers")
        yield Line(f"The elements are {'true or false' if element.kind is ElementKind.PRED else numbers}.")
    if with_layout and sorted(shape.layout.order) == list(range(shape.rank)):
        yield from _layout(shape)


def summary(shape: Shape, *facts: str) -> Iterator[Line]:
    """The shape, its size with any further facts, and a tuple's first elements."""
    yield Hlo(shape_text(shape))
    if known := [*_amounts(shape), *facts]:
        yield Line(" · ".join(known))
    elements = enumerate(shape.elements)
    items = (
        Item(f"{n}: ", Quote(shape_text(element)), *(f" · {s}" for s in _size(element))) for n, element in elements
    )
    yield from first_few(items, len(shape.elements))


def shape_text(shape: Shape, length: int = 80) -> str:
    """With its layout if an array; a tuple is cut short without being spelled out first."""
    if not shape.is_tuple:
        return shorten(shape.text(), length)
    texts: list[str] = []
    for element in shape.elements:
        text = shape_text(element, length // 2) if element.is_tuple else str(element)
        if sum(map(len, texts)) + 2 * len(texts) + len(text) > length:
            return f"({', '.join([*texts, '…'])})"
        texts.append(text)
    return f"({', '.join(texts)})"


def sized(shape: Shape | None, dimension: int) -> str:
    """`1 (size 128)`, or just the number where the size is unknown."""
    if not (shape and 0 <= dimension < shape.rank):
        return str(dimension)
    size = shape.dims[dimension]
    if size == UNBOUNDED:
        return f"{dimension} (size ?)"
    return f"{dimension} (size ≤{size})" if shape.dynamic[dimension] else f"{dimension} (size {size})"


def _amounts(shape: Shape) -> list[str]:
    if shape.is_tuple:
        return [f"tuple of {len(shape.elements):,}", *_size(shape)]
    if shape.is_token:
        return ["orders side effects, and holds no data"]
    if shape.is_unbounded:
        return ["size known only at run time"]
    if not shape.is_array or (number := shape.element_count) >= _LARGEST:
        return []
    elements = f"{number:,} {plural('element', number)}"
    return [f"up to {elements}" if shape.is_dynamic else elements, *_size(shape)]


def _size(shape: Shape) -> list[str]:
    """Empty where there is none to give."""
    if not (shape.is_readable and (shape.is_array or shape.is_tuple)) or len(shape.elements) > _MOST_SUMMED:
        return []
    data, stored = data_bytes(shape), stored_bytes(shape)
    if data is None or stored is None or not 0 <= stored < _LARGEST or data >= _LARGEST:
        return []
    if stored == data:
        return [byte_size(stored)]
    why = "with padding" if stored > (unpadded_bytes(shape) or 0) else "as stored"
    return [f"holds {byte_size(data)}, takes {byte_size(stored)} {why}"]


def _layout(shape: Shape) -> Iterator[Line]:
    layout = shape.layout
    if shape.rank > 1:
        names = {default_layout(shape.rank).order: " (row-major)", tuple(range(shape.rank)): " (column-major)"}
        order = shorten(", ".join(sized(shape, dimension) for dimension in layout.order), 200)
        yield Item(f"Order in memory{names.get(layout.order, '')}, fastest-varying dimension first: {order}")
    if layout.tiles:
        first, *inner = layout.tiles
        tiled = layout.order[: len(first)][::-1]
        over = f" over {plural('dimension', len(tiled))} {listing(tiled)}" if tiled else ""
        within = "".join(f", then {_tile(tile)} within each" for tile in inner)
        yield Item(shorten(f"Stored in tiles of {_tile(first)}{over}{within}; the last tiles are padded", 200))
        if COMBINED in first:
            yield Item("A ", Quote("*"), " merges its dimension into the next before tiling")
        if WHOLE in first:
            yield Item("A ", Quote("d"), " makes the tile as long as its dimension")
    if layout.tail_alignment != 1:
        yield Item(f"Padded at the end to a multiple of {count(layout.tail_alignment, 'element')}")
    if layout.element_bits:
        yield Item(f"Each element is stored in {count(layout.element_bits, 'bit')}")
    if layout.memory_space:
        meaning = _MEMORY_SPACES.get(layout.memory_space, "its meaning is up to the backend")
        yield Item(f"Memory space {layout.memory_space}: {meaning}")
    elif layout.tiles:
        yield Item("Memory space 0: the device's main memory (HBM)")
    if layout.splits:
        yield Item("Split over several memories, each as large as the largest part")


def _tile(tile: tuple[int, ...]) -> str:
    return "\N{MULTIPLICATION SIGN}".join(TILE_SIGNS.get(size) or str(size) for size in tile)
