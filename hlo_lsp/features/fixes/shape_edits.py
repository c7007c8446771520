"""Rewrites a written shape, changing no more of its text than it must."""

from hlo_lsp.ir.comparison import COMPATIBLE, Ignore, same
from hlo_lsp.ir.layouts import default_layout
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.syntax.token_stream import arrays_in


def shape_text(shape: Shape, *, layouts: bool, layouts_matter: bool) -> str:
    """A layout that matters is written even in a file that has none, unless it is the default."""
    is_special = layouts_matter and any(leaf.layout != default_layout(leaf.rank) for _, leaf in shape.leaves())
    return shape.text(layouts=layouts or is_special)


def with_layouts_of(written: Shape, shape: Shape) -> Shape:
    """An array keeps the layout that its author chose, unless that is the fault or no longer fits."""
    fits = written.is_array and shape.is_array and written.rank == shape.rank and not shape.is_buffer
    return shape.with_layout(written.layout) if fits and not same(written, shape) else shape


def rewritten(text: str, written: Shape, shape: Shape, *, layouts: bool, layouts_matter: bool) -> str:
    """`text` spells `written`. In a tuple, the elements that are right stay as they are, and so do comments."""
    ignore = Ignore.NOTHING if layouts_matter or same(written, shape) else COMPATIBLE
    pairs = [(old, new) for (_, old), (_, new) in zip(written.leaves(), shape.leaves(), strict=False)]
    if _skeleton(written) != _skeleton(shape) or len(arrays := arrays_in(text)) != len(pairs):
        return shape_text(shape, layouts=layouts, layouts_matter=layouts_matter)
    for token, (old, new) in reversed(list(zip(arrays, pairs, strict=True))):
        if not same(old, new, ignore):
            content = new.with_layout(new.layout)  # A buffer's `b(` is already there.
            array = shape_text(content, layouts=layouts, layouts_matter=layouts_matter)
            text = text[: token.start] + array + text[token.end :]
    return text


def _skeleton(shape: Shape) -> object:
    """What the text has around its arrays: the brackets of tuples and buffers."""
    return tuple(map(_skeleton, shape.elements)) if shape.is_tuple else shape.is_buffer
