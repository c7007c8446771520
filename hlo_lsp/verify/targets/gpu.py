"""What XLA's GPU backend adds to the verifier. Most of it holds only once layouts are assigned."""

import math

from hlo_lsp.codes import Code
from hlo_lsp.ir.comparison import Ignore, same_layout
from hlo_lsp.ir.elements import PRED
from hlo_lsp.ir.layouts import HOST_MEMORY_SPACE
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ops.catalog import declaration_of
from hlo_lsp.ops.operation import Operand, Operation, value_of
from hlo_lsp.ops.traits import Trait
from hlo_lsp.syntax.outline import SHAPE
from hlo_lsp.text.wording import braced, shorten
from hlo_lsp.verify.ruleset import RuleSet
from hlo_lsp.verify.targets.cpu import CPU_RULES
from hlo_lsp.verify.targets.deadlocks import no_deadlocks

_ON_GPU = "// hlo-lsp: target=gpu layout-sensitive\n"

LAYOUT_CHANGE = Code(
    "layout-change",
    "Once layouts are assigned for a GPU, most opcodes keep the layout of their operands. A `copy` changes it.",
    _ON_GPU + "a = f32[2,3]{1,0} parameter(0)\nb = f32[2,3]{0,1} negate(a)",
)
MEMORY_SPACE_CHANGE = Code(
    "memory-space-change",
    "On a GPU, `dynamic-slice` cannot move data to the host, `dynamic-update-slice` cannot move it from there, and "
    "neither can move it out of fast memory, `S(1)`.",
    _ON_GPU + "a = f32[8] parameter(0)\ni = s32[] parameter(1)\n"
    "b = f32[2]{0:S(5)} dynamic-slice(a, i), dynamic_slice_sizes={2}",
)
TRANSPOSING_BROADCAST = Code(
    "transposing-broadcast",
    "Once layouts are assigned for a GPU, a broadcast keeps its operand's dimensions in order.",
    _ON_GPU + "a = f32[2,3] parameter(0)\nb = f32[3,2,4] broadcast(a), dimensions={1,0}",
)
RESHAPE_MOVES_DATA = Code(
    "reshape-moves-data",
    "Once layouts are assigned for a GPU, a reshape outside a fusion leaves each element where it is in memory.",
    _ON_GPU + "a = f32[2,3]{0,1} parameter(0)\nb = f32[6] reshape(a)",
)

_DEVICE_MEMORY_SPACE, _FAST_MEMORY_SPACE = 0, 1
_CALLS_THAT_KEEP_LAYOUT = ("LayoutConstraint", "MoveToHost", "MoveToDevice")
_FORBIDDEN_MOVES = {
    "dynamic-slice": (_DEVICE_MEMORY_SPACE, HOST_MEMORY_SPACE),
    "dynamic-update-slice": (HOST_MEMORY_SPACE, _DEVICE_MEMORY_SPACE),
}

GPU_RULES = CPU_RULES | RuleSet(module_rules=[no_deadlocks])


@GPU_RULES.operation
def layouts_are_kept(op: Operation) -> None:
    if not (op.options.layout_sensitive and op.result.is_array and _keeps_layout(op)):
        return
    for operand in op.operands:
        if not operand.shape.is_array or operand.shape.rank != op.result.rank:
            continue
        if op.options.compares_memory_spaces:
            _check_memory_space(op, operand)
        ignore = Ignore.TILES | Ignore.MEMORY_SPACE
        is_predicate = op.opcode == "select" and operand.shape.element_type is PRED
        if is_predicate or Trait.CHANGES_ELEMENT_SIZE in declaration_of(op.opcode).traits:
            ignore |= Ignore.ELEMENT_BITS
        if not same_layout(operand.shape.layout, op.result.layout, ignore):
            message = f"on a GPU {op.opcode} must keep its operands' layout, but {_layouts(op, operand)}"
            op.fail(LAYOUT_CHANGE, message, operand)


def _keeps_layout(op: Operation) -> bool:
    if op.opcode == "custom-call":
        return op.attributes.get("custom_call_target", str) in _CALLS_THAT_KEEP_LAYOUT
    return Trait.CHANGES_LAYOUT not in declaration_of(op.opcode).traits


def _check_memory_space(op: Operation, operand: Operand) -> None:
    source, destination = move = (operand.shape.layout.memory_space, op.result.layout.memory_space)
    leaves_fast_memory = source == _FAST_MEMORY_SPACE != destination
    if op.opcode in _FORBIDDEN_MOVES and (leaves_fast_memory or move == _FORBIDDEN_MOVES[op.opcode]):
        message = f"on a GPU {op.opcode} cannot move data from memory space {source} to {destination}"
        op.fail(MEMORY_SPACE_CHANGE, f"{message}, but {_layouts(op, operand)}", operand)


def _is_normalized(op: Operation) -> bool:
    return op.options.layout_sensitive and op.options.expects_normal_layouts


@GPU_RULES.operation
def broadcasts_keep_order(op: Operation) -> None:
    if op.opcode == "broadcast" and _is_normalized(op):
        dimensions = op.integers("dimensions")
        if list(dimensions) != sorted(dimensions):
            message = f"on a GPU broadcast needs its dimensions in rising order, but has {braced(dimensions)}"
            op.fail(TRANSPOSING_BROADCAST, message, at=value_of("dimensions"))


@GPU_RULES.operation
def reshapes_are_bitcasts(op: Operation) -> None:
    if op.opcode != "reshape" or op.in_fusion or not _is_normalized(op):
        return
    operand, result = op.operand(0), op.result
    shapes = (operand.shape, result)
    if any(
        not shape.is_array or shape.is_unbounded or set(shape.layout.order) != set(range(shape.rank))
        for shape in shapes
    ):
        return
    if operand.shape.element_count == result.element_count > 0 and _memory_order(shapes[0]) != _memory_order(result):
        message = f"on a GPU a reshape outside a fusion must not move data, but {_layouts(op, operand)}"
        op.fail(RESHAPE_MOVES_DATA, message, operand, at=SHAPE)


def _memory_order(shape: Shape) -> list[tuple[int, int]]:
    """Returns the size and row-major stride of each dimension in memory order, joined where they are contiguous."""
    runs: list[tuple[int, int]] = []
    for dimension in shape.layout.order:
        size, stride = shape.dims[dimension], math.prod(shape.dims[dimension + 1 :])
        if runs and math.prod(runs[-1]) == stride:
            runs[-1] = (runs[-1][0] * size, runs[-1][1])
        elif size > 1:
            runs.append((size, stride))
    return runs


def _layouts(op: Operation, operand: Operand) -> str:
    return f"{operand} is {shorten(operand.shape.text())} and the result {shorten(op.result.text())}"
