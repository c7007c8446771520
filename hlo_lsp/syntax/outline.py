"""Where the parts of a statement are. Made on demand, and tolerant of broken text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hlo_lsp.syntax.statements import Anonymous, ComputationHeader, InstructionStatement, Statement
from hlo_lsp.text.positions import Span

_STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_COMMENT = r"//[^\n]*|/\*[\s\S]*?\*/"
_GAP = rf"(?:\s++|{_COMMENT})*+"
_NAME = r"%?[a-zA-Z_][\w.\-]*+"

_SKIP_GAP = re.compile(_GAP)
_ONE_NAME = re.compile(_NAME)
_BRACED_NAME = re.compile(rf"\{{{_GAP}{_NAME}{_GAP}\}}")
_WORD = re.compile(r"[\w.\-]++")
_BEFORE_BRACKET = re.compile(r"(?<!\S)[^\s(=]++(?=\()")  # The opcode, where a template has a placeholder.
_HEAD = re.compile(rf"(?:(?:ROOT|ENTRY|HloModule)\b{_GAP})?({_NAME}|\}})?:?{_GAP}=?{_GAP}")
_ARRAY = re.compile(r"\w++\s*\[(?:<=|[^\[\]()=\n])*+\](?:\s*\{(?=\s*[-\d:])[^{}\n=]*+\})?+(?![^\s,)%/\w])|\w++\[[^\s]*")
_KEY = re.compile(rf",{_GAP}(?!device_ids=)([a-zA-Z_][\w.\-]*+)=")
_PUNCTUATION = re.compile(rf"{_STRING}|{_COMMENT}|[(\[{{}}\]),]")
_ROUND = re.compile(rf"{_STRING}|{_COMMENT}|[()]")
_TRAILING_GAP = re.compile(rf"(?:{_STRING}|[^\s/\"']++|{_GAP}[^\s])*+")


class Part(NamedTuple):
    """Names a part of a statement. Rules point at parts; spans are worked out only for what is shown."""

    kind: Literal[
        "whole", "name", "shape", "opcode", "arguments", "operand", "operand shape", "key", "value", "callee",
        "predecessor", "span",
    ]  # fmt: skip
    key: int | str | Span = 0
    """The number of the operand, callee or predecessor, the attribute's name, or the span itself."""


WHOLE, NAME, SHAPE, OPCODE, ARGUMENTS = Part("whole"), Part("name"), Part("shape"), Part("opcode"), Part("arguments")


class OperandSpans(NamedTuple):
    whole: Span
    name: Span | None
    """None for a nested instruction."""
    shape: Span | None


class AttributeSpans(NamedTuple):
    name: str
    key: Span
    value: Span


@dataclass(slots=True)
class Outline:
    """For a computation header, the operands are its signature's parameters and the shape is its result."""

    whole: Span
    name: Span | None = None
    shape: Span | None = None
    opcode: Span | None = None
    arguments: Span | None = None
    """What is between the round brackets."""
    operands: tuple[OperandSpans, ...] = ()
    attributes: tuple[AttributeSpans, ...] = ()

    def attribute(self, name: str) -> AttributeSpans | None:
        return next((spans for spans in reversed(self.attributes) if spans.name == name), None)


def outline(statement: Statement) -> Outline:
    text, start, end = statement.text, statement.start, statement.end
    if isinstance(statement, ComputationHeader):
        return Outline(Span(start, end)) if isinstance(statement.name, Anonymous) else outline_header(text, start, end)
    if isinstance(statement, InstructionStatement):
        if isinstance(statement.name, Anonymous):
            return outline_operation(text, start, end)
        return outline_instruction(text, start, end)
    name, position = _head(text, start, end)
    return Outline(trimmed(text, start, end), name, attributes=_attributes(text, position, end))


def name_span(statement: Statement) -> Span:
    """Quick even where the statement is vast."""
    if isinstance(getattr(statement, "name", None), Anonymous):
        return Span(statement.start, statement.end)
    return _head(statement.text, statement.start, statement.end)[0] or Span(statement.start, statement.end)


def span_of(statement: Statement, part: Part) -> Span:
    """Falls back on the opcode or the name where the part was left out."""
    if isinstance(part.key, Span):
        return part.key
    if part.kind == "name":
        return name_span(statement)
    spans = outline(statement)
    return _find(statement, spans, part) or spans.opcode or spans.name or spans.whole


def _find(statement: Statement, spans: Outline, part: Part) -> Span | None:
    match part:
        case ("whole" | "shape" | "opcode" as kind, _):
            return {"whole": spans.whole, "shape": spans.shape, "opcode": spans.opcode}[kind]
        case ("arguments", _) if spans.arguments and spans.arguments.start < spans.arguments.end:
            return spans.arguments
        case ("operand" | "operand shape" as kind, int(number)) if number < len(spans.operands):
            operand = spans.operands[number]
            return (operand.name if kind == "operand" else operand.shape) or operand.whole
        case ("key" | "value" as kind, str(name)) if attribute := spans.attribute(name):
            return attribute.key if kind == "key" else attribute.value
        case ("callee", int(number)) if isinstance(statement, InstructionStatement):
            return next(iter(callee_spans(statement, spans)[number:]), None)
        case ("predecessor", int(number)):
            return next(iter(name_spans(statement.text, spans, "control-predecessors")[number:]), None)
    return None


def names_several(callee_attribute: str) -> bool:
    return callee_attribute.endswith("_computations")


