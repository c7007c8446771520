"""Keeps what is readable of a broken statement."""

import re

from hlo_lsp.ir.shapes import Shape
from hlo_lsp.syntax.outline import Outline, listed, name_spans, names_several, outline_header, outline_instruction
from hlo_lsp.syntax.parser import pattern, read_piece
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
from hlo_lsp.text.positions import Span

_NAME = re.compile(r"%?[a-zA-Z_][\w.\-]*+", re.ASCII)
_INSTRUCTION = re.compile(rf"ROOT\b|{_NAME.pattern}(?:[ \t]+=|=(?:[ \t(]|\w+\[)|[ \t]+\w+\[)|%[\w.\-]++=")
_HEADER = re.compile(rf"ENTRY\b|{_NAME.pattern}:?[ \t]*(?:\([ \t]*[\w.\-]+:|[^\n=]*->|(?:\([^\n=]*)?\{{)")
_NAMES_CALLEES = re.compile(f"{pattern('CALLEE_KEY')}|{pattern('CALLEES_KEY')}")


def salvage(text: str, start: int, end: int, fault: SyntaxFault) -> Statement:
    while start < fault.span.end < end and text[start] in " \xa0":
        start += 1
    place = (text, start, end, fault)
    if text.startswith("HloModule", start):
        return ModuleHeader(*place, _name(text, outline_header(text, start, end).name))
    if text.startswith("}", start):
        return ComputationEnd(*place)
    if text[start : start + 1].isdigit():
        return TableRow(*place)
    if _INSTRUCTION.match(text, start, end):
        return _instruction(text, outline_instruction(text, start, end), end, fault)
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
    callees = tuple(
        CalleeName(attribute.name, _name(text, item))
        for attribute in spans.attributes
        if _NAMES_CALLEES.fullmatch(f"{attribute.name}=")
        for item in (listed(text, attribute.value) if names_several(attribute.name) else [attribute.value])
    )
    return InstructionStatement(
        text,
        start,
        end,
        fault,
        _name(text, spans.name),
        bool(re.match(r"ROOT\b", text[start : start + 5])),
        shape,
        spans.opcode.of(text) if spans.opcode else "",
        tuple(_name(text, operand.name) for operand in spans.operands),
        callees=callees,
        predecessors=tuple(_name(text, item) for item in name_spans(text, spans, "control-predecessors")),
    )


def _name(text: str, span: Span | None) -> str:
    """Empty where there is none."""
    found = span and _NAME.match(text, *span)
    return found[0].removeprefix("%") if found else ""
