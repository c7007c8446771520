"""The one lossless view of a statement: its tokens, comments included, whether it parses or not.

Lark's lexer depends on the parser's state, and so stops at the first fault. This one needs no state. Spans, cursors,
colours, links, fixes and the printer all read it, and a test holds that it agrees with Lark.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from hlo_lsp.syntax.statements import InstructionStatement, Statement
from hlo_lsp.text.names import BARE_NAME, NAME, NAME_CHARACTER
from hlo_lsp.text.positions import Span

_LONGEST_LITERAL = 10_000
_BLOCK_COMMENT = r"/\*[\s\S]*?\*/"
_GAP = rf"(?:\s++|//[^\n]*+|{_BLOCK_COMMENT})*+"
_SIZES = rf"(?:<=|[^\[\]()=\"'/\n]|{_BLOCK_COMMENT})*+"
_LAYOUT = rf"{_GAP}\{{(?={_GAP}[-\d:])(?:[^{{}}=\"/\n]++|{_BLOCK_COMMENT})*+\}}"


class TokenKind(Enum):
    """The kinds of token, each with its pattern, in the order that they are tried."""

    COMMA = ","
    OPEN = r"[(\[{]"
    CLOSE = r"[)\]}]"
    KEY = rf"{BARE_NAME}="
    ARRAY = rf"[a-zA-Z]\w*+[ \t]*+\[{_SIZES}\](?:{_LAYOUT})?+"
    """This token is an array's whole shape, such as `f32[2,3]{1,0}`."""
    LABELS = r"[0-9bf?]{2,}+_[0-9io?]{2,}+->[0-9bf?]{2,}+"
    NUMBER = rf"-?\.?\d(?:[eE]\+|[\w.]|-(?!>))*+|-?(?:inf|nan)(?!{NAME_CHARACTER})"
    """What is made of numbers counts too, such as `3x3` and `0_0x1_-1`."""
    WORD = NAME
    """A word is a name, an opcode, a keyword or a bare value."""
    STRING = r""""(?:[^"\\]++|\\[\s\S])*+"|'(?:[^'\\\n]++|\\.)*+'"""
    COMMENT = rf"//[^\n]*+|{_BLOCK_COMMENT}"
    UNCLOSED = r"""["']|/\*"""
    """This token opens a string or comment that never ends."""
    SIGN = r"->|<=|\.\.\.|[^\s\ufeff]"
    LITERAL = "(?!)"
    """This token is all of a vast constant's literal, which `tokens_of` does not look into."""


class Token(NamedTuple):
    kind: TokenKind
    start: int
    end: int
    text: str

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


_SCANNER = re.compile("|".join(f"({kind.value})" for kind in TokenKind), re.ASCII)
_KINDS = (None, *TokenKind)
_START = attrgetter("start")


def scan(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    found = _SCANNER.finditer(text, start, len(text) if end is None else end)
    # Made as plain tuples are: the constructor of a named tuple would take a third of the time.
    return [tuple.__new__(Token, (_KINDS[each.lastindex or 0], each.start(), each.end(), each[0])) for each in found]


@lru_cache(maxsize=64)
def tokens_of(statement: Statement) -> Sequence[Token]:
    """Returns the statement's tokens, with the comments that follow it."""
    text, start, end = statement.text, statement.start, statement.end
    literal = statement.argument if isinstance(statement, InstructionStatement) else None
    if not (isinstance(literal, str) and len(literal) > _LONGEST_LITERAL):
        return scan(text, start, end)
    at = text.index(f"({literal[:100]}", start) + 1
    bulk = Token(TokenKind.LITERAL, at, min(end, at + len(literal)), literal)
    return [*scan(text, start, at), bulk, *scan(text, bulk.end, end)]


def in_pieces(tokens: Iterable[Token]) -> Iterator[Token]:
    """Yields the tokens, with each array's shape taken apart into its element type, brackets and numbers."""
    for token in tokens:
        if token.kind is TokenKind.ARRAY:
            bracket = token.text.index("[")
            for kind, start, end, text in scan(token.text, 0, bracket) + scan(token.text, bracket):
                yield Token(kind, token.start + start, token.start + end, text)
        else:
            yield token


def arrays_in(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    return [token for token in scan(text, start, end) if token.kind is TokenKind.ARRAY]


def without_comments(tokens: Iterable[Token]) -> list[Token]:
    comment = TokenKind.COMMENT
    return [token for token in tokens if token.kind is not comment]


def within(tokens: Sequence[Token], span: Span) -> Sequence[Token]:
    first, stop = (bisect_left(tokens, offset, key=_START) for offset in span)
    return tokens[first:stop]


def trimmed(text: str, start: int, end: int) -> Span:
    """Returns the span without the space and comments at either end."""
    code = without_comments(scan(text, start, end))
    return Span(code[0].start, code[-1].end) if code else Span(end, end)
