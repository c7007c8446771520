"""How an opcode says what one run of it costs. The conventions are those of XLA's `HloCostAnalysis`."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from hlo_lsp.ir.attributes import Attributes
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.sizes import unpadded_bytes

T = TypeVar("T")

MULTIPLY_ADD = 2
"""A multiply-add counts as this many FLOPs."""

_POINTER_BYTES = 8


class Job(NamedTuple):
    """All that a cost may depend on. No shape in it is unbounded."""

    result: Shape
    """The result of an asynchronous start is the output that its done will give."""
    operands: tuple[Shape, ...]
    attributes: Attributes
    backend_config: Any = None

    def value(self, name: str, kind: type[T]) -> T:
        if (value := self.attributes.get(name, kind)) is None:
            raise KeyError(name)
        return value

    @property
    def first_result(self) -> Shape:
        return self.result.elements[0] if self.result.is_tuple else self.result


class Cost(NamedTuple):
    """What one run costs. By default, it reads its operands and writes its result, and computes nothing."""

    flops: int | None = 0
    """The FLOPs are None where they are unknown."""
    transcendentals: int = 0
    reads: Mapping[int, int] = MappingProxyType({})
    """Each operand that is not read whole maps, by number, to the bytes that are read."""
    writes: int | None = None
    """This many bytes are written, where that is not the whole result."""
    bytes: int | None = None
    """This many bytes are accessed in all, where that does not follow from the operands and result."""
    applies: Mapping[str, int] = MappingProxyType({})
    """Each callee's attribute maps to how often that callee runs on single elements."""


CostRule = Callable[[Job], Cost | None]
"""A cost rule gives None where nothing is known. It need not guard against an invalid instruction."""


@lru_cache(maxsize=4096)
def bytes_of(shape: Shape) -> int:
    """Returns the bytes that reading a shape touches, without padding: of a tuple, only the table of pointers."""
    return _POINTER_BYTES * len(shape.elements) if shape.is_tuple else content_bytes(shape)


@lru_cache(maxsize=4096)
def content_bytes(shape: Shape) -> int:
    return unpadded_bytes(shape) or 0


def elements_in(shape: Shape) -> int:
    return sum(leaf.element_count for _, leaf in shape.leaves() if leaf.is_array)


def free(_: Job) -> Cost:
    return Cost(bytes=0)


def moves_data(_: Job) -> Cost:
    return Cost()


def arithmetic(job: Job) -> Cost:
    return Cost(flops=elements_in(job.result))


def multiply_add(job: Job) -> Cost:
    return Cost(flops=MULTIPLY_ADD * elements_in(job.result))


def transcendental(job: Job) -> Cost:
    return Cost(transcendentals=elements_in(job.result))


def unknown_arithmetic(_: Job) -> Cost:
    """Returns the cost of an opcode whose arithmetic depends on how the backend goes about it."""
    return Cost(flops=None)


def takes_a_part(job: Job) -> Cost:
    """Returns the cost of an opcode that reads only as much of its first operand as it gives."""
    return Cost(reads={0: bytes_of(job.result)})
