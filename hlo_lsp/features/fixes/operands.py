"""Fixes that put a `convert` or a `broadcast` between an instruction and its operand."""

from collections.abc import Iterator
from itertools import islice

from hlo_lsp.features.common.local_style import Edit, brief, fresh_name, line_before, sigil
from hlo_lsp.features.fixes.context import Fix, FixContext
from hlo_lsp.ir.comparison import same_dims
from hlo_lsp.ir.elements import ElementType
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops import codes
from hlo_lsp.ops.traits import Trait
from hlo_lsp.syntax.statements import Anonymous
from hlo_lsp.text.positions import Range, Span


def convert_operand(context: FixContext) -> Iterator[Fix | None]:
    """Of two operands that disagree, either may be converted: best the one that differs from the result."""
    node, wanted, (kind, number) = context.node, context.violation.expected, context.violation.at
    if not (isinstance(node, Instruction) and wanted and kind == "operand" and isinstance(number, int)):
        return
    operands = node.operands()
    found = operand.shape if (operand := node.operand(number)) else None
    if not (found and found.is_array and wanted.is_array and same_dims(found, wanted)):
        return
    choices = [(number, wanted.element_type)]
    if context.violation.code in (codes.OPERAND_TYPE_MISMATCH, codes.MIXED_PRECISION):
        related = [place.node for place in context.violation.related if place.node is not operand]
        others = (n for n, other in enumerate(operands) if other in related and _has_type(other, wanted.element_type))
        choices += [(other, found.element_type) for other in islice(others, 1)]
    choices.sort(key=lambda choice: not _has_type(node, choice[1]))
    for rank, (number, element_type) in enumerate(choices):
        yield _conversion(context, node, number, element_type, is_preferred=not rank)


def _has_type(instruction: Instruction | None, element_type: ElementType) -> bool:
    return bool(instruction and instruction.shape and instruction.shape.element_type is element_type)


def _conversion(
    context: FixContext, user: Instruction, number: int, to: ElementType, *, is_preferred: bool
) -> Fix | None:
    operand = user.operand(number)
    if not (operand and operand.shape) or _has_type(operand, to):
        return None
    shape = operand.shape.with_type(to)
    return _through(context, user, number, "convert", shape, suffix=str(to), is_preferred=is_preferred)


def broadcast_scalar(context: FixContext) -> Iterator[Fix | None]:
    """Unlike NumPy, HLO does not broadcast a scalar by itself."""
    user = context.node
    if not (isinstance(user, Instruction) and context.violation.code is codes.OPERAND_SHAPE_MISMATCH):
        return
    if not (user.declaration and Trait.ELEMENTWISE in user.declaration.traits):
        return
    shapes = {n: each.shape for n, each in enumerate(user.operands()) if each and each.shape and each.shape.is_array}
    full = next((shape for shape in shapes.values() if shape.rank), None)
    if full is None or full.is_unbounded:
        return
    blamed = [place.node for place in context.violation.related]
    for number, shape in shapes.items():
        if not shape.rank and (number == context.violation.at.key or user.operand(number) in blamed):
            wanted = full.with_type(shape.element_type)
            yield _through(context, user, number, "broadcast", wanted, suffix="broadcast", attributes=", dimensions={}")


def _through(
    context: FixContext,
    user: Instruction,
    number: int,
    opcode: str,
    shape: Shape,
    *,
    suffix: str,
    attributes: str = "",
    is_preferred: bool = True,
) -> Fix | None:
    """Leads an operand through a new instruction. One that is nested in another can take no attributes."""
    operand = user.operand(number)
    if operand is None or number >= len(context.spans.operands):
        return None
    spans = context.spans.operands[number]
    title = f"{opcode.capitalize()} {operand} to {brief(shape)}"
    head = f"{context.shape_text(shape)} {opcode}("
    if isinstance(user.name, Anonymous) or isinstance(operand.name, Anonymous):
        opening, closing = Span(spans.whole.start, spans.whole.start), Span(spans.whole.end, spans.whole.end)
        return context.fix(title, (opening, head), (closing, ")"), is_preferred=is_preferred)
    name = sigil(user) + fresh_name(user.computation, f"{operand.name}.{suffix}")
    use = f"{context.shape_text(shape, spans.shape)} {name}" if spans.shape else name
    fix = context.fix(title, (spans.whole, use), is_preferred=is_preferred)
    at = context.region.range_of(user, context.spans.whole).start
    argument = " ".join(span.of(context.text) for span in (spans.shape, spans.name) if span)
    definition = f"{name} = {head}{argument}){attributes}"
    insertion = line_before(context.document, context.region, at, definition) or Edit(Range(at, at), f"{definition} ")
    return fix and fix._replace(edits=(insertion, *fix.edits))
