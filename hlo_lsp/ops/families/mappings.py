"""Opcodes that apply a computation to one element, or one slice, after another."""

from collections.abc import Sequence

from hlo_lsp.codes import Code
from hlo_lsp.ir.comparison import COMPATIBLE, Ignore, contrast, same
from hlo_lsp.ir.shapes import Shape, array, tuple_of
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import BOOL, COMPUTATION, INT, INT_LIST, optional, required
from hlo_lsp.ops.costs import Cost, Job
from hlo_lsp.ops.families.common.callees import check_element_parameter, check_parameter_count, results_of
from hlo_lsp.ops.operation import Callee, Operand, Operation, value_of
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import Route
from hlo_lsp.syntax.outline import OPCODE, SHAPE
from hlo_lsp.text.wording import braced, count

SEQUENTIAL_SCAN = Code(
    "sequential-scan",
    "XLA turns a scan that is not associative into a loop before it assigns layouts, so none may be left after that.",
    "// hlo-lsp: layout-sensitive\nstep {\n  x = f32[] parameter(0)\n}\nENTRY main {\n  a = f32[4] parameter(0)\n"
    "  b = f32[4] scan(a), dimensions={0}, num_carries=0, to_apply=step\n}",
)


@opcode(
    "map",
    "operand, [others...]",
    {
        "dimensions": optional(INT_LIST, "All the dimensions, in order."),
        "to_apply": required(COMPUTATION, "Takes an element of each operand, and gives one of the result."),
    },
    section="map",
    infers_shape=True,
    may_overwrite=lambda form: [Route((), number) for number in range(form.operand_count)],
    cost=lambda job: Cost(applies={"to_apply": job.result.element_count}),
)
def map_elements(op: Operation) -> Shape:
    """Applies a computation on scalars to each element of its operands."""
    model, *others = operands = op.array_operands()
    for other in others:
        # A scalar stands for a whole array only among operands of its own type.
        if not (model.shape.element_type.alike(other.shape.element_type) and 0 in (model.shape.rank, other.shape.rank)):
            op.check_same_dims(model, other)
        elif other.shape.rank:
            model = other
    every_dimension = tuple(range(model.shape.rank))
    if op.declared is None and op.attributes.get("dimensions", tuple) != every_dimension:
        message = f"{model.is_}, so a map without a result shape needs dimensions={braced(every_dimension)}"
        op.fail(codes.INVALID_DIMENSION, message, model, at=value_of("dimensions"))
    callee = op.known_callee("to_apply")
    if callee is None:
        return model.shape.with_type(op.array_result().element_type).with_layout(None)
    check_parameter_count(op, callee, len(operands))
    for operand in operands:
        check_element_parameter(op, operand, callee, operand.number, op.tolerance)
    if not callee.result.is_scalar:
        op.fail(codes.CALLEE_MISMATCH, f"map needs {callee} to return a scalar, but it returns {callee.result}", callee)
    return model.shape.with_type(callee.result.element_type).with_layout(None)


def _scan_tolerance(op: Operation) -> Ignore:
    ignore = Ignore.LAYOUT if op.options.layout_sensitive else COMPATIBLE
    return ignore | Ignore.PRECISION if op.options.allow_mixed_precision else ignore


def _scan_cost(job: Job) -> Cost:
    """Counts one run of the callee for each slice, since it takes whole slices."""
    has_input = len(job.operands) > job.value("num_carries", int)
    stepped = job.operands[0] if has_input else job.first_result
    return Cost(applies={"to_apply": stepped.dims[job.value("dimensions", tuple)[0]]})


@opcode(
    "scan",
    "inputs..., [carries...]",
    {
        "dimensions": required(INT_LIST, "The one dimension to step along."),
        "num_carries": required(INT, "How many of the last operands and results are carried from step to step."),
        "to_apply": required(
            COMPUTATION,
            "Takes a slice of each input and the carries, and gives a slice of each output and new carries.",
        ),
        "is_reverse": optional(BOOL, "Whether to step from the end to the start."),
        "is_associative": optional(BOOL, "Whether the steps may be regrouped, and so run in parallel."),
    },
    section="scan",
    infers_shape=True,
    mixes_precision=True,
    compare=_scan_tolerance,
    cost=_scan_cost,
)
def scan(op: Operation) -> Shape:
    """Steps along one dimension with a running state, and gives the outputs of all the steps and the last state."""
    dimension, carried, step = op.only_dimension(), op.integer("num_carries"), op.known_callee("to_apply")
    if op.options.layout_sensitive and not op.flag("is_associative"):
        op.fail(SEQUENTIAL_SCAN, "only a scan with is_associative=true can remain once layouts are assigned", at=OPCODE)
    if step is None:
        return _scan_by_shapes(op, dimension, carried)
    check_parameter_count(op, step, len(op.operands))
    returned = results_of(step.result)
    if not 0 <= carried <= min(len(op.operands), len(returned)):
        given = f"{count(len(op.operands), 'operand')} and {step} returns {count(len(returned), 'value')}"
        op.fail(codes.INVALID_ATTRIBUTE, f"num_carries is {carried}, but there are {given}", at=value_of("num_carries"))
    inputs = [op.array_operand(number) for number in range(len(op.operands) - carried)]
    slices, carries = returned[: len(returned) - carried], returned[len(returned) - carried :]
    steps = _step_count(op, dimension, inputs, slices)
    _check_step(op, step, dimension, len(inputs), carries)

    results = [_stacked(op, step, number, dimension, steps) for number in range(len(slices))] + list(carries)
    return results[0] if len(results) == 1 and not (op.declared or step.result).is_tuple else tuple_of(results)


