"""Shapes and signatures on the fast route."""

from collections.abc import Iterable

from hlo_lsp.ir.attributes import Signature
from hlo_lsp.ir.elements import element_type
from hlo_lsp.ir.shapes import Shape, array, tuple_of
from hlo_lsp.syntax.fast_route.patterns import INDEX, NUMBERS, SHAPE, ascii_pattern, list_of, numbers
from hlo_lsp.syntax.memo import Memo
from hlo_lsp.syntax.parser import read_piece

ELEMENTS = list_of(f"{INDEX}({SHAPE})")
_STATIC_ARRAY = ascii_pattern(rf"([a-z]\w*+)\[({NUMBERS})\](\{{.*\}})?")


@Memo
def shape_of(text: str) -> Shape | None:
    if text.startswith("("):
        elements = shapes_of(ELEMENTS.findall(text[1:-1]))
        return None if elements is None else tuple_of(elements)
    # A dump has hundreds of sizes but few layouts, so Lark reads each layout once, on a scalar.
    if (found := _STATIC_ARRAY.fullmatch(text)) and found[2] and (scalar := shape_of[f"f32[]{found[3] or ''}"]):
        return array(element_type(found[1]), numbers(found[2]), layout=scalar.layout if found[3] else None)
    shape: Shape | None = read_piece(text, "shape")
    return shape


def shapes_of(texts: Iterable[str]) -> tuple[Shape, ...] | None:
    shapes = tuple(map(shape_of.__getitem__, texts))
    return None if None in shapes else tuple(filter(None, shapes))


def signature_of(parameters: Iterable[str], result: str) -> Signature | None:
    shapes, result_shape = shapes_of(parameters), shape_of[result]
    return None if shapes is None or result_shape is None else Signature(shapes, result_shape)
