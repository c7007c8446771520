"""Follows an array's elements through the instructions that only move them, or work on them one by one."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from hlo_lsp.analysis.memory.values import own_bytes
from hlo_lsp.analysis.provenance.sources import Frame, inner_source, source_of
from hlo_lsp.analysis.provenance.stacking import rearranges
from hlo_lsp.cancellation import cancellable
from hlo_lsp.ir.shapes import Shape, ShapeIndex
from hlo_lsp.ir.shardings import Sharding
from hlo_lsp.ir.tilings import Leaf, leaf_shardings
from hlo_lsp.module.flow import Slot, destinations, fused_body, overwritten, runs_of, sources, walk
from hlo_lsp.module.graph import Instruction, parameter_number
from hlo_lsp.ops.catalog import Opcode
from hlo_lsp.ops.traits import Runs, Trait

PRODUCTS = ("dot", "ragged-dot", "convolution")
_CUTS_OR_JOINS = ("slice", "dynamic-slice", "dynamic-update-slice", "concatenate", "pad")


class Part(NamedTuple):
    """One array of an instruction's result."""

    slot: Slot
    shape: Shape

    @property
    def bytes(self) -> int:
        return own_bytes(self.shape) or 0


def parts_of(instruction: Instruction) -> list[Part]:
    leaves = instruction.shape.leaves() if instruction.shape else ()
    return [Part(Slot(instruction, index), shape) for index, shape in leaves]


def shardings_of(instruction: Instruction) -> tuple[Leaf, ...]:
    """Returns a sharding for each part, or none."""
    sharding, shape = instruction.attributes.values.get("sharding"), instruction.shape
    return leaf_shardings(sharding, shape) if isinstance(sharding, Sharding) and shape else ()


def moves(instruction: Instruction) -> bool:
    """Tells whether it computes nothing, though it may change the type."""
    return _moves(instruction.declaration)


@lru_cache(maxsize=1024)
def _moves(declaration: Opcode) -> bool:
    is_by_trait = declaration.operation.traits & (Trait.REARRANGES | Trait.COLLECTIVE)
    return bool(is_by_trait) or declaration.canonical_name in ("convert", *_CUTS_OR_JOINS)


def is_elementwise(instruction: Instruction) -> bool:
    return Trait.ELEMENTWISE in instruction.declaration.traits


def is_constraint(instruction: Instruction) -> bool:
    return instruction.attributes.get("custom_call_target", str) == "Sharding"


def keeps_elements(instruction: Instruction) -> bool:
    return moves(instruction) or is_elementwise(instruction) or is_constraint(instruction)


def is_copy(instruction: Instruction) -> bool:
    """Tells whether it copies without a change of layout or memory space. A GPU may wrap that in a fusion."""
    if body := fused_body(instruction):
        is_only_a_copy = [each.opcode for each in body.instructions()] == ["parameter", "copy"]
    else:
        is_only_a_copy = instruction.opcode == "copy"
    return is_only_a_copy and bool((operand := instruction.operand(0)) and operand.shape is instruction.shape)


def is_argument(instruction: Instruction) -> bool:
    return instruction.opcode == "parameter" and instruction.computation.is_entry


def earlier(slot: Slot, passes: Callable[[Instruction], bool]) -> list[Slot]:
    """Returns where the value comes from, or what it overwrites, or for one that `passes`, the arrays it is made of."""
    instruction = slot.instruction
    if handed_on := [hop.to for hop in sources(slot) if hop.to]:
        return handed_on
    operands = instruction.operands()
    if not passes(instruction):
        operands = [instruction.operand(route.operand) for route in overwritten(instruction)]
    return [Slot(each) for each in operands if each and each.shape and each.shape.rank]


def upstream(starts: Iterable[Slot], step: Callable[[Slot], Iterable[Slot]]) -> Iterator[Slot]:
    """Yields all that the steps lead to, in one walk for all the starts."""
    return filter(None, cancellable(walk(None, lambda slot: step(slot) if slot else starts)))


def readers(start: Slot) -> Iterator[Instruction]:
    """Yields what takes a value or a slice of it, in whichever loop or fusion."""

    def later(slot: Slot) -> Iterator[Slot]:
        yield from (hop.to for hop in destinations(slot) if hop.to)
        yield from (Slot(user) for user in slot.instruction.users() if not slot.element and moves(user))

    return (user for slot in walk(start, later) if not slot.element for user in slot.instruction.users())


def is_stacked_anew(start: Slot) -> bool:
    """Tells whether a loop has filled the array from nothing, as a scan does its ys, and not updated one in place."""
    trail = [slot.instruction for slot in walk(start, lambda slot: earlier(slot, rearranges))]
    return any(runs_of(each) is Runs.LOOP for each in trail) and any(map(_is_blank, trail))


def _is_blank(instruction: Instruction) -> bool:
    """Tells whether it fills an array with a scalar, or only allocates it."""
    is_made_of_scalars = not any(operand and operand.shape and operand.shape.rank for operand in instruction.operands())
    return instruction.opcode in ("broadcast", "custom-call") and is_made_of_scalars


def place_of(argument: Part) -> tuple[int, ShapeIndex]:
    """Returns its parameter's number and its index there, which are the same before and after optimization."""
    return parameter_number(argument.slot.instruction), argument.slot.element


def is_named(instruction: Instruction, pattern: re.Pattern[str]) -> bool:
    """Tells whether one of a framework's patterns is found in its `op_name`."""
    return bool(pattern.search(inner_source(instruction).op_name))


def line_of(instruction: Instruction) -> Frame | None:
    source = source_of(instruction)
    return source.frame if source else None


def first_use(start: Slot) -> Instruction | None:
    """Returns what computes with an argument or a constant, or else moves it, since those have no line themselves."""
    placed = (reader for reader in readers(start) if not reader.statement.callees and line_of(reader))
    first = None
    for reader in placed:
        if not moves(reader) and reader.shape and reader.shape.is_array:
            return reader
        first = first or reader
    return first
