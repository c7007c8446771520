"""Where the parts of a statement are: its tokens, grouped by their brackets. It is tolerant of broken text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from hlo_lsp.syntax.statements import Anonymous, ComputationHeader, InstructionStatement, Statement
from hlo_lsp.syntax.token_stream import Token, TokenKind, scan, tokens_of, without_comments
from hlo_lsp.text.positions import Span

_KEYWORDS = ("ROOT", "ENTRY", "HloModule")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_GLANCE = 400
_PLAIN_NAME = re.compile(r"(?:ROOT |ENTRY )?+(%\S++) ")


class Part(NamedTuple):
    """Names a part of a statement. Rules point at parts; spans are worked out only for what is shown."""

    kind: Literal[
        "whole", "name", "shape", "opcode", "arguments", "operand", "operand shape", "key", "value", "callee",
        "predecessor", "span",
    ]  # fmt: skip
    key: int | str | Span = 0
    """The key is the number of the operand, callee or predecessor, the attribute's name, or the span itself."""


WHOLE, NAME, SHAPE, OPCODE, ARGUMENTS = Part("whole"), Part("name"), Part("shape"), Part("opcode"), Part("arguments")


class OperandSpans(NamedTuple):
    whole: Span
    name: Span | None
    """A nested instruction has no name."""
    shape: Span | None


class AttributeSpans(NamedTuple):
    name: str
    key: Span
    value: Span
    comma: Span | None
    """The comma is the one before the attribute, unless that was forgotten."""
    items: tuple[Span, ...]
    """The items are those of a list in braces, and else just the value."""
    is_closed: bool
    """This is true if each of the value's brackets and strings ends."""


@dataclass(slots=True, eq=False)
class Outline:
    """The spans of a statement's parts.

    A computation header's operands are its parameters, and its shape its result.
    """

    whole: Span
    name: Span | None = None
    shape: Span | None = None
    opcode: Span | None = None
    arguments: Span | None = None
    """The arguments are what is between the round brackets."""
    operands: tuple[OperandSpans, ...] = ()
    attributes: tuple[AttributeSpans, ...] = ()

    def attribute(self, name: str) -> AttributeSpans | None:
        return next((spans for spans in reversed(self.attributes) if spans.name == name), None)

    def items(self, attribute: str) -> list[Span]:
        return [item for spans in self.attributes if spans.name == attribute for item in spans.items]


@lru_cache(maxsize=64)
def outline(statement: Statement) -> Outline:
    """Returns the spans of a statement's parts. It is cached, since a thousand violations may lie in one statement."""
    groups = _Groups(tokens_of(statement), statement.start)
    is_anonymous = isinstance(getattr(statement, "name", None), Anonymous)
    if isinstance(statement, ComputationHeader):
        return Outline(Span(statement.start, statement.end)) if is_anonymous else groups.header()
    if isinstance(statement, InstructionStatement):
        return groups.operation(0) if is_anonymous else groups.instruction()
    name, after = groups.head(0)
    return Outline(groups.span(0, groups.count), name, attributes=groups.attributes(after))


def outline_instruction(text: str, start: int, end: int) -> Outline:
    return _Groups(scan(text, start, end), start).instruction()


def outline_operation(text: str, start: int, end: int) -> Outline:
    """Returns the outline of an instruction's right-hand side, or of a nested instruction."""
    return _Groups(scan(text, start, end), start).operation(0)


def outline_header(text: str, start: int, end: int) -> Outline:
    return _Groups(scan(text, start, end), start).header()


def name_span(statement: Statement) -> Span:
    """Returns the span of the statement's name, or else of all of it. It is quick even where the statement is vast."""
    text, start, end = statement.text, statement.start, statement.end
    if isinstance(name := getattr(statement, "name", ""), Anonymous):
        return Span(start, end)
    # Reports ask this of every instruction of a dump.
    if (plain := _PLAIN_NAME.match(text, start, end)) and plain[1] == f"%{name}":
        return Span(*plain.span(1))
    for stop in (min(end, start + len(name) + _GLANCE), end):
        if (span := _Groups(scan(text, start, stop), start).head(0)[0]) and (span.end < stop or stop == end):
            return span
    return Span(start, end)