def callee_spans(statement: InstructionStatement, spans: Outline) -> list[Span]:
    """One for each of `statement.callees`."""
    found = []
    for name in dict.fromkeys(callee.attribute for callee in statement.callees):
        for attribute in spans.attributes:
            if attribute.name == name:
                is_list = names_several(name) or _BRACED_NAME.fullmatch(statement.text, *attribute.value)
                found += listed(statement.text, attribute.value) if is_list else [attribute.value]
    return sorted(found)


def name_spans(text: str, spans: Outline, attribute: str) -> list[Span]:
    return [item for a in spans.attributes if a.name == attribute for item in listed(text, a.value)]


def listed(text: str, value: Span) -> list[Span]:
    """The items of a list in braces."""
    if not text.startswith("{", value.start):
        return [value]
    return list(_items(text, value.start + 1, value.end - text.endswith("}", 0, value.end)))


def outline_instruction(text: str, start: int, end: int) -> Outline:
    name, position = _head(text, start, end)
    spans = outline_operation(text, position, end)
    spans.name, spans.whole = name, Span(start, max(spans.whole.end, name.end if name else start))
    return spans


def outline_operation(text: str, start: int, end: int) -> Outline:
    """The right-hand side of an instruction, or a nested one."""
    shape = _shape(text, start, end)
    position = _skip(text, shape.end if shape else start, end)
    word = _WORD.match(text, position, end) or _BEFORE_BRACKET.search(text, position, min(end, position + 200))
    spans = Outline(Span(start, end), shape=shape, opcode=word and Span(*word.span()))
    position = _skip(text, word.end(), end) if word else position
    if text.startswith("(", position, end):
        spans.arguments, position = _bracketed(text, position, end)
        if not (word and word[0] in ("parameter", "constant")):
            spans.operands = tuple(_operand(text, item) for item in _items(text, *spans.arguments))
    elif "#" in text[position:end] and (operand := _operand(text, Span(start, end))).name:
        return Outline(Span(start, end), operands=(operand,))
    spans.attributes = _attributes(text, position, end)
    spans.whole = Span(start, max(position, trimmed(text, position, end).end) if position < end else end)
    return spans


def outline_header(text: str, start: int, end: int) -> Outline:
    name, position = _head(text, start, end)
    spans = Outline(trimmed(text, start, end), name)
    if text.startswith("(", position, end):
        spans.arguments, position = _bracketed(text, position, end)
        spans.operands = tuple(_signature_parameter(text, item) for item in _items(text, *spans.arguments))
        if (arrow := text.find("->", position, end)) >= 0:
            spans.shape = _shape(text, _skip(text, arrow + 2, end), end)
    return spans


def trimmed(text: str, start: int, end: int) -> Span:
    """Without the space and comments at either end."""
    start = _skip(text, start, end)
    content = _TRAILING_GAP.match(text, start, end)
    return Span(start, content.end() if content else end)


def _skip(text: str, position: int, end: int) -> int:
    gap = _SKIP_GAP.match(text, position, end)
    return gap.end() if gap else position


def _head(text: str, start: int, end: int) -> tuple[Span | None, int]:
    head = _HEAD.match(text, start, end)
    if not head:
        return None, start
    return Span(*head.span(1)) if head[1] else None, head.end()


def _shape(text: str, start: int, end: int) -> Span | None:
    if text.startswith(("(", "b("), start, end):
        return Span(start, _bracketed(text, text.index("(", start), end)[1])
    found = _ARRAY.match(text, start, end)
    return found and Span(*found.span())


def _bracketed(text: str, opening: int, end: int) -> tuple[Span, int]:
    """What the round bracket at `opening` holds, and where to read on."""
    closing = text.find(")", opening, end)
    if closing >= 0 and all(text.find(mark, opening + 1, closing) < 0 for mark in "(/\"'"):
        return Span(opening + 1, closing), closing + 1
    depth = 0
    for mark in _ROUND.finditer(text, opening, end):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if not depth:
            return Span(opening + 1, mark.start()), mark.end()
    key = _KEY.search(text, opening, end)
    stop = key.start() if key else trimmed(text, opening, end).end
    return Span(opening + 1, stop), stop


def _commas(text: str, start: int, end: int) -> Iterator[int]:
    """The commas that no bracket encloses."""
    depth = 0
    for mark in _PUNCTUATION.finditer(text, start, end):
        sign = mark[0]
        if sign in ("(", "[", "{"):
            depth += 1
        elif sign in (")", "]", "}"):
            depth = max(0, depth - 1)
        elif sign == "," and not depth:
            yield mark.start()


def _items(text: str, start: int, end: int) -> Iterator[Span]:
    for comma in (*_commas(text, start, end), end):
        item = trimmed(text, start, comma)
        if item.start < item.end:
            yield item
        start = comma + 1


def _operand(text: str, item: Span) -> OperandSpans:
    shape = _shape(text, *item)
    name = _ONE_NAME.match(text, _skip(text, shape.end, item.end) if shape else item.start, item.end)
    if not name or text.startswith("(", _skip(text, name.end(), item.end), item.end):
        return OperandSpans(item, None, shape)
    return OperandSpans(item, Span(*name.span()), shape)


def _signature_parameter(text: str, item: Span) -> OperandSpans:
    name, position = _head(text, *item)
    return OperandSpans(item, name, _shape(text, position, item.end))


def _attributes(text: str, start: int, end: int) -> tuple[AttributeSpans, ...]:
    keys = [key for comma in _commas(text, start, end) if (key := _KEY.match(text, comma, end))]
    stops = [key.start() for key in keys[1:]] + [end]
    return tuple(
        AttributeSpans(key[1], Span(*key.span(1)), trimmed(text, key.end(), stop))
        for key, stop in zip(keys, stops, strict=False)
    )
