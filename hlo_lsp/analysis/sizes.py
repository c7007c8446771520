"""The largest values of a module."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from hlo_lsp.analysis.memory.overwriting import overwrites_of
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.module.flow import forwarded
from hlo_lsp.module.graph import Computation, Instruction
from hlo_lsp.ops.traits import Runs

_stored_bytes = lru_cache(maxsize=4096)(stored_bytes)


class SizedValue(NamedTuple):
    region: LiveRegion
    instruction: Instruction
    shape: Shape
    bytes: int
    """The bytes include the padding, but not the parts that the instruction writes into an operand."""


def largest_values(regions: Iterable[LiveRegion], *, with_all: bool = False) -> list[SizedValue]:
    """Returns the values, the largest first and equal ones in text order. `with_all` adds those that take no memory."""
    return sorted(_values(regions, with_all), key=lambda value: -value.bytes)


def _values(regions: Iterable[LiveRegion], with_all: bool) -> Iterator[SizedValue]:
    for region in regions:
        for computation in region.module.all_computations():
            for instruction in computation.instructions() if with_all else _stored(computation):
                if (shape := instruction.shape) and shape.is_readable and (size := _stored_bytes(shape)):
                    size -= 0 if with_all else _written_in_place(instruction, shape)
                    if size > 0:
                        yield SizedValue(region, instruction, shape, size)


def _written_in_place(instruction: Instruction, shape: Shape) -> int:
    parts = (shape.at(index) for index in {route.result for route in overwrites_of(instruction)})
    return sum(_stored_bytes(part) or 0 for part in parts if part)


def _stored(computation: Computation) -> Iterator[Instruction]:
    """Yields the instructions whose results take memory of their own."""
    callers = computation.callers()
    if computation.is_fused:
        return
    # The result of an asynchronous computation is counted once, as that of its done.
    wrapped = computation.root() if any(caller.opcode == "async-start" for caller in callers) else None
    for instruction in computation.instructions():
        is_passed_in = bool(callers) and instruction.opcode == "parameter"
        if not (is_passed_in or instruction is wrapped or _only_hands_on(instruction)):
            yield instruction


def _only_hands_on(instruction: Instruction) -> bool:
    """Tells whether the result takes no memory of its own. That of an asynchronous operation counts at its done."""
    declaration = instruction.declaration
    if declaration.finished_by or declaration.runs in (Runs.ONCE, Runs.LOOP, Runs.BRANCH):
        return True
    return not declaration.is_done and any(not route.is_copy for route in forwarded(instruction))