def _scan_by_shapes(op: Operation, dimension: int, carried: int) -> Shape:
    """Returns the shape whatever the step is: each output has a slice for each step, and carries keep theirs."""
    declared = results_of(op.result)
    if not 0 <= carried <= min(len(op.operands), len(declared)):
        given = f"{count(len(op.operands), 'operand')} and {count(len(declared), 'result')}"
        op.fail(codes.INVALID_ATTRIBUTE, f"num_carries is {carried}, but there are {given}", at=value_of("num_carries"))
    inputs = [op.array_operand(number) for number in range(len(op.operands) - carried)]
    outputs = declared[: len(declared) - carried]
    steps = _step_count(op, dimension, inputs, outputs)
    for number, output in enumerate(outputs):
        if output.dims[dimension : dimension + 1] != (steps,):
            message = f"output {number} needs a slice for each step, {steps} in dimension {dimension}, but is {output}"
            op.fail(codes.RESULT_SHAPE_MISMATCH, message, at=SHAPE)
    results = [*outputs, *(carry.shape for carry in op.operands[len(inputs) :])]
    return tuple_of(results) if op.result.is_tuple else results[0]


def _stacked(op: Operation, step: Callee, number: int, dimension: int, steps: int) -> Shape:
    """Returns the shape of one output, which has a slice from each step."""
    piece = results_of(step.result)[number]
    if not piece.is_array or piece.rank < dimension:
        message = f"{step} returns {piece} as output {number}, which cannot be stacked along dimension {dimension}"
        op.fail(codes.CALLEE_MISMATCH, message, step)
    sizes, dynamic = list(piece.dims), list(piece.dynamic)
    sizes.insert(dimension, steps)
    dynamic.insert(dimension, False)
    output = array(piece.element_type, sizes, dynamic)
    declared = next(iter(results_of(op.declared)[number:]), None) if op.declared else None
    if declared is None or not same(declared, output):
        return output
    # Along the scanned dimension the size may be a bound, but `?` does not stand for any size.
    if declared.dims[dimension] != steps:
        message = f"output {number} has one slice for each step, which makes {output}, but is declared as {declared}"
        op.fail(codes.RESULT_SHAPE_MISMATCH, message, at=SHAPE)
    dynamic[dimension] = declared.dynamic[dimension]
    return array(piece.element_type, sizes, dynamic)


def _step_count(op: Operation, dimension: int, inputs: Sequence[Operand], slices: Sequence[Shape]) -> int:
    for source in inputs:
        op.check_dimensions_of(source, "dimensions")
        if source.shape.dims[dimension] != inputs[0].shape.dims[dimension]:
            message = f"scan needs inputs of one size in dimension {dimension}, but {inputs[0].is_} and {source.is_}"
            op.fail(codes.OPERAND_SHAPE_MISMATCH, message, source, inputs[0])
    if inputs:
        return inputs[0].shape.dims[dimension]
    if not slices:
        message = "scan needs an input or an output to step along, but has only carries"
        op.fail(codes.INVALID_ATTRIBUTE, message, at=value_of("num_carries"))
    if op.declared is None:
        op.fail(codes.MISSING_SHAPE, "a scan without inputs needs its result shape written before it")
    first = next(iter(results_of(op.declared)), op.declared)
    if not 0 <= dimension < first.rank:
        message = f"this scan steps along dimension {dimension}, but its first output is declared as {first}"
        op.fail(codes.INVALID_DIMENSION, message, at=SHAPE)
    return first.dims[dimension]


def _check_step(op: Operation, step: Callee, dimension: int, input_count: int, carries: Sequence[Shape]) -> None:
    ignore = _scan_tolerance(op)
    for operand, parameter in zip(op.operands, step.parameters, strict=True):
        passed, what = operand.shape, str(operand)
        if operand.number < input_count:
            passed, what = passed.pick(d for d in range(passed.rank) if d != dimension), f"each slice of {operand}"
        if not same(passed, parameter, ignore):
            given, taken, remark = contrast(passed, parameter, ignore)
            message = f"{what} is {given}, but parameter {operand.number} of {step} is {taken}{remark}"
            op.fail(codes.CALLEE_MISMATCH, message, operand, step)
    for number, (parameter, carry) in enumerate(zip(step.parameters[input_count:], carries, strict=True)):
        if not same(parameter, carry, ignore):
            taken, returned, remark = contrast(parameter, carry, ignore)
            message = f"{step} takes carry {number} as {taken}, but returns it as {returned}{remark}"
            op.fail(codes.CALLEE_MISMATCH, message, step)
