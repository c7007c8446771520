"""The FLOPs of dots and convolutions, whether an opcode or a library computes them."""

import math
from collections.abc import Iterable

from hlo_lsp.ir.attributes import Attributes
from hlo_lsp.ir.dimension_numbers import Factor
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.windows import DimLabels, Window, WindowDimension
from hlo_lsp.ops.costs import MULTIPLY_ADD

_MOST_STEPS = 100_000


def dot_flops(lhs: Shape, contracting: Iterable[int], result: Shape) -> int:
    return MULTIPLY_ADD * result.element_count * lhs.pick(contracting).element_count


def ragged_dot_flops(lhs: Shape, rhs: Shape, roles: Factor) -> int:
    """Returns the FLOPs: each element of lhs is in one group, and so meets one row of rhs, however groups are cut."""
    return MULTIPLY_ADD * lhs.element_count * rhs.pick(roles.free(rhs.rank)).element_count


def convolution_flops(source: Shape, kernel: Shape, output: Shape, attributes: Attributes) -> int | None:
    """Returns the FLOPs, or None if they cannot be counted. Products with padding, or with the holes of a dilated
    input, do not count.
    """
    labels = attributes.get("dim_labels", DimLabels)
    if labels is None:
        return None
    features = _extent(source, labels.input, "f?") // (attributes.get("feature_group_count", int) or 1)
    flops = MULTIPLY_ADD * features * _extent(output, labels.output, "bf?")
    window = attributes.get("window", Window) or Window()
    for digit in filter(str.isdigit, labels.input):
        taps, places = _extent(kernel, labels.kernel, digit), _extent(output, labels.output, digit)
        if min(taps, places) > _MOST_STEPS:
            return None
        flops *= _meetings(_extent(source, labels.input, digit), taps, places, window.dimensions[int(digit)])
    return flops


def _extent(shape: Shape, labels: str, wanted: str) -> int:
    return math.prod(size for size, label in zip(shape.dims, labels, strict=True) if label in wanted)


def _meetings(length: int, taps: int, places: int, window: WindowDimension) -> int:
    """Returns how many pairs of a kernel's tap and an output's place fall on an input's element, in one dimension."""
    (fewer, outer_step), (more, step) = sorted([(taps, window.window_dilation), (places, window.stride)])
    spacing = window.base_dilation
    last = (length - 1) * spacing
    common = math.gcd(step, spacing)
    period = spacing // common
    total = 0
    for number in range(fewer):
        # Count each n below `more` for which start + n * step is a multiple of the spacing, from 0 to `last`.
        start = number * outer_step - window.pad_low
        if start % common == 0:
            phase = -start // common * pow(step // common, -1, period)
            low, high = max(0, -(start // step)), min(more - 1, (last - start) // step)
            total += len(range(low + (phase - low) % period, high + 1, period))
    return total
