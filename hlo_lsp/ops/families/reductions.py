"""Opcodes that combine many elements into one with a computation."""

import math
from collections.abc import Sequence

from hlo_lsp.ir.comparison import COMPATIBLE, same, same_dims
from hlo_lsp.ir.shapes import Shape, tuple_of
from hlo_lsp.ir.windows import Window
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import COMPUTATION, INT_LIST, WINDOW, optional, required
from hlo_lsp.ops.costs import Cost, Job
from hlo_lsp.ops.families.common.callees import (
    ANY_PRECISION,
    check_element_parameter,
    check_parameter_count,
    check_predicate,
    check_reducer,
    results_of,
)
from hlo_lsp.ops.families.common.windows import windowed
from hlo_lsp.ops.operation import Operand, Operation
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import Trait
from hlo_lsp.syntax.outline import ARGUMENTS, SHAPE
from hlo_lsp.text.wording import braced

_REDUCER = required(COMPUTATION, "Takes the running values and an element of each input, and gives the new values.")
_WINDOW = optional(WINDOW, "The window's size in each dimension, with its stride, padding and dilation.")


def _inputs_and_initial_values(op: Operation) -> tuple[list[Operand], list[Operand]]:
    half, odd = divmod(len(op.operand_shapes), 2)
    if odd or not half:
        message = f"{op.opcode} takes its inputs and then an initial value for each, but has {2 * half + odd} in all"
        op.fail(codes.OPERAND_COUNT, message, at=ARGUMENTS)
    operands = op.array_operands()
    inputs, initial_values = operands[:half], operands[half:]
    for source, initial in zip(inputs, initial_values, strict=True):
        op.check_same_dims(inputs[0], source)
        _check_initial_value(op, initial, source)
    return inputs, initial_values


def _check_initial_value(op: Operation, initial: Operand, source: Operand) -> None:
    op.scalar_operand(initial.number, f"the initial value for {source}")
    if initial.shape.is_buffer:
        op.fail(codes.OPERAND_KIND, f"{op.opcode} cannot start from a buffer, but {initial.is_}", initial)
    op.check_same_type(source, initial)


def _totals(op: Operation, inputs: Sequence[Operand], initial_values: Sequence[Operand]) -> Shape:
    """Returns the reducer's result. One that is unknown must give the shapes of the initial values."""
    reducer = op.known_callee("to_apply")
    if reducer is None:
        totals = [initial.shape for initial in initial_values]
        return tuple_of(totals) if totals[1:] or len(op.result.elements) == 1 else totals[0]
    check_reducer(op, reducer, inputs)
    # Operands of mixed precision are a fault of their own for reduce, and no reducer would mend it.
    precisions = {operand.shape.element_type for operand in op.operands if operand.shape.element_type.is_float}
    if not op.options.allow_mixed_precision and (len(precisions) < 2 or op.opcode != "reduce"):
        for operand in op.operands:
            check_element_parameter(op, operand, reducer, operand.number, COMPATIBLE)
    return reducer.result


def _packed_like(totals: Shape, results: Sequence[Shape]) -> Shape:
    return tuple_of(results) if totals.is_tuple else results[0]


def _reduce_cost(job: Job) -> Cost:
    return Cost(applies={"to_apply": max(0, job.operands[0].element_count - job.first_result.element_count)})


@opcode(
    "reduce",
    "inputs..., initial_values...",
    {"dimensions": required(INT_LIST, "The dimensions to combine, which the result lacks."), "to_apply": _REDUCER},
    section="reduce",
    infers_shape=True,
    traits=Trait.CHANGES_LAYOUT,
    cost=_reduce_cost,
)
def reduce(op: Operation) -> Shape:
    """Combines all the elements along some dimensions into one. Several inputs are reduced together, to a tuple."""
    inputs, initial_values = _inputs_and_initial_values(op)
    source, reduced = inputs[0].shape, op.check_dimensions_of(inputs[0], "dimensions")
    totals = _totals(op, inputs, initial_values)
    kept = source.pick(dimension for dimension in range(source.rank) if dimension not in reduced)
    shape = _packed_like(totals, [kept.with_type(total.element_type) for total in results_of(totals)])
    if op.declared and op.declared.is_array and shape.is_array and not same_dims(op.declared, shape):
        message = (
            f"{inputs[0].is_}, so reducing the dimensions {braced(reduced)} gives {shape}, "
            f"but this {op.opcode} is declared as {op.declared}"
        )
        op.fail(codes.RESULT_SHAPE_MISMATCH, message, inputs[0], at=SHAPE, expected=shape)
    return shape


def _steps_in_window(job: Job) -> int:
    window = job.attributes.get("window", Window) or Window()
    return max(0, math.prod(along.size for along in window.dimensions) - 1)


def _reduce_window_cost(job: Job) -> Cost:
    return Cost(applies={"to_apply": job.first_result.element_count * _steps_in_window(job)})


@opcode(
    "reduce-window",
    "inputs..., initial_values...",
    {"window": _WINDOW, "to_apply": _REDUCER},
    section="reducewindow",
    infers_shape=True,
    mixes_precision=True,
    cost=_reduce_window_cost,
)
def reduce_window(op: Operation) -> Shape:
    """Slides a window over its inputs, and combines the elements under it at each place, as pooling does."""
    inputs, initial_values = _inputs_and_initial_values(op)
    results = [
        windowed(op, source).with_type(initial.shape.element_type)
        for source, initial in zip(inputs, initial_values, strict=True)
    ]
    shape = _packed_like(_totals(op, inputs, initial_values), results)
    if op.declared is None and shape.is_tuple:
        op.fail(codes.MISSING_SHAPE, f"a reduce-window that gives a tuple needs its shape written before it: {shape}")
    return shape


def _select_and_scatter_cost(job: Job) -> Cost:
    windows = job.operands[1].element_count
    return Cost(applies={"select": windows * _steps_in_window(job), "scatter": windows})


@opcode(
    "select-and-scatter",
    "operand, source, initial_value",
    {
        "window": _WINDOW,
        "select": required(COMPUTATION, "Tells whether the first of two elements under the window is to be picked."),
        "scatter": required(COMPUTATION, "Combines the values that land on one element."),
    },
    section="selectandscatter",
    infers_shape=True,
    cost=_select_and_scatter_cost,
)
def select_and_scatter(op: Operation) -> Shape:
    """Picks one element at each place of a window, and sends that place's source value there.

    It is the gradient of max pooling.
    """
    operand, source, initial = op.array_operands()
    op.check_same_type(operand, source)
    _check_initial_value(op, initial, source)
    places = windowed(op, operand)
    if not same(source.shape, places, ANY_PRECISION):
        message = f"the source needs an element for each place of the window on {operand}, {places}, but {source.is_}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, source, operand, expected=places)
    if select := op.known_callee("select"):
        check_parameter_count(op, select, 2)
        check_predicate(op, select, "select computation")
        for number in range(2):
            check_element_parameter(op, operand, select, number)
    if scatter := op.known_callee("scatter"):
        check_reducer(op, scatter, [source])
    return operand.shape
