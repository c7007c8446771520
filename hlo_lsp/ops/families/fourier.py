"""The Fourier transform."""

import math

from hlo_lsp.ir.elements import C64, C128, F32, F64, ElementKind
from hlo_lsp.ir.shapes import UNBOUNDED, Shape, array
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import INT_LIST, one_of, required
from hlo_lsp.ops.costs import MULTIPLY_ADD, Cost, Job
from hlo_lsp.ops.operation import Operand, Operation, value_of
from hlo_lsp.ops.registry import opcode
from hlo_lsp.text.wording import braced

_COMPLEX_OF = {F32: C64, F64: C128}


def _fft_cost(job: Job) -> Cost:
    """Counts a complex product, which is four multiply-adds, for each element and stage."""
    stages = math.prod(length.bit_length() - 1 for length in job.value("fft_length", tuple))
    return Cost(4 * MULTIPLY_ADD * max(stages, 0) * job.operands[0].element_count)


@opcode(
    "fft",
    "operand",
    {
        "fft_type": required(
            one_of("FFT", "IFFT", "RFFT", "IRFFT"), "The transform: I for the inverse, R for that of a real signal."
        ),
        "fft_length": required(INT_LIST, "The signal's size in each of the last one to three dimensions."),
    },
    section="fft",
    infers_shape=True,
    cost=_fft_cost,
)
def fft(op: Operation) -> Shape:
    """The discrete Fourier transform over the last dimensions. A real signal of size n has n / 2 + 1 frequencies."""
    source, kind, lengths = op.array_operand(0), op.word("fft_type"), op.integers("fft_length")
    shape, at = source.shape, value_of("fft_length")
    if not 1 <= len(lengths) <= 3:
        op.fail(codes.INVALID_ATTRIBUTE, f"fft works on 1 to 3 dimensions, but fft_length lists {len(lengths)}", at=at)
    if len(lengths) > shape.rank:
        message = f"fft_length lists more dimensions than the operand has: {len(lengths)}, but {source.is_}"
        op.fail(codes.INVALID_ATTRIBUTE, message, source, at=at)
    if kind != "RFFT":
        op.check_kind(source, [ElementKind.COMPLEX], f"elements for {kind}")
    elif shape.element_type not in _COMPLEX_OF:
        op.fail(codes.UNSUPPORTED_TYPE, f"fft needs f32 or f64 elements for RFFT, but {source.is_}", source)
    if kind in ("FFT", "IFFT"):
        return shape

    if min(lengths) < 0:
        op.fail(codes.INVALID_ATTRIBUTE, f"fft_length cannot be negative, but is {braced(lengths)}", at=at)
    *outer, length = lengths
    frequencies = length // 2 + 1
    if kind == "RFFT":
        _check_sizes(op, source, lengths, unbounded_from=0)
        return _with_last(shape, frequencies if length else shape.dims[-1]).with_type(_COMPLEX_OF[shape.element_type])
    is_empty = length == shape.dims[-1] == 0
    _check_sizes(op, source, (*outer, 0 if is_empty else frequencies), unbounded_from=len(outer))
    return _with_last(shape, length).with_type(shape.element_type.component)


def _check_sizes(op: Operation, source: Operand, needed: tuple[int, ...], unbounded_from: int) -> None:
    """Checks that the operand ends in these sizes. From the place `unbounded_from` on, `?` will do too."""
    for place, size in enumerate(source.shape.dims[-len(needed) :]):
        if size != needed[place] and not (size == UNBOUNDED and place >= unbounded_from):
            transform = f"{op.word('fft_type')} with fft_length={braced(op.integers('fft_length'))}"
            message = f"{transform} needs an operand that ends in the sizes {braced(needed)}, but {source.is_}"
            op.fail(codes.OPERAND_SHAPE_MISMATCH, message, source)


def _with_last(shape: Shape, size: int) -> Shape:
    is_bounded = shape.dynamic[-1] and shape.dims[-1] != UNBOUNDED
    return array(shape.element_type, (*shape.dims[:-1], size), (*shape.dynamic[:-1], is_bounded), shape.layout)
