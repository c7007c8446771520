"""Quick fixes. Each reads what a finding carries, and keeps to the style of the text around it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from hlo_lsp.document.document import Document
from hlo_lsp.features.common.local_style import Edit
from hlo_lsp.features.fixes.attribute_guesses import better_dimensions, likely_values
from hlo_lsp.features.fixes.dots import add_dot_dimensions, change_dot_dimensions, lacks_contraction
from hlo_lsp.features.fixes.operands import broadcast_scalar, convert_operand
from hlo_lsp.features.fixes.shape_edits import with_layouts_of
from hlo_lsp.features.fixes.silencing import silence
from hlo_lsp.features.fixes.sites import Fix, Site, sites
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
    mending = [fix for site in found for mend in _MENDERS for fix in mend(site) if fix]
    silencing = {fix.title: fix for site in found for fix in silence(site) if fix}
    return [*mending, *silencing.values()]


# Shapes


def _set_shape(site: Site) -> Iterator[Fix | None]:
    node, shape, at = site.node, site.finding.expected, site.finding.at
    if not (shape and at.kind in ("shape", "operand shape") and site.span):
        return
    if not isinstance(node, Instruction):
        title = f"Change the signature's {'result' if at == SHAPE else f'parameter {at.key}'} to"
    elif at == SHAPE:
        if lacks_contraction(site):
            return
        title, declaration = "Change the shape to", find_opcode(node.statement.opcode)
        if node.statement.shape and declaration and declaration.compare is not exactly:
            shape = with_layouts_of(node.statement.shape, shape)
    else:
        title = "Change the operand's written shape to"
    text = site.shape_text(shape, site.span)
    yield site.fix(f"{title} {shorten(' '.join(text.split()), 60)}", (site.span, text))


def _update_signature(site: Site) -> Iterator[Fix | None]:
    if site.finding.code is OUTDATED_SIGNATURE and site.finding.at == ARGUMENTS and site.spans.arguments:
        parameters = [
            f"{f'p{number}' if isinstance(parameter.name, Anonymous) else parameter.name}: {site.shape_text(shape)}"
            for number, parameter in enumerate(site.node.computation.parameters())
            if (shape := parameter.shape)
        ]
        yield site.fix("Update the signature's parameters", (site.spans.arguments, ", ".join(parameters)))


def _update_entry_layout(site: Site) -> Iterator[Fix | None]:
    module = site.region.module
    header, entry, stated = module.header(), module.entry(), module.attributes().get(_ENTRY_LAYOUT, Signature)
    if not (site.finding.code is ENTRY_LAYOUT_MISMATCH and header and stated and entry and (actual := entry.signature)):
        return
    site = replace(site, finding=replace(site.finding, node=header))
    start, end = span_of(header.statement, value_of(_ENTRY_LAYOUT))
    arrow = next(token.start for token in within(tokens_of(header.statement), Span(start, end)) if token.text == "->")
    parts = [
        (trimmed(site.text, start + 1, arrow), tuple_of(stated.parameters), tuple_of(actual.parameters)),
        (trimmed(site.text, arrow + 2, end - 1), stated.result, actual.result),
    ]
    # Layouts given here are meant, so they stay unless they are the only difference.
    wrong = [(span, new) for span, old, new in parts if not same(old, new)] or [(span, new) for span, _, new in parts]
    yield site.fix(f"Update {_ENTRY_LAYOUT}", *((span, site.shape_text(new, span)) for span, new in wrong))


# Spellings


def _correct_spelling(site: Site) -> Iterator[Fix | None]:
    finding = site.finding
    if not site.span or (finding.expected and finding.at.kind in ("shape", "operand shape")):
        return
    old, new = site.span.of(site.text), finding.replacement
    if name := intended_name(finding):
        new = f"%{name}" if old.startswith("%") else name
    elif new and finding.code is codes.UNKNOWN_ELEMENT_TYPE:
        pairs = zip(_element_types(site.text, site.span), _element_types(new, Span(0, len(new))), strict=False)
        if changes := [(span, right.of(new)) for span, right in pairs if span.of(site.text) != right.of(new)]:
            yield site.fix(f"Change {changes[0][0].of(site.text)} to {changes[0][1]}", *changes)
        return
    if new == f"{old}}}":
        yield site.fix("Add the missing }", (Span(site.span.end, site.span.end), "}"))
    elif new is not None:
        yield site.fix(f"Change {shorten(' '.join(old.split()), 40)} to {shorten(new, 60)}", (site.span, new))


def _element_types(text: str, where: Span) -> list[Span]:
    return [
        Span(token.start, token.start + len(token.text.partition("[")[0].rstrip())) for token in arrays_in(text, *where)
    ]


def _replace_odd_spaces(site: Site) -> Iterator[Fix]:
    line, column = site.diagnostic.range.start
    if site.finding.code is SYNTAX_ERROR and ODD_SPACE.match(site.document.lines[line], column):
        edits = []
        for region in site.document.regions:
            for row in region.rows.with_odd_spaces:
                first = region.line_of(row[0])
                written = "\n".join(region.rows.written(row))
                spots = (
                    (position_at(written, at, first), position_at(written, at + 1, first)) for at in odd_spaces(written)
                )
                edits += [Edit(Range(*spot), " ") for spot in spots]
        yield Fix("Use plain spaces in this file", tuple(sorted(edits)), site.diagnostic)


def _space_definition(site: Site) -> Iterator[Fix | None]:
    """To XLA, `y=` is the key of an attribute."""
    if site.finding.code is SYNTAX_ERROR and site.span and (key := site.span.of(site.text)).endswith("="):
        spaced = f"{key[:-1]} =" + ("" if site.text.startswith(" ", site.span.end) else " ")
        if not read_statements(site.text[: site.span.start] + spaced + site.text[site.span.end :]).failure:
            yield site.fix("Add a space before =", (site.span, spaced))


def _replace_retired_opcode(site: Site) -> Iterator[Fix | None]:
    opcode, end = site.spans.opcode, site.after_operands()
    if site.finding.at == OPCODE and opcode and end and (successor := REMOVED_OPCODES.get(opcode.of(site.text))):
        attribute = [(end, f", {successor.attribute}")] if successor.attribute else []
        yield site.fix(f"Write this as {successor}", (opcode, successor.opcode), *attribute)


def _strip_literal(site: Site) -> Iterator[Fix | None]:
    """Old dumps wrote the shape before the literal, and again before each array in a tuple."""
    text, literal = site.text, site.spans.arguments
    if site.finding.code is not INVALID_LITERAL or not literal or text.find("[", *literal) < 0:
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
    yield site.fix("Remove the shape from the literal", *cuts)


# Attributes


def _add_attribute(site: Site) -> Iterator[Fix | None]:
    node, name, end = site.node, site.finding.missing_attribute, site.after_operands()
    declaration = find_opcode(node.statement.opcode) if isinstance(node, Instruction) else None
    if isinstance(node, Instruction) and name and end and declaration and name in declaration.attributes:
        values = likely_values(node, name, declaration.attributes[name].type, site.region.options)
        for value in values:
            title = f"Add {name}={shorten(value, 60)}"
            yield site.fix(title, (end, f", {name}={value}"), is_preferred=len(values) == 1)


def _change_dimensions(site: Site) -> Iterator[Fix | None]:
    node = site.node
    if isinstance(node, Instruction) and node.statement.shape and (attribute := site.spans.attribute("dimensions")):
        for value in better_dimensions(node, site.region.options):
            yield site.fix(f"Change to dimensions={shorten(value, 60)}", (attribute.value, value), is_preferred=False)


def _remove_attribute(site: Site) -> Iterator[Fix | None]:
    if site.finding.code not in (codes.UNKNOWN_ATTRIBUTE, codes.REPEATED_ATTRIBUTE):
        return
    name = str(site.finding.at.key)
    if attribute := site.spans.attribute(name):
        whole = Span((attribute.comma or attribute.key).start, attribute.value.end)
        comments = [
            token.span for token in within(tokens_of(site.node.statement), whole) if token.kind is TokenKind.COMMENT
        ]
        bounds = [whole.start, *(offset for comment in comments for offset in comment), whole.end]
        cuts = [Span(start, end) for start, end in zip(bounds[::2], bounds[1::2], strict=True)]
        changes = [(cut, _what_stays(cut.of(site.text), is_last=cut is cuts[-1])) for cut in cuts]
        yield site.fix(f"Remove {shorten(name, 40)}", *changes, is_preferred=False)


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
