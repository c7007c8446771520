"""The largest values of a module."""

import heapq
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.sizes import stored_bytes, unpadded_bytes
from hlo_lsp.module.nodes import Computation, Instruction

_PASS_ON = ("tuple", "get-tuple-element", "bitcast", "opt-barrier", "while", "call", "conditional", "add-dependency")
"""These only hand on values that other instructions made."""

_stored_bytes = lru_cache(maxsize=4096)(stored_bytes)


class Value(NamedTuple):
    region: LiveRegion
    instruction: Instruction
    shape: Shape
    bytes: int
    """With the padding."""

    @property
    def padding(self) -> int:
        return self.bytes - (unpadded_bytes(self.shape) or 0)


def largest_values(document: Document, most: int, *, with_all: bool = False) -> list[Value]:
    """Largest first, and equal ones in the order of the text. `with_all` adds those that take no memory."""
    return heapq.nlargest(most, _values(document, with_all), key=lambda value: value.bytes)


def _values(document: Document, with_all: bool) -> Iterator[Value]:
    for region in document.regions:
        for computation in (region.module.preamble, *region.module.members):
            for instruction in computation.members if with_all else _stored(computation):
                if (shape := instruction.shape) and shape.is_readable and (size := _stored_bytes(shape)):
                    yield Value(region, instruction, shape, size)


def _stored(computation: Computation) -> Iterator[Instruction]:
    """The instructions whose results take memory of their own."""
    callers = computation.callers()
    if computation.is_fused:
        return
    # The result of an asynchronous computation is counted once, as that of its done.
    wrapped = computation.root() if any(caller.opcode == "async-start" for caller in callers) else None
    for instruction in computation.members:
        opcode = instruction.opcode
        passes_on = opcode in _PASS_ON or opcode.endswith(("-start", "-update")) or (callers and opcode == "parameter")
        if not passes_on and instruction is not wrapped:
            yield instruction