def span_of(statement: Statement, part: Part) -> Span:
    """Returns the span of a part, falling back on the opcode or the name where the part was left out."""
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
            return next(iter(callee_spans(statement, spans)[number : number + 1]), None)
        case ("predecessor", int(number)):
            return next(iter(spans.items("control-predecessors")[number:]), None)
    return None


@lru_cache(maxsize=1)
def callee_spans(statement: InstructionStatement, spans: Outline) -> Sequence[Span]:
    """Returns a span for each of `statement.callees`."""
    found: list[Span] = []
    for attribute in spans.attributes:
        if names := [name for key, name in statement.callees if key == attribute.name]:
            is_one_inline_computation = isinstance(names[0], Anonymous) and not attribute.name.endswith("_computations")
            found += [attribute.value] if is_one_inline_computation else attribute.items
    return found


class _Groups:
    """Tokens without comments, by their places. A bracket and all up to its partner make one group."""

    def __init__(self, tokens: Sequence[Token], start: int) -> None:
        self._tokens, self._start = without_comments(tokens), start
        self.count = len(self._tokens)
        self._partners: dict[int, int] = {}
        unclosed: dict[str, list[int]] = {closer: [] for closer in _CLOSERS.values()}
        for place, token in enumerate(self._tokens):
            if closer := _CLOSERS.get(token.text):
                unclosed[closer].append(place)
            elif openers := unclosed.get(token.text):
                self._partners[openers.pop()] = place

    def span(self, first: int, stop: int) -> Span:
        if first < stop:
            return Span(self._tokens[first].start, self._tokens[stop - 1].end)
        at = self._tokens[first - 1].end if first else self._start
        return Span(at, at)

    def head(self, place: int) -> tuple[Span | None, int]:
        """Returns the name that is defined, and the place after its `=` or `:`."""
        if self._text(place) in _KEYWORDS:
            place += 1
        name = None
        if self._is(place, TokenKind.KEY):
            return Span(self._tokens[place].start, self._tokens[place].end - 1), place + 1
        if self._is(place, TokenKind.WORD) or self._text(place) in ("}", "inf", "nan"):
            name, place = self._tokens[place].span, place + 1
        elif self._is(place, TokenKind.ARRAY) and self._text(place + 1) in ("", "{", "="):
            place += 1
        while self._text(place) in (":", "="):
            place += 1
        return name, place

    def instruction(self) -> Outline:
        name, after = self.head(0)
        spans = self.operation(after)
        spans.name, spans.whole = name, self.span(0, self.count)
        return spans

    def operation(self, first: int) -> Outline:
        spans = Outline(self.span(first, self.count))
        spans.shape, place = self._shape(first, self.count)
        if self._text(place + 1) == "#":
            spans.operands = (self._operand(first, self.count),)
            return spans
        # The opcode is all that is written together, since in a template it may be a placeholder.
        stop = self._run(place, self.count, until=("(", ","))
        spans.opcode = self.span(place, stop) if place < stop and not self._is(place, TokenKind.KEY) else None
        opcode, place = self._text(place), stop if spans.opcode else place
        if self._text(place) == "(":
            spans.arguments, inside, place = self._bracketed(place)
            if opcode not in ("parameter", "constant"):
                spans.operands = tuple(self._operand(*item) for item in self._items(*inside))
        spans.attributes = self.attributes(place)
        return spans

    def header(self) -> Outline:
        name, place = self.head(0)
        spans = Outline(self.span(0, self.count), name)
        if self._text(place) == "(":
            spans.arguments, inside, place = self._bracketed(place)
            spans.operands = tuple(self._parameter(*item) for item in self._items(*inside))
            if self._text(place) == "->":
                spans.shape = self._shape(place + 1, self.count)[0]
        return spans

    def attributes(self, first: int) -> tuple[AttributeSpans, ...]:
        keys, is_in_braces = [], False
        for place in self._outermost(first, self.count):
            # In braces that are never closed, a key is one of their fields unless it is set off as an attribute is.
            if self._starts_attribute(place) and (not is_in_braces or self._is_set_off(place)):
                keys.append(place)
                is_in_braces = False
            elif self._text(place) == "{" and place not in self._partners:
                is_in_braces = True
        stops = [key - (self._text(key - 1) == ",") for key in keys[1:]] + [self.count]
        return tuple(self._attribute(key, stop) for key, stop in zip(keys, stops, strict=False))

    def _starts_attribute(self, place: int) -> bool:
        """Tells whether a key stands here, other than a mesh's `device_ids=`, which belongs to the value before it."""
        return self._is(place, TokenKind.KEY) and self._text(place) != "device_ids="

    def _is_set_off(self, key: int) -> bool:
        return self._text(key - 1) == "," and self._tokens[key - 1].end < self._tokens[key].start

    def _attribute(self, key: int, stop: int) -> AttributeSpans:
        _, start, end, text = self._tokens[key]
        value = self.span(key + 1, stop)
        items = [(key + 1, stop)]
        if self._text(key + 1) == "{":
            items = list(self._items(key + 2, min(self._partners.get(key + 1, stop), stop)))
        return AttributeSpans(
            name=text[:-1],
            key=Span(start, end - 1),
            value=value,
            comma=self._tokens[key - 1].span if self._text(key - 1) == "," else None,
            items=tuple(self.span(*item) for item in items),
            is_closed=not any(self._is_left_open(place) for place in range(key + 1, stop)),
        )

    def _operand(self, first: int, stop: int) -> OperandSpans:
        shape, place = self._shape(first, stop)
        is_name = place < stop and self._is(place, TokenKind.WORD) and self._text(place + 1) != "("
        return OperandSpans(self.span(first, stop), self._tokens[place].span if is_name else None, shape)

    def _parameter(self, first: int, stop: int) -> OperandSpans:
        name, place = self.head(first)
        return OperandSpans(self.span(first, stop), name, self._shape(place, stop)[0])

    def _shape(self, first: int, stop: int) -> tuple[Span | None, int]:
        """Returns the span of a shape, and the place after it. A broken array reaches to the next space."""
        after = first
        if self._text(first) == "(":
            after = self._bracketed(first)[2]
        elif self._text(first) == "b" and self._text(first + 1) == "(":
            after = self._bracketed(first + 1)[2]
        elif self._is(first, TokenKind.ARRAY):
            is_whole = self._is(first + 1, TokenKind.WORD) or self._text(first + 1) in (",", ")")
            after = first + 1 if is_whole else self._run(first, stop)
        elif self._is(first, TokenKind.WORD) and self._text(first + 1) == "[":
            after = self._run(first, stop)
        after = max(first, min(after, stop))
        return (self.span(first, after) if first < after else None), after

    def _bracketed(self, opening: int) -> tuple[Span, tuple[int, int], int]:
        """Returns what a round bracket holds, as a span and as places, and the place after it."""
        start = self._tokens[opening].end
        if closing := self._partners.get(opening):
            return Span(start, self._tokens[closing].start), (opening + 1, closing), closing + 1
        commas = (place for place in range(opening, self.count) if self._text(place) == ",")
        stop = next((comma for comma in commas if self._starts_attribute(comma + 1)), self.count)
        return Span(start, self._tokens[stop - 1].end), (opening + 1, stop), stop

    def _items(self, first: int, stop: int) -> Iterator[tuple[int, int]]:
        for comma in (*(place for place in self._outermost(first, stop) if self._text(place) == ","), stop):
            if first < comma:
                yield first, comma
            first = comma + 1

    def _outermost(self, place: int, stop: int) -> Iterator[int]:
        """Yields the places outside all brackets. A bracket that is never closed encloses nothing."""
        while place < stop:
            yield place
            place = self._partners.get(place, place) + 1

    def _run(self, first: int, stop: int, until: Sequence[str] = ()) -> int:
        """Returns the place after the tokens that follow one another with no space."""
        place = first
        while place < stop and self._text(place) not in until:
            if place > first and self._tokens[place].start > self._tokens[place - 1].end:
                break
            place += 1
        return place

    def _is_left_open(self, place: int) -> bool:
        kind = self._tokens[place].kind
        return kind is TokenKind.UNCLOSED or (kind is TokenKind.OPEN and place not in self._partners)

    def _is(self, place: int, kind: TokenKind) -> bool:
        return place < self.count and self._tokens[place].kind is kind

    def _text(self, place: int) -> str:
        return self._tokens[place].text if 0 <= place < self.count else ""
