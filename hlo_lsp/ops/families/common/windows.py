"""Slides a window over an array."""

from hlo_lsp.codes import Code
from hlo_lsp.ir.shapes import UNBOUNDED, Shape, array
from hlo_lsp.ir.windows import Window, WindowDimension
from hlo_lsp.ops.operation import Operand, Operation, value_of
from hlo_lsp.text.wording import count

INVALID_WINDOW = Code(
    "invalid-window",
    "A window has one size for each dimension that it slides along, and its sizes, strides and dilations are positive.",
    "a = f32[1,8,1] parameter(0)\nk = f32[3,1,1] parameter(1)\n"
    "b = f32[1,6,1] convolution(a, k), window={size=3 stride=0}, dim_labels=b0f_0io->b0f",
)

_LARGEST = 2**63 - 1


def window_of(op: Operation, rank: int, reason: str, *culprits: Operand) -> tuple[WindowDimension, ...]:
    """Returns the window's dimensions, after checking them. `reason` says why there must be `rank` of them."""
    dimensions = op.value("window", Window, Window()).dimensions
    if "window" not in op.attributes and rank:
        op.fail(INVALID_WINDOW, f"{reason}, so {op.opcode} needs a window of {count(rank, 'dimension')}", *culprits)
    if len(dimensions) != rank:
        message = f"{reason}, so the window needs {count(rank, 'dimension')}, but it has {len(dimensions)}"
        op.fail(INVALID_WINDOW, message, *culprits, at=value_of("window"))
    for number, window in enumerate(dimensions):
        fields = {
            "size": window.size,
            "stride": window.stride,
            "lhs_dilate": window.base_dilation,
            "rhs_dilate": window.window_dilation,
        }
        for name, value in fields.items():
            if value < 1:
                message = f"a window's {name} must be positive, but is {value} in dimension {number}"
                op.fail(INVALID_WINDOW, message, at=value_of("window"))
    return dimensions


def placements(op: Operation, size: int, window: WindowDimension) -> int:
    """Returns in how many places the window fits along a dimension of that size."""
    if size == UNBOUNDED:
        return UNBOUNDED
    base, reach = _dilated(size, window.base_dilation), _dilated(window.size, window.window_dilation)
    padded = window.pad_low + base + window.pad_high
    if padded < 0:
        message = f"the padding {window.pad_low}_{window.pad_high} takes away more than the {base} elements there are"
        op.fail(INVALID_WINDOW, message, at=value_of("window"))
    if max(base, padded, reach) > _LARGEST:
        op.fail(INVALID_WINDOW, "this window makes a dimension too large for 64 bits", at=value_of("window"))
    return max(0, (padded - reach) // window.stride + 1)


def windowed(op: Operation, source: Operand) -> Shape:
    """Returns a shape with one element for each place of a window that slides along every dimension."""
    shape = source.shape
    window = window_of(op, shape.rank, source.is_, source)
    sizes = (placements(op, size, along) for size, along in zip(shape.dims, window, strict=True))
    return array(shape.element_type, sizes, shape.dynamic)


def _dilated(size: int, dilation: int) -> int:
    return size and (size - 1) * dilation + 1
