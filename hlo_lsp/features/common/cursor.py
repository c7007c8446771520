"""What is being typed at the cursor.

The statement is usually half-written and so broken: only its brackets and commas up to the cursor are counted.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

from hlo_lsp.document.region import Place
from hlo_lsp.module.graph import Instruction
from hlo_lsp.syntax.outline import outline_instruction, outline_operation, trimmed
from hlo_lsp.syntax.statements import Anonymous, Blank, ComputationHeader, Unreadable

_LONGEST_STATEMENT = 100_000
_LONGEST_WORD = 300
_WORD_BACKWARDS = re.compile(r"[\w.\-]*%?", re.ASCII)
_AHEAD = re.compile(r"([\w.\-]*)[ \t]*([^\s/]?)", re.ASCII)
_KEY = re.compile(r"\s*([\w.\-]+)=")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)
_MARKS = re.compile(
    r"""
      "(?:[^"\\]++|\\.)*+" | '[^'\n]*+' | //[^\n]*+\n | /\*.*?\*/ | \[[\d,]*+\] | \{[\d,]*+\}
    | (?P<unfinished> ["'] | /[/*] ) | (?P<opening> [(\[{] ) | (?P<closing> [)\]}] ) | (?P<comma> , )
    """,
    re.S | re.VERBOSE,
)


class Slot(Enum):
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
    item_start: int
    commas: int = 0

    @property
    def is_call(self) -> bool:
        """Not a tuple or buffer shape, nor a part of a layout."""
        return self.sign == "(" and self.owner[:1].islower() and self.owner != "b"


@dataclass
class Cursor:
    slot: Slot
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
    if (brackets := _open_brackets(text, min(start, word_start), word_start)) is None:
        return None
    ahead = _AHEAD.match(text, offset, offset + _LONGEST_WORD)
    rest, follower = ahead.groups() if ahead else ("", "")
    cursor = Cursor(Slot.STATEMENT, typed, rest, follower)
    if not _starts_statement(place, text, word_start, brackets):
        _classify(cursor, place, text, word_start, brackets)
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


def _open_brackets(text: str, start: int, end: int) -> list[Bracket] | None:
    brackets = [Bracket("", "", start)]
    for mark in _MARKS.finditer(text, start, end):
        match mark.lastgroup:
            case "comma":
                brackets[-1].commas += 1
                brackets[-1].item_start = mark.end()
            case "opening":
                brackets.append(Bracket(mark[0], _word_before(text, mark.start()), mark.end()))
            case "closing" if len(brackets) > 1:
                brackets.pop()
            case "unfinished":
                return None
    return brackets


def _starts_statement(place: Place, text: str, at: int, brackets: list[Bracket]) -> bool:
    statement = place.node.statement
    if text[text.rfind("\n", 0, at) + 1 : at].strip():
        return False
    if at <= statement.start or isinstance(statement, Blank | Unreadable):
        return True
    last = trimmed(text, statement.start, at).of(text)[-1:]
    if isinstance(statement, ComputationHeader):
        return last == "{"
    is_unfinished = isinstance(place.node, Instruction) and not outline_instruction(text, statement.start, at).arguments
    return len(brackets) == 1 and last not in (",", "=") and not is_unfinished


def _classify(cursor: Cursor, place: Place, text: str, at: int, brackets: list[Bracket]) -> None:
    statement, outermost, innermost = place.node.statement, brackets[0], brackets[-1]
    item = _COMMENT.sub("", text[innermost.item_start : at]).strip()
    cursor.slot = Slot.OTHER
    if isinstance(statement, ComputationHeader):
        in_tuple = innermost.sign == "(" and (len(brackets) > 2 or "->" in text[statement.start : at])
        if item.endswith((":", "->")) or (in_tuple and not item):
            cursor.slot = Slot.SHAPE
    elif outermost.commas:
        key = _KEY.match(_COMMENT.sub("", text[outermost.item_start : at]))
        cursor.key = key[1] if key else ""
        if innermost is outermost:
            cursor.slot = Slot.KEY if not item else Slot.VALUE if item == f"{cursor.key}=" else Slot.OTHER
        elif key and innermost.sign != "[" and not item.endswith("="):
            cursor.slot = Slot.ITEM
    elif isinstance(place.node, Instruction):
        cursor.call = next((bracket for bracket in reversed(brackets) if bracket.is_call), None)
        if innermost is cursor.call:
            if not item or outline_operation(item, 0, len(item)).shape == (0, len(item)):
                cursor.slot = Slot.OPERAND
        elif innermost is outermost:
            cursor.slot = _head_slot(item, is_named=not isinstance(place.node.name, Anonymous))
        elif not item and all(bracket.sign == "(" for bracket in brackets[1:]):
            cursor.slot = Slot.SHAPE


def _head_slot(head: str, *, is_named: bool) -> Slot:
    """For the text before an instruction's operands."""
    if head.endswith("=") or not head:
        return Slot.SHAPE_OR_OPCODE
    shape = (outline_instruction if is_named else outline_operation)(head, 0, len(head)).shape
    return Slot.OPCODE if shape and shape.end == len(head) else Slot.OTHER
