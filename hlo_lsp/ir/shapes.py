"""Shapes. They are interned: equal shapes are one object, so comparing and hashing them is free."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterable, Iterator
from weakref import WeakValueDictionary

from hlo_lsp.ir.elements import ANY_ELEMENT, ELEMENT_TYPES, TUPLE, ElementKind, ElementType
from hlo_lsp.ir.layouts import Layout, default_layout
from hlo_lsp.text.wording import shorten

UNBOUNDED = -(2**63)
"""This stands for the size of a `?` dimension."""

ShapeIndex = tuple[int, ...]
_Fields = tuple[ElementType, tuple[int, ...], tuple[bool, ...], Layout, tuple["Shape", ...], bool]


class Shape:
    """An array, a tuple or a token. Make one with `array` or `tuple_of`."""

    __slots__ = (
        "__weakref__",
        "_texts",
        "dims",
        "dynamic",
        "element_type",
        "elements",
        "has_buffer",
        "is_buffer",
        "is_readable",
        "is_unbounded",
        "layout",
    )

    def __init__(self, fields: _Fields) -> None:
        self.element_type, self.dims, self.dynamic, self.layout, self.elements, self.is_buffer = fields
        self._texts: dict[bool, str] = {}
        self.has_buffer: bool = self.is_buffer or any(element.has_buffer for element in self.elements)
        self.is_unbounded: bool = UNBOUNDED in self.dims or any(element.is_unbounded for element in self.elements)
        self.is_readable: bool = (
            self.element_type.kind is not ElementKind.UNKNOWN
            and len(self.layout.order) == len(self.dims)
            and not (self.layout.physical_shape or self.layout.unknown)
            and all(element.is_readable for element in self.elements)
        )
        """This is false where XLA's parser would refuse the shape. Rules never see such a shape."""

    @property
    def is_array(self) -> bool:
        """Tells whether this is an array, which a buffer is too, as in XLA."""
        return self.element_type.kind in ANY_ELEMENT

    @property
    def is_tuple(self) -> bool:
        return self.element_type is TUPLE

    @property
    def is_token(self) -> bool:
        return self.element_type.kind is ElementKind.TOKEN

    @property
    def is_scalar(self) -> bool:
        return self.is_array and not self.dims

    @property
    def is_dynamic(self) -> bool:
        return any(self.dynamic) or any(element.is_dynamic for element in self.elements)

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def element_count(self) -> int:
        """Returns the number of elements, with dimensions at their bounds. It means nothing for an unbounded shape."""
        return math.prod(self.dims)

    def with_type(self, element_type: ElementType) -> Shape:
        return array(element_type, self.dims, self.dynamic, self.layout)

    def with_layout(self, layout: Layout | None) -> Shape:
        return array(self.element_type, self.dims, self.dynamic, layout)

    def pick(self, dimensions: Iterable[int]) -> Shape:
        """Returns an array of just these dimensions, in this order, with the default layout."""
        picked = list(dimensions)
        return array(self.element_type, (self.dims[d] for d in picked), (self.dynamic[d] for d in picked))

    def at(self, index: Iterable[int]) -> Shape | None:
        """Returns the shape at a tuple index, or None where there is none."""
        shape = self
        for step in index:
            if not 0 <= step < len(shape.elements):
                return None
            shape = shape.elements[step]
        return shape

    def leaves(self, index: ShapeIndex = ()) -> Iterator[tuple[ShapeIndex, Shape]]:
        """Yields every part that is no tuple, with its index."""
        if not self.is_tuple:
            yield index, self
        for step, element in enumerate(self.elements):
            yield from element.leaves((*index, step))

    def text(self, *, layouts: bool = True) -> str:
        """Returns the whole shape as HLO. It is cached, since a thousand messages may name one vast tuple."""
        if layouts not in self._texts:
            self._texts[layouts] = self._written(layouts)
        return self._texts[layouts]

    def _written(self, layouts: bool) -> str:
        if self.is_tuple:
            return "(" + ", ".join(element.text(layouts=layouts) for element in self.elements) + ")"
        sizes = map(_size_text, self.dims, self.dynamic)
        layout = str(self.layout) if layouts and self.layout != _NO_LAYOUT else ""
        text = f"{self.element_type}[{','.join(sizes)}]{layout}"
        return f"b({text})" if self.is_buffer else text

    def __str__(self) -> str:
        """Returns the shape for messages, without layouts and cut short."""
        return shorten(self.text(layouts=False))

    __repr__ = text


_NO_LAYOUT = Layout(())
_interned: WeakValueDictionary[_Fields, Shape] = WeakValueDictionary()
_interning = threading.Lock()


def _intern(fields: _Fields) -> Shape:
    if shape := _interned.get(fields):
        return shape
    with _interning:
        return _interned.setdefault(fields, Shape(fields))


def array(
    element_type: ElementType,
    dims: Iterable[int] = (),
    dynamic: Iterable[bool] | None = None,
    layout: Layout | None = None,
) -> Shape:
    """Returns an array's shape. Dimensions are static unless flagged or `UNBOUNDED`, and the layout is the default one
    unless given.
    """
    sizes = tuple(dims)
    flags = (False,) * len(sizes) if dynamic is None else tuple(dynamic)
    if UNBOUNDED in sizes:
        flags = tuple(flag or size == UNBOUNDED for size, flag in zip(sizes, flags, strict=True))
    return _intern((element_type, sizes, flags, layout or default_layout(len(sizes)), (), False))


def tuple_of(elements: Iterable[Shape]) -> Shape:
    return _intern((TUPLE, (), (), _NO_LAYOUT, tuple(elements), False))


def buffer_of(content: Shape) -> Shape:
    return _intern((content.element_type, content.dims, content.dynamic, content.layout, (), True))


TOKEN = array(ELEMENT_TYPES["token"])


def _size_text(size: int, is_dynamic: bool) -> str:
    if size == UNBOUNDED:
        return "?"
    return f"<={size}" if is_dynamic else str(size)
