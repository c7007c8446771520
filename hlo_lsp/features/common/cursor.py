"""What is being typed at the cursor.

The statement is usually half-written and so broken: only its brackets and commas up to the cursor are counted.
"""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from hlo_lsp.document.region import Place
from hlo_lsp.module.graph import Instruction
from hlo_lsp.syntax.outline import outline_instruction, outline_operation
from hlo_lsp.syntax.statements import Anonymous, Blank, ComputationHeader, Unreadable
from hlo_lsp.syntax.token_stream import Token, TokenKind, scan, without_comments
from hlo_lsp.text.names import NAME_CHARACTER

_LONGEST_STATEMENT = 100_000
_LONGEST_WORD = 300
_WORD_BACKWARDS = re.compile(rf"{NAME_CHARACTER}*%?")
_AHEAD = re.compile(rf"({NAME_CHARACTER}*)[ \t]*([^\s/]?)")


class Expected(Enum):
    STATEMENT = auto()
    SHAPE = auto()
    SHAPE_OR_OPCODE = auto()
    OPCODE = auto()
    OPERAND = auto()
    KEY = auto()
    VALUE = auto()
    ITEM = auto()
    """In the braces of an attribute's value."""
    OTHER = auto()


@dataclass
class Bracket:
    """One that is open at the cursor. The statement itself counts as the outermost."""

    sign: str
    owner: str
    """The word before it."""
    item: list[Token] = field(default_factory=list)
    """What follows its last comma."""
    commas: int = 0

    @property
    def is_call(self) -> bool:
        """Not a tuple or buffer shape, nor a part of a layout."""
        return self.sign == "(" and self.owner[:1].islower() and self.owner != "b"


@dataclass
class Cursor:
    slot: Expected
    typed: str
    """The word so far, with any `%`."""
    rest: str
    """The rest of that word, after the cursor."""
    follower: str
    """The first character after the word, if there is one on its line."""
    call: Bracket | None = None
    """The innermost list of operands around the cursor."""
    key: str = ""
    """The attribute whose value the cursor is in."""


def cursor_at(place: Place) -> Cursor | None:
    """None in a comment or string, and far into a vast statement."""
    statement, offset = place.node.statement, place.offset
    if offset - statement.start > _LONGEST_STATEMENT or (text := _text_through(place)) is None:
        return None
    start = statement.start if statement.start <= offset else text.rfind("\n", 0, offset) + 1
    typed = _word_before(text, offset)
    word_start = offset - len(typed)
    tokens = scan(text, min(start, word_start), word_start)
    is_in_line_comment = tokens and tokens[-1].text.startswith("//") and tokens[-1].end == word_start
    if is_in_line_comment or any(token.kind is TokenKind.UNCLOSED for token in tokens):
        return None
    brackets = _open_brackets(code := without_comments(tokens))
    ahead = _AHEAD.match(text, offset, offset + _LONGEST_WORD)
    rest, follower = ahead.groups() if ahead else ("", "")
    cursor = Cursor(Expected.STATEMENT, typed, rest, follower)
    if not _starts_statement(place, text, word_start, brackets, code[-1].text if code else ""):
        _classify(cursor, place, text, brackets)
    return cursor


def _text_through(place: Place) -> str | None:
    """The statement's text, and the blank lines and comments from there to the cursor."""
    region, text = place.region, place.node.statement.text
    if place.offset <= len(text):
        return text
    line = region.line_of(place.node) - region.first_line + text.count("\n")
    lines, length = [text], len(text)
    while length < place.offset and (line := line + 1) < len(region.lines):
        lines.append(region.lines[line])
        length += len(lines[-1]) + 1
    return "\n".join(lines) if place.offset <= length else None


def _word_before(text: str, offset: int) -> str:
    found = _WORD_BACKWARDS.match(text[max(0, offset - _LONGEST_WORD) : offset][::-1])
    return found[0][::-1] if found else ""


def _open_brackets(tokens: list[Token]) -> list[Bracket]:
    brackets = [Bracket("", "")]
    for token in tokens:
        item = brackets[-1].item
        if token.kind is TokenKind.COMMA:
            brackets[-1].commas += 1
            item.clear()
            continue
        if token.kind is TokenKind.OPEN:
            is_owned = item and item[-1].kind is TokenKind.WORD and item[-1].end == token.start
            brackets.append(Bracket(token.text, item[-1].text if is_owned else ""))
        elif token.kind is TokenKind.CLOSE and len(brackets) > 1:
            brackets.pop()
            item = brackets[-1].item
        item.append(token)
    return brackets


def _starts_statement(place: Place, text: str, at: int, brackets: list[Bracket], last: str) -> bool:
    statement = place.node.statement
    if text[text.rfind("\n", 0, at) + 1 : at].strip():
        return False
    if at <= statement.start or isinstance(statement, Blank | Unreadable):
        return True
    if isinstance(statement, ComputationHeader):
        return last == "{"
    is_unfinished = isinstance(place.node, Instruction) and not outline_instruction(text, statement.start, at).arguments
    return len(brackets) == 1 and not last.endswith((",", "=")) and not is_unfinished


def _classify(cursor: Cursor, place: Place, text: str, brackets: list[Bracket]) -> None:
    statement, outermost, innermost = place.node.statement, brackets[0], brackets[-1]
    item = text[innermost.item[0].start : innermost.item[-1].end] if innermost.item else ""
    cursor.slot = Expected.OTHER
    if isinstance(statement, ComputationHeader):
        in_tuple = innermost.sign == "(" and (len(brackets) > 2 or any(token.text == "->" for token in outermost.item))
        if item.endswith((":", "->")) or (in_tuple and not item):
            cursor.slot = Expected.SHAPE
    elif outermost.commas:
        key = next((token for token in outermost.item[:1] if token.kind is TokenKind.KEY), None)
        cursor.key = key.text[:-1] if key else ""
        if innermost is outermost:
            cursor.slot = Expected.KEY if not item else Expected.VALUE if item == f"{cursor.key}=" else Expected.OTHER
        elif key and innermost.sign != "[" and not item.endswith("="):
            cursor.slot = Expected.ITEM
    elif isinstance(place.node, Instruction):
        cursor.call = next((bracket for bracket in reversed(brackets) if bracket.is_call), None)
        if innermost is cursor.call:
            if not item or outline_operation(item, 0, len(item)).shape == (0, len(item)):
                cursor.slot = Expected.OPERAND
        elif innermost is outermost:
            cursor.slot = _head_slot(item, is_named=not isinstance(place.node.name, Anonymous))
        elif not item and all(bracket.sign == "(" for bracket in brackets[1:]):
            cursor.slot = Expected.SHAPE


def _head_slot(head: str, *, is_named: bool) -> Expected:
    """For the text before an instruction's operands."""
    if head.endswith("=") or not head:
        return Expected.SHAPE_OR_OPCODE
    shape = (outline_instruction if is_named else outline_operation)(head, 0, len(head)).shape
    return Expected.OPCODE if shape and shape.end == len(head) else Expected.OTHER
