"""What any instruction's shape must be like: its layouts, its size and its dynamism."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from hlo_lsp.codes import Code, Severity
from hlo_lsp.ir.layouts import TILE_SIGNS
from hlo_lsp.ir.shapes import UNBOUNDED, Shape
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.catalog import OPCODES
from hlo_lsp.ops.operation import Operation
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.outline import SHAPE
from hlo_lsp.text.wording import braced, count
from hlo_lsp.verify.ruleset import GENERIC
from hlo_lsp.verify.statements import INVALID_LAYOUT
from hlo_lsp.verify.violations import Violation

DOUBTFUL_LAYOUT = Code(
    "doubtful-layout",
    "The layout makes no sense for its array. XLA's verifier looks at layouts only in tuples, in buffers and at the "
    "module's inputs and output, so it lets this one pass; later passes may not.",
    "a = f32[2,3] parameter(0)\nb = f32[2,3]{0,0} copy(a)\nc = f32[2,3] copy(b)",
    severity=Severity.WARNING,
    milder_than=INVALID_LAYOUT.name,
)
INVALID_SHAPE = Code(
    "invalid-shape",
    "A token has no dimensions, and an array's size in bytes must fit 63 bits.",
    "a = f32[4611686018427387904] parameter(0)",
)
DOUBTFUL_SHAPE = Code(
    "doubtful-shape",
    "The array's size in bytes does not fit 63 bits. XLA's verifier lets that pass here, but nothing can run it.",
    "a = f32[4611686018427387904] iota(), iota_dimension=0\nb = f32[] constant(0)",
    severity=Severity.WARNING,
    milder_than=INVALID_SHAPE.name,
)
UNBOUNDED_DIMENSION = Code(
    "unbounded-dimension",
    "A `?` dimension has no bound, which XLA refuses unless unbounded dynamism is allowed. `<=8` gives it one.",
    "a = f32[?] parameter(0)",
)

_MILDER = {INVALID_LAYOUT: DOUBTFUL_LAYOUT, INVALID_SHAPE: DOUBTFUL_SHAPE}


class ShapeFault(NamedTuple):
    code: Code
    message: str
    is_always_refused: bool


@GENERIC.operation
def shape_is_sound(op: Operation) -> None:
    if fault := shape_fault(op.result):
        if fault.is_always_refused:
            op.fail(fault.code, fault.message, at=SHAPE)
        op.warn(_MILDER[fault.code], fault.message, SHAPE)


@GENERIC.instruction(*(name for name, opcode in OPCODES.items() if opcode.derives_shape))
def ignored_shape_is_sound(instruction: Instruction, _: Options) -> Iterator[Violation]:
    """Checks the written shape, which XLA still has to read though operation rules see only the derived one."""
    written = instruction.statement.shape
    fault = shape_fault(written) if written and written.is_readable and written is not instruction.shape else None
    if fault and fault.is_always_refused:
        yield Violation(fault.code, fault.message, instruction, SHAPE)


@GENERIC.operation
def dimensions_are_bounded(op: Operation) -> None:
    """Reports a `?` dimension where it comes in, and not on all the instructions that inherit it."""
    if op.options.allow_unbounded_dynamism or not op.result.is_unbounded:
        return
    if not any(shape and shape.is_unbounded for shape in op.operand_shapes):
        op.fail(
            UNBOUNDED_DIMENSION, f"each dynamic dimension needs a bound, as in <=8, but this is {op.result}", at=SHAPE
        )


@lru_cache(maxsize=4096)
def shape_fault(shape: Shape) -> ShapeFault | None:
    """Returns the first fault of a readable shape. XLA's parser validates what it puts into a tuple or a buffer."""
    if shape.is_tuple and not any(map(shape_fault, set(shape.elements))):
        return None
    is_validated = shape.is_tuple or shape.is_buffer
    for index, leaf in shape.leaves():
        where = f" (element {braced(index)})" if index else ""
        if not leaf.is_array and (leaf.dims or leaf.layout != leaf.with_layout(None).layout):
            return ShapeFault(INVALID_SHAPE, f"{leaf.element_type} has neither dimensions nor a layout{where}", True)
        if leaf.layout.tail_alignment < 1:
            return ShapeFault(INVALID_LAYOUT, f"the alignment L(...) of {leaf} must be positive{where}", True)
        if math.prod(size for size in leaf.dims if size != UNBOUNDED) * -(-leaf.element_type.bits // 8) >= 2**63:
            return ShapeFault(INVALID_SHAPE, f"the size of {leaf} in bytes does not fit 63 bits{where}", is_validated)
        if reason := _layout_fault(leaf):
            return ShapeFault(INVALID_LAYOUT, reason + where, is_validated)
    return None


def _layout_fault(shape: Shape) -> str | None:
    layout = shape.layout
    if missing := set(range(shape.rank)).difference(layout.order):
        return f"the layout of {shape} must list each dimension once, but {braced(layout.order)} lacks {min(missing)}"
    if layout.index_type or layout.pointer_type:
        return "index and pointer types, #(...) and *(...), belong to sparse arrays, which XLA no longer has"
    if not all(tile and all(size > 0 or size in TILE_SIGNS for size in tile) for tile in layout.tiles):
        return f"each tile of {shape} needs one or more sizes, all positive, * or d"
    if layout.element_bits < 0:
        return f"the element size of {shape} cannot be negative, but is E({layout.element_bits})"
    return _splits_fault(shape)


def _splits_fault(shape: Shape) -> str | None:
    """Returns the fault of the layout's splits, which count dimensions in memory order from the slowest-varying."""
    seen = set()
    for place, points in shape.layout.splits:
        if not 0 <= place < shape.rank:
            return f"SC splits dimension {place}, but {shape} has {count(shape.rank, 'dimension')}"
        if place in seen:
            return f"SC splits dimension {place} of {shape} twice"
        seen.add(place)
        size = shape.dims[shape.layout.order[-1 - place]]
        if points and any(low >= high for low, high in pairwise((0, *points, size))):
            return f"the split points of {shape} must rise, above 0 and below {size}, but are {braced(points)}"
    return None
