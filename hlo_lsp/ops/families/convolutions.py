"""Convolution."""

from hlo_lsp.codes import Code
from hlo_lsp.ir.shapes import UNBOUNDED, Shape, array
from hlo_lsp.ir.windows import DimLabels
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import DIM_LABELS, INT, WINDOW, one_of, optional, required, words
from hlo_lsp.ops.costs import Cost
from hlo_lsp.ops.families.common.precision import PRECISION
from hlo_lsp.ops.families.common.products import convolution_flops
from hlo_lsp.ops.families.common.sparsity import COMPRESSION, SPARSITY, check_further_operands, dense_size
from hlo_lsp.ops.families.common.windows import INVALID_WINDOW, placements, window_of
from hlo_lsp.ops.families.dots import product_type
from hlo_lsp.ops.operation import Operand, Operation, value_of
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import Trait
from hlo_lsp.text.wording import count, listing, shorten

INVALID_GROUP_COUNT = Code(
    "invalid-group-count",
    "A convolution splits either its features or its batch into groups, and the groups must be of equal size.",
    "a = f32[1,4] parameter(0)\nk = f32[2,3] parameter(1)\n"
    "b = f32[1,3] convolution(a, k), dim_labels=bf_io->bf, feature_group_count=2",
)

_FEATURE_GROUPS, _BATCH_GROUPS = "feature_group_count", "batch_group_count"


@opcode(
    "convolution",
    "input, kernel, [indices_and_scales...]",
    {
        "window": optional(
            WINDOW, "The kernel's spatial sizes, with the stride, padding and dilation.", usual_value="{size=3x3}"
        ),
        "dim_labels": required(
            DIM_LABELS,
            "The role of each dimension of input, kernel and output: b for batch, f for features, "
            "i and o for input and output features, digits for space.",
        ),
        _FEATURE_GROUPS: optional(
            INT, "The number of groups of input features that are convolved separately.", defaults=(1,)
        ),
        _BATCH_GROUPS: optional(INT, "The number of groups in the batch that are convolved separately.", defaults=(1,)),
        "convolution_kind": optional(
            one_of("fprop", "dgrad", "wgrad", "unset"),
            "Whether this is a forward pass, or one of its two gradients.",
            defaults=words("unset"),
        ),
        **PRECISION,
        **COMPRESSION,
    },
    section="conv_convolution",
    infers_shape=True,
    mixes_precision=True,
    traits=Trait.CHANGES_LAYOUT,
    cost=lambda job: Cost(convolution_flops(job.operands[0], job.operands[1], job.result, job.attributes)),
)
def convolution(op: Operation) -> Shape:
    """Slides a kernel over the input's spatial dimensions, and sums the products at each place."""
    source, kernel, labels = op.array_operand(0), op.array_operand(1), op.value("dim_labels", DimLabels)
    check_further_operands(op)
    # From here on, dimensions are in one order: batch or input features, then features, then space.
    image = _in_order(op, source, "input", labels.input, "bf")
    weights = _in_order(op, kernel, "kernel", labels.kernel, "io")
    output_places = _places(op, "output", labels.output, "bf")
    if weights.dynamic[1]:
        message = f"the kernel's output features cannot be dynamic, but {kernel.is_}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, kernel)
    features = dense_size(op, source, max(labels.input.find("f"), 0))
    _check_groups(op, source, image.dims[0], features, kernel, weights.dims[1])
    _check_features(op, source, features, kernel, dense_size(op, kernel, max(labels.kernel.find("i"), 0)))

    space = image.rank - 2
    window = window_of(op, space, f"dim_labels names {count(space, 'spatial dimension')}")
    if tuple(along.size for along in window) != weights.dims[2:]:
        written, needed = "x".join(str(along.size) for along in window), "x".join(map(_size, weights.dims[2:]))
        message = f"the window's size is {written}, but {kernel.is_}, whose spatial dimensions are {needed}"
        op.fail(INVALID_WINDOW, message, kernel, at=value_of("window"))
    sizes = [image.dims[0] // op.integer(_BATCH_GROUPS, 1), weights.dims[1]]
    sizes += (placements(op, size, along) for size, along in zip(image.dims[2:], window, strict=True))
    dynamic = [image.dynamic[0], False, *map(max, image.dynamic[2:], weights.dynamic[2:])]
    output = array(product_type(op, source, kernel), sizes, dynamic)
    return output.pick(output_places.index(place) for place in range(output.rank))


def _size(size: int) -> str:
    return "?" if size == UNBOUNDED else str(size)


def _places(op: Operation, role: str, label: str, letters: str) -> list[int]:
    """Returns where the two letters and then the digits stand. As in XLA, a letter that is left out stands first."""
    symbols = [*letters, *sorted(filter(str.isdigit, label))]
    places = [max(label.find(symbol), 0) for symbol in symbols]
    if sorted(places) != list(range(len(symbols))):
        message = f"the {role}'s labels must be {listing(symbols)} in some order, but are {shorten(label)}"
        op.fail(codes.INVALID_DIMENSION, message, at=value_of("dim_labels"))
    return places


def _in_order(op: Operation, operand: Operand, role: str, label: str, letters: str) -> Shape:
    places = _places(op, role, label, letters)
    if operand.shape.rank != len(places):
        message = f"the {role}'s labels, {shorten(label)}, name {len(places)} dimensions, but {operand.is_}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, operand)
    return operand.shape.pick(places)


def _check_groups(op: Operation, source: Operand, batch: int, features: int, kernel: Operand, produced: int) -> None:
    outputs = (kernel, "output features", produced)
    divided = {
        _FEATURE_GROUPS: [(source, "features", features), outputs],
        _BATCH_GROUPS: [(source, "batch elements", batch), outputs],
    }
    if all(op.integer(name, 1) > 1 for name in divided):
        message = f"only one of {listing(divided)} may be more than 1"
        op.fail(INVALID_GROUP_COUNT, message, at=value_of(_BATCH_GROUPS))
    for name, dimensions in divided.items():
        if (groups := op.integer(name, 1)) < 1:
            op.fail(INVALID_GROUP_COUNT, f"{name} must be positive, but is {groups}", at=value_of(name))
        for operand, what, size in dimensions:
            if size % groups or (size == UNBOUNDED and groups > 1):
                message = f"{operand.is_}, and its {_size(size)} {what} do not split into {groups} equal groups"
                op.fail(INVALID_GROUP_COUNT, message, operand, at=value_of(name))


def _check_features(op: Operation, source: Operand, features: int, kernel: Operand, taken: int) -> None:
    groups = op.integer(_FEATURE_GROUPS, 1)
    remark = ", counting what a sparse operand leaves out" if SPARSITY in op.attributes else ""
    if features // groups != taken:
        given = f"{_size(features // groups)}{' in each group' if groups > 1 else ''}"
        message = (
            f"the kernel must take the input's features, but {source.is_}, with {given}, "
            f"and {kernel.is_}, which takes {_size(taken)}{remark}"
        )
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, kernel, source)
