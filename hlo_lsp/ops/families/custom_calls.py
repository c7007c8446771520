"""The opcode that calls code outside the module."""

from dataclasses import replace

from hlo_lsp.ir.attributes import TypedLiteral, Word
from hlo_lsp.ir.comparison import Ignore, contrast, same
from hlo_lsp.ir.elements import U64
from hlo_lsp.ir.literals import literal_fault
from hlo_lsp.ir.shapes import Shape, array
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import (
    BOOL,
    COMPUTATION,
    COMPUTATIONS,
    DIM_LABELS,
    INT,
    LITERAL,
    SHAPES,
    STRING,
    WINDOW,
    one_of,
    optional,
    required,
    words,
)
from hlo_lsp.ops.families.common.aliasing import ALIASING_ATTRIBUTES, aliased_pairs, check_aliasing
from hlo_lsp.ops.families.common.libraries import custom_call_cost
from hlo_lsp.ops.families.common.precision import OPERAND_PRECISION
from hlo_lsp.ops.families.values import INVALID_LITERAL
from hlo_lsp.ops.operation import Operation, value_of
from hlo_lsp.ops.registry import exactly, opcode
from hlo_lsp.ops.traits import Trait, as_aliased
from hlo_lsp.syntax.outline import Part
from hlo_lsp.text.wording import count

_CONSTRAINTS = "operand_layout_constraints"
_API_VERSIONS = ("TYPED_FFI", "ORIGINAL", "STATUS_RETURNING", "STATUS_RETURNING_UNIFIED")
_API_VERSION = one_of(*(f"API_VERSION_{version}" for version in _API_VERSIONS), any_case=True)
_UNSPECIFIED = Word("API_VERSION_UNSPECIFIED")
"""The rule refuses this value, so that its message can say where it comes from."""


@opcode(
    "custom-call",
    "[arguments...]",
    {
        "custom_call_target": required(STRING, "The name under which the code to run is registered."),
        "api_version": optional(
            replace(_API_VERSION, accepts=lambda value: value == _UNSPECIFIED or _API_VERSION.accepts(value)),
            "The calling convention of the target.",
            defaults=words("api_version_original"),
        ),
        "custom_call_has_side_effect": optional(BOOL, "Whether the call must run even if its result is unused."),
        _CONSTRAINTS: optional(
            SHAPES, "The shape of each operand, with the layout that the target needs.", defaults=()
        ),
        **ALIASING_ATTRIBUTES,
        "to_apply": optional(COMPUTATION, "A computation for the target to use."),
        "called_computations": optional(COMPUTATIONS, "Computations for the target to use."),
        "schedule": optional(
            one_of("SCHEDULE_NONE", "SCHEDULE_LATEST", "SCHEDULE_EARLIEST", any_case=True),
            "Asks the scheduler to run the call as early or as late as it can.",
            defaults=words("schedule_none"),
        ),
        "literal": optional(LITERAL, "A constant for the target, written after its shape."),
        "window": optional(WINDOW, "The window, for a target that convolves.", defaults=()),
        "dim_labels": optional(DIM_LABELS, "The role of each dimension, for a target that convolves."),
        "feature_group_count": optional(
            INT, "The number of feature groups, for a target that convolves.", defaults=(1,)
        ),
        "batch_group_count": optional(INT, "The number of batch groups, for a target that convolves.", defaults=(1,)),
        "padding_type": optional(
            one_of("PADDING_VALID", "PADDING_SAME", "PADDING_INVALID"),
            "How a dynamic convolution pads its input.",
            defaults=words("padding_invalid"),
        ),
        **OPERAND_PRECISION,
    },
    section="customcall",
    mixes_precision=True,
    compare=exactly,
    traits=Trait.CARRIES_BUFFERS | Trait.WRITES_BUFFERS,
    overwrites=as_aliased,
    cost=custom_call_cost,
)
def custom_call(op: Operation) -> Shape:
    """Calls code outside the module, such as a library routine or a hand-written kernel, by its name."""
    target = op.value("custom_call_target", str)
    _check_literal(op)
    if _CONSTRAINTS in op.attributes:
        _check_layout_constraints(op)
    _check_aliases(op, target)
    if target == "GetRngSeed":
        if op.operand_shapes:
            message = f"GetRngSeed takes no operands, but has {len(op.operand_shapes)}"
            op.fail(codes.OPERAND_COUNT, message, at=Part("operand", 0))
        op.check_result(array(U64), op.tolerance)
    if op.attributes.values.get("api_version") == _UNSPECIFIED:
        message = (
            f"XLA's parser refuses {_UNSPECIFIED.text}, though XLA prints it for some modules, as from PyTorch/XLA; "
            f"delete the attribute, or silence this with --disable {codes.INVALID_ATTRIBUTE.name}"
        )
        op.fail(codes.INVALID_ATTRIBUTE, message, at=value_of("api_version"))
    return op.result


def _check_literal(op: Operation) -> None:
    for shape, data in op.value("literal", TypedLiteral, TypedLiteral(())).arrays:
        is_sound = shape.is_readable and sorted(shape.layout.order) == list(range(shape.rank))
        if fault := literal_fault(data, shape) if is_sound else f"there is no literal of shape {shape!r}":
            op.fail(INVALID_LITERAL, fault, at=value_of("literal"))


def _check_layout_constraints(op: Operation) -> None:
    constraints: tuple[Shape, ...] = op.value(_CONSTRAINTS, tuple)
    at = value_of(_CONSTRAINTS)
    if len(constraints) != len(op.operand_shapes):
        listed, given = count(len(constraints), "shape"), count(len(op.operand_shapes), "operand")
        op.fail(codes.INVALID_ATTRIBUTE, f"{_CONSTRAINTS} lists {listed}, but this {op.opcode} has {given}", at=at)
    for operand, constraint in zip(op.operands, constraints, strict=True):
        if not same(constraint, operand.shape):
            listed, given, remark = contrast(constraint, operand.shape)
            message = f"{_CONSTRAINTS} gives operand {operand.number} as {listed}, but {operand} is {given}{remark}"
            op.fail(codes.INVALID_ATTRIBUTE, message, operand, at=at)
        if not constraint.is_readable:
            message = f"the layout in {constraint!r} does not fit its dimensions"
            op.fail(codes.INVALID_ATTRIBUTE, message, at=at)


def _check_aliases(op: Operation, target: str) -> None:
    if op.attributes.frontend("xla_skip_custom_call_alias_shape_check") is not None:
        # XLA then looks no further than the indices of the first alias.
        next(aliased_pairs(op), None)
        return
    ignore = op.exactness | Ignore.BUFFER if target in ("Pin", "Unpin") else op.exactness
    check_aliasing(op, lambda shape: ignore | Ignore.MEMORY_SPACE if _is_one_element(shape) else ignore)


def _is_one_element(shape: Shape) -> bool:
    return shape.is_array and shape.element_count == 1
