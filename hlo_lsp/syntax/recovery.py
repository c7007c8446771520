"""Keeps what is readable of a broken statement."""

import re
from collections.abc import Iterator

from hlo_lsp.ir.attributes import Attributes, Invalid
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.syntax.outline import AttributeSpans, Outline, outline, outline_header, outline_instruction
from hlo_lsp.syntax.parser import pattern, read_piece, read_statements
from hlo_lsp.syntax.statements import (
    CalleeName,
    ComputationEnd,
    ComputationHeader,
    InstructionStatement,
    ModuleHeader,
    Statement,
    SyntaxFault,
    TableRow,
    Unreadable,
)
from hlo_lsp.text.names import NAME, NAME_CHARACTER
from hlo_lsp.text.positions import Span

_NAME = re.compile(NAME)
_INSTRUCTION = re.compile(rf"ROOT\b|{NAME}(?:[ \t]+=|=(?:[ \t(]|\w+\[)|[ \t]+\w+\[)|%{NAME_CHARACTER}++=")
_HEADER = re.compile(rf"ENTRY\b|{NAME}:?[ \t]*(?:\([ \t]*{NAME_CHARACTER}+:|[^\n=]*->|(?:\([^\n=]*)?\{{)")
_NAMES_CALLEES = re.compile(f"{pattern('CALLEE_KEY')}|{pattern('CALLEES_KEY')}")
_MOST_UNREADABLE_VALUES = 4


def salvage(text: str, start: int, end: int, fault: SyntaxFault) -> Statement:
    while start < fault.span.end < end and text[start] == " ":
        start += 1
    place = (text, start, end, fault)
    if text.startswith("HloModule", start):
        header = ModuleHeader(*place, _name(text, outline_header(text, start, end).name))
        return _with_attributes(header, outline(header), fault)
    if text.startswith("}", start):
        return ComputationEnd(*place)
    if text[start : start + 1].isdigit():
        return TableRow(*place)
    if _INSTRUCTION.match(text, start, end):
        spans = outline_instruction(text, start, end)
        return _with_attributes(_instruction(text, spans, end, fault), spans, fault)
    if _HEADER.match(text, start, end):
        name = _name(text, outline_header(text, start, end).name)
        return ComputationHeader(*place, name, text.startswith("ENTRY", start))
    return Unreadable(*place)


def _instruction(text: str, spans: Outline, end: int, fault: SyntaxFault) -> InstructionStatement:
    start = spans.whole.start
    shape: Shape | None = None
    # A fault just after the shape may be the rest of it, as in `f32[2]1,0}`.
    if spans.shape and (fault.span.start > spans.shape.end or not text[spans.shape.end : end].strip()):
        shape = read_piece(spans.shape.of(text), "shape")
    return InstructionStatement(
        text,
        start,
        end,
        fault,
        name=_name(text, spans.name),
        is_root=bool(re.match(r"ROOT\b", text[start : start + 5])),
        shape=shape,
        opcode=spans.opcode.of(text) if spans.opcode else "",
        operands=tuple(_name(text, operand.name) for operand in spans.operands),
        callees=tuple(_callees(text, spans)),
        predecessors=tuple(_name(text, item) for item in spans.items("control-predecessors")),
    )


def _callees(text: str, spans: Outline) -> Iterator[CalleeName]:
    for attribute in spans.attributes:
        if _NAMES_CALLEES.fullmatch(f"{attribute.name}="):
            yield from (CalleeName(attribute.name, _name(text, item)) for item in attribute.items)


def _with_attributes(broken: ModuleHeader | InstructionStatement, spans: Outline, fault: SyntaxFault) -> Statement:
    """Returns the statement with all that can be read of it. A fault in an attribute's value costs only that value."""
    text = broken.text
    unclosed = next((attribute for attribute in spans.attributes if _lacks_its_brace(text, attribute)), None)
    if unclosed and unclosed.value.start <= fault.span.end and not text.startswith(('"', "/*"), fault.span.start):
        message = f"the '{{' of {unclosed.name} is never closed: '}}' is missing"
        broken.fault = SyntaxFault(message, unclosed.value, replacement=unclosed.value.of(text) + "}")
        return broken
    rest, at, unreadable = text[: broken.end], fault.span.start, list[str]()
    while len(unreadable) < _MOST_UNREADABLE_VALUES and (attribute := _value_at(spans, at)):
        unreadable.append(attribute.name)
        start, end = (attribute.comma or attribute.key).start, attribute.value.end
        rest = rest[:start] + " " * (end - start) + rest[end:]
        statements, _, failure = read_statements(rest, broken.start)
        if failure:
            at = failure.fault.span.start
        elif len(statements) == 1 and isinstance(whole := statements[0], ModuleHeader | InstructionStatement):
            values = dict.fromkeys(unreadable, Invalid(fault.message, is_unknown=True))
            whole.text, whole.attributes = text, Attributes((whole.attributes.values | values).items())
            whole.fault = fault._replace(attribute=unreadable[0])
            return whole
        else:
            break
    return broken


def _lacks_its_brace(text: str, attribute: AttributeSpans) -> bool:
    value = attribute.value.of(text)
    return not attribute.is_closed and value.startswith("{") and value.count("{") == value.count("}") + 1


def _value_at(spans: Outline, offset: int) -> AttributeSpans | None:
    """Returns the attribute whose value holds the offset, unless that is names, whose references would be lost."""
    found = next((attribute for attribute in spans.attributes if attribute.value.holds(offset)), None)
    is_value = found and found.name != "control-predecessors" and not _NAMES_CALLEES.fullmatch(f"{found.name}=")
    return found if found and is_value and found.is_closed and found.value.start < found.value.end else None


def _name(text: str, span: Span | None) -> str:
    """Returns the name at the start of the span, or "" where there is none."""
    found = span and _NAME.match(text, *span)
    return found[0].removeprefix("%") if found else ""
