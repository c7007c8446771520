"""Explains which dimension is which, in convolutions, windows and dots."""

from collections.abc import Iterable, Iterator

from hlo_lsp.features.hover.markup import Inline, Item, Line, Quote, first_few
from hlo_lsp.features.hover.shapes import sized
from hlo_lsp.ir.dimension_numbers import dot_dimensions
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.windows import DimLabels, Window, WindowDimension
from hlo_lsp.module.graph import Instruction
from hlo_lsp.text.wording import shorten

DOT_ROLES = {"batch_dims": "batch", "contracting_dims": "contracted", "ragged_dims": "ragged", "group_dims": "group"}

_LABELS = {"b": "batch", "f": "features", "i": "input features", "o": "output features", "?": "unused"}


def explain_labels(labels: DimLabels, instruction: Instruction) -> Iterator[Line]:
    result = instruction.shape
    if result and result.elements:  # A library call returns scratch memory beside its output.
        result = result.elements[0]
    shapes = (_operand_shape(instruction, 0), _operand_shape(instruction, 1), result)
    written = (labels.input, labels.kernel, labels.output)
    for title, letters, shape in zip(("Input", "Kernel", "Output"), written, shapes, strict=True):
        yield _roles(title, shape, (_LABELS.get(letter, f"spatial {letter}") for letter in letters))


def explain_window(window: Window, labels: DimLabels | None, instruction: Instruction) -> Iterator[Line]:
    shape = _operand_shape(instruction, 0)

    def item(number: int, dimension: WindowDimension) -> Item:
        along = labels.input.find(str(number)) if labels else number
        title = f"Along input dimension {sized(shape, along)}" if along >= 0 else f"Along spatial dimension {number}"
        return Item(f"{title}: {', '.join(_window_facts(dimension))}")

    return first_few((item(*pair) for pair in enumerate(window.dimensions)), len(window.dimensions))


def explain_dot(instruction: Instruction) -> Iterator[Line]:
    batch: list[str] = []
    kept: list[str] = []
    for number, (side, factor) in enumerate(zip(("lhs", "rhs"), dot_dimensions(instruction.attributes), strict=True)):
        if not (shape := _operand_shape(instruction, number)):
            return
        listed = dict(zip(DOT_ROLES.values(), factor, strict=True))
        roles = [" and ".join(role for role in listed if d in listed[role]) or "kept" for d in range(shape.rank)]
        yield _roles(side, shape, roles)
        batch = ["batch"] * len(listed["batch"])
        kept += (f"from {side} {d}" for d, role in enumerate(roles) if role in ("kept", "ragged"))
    if instruction.shape and instruction.shape.rank == len(batch + kept) > 0:
        yield _roles("Result", instruction.shape, batch + kept)


def _roles(title: str, shape: Shape | None, roles: Iterable[str]) -> Item:
    named: list[Inline] = [" ", Quote(shape)] if shape else []
    dimensions = ", ".join(f"{sized(shape, number)} is {role}" for number, role in enumerate(roles))
    return Item(title, *named, shorten(f": dimension {dimensions}", 300) if dimensions else "")


def _window_facts(dimension: WindowDimension) -> Iterator[str]:
    yield f"window of {dimension.size}"
    yield f"stride {dimension.stride}"
    if dimension.pad_low or dimension.pad_high:
        yield f"padding of {dimension.pad_low} before and {dimension.pad_high} after"
    if dimension.base_dilation != 1:
        yield f"input elements spread {dimension.base_dilation} apart"
    if dimension.window_dilation != 1:
        yield f"window elements spread {dimension.window_dilation} apart"
    if dimension.is_reversed:
        yield "reversed"


def _operand_shape(instruction: Instruction, number: int) -> Shape | None:
    operand = instruction.operand(number)
    return operand.shape if operand else None
