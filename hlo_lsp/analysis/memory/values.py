"""The values of one run of a program. A moment is a place in the order in which its instructions run."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from hlo_lsp.ir.elements import ElementKind
from hlo_lsp.ir.shapes import Shape, ShapeIndex
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.module.graph import Instruction

NEVER = -1
DEVICE_MEMORY = 0
"""The default memory space."""

_POINTER_BYTES = 8


@dataclass(slots=True, eq=False)
class Value:
    """An array, or a tuple's table of pointers. A computation that is called twice makes each of its values twice."""

    instruction: Instruction
    index: ShapeIndex
    shape: Shape | None
    elements: tuple[Value, ...]
    start: int
    end: int
    """The last moment at which it needs its memory."""
    used: int = NEVER
    """The last moment at which it is read or handed on."""
    used_whole: int = NEVER
    """The same for it with all its elements, which learn of it only once the run is over."""
    held_whole: int = NEVER
    is_merge: bool = False
    """It is whichever of several values got here, as a loop's state is."""
    same_as: Value | None = None
    """For a part of a loop's state that turns out never to change."""

    @property
    def is_constant(self) -> bool:
        return self.instruction.statement.opcode == "constant"

    def at(self, index: ShapeIndex) -> Value | None:
        value = self
        for step in index:
            if not 0 <= step < len(value.elements):
                return None
            value = value.elements[step]
        return value

    def resolved(self) -> Value:
        value = self
        while value.same_as:
            value = value.same_as
        return value

    def parts(self) -> Iterator[Value]:
        """Itself and all that it holds, each once and in order."""
        pending, seen = [self], set[Value]()
        while pending:
            if (value := pending.pop().resolved()) not in seen:
                seen.add(value)
                yield value
                pending += reversed(value.elements)


class Step(NamedTuple):
    """One moment. An operand is None where a fault hides it."""

    instruction: Instruction
    operands: list[Value | None]
    result: Value


@lru_cache(maxsize=4096)
def own_bytes(shape: Shape | None) -> int | None:
    """Without a tuple's elements. None where unknown."""
    if shape is None:
        return None
    if shape.is_tuple:
        return _POINTER_BYTES * len(shape.elements)
    if not shape.is_readable:
        return None
    return _POINTER_BYTES if shape.element_type.kind is ElementKind.OPAQUE else stored_bytes(shape)
