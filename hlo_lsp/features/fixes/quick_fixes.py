"""Quick fixes. Each reads what a violation carries, and keeps to the style of the text around it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from hlo_lsp.document.document import Document
from hlo_lsp.features.common.local_style import Edit
from hlo_lsp.features.fixes.attribute_guesses import better_dimensions, likely_values
from hlo_lsp.features.fixes.context import Fix, FixContext, sites
from hlo_lsp.features.fixes.dots import add_dot_dimensions, change_dot_dimensions, lacks_contraction
from hlo_lsp.features.fixes.operands import broadcast_scalar, convert_operand
from hlo_lsp.features.fixes.shape_edits import with_layouts_of
from hlo_lsp.features.fixes.silencing import silence
from hlo_lsp.ir.attributes import Signature
from hlo_lsp.ir.comparison import same
from hlo_lsp.ir.shapes import tuple_of
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops import codes
from hlo_lsp.ops.catalog import exactly, find_opcode
from hlo_lsp.ops.families.values import INVALID_LITERAL
from hlo_lsp.ops.operation import value_of
from hlo_lsp.ops.removed import REMOVED_OPCODES
from hlo_lsp.syntax.outline import ARGUMENTS, OPCODE, SHAPE, outline_operation, span_of
from hlo_lsp.syntax.parser import read_statements
from hlo_lsp.syntax.spaces import ODD_SPACE, odd_spaces
from hlo_lsp.syntax.statements import Anonymous
from hlo_lsp.syntax.token_stream import TokenKind, arrays_in, tokens_of, trimmed, within
from hlo_lsp.text.positions import Range, Span, position_at
from hlo_lsp.text.wording import shorten
from hlo_lsp.verify.names import intended_name
from hlo_lsp.verify.rules.header import ENTRY_LAYOUT_MISMATCH
from hlo_lsp.verify.statements import SYNTAX_ERROR
from hlo_lsp.verify.structure import OUTDATED_SIGNATURE

_MOST_DIAGNOSTICS = 10
_ENTRY_LAYOUT = "entry_computation_layout"


def quick_fixes(document: Document, where: Range) -> list[Fix]:
    """For the diagnostics on the lines of the range. Those that mend come before those that only silence."""
    found = list(islice(sites(document, where.start.line, where.end.line), _MOST_DIAGNOSTICS))
    mending = [fix for context in found for mend in _MENDERS for fix in mend(context) if fix]
    silencing = {fix.title: fix for context in found for fix in silence(context) if fix}
    return [*mending, *silencing.values()]


# Shapes


def _set_shape(context: FixContext) -> Iterator[Fix | None]:
    node, shape, at = context.node, context.violation.expected, context.violation.at
    if not (shape and at.kind in ("shape", "operand shape") and context.span):
        return
    if not isinstance(node, Instruction):
        title = f"Change the signature's {'result' if at == SHAPE else f'parameter {at.key}'} to"
    elif at == SHAPE:
        if lacks_contraction(context):
            return
        title, declaration = "Change the shape to", find_opcode(node.statement.opcode)
        if node.statement.shape and declaration and declaration.compare is not exactly:
            shape = with_layouts_of(node.statement.shape, shape)
    else:
        title = "Change the operand's written shape to"
    text = context.shape_text(shape, context.span)
    yield context.fix(f"{title} {shorten(' '.join(text.split()), 60)}", (context.span, text))


def _update_signature(context: FixContext) -> Iterator[Fix | None]:
    if context.violation.code is OUTDATED_SIGNATURE and context.violation.at == ARGUMENTS and context.spans.arguments:
        parameters = [
            f"{f'p{number}' if isinstance(parameter.name, Anonymous) else parameter.name}: {context.shape_text(shape)}"
            for number, parameter in enumerate(context.node.computation.parameters())
            if (shape := parameter.shape)
        ]
        yield context.fix("Update the signature's parameters", (context.spans.arguments, ", ".join(parameters)))


def _update_entry_layout(context: FixContext) -> Iterator[Fix | None]:
    module = context.region.module
    header, entry, stated = module.header(), module.entry(), module.attributes().get(_ENTRY_LAYOUT, Signature)
    if not (
        context.violation.code is ENTRY_LAYOUT_MISMATCH and header and stated and entry and (actual := entry.signature)
    ):
        return
    context = replace(context, violation=replace(context.violation, node=header))
    start, end = span_of(header.statement, value_of(_ENTRY_LAYOUT))
    arrow = next(token.start for token in within(tokens_of(header.statement), Span(start, end)) if token.text == "->")
    parts = [
        (trimmed(context.text, start + 1, arrow), tuple_of(stated.parameters), tuple_of(actual.parameters)),
        (trimmed(context.text, arrow + 2, end - 1), stated.result, actual.result),
    ]
    # Layouts given here are meant, so they stay unless they are the only difference.
    wrong = [(span, new) for span, old, new in parts if not same(old, new)] or [(span, new) for span, _, new in parts]
    yield context.fix(f"Update {_ENTRY_LAYOUT}", *((span, context.shape_text(new, span)) for span, new in wrong))


# Spellings


def _correct_spelling(context: FixContext) -> Iterator[Fix | None]:
    violation = context.violation
    if not context.span or (violation.expected and violation.at.kind in ("shape", "operand shape")):
        return
    old, new = context.span.of(context.text), violation.replacement
    if name := intended_name(violation):
        new = f"%{name}" if old.startswith("%") else name
    elif new and violation.code is codes.UNKNOWN_ELEMENT_TYPE:
        pairs = zip(_element_types(context.text, context.span), _element_types(new, Span(0, len(new))), strict=False)
        if changes := [(span, right.of(new)) for span, right in pairs if span.of(context.text) != right.of(new)]:
            yield context.fix(f"Change {changes[0][0].of(context.text)} to {changes[0][1]}", *changes)
        return
    if new == f"{old}}}":
        yield context.fix("Add the missing }", (Span(context.span.end, context.span.end), "}"))
    elif new is not None:
        yield context.fix(f"Change {shorten(' '.join(old.split()), 40)} to {shorten(new, 60)}", (context.span, new))


def _element_types(text: str, where: Span) -> list[Span]:
    return [
        Span(token.start, token.start + len(token.text.partition("[")[0].rstrip())) for token in arrays_in(text, *where)
    ]


def _replace_odd_spaces(context: FixContext) -> Iterator[Fix]:
    line, column = context.diagnostic.range.start
    if context.violation.code is SYNTAX_ERROR and ODD_SPACE.match(context.document.lines[line], column):
        edits = []
        for region in context.document.regions:
            for row in region.rows.with_odd_spaces:
                first = region.line_of(row[0])
                written = "\n".join(region.rows.written(row))
                spots = (
                    (position_at(written, at, first), position_at(written, at + 1, first)) for at in odd_spaces(written)
                )
                edits += [Edit(Range(*spot), " ") for spot in spots]
        yield Fix("Use plain spaces in this file", tuple(sorted(edits)), context.diagnostic)


def _space_definition(context: FixContext) -> Iterator[Fix | None]:
    """To XLA, `y=` is the key of an attribute."""
    if context.violation.code is SYNTAX_ERROR and context.span and (key := context.span.of(context.text)).endswith("="):
        spaced = f"{key[:-1]} =" + ("" if context.text.startswith(" ", context.span.end) else " ")
        if not read_statements(context.text[: context.span.start] + spaced + context.text[context.span.end :]).failure:
            yield context.fix("Add a space before =", (context.span, spaced))


def _replace_retired_opcode(context: FixContext) -> Iterator[Fix | None]:
    opcode, end = context.spans.opcode, context.after_operands()
    if (
        context.violation.at == OPCODE
        and opcode
        and end
        and (successor := REMOVED_OPCODES.get(opcode.of(context.text)))
    ):
        attribute = [(end, f", {successor.attribute}")] if successor.attribute else []
        yield context.fix(f"Write this as {successor}", (opcode, successor.opcode), *attribute)


def _strip_literal(context: FixContext) -> Iterator[Fix | None]:
    """Old dumps wrote the shape before the literal, and again before each array in a tuple."""
    text, literal = context.text, context.spans.arguments
    if context.violation.code is not INVALID_LITERAL or not literal or text.find("[", *literal) < 0:
        return
    leading = outline_operation(text, *literal).shape
    is_tuple_shape = leading and text[leading.end : literal.end].lstrip().startswith("(")
    shapes = [leading] if leading and is_tuple_shape else []
    start = shapes[0].end if shapes else literal.start
    for array in arrays_in(text, start, literal.end):
        # Braces after the dimensions are the data, unless more braces follow.
        has_layout = text[array.end : literal.end].lstrip().startswith("{")
        shapes.append(array.span if has_layout else Span(array.start, array.start + array.text.index("]") + 1))
    cuts = [(Span(start, end + text.startswith(" ", end)), "") for start, end in shapes]
    yield context.fix("Remove the shape from the literal", *cuts)


# Attributes


def _add_attribute(context: FixContext) -> Iterator[Fix | None]:
    node, name, end = context.node, context.violation.missing_attribute, context.after_operands()
    declaration = find_opcode(node.statement.opcode) if isinstance(node, Instruction) else None
    if isinstance(node, Instruction) and name and end and declaration and name in declaration.attributes:
        values = likely_values(node, name, declaration.attributes[name].type, context.region.options)
        for value in values:
            title = f"Add {name}={shorten(value, 60)}"
            yield context.fix(title, (end, f", {name}={value}"), is_preferred=len(values) == 1)


def _change_dimensions(context: FixContext) -> Iterator[Fix | None]:
    node = context.node
    if isinstance(node, Instruction) and node.statement.shape and (attribute := context.spans.attribute("dimensions")):
        for value in better_dimensions(node, context.region.options):
            yield context.fix(
                f"Change to dimensions={shorten(value, 60)}", (attribute.value, value), is_preferred=False
            )


def _remove_attribute(context: FixContext) -> Iterator[Fix | None]:
    if context.violation.code not in (codes.UNKNOWN_ATTRIBUTE, codes.REPEATED_ATTRIBUTE):
        return
    name = str(context.violation.at.key)
    if attribute := context.spans.attribute(name):
        whole = Span((attribute.comma or attribute.key).start, attribute.value.end)
        comments = [
            token.span for token in within(tokens_of(context.node.statement), whole) if token.kind is TokenKind.COMMENT
        ]
        bounds = [whole.start, *(offset for comment in comments for offset in comment), whole.end]
        cuts = [Span(start, end) for start, end in zip(bounds[::2], bounds[1::2], strict=True)]
        changes = [(cut, _what_stays(cut.of(context.text), is_last=cut is cuts[-1])) for cut in cuts]
        yield context.fix(f"Remove {shorten(name, 40)}", *changes, is_preferred=False)


def _what_stays(removed: str, *, is_last: bool) -> str:
    """A comment keeps a space before it, and the line break that ends it."""
    if removed.startswith("\n"):
        return removed[: len(removed) - len(removed.lstrip())]
    return "" if is_last else " "


_MENDERS = (
    add_dot_dimensions,
    _set_shape,
    _update_signature,
    _update_entry_layout,
    convert_operand,
    broadcast_scalar,
    _correct_spelling,
    _replace_odd_spaces,
    _space_definition,
    _replace_retired_opcode,
    _strip_literal,
    _add_attribute,
    change_dot_dimensions,
    _change_dimensions,
    _remove_attribute,
)
