"""The values of one run of a program. A moment is a place in the order in which its instructions run."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from hlo_lsp.ir.elements import ElementKind
from hlo_lsp.ir.layouts import HOST_MEMORY_SPACE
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


@dataclass(slots=True, eq=False)
class Buffer:
    """Memory that is taken without a break, by one value or by several in turn."""

    values: Sequence[Value]
    """In the order of their starts."""
    start: int
    end: int
    bytes: int
    space: int
    first: Buffer | None = None
    """Where the same memory is taken several times, as a loop's state is, this is the first of those times."""

    @property
    def used(self) -> int:
        return max(value.used for value in self.values)

    def value_at(self, moment: int) -> Value:
        """The last that an instruction has computed into it, since a loop's state says nothing of its origin."""
        so_far = self.values[: bisect_right(self.values, moment, key=attrgetter("start"))]
        return next((value for value in reversed(so_far) if not value.is_merge), self.values[0])


class Step(NamedTuple):
    """One moment. An operand is None where a fault hides it."""

    instruction: Instruction
    operands: tuple[Value | None, ...]
    result: Value


def memory_behind(space: int, on_gpu: bool) -> int:
    """A GPU's spaces, but for the host's, are only pools of its one memory."""
    return DEVICE_MEMORY if on_gpu and space != HOST_MEMORY_SPACE else space


def space_of(shape: Shape | None, on_gpu: bool) -> int:
    return memory_behind(shape.layout.memory_space, on_gpu) if shape else DEVICE_MEMORY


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
