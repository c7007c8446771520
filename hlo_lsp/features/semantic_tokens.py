"""Semantic tokens. They are the only colours in a large file or inside another language, so they cover it all."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.features.common.candidates import VISIBLE
from hlo_lsp.module.rows import Row
from hlo_lsp.syntax.outline import name_span
from hlo_lsp.syntax.parser import pattern
from hlo_lsp.syntax.statements import Anonymous, ComputationHeader, ModuleHeader
from hlo_lsp.syntax.token_stream import TokenKind, in_pieces, scan

_LOOK_BACK = 200
_LONGEST_REMEMBERED = 2000
_ZEROS = str.maketrans("123456789", "0" * 9)


class Colour(IntEnum):
    KEYWORD = auto()
    MODULE = auto()
    COMPUTATION_DEFINITION = auto()
    COMPUTATION = auto()
    PARAMETER = auto()
    DEFINITION = auto()
    INSTRUCTION = auto()
    OPCODE = auto()
    TYPE = auto()
    ATTRIBUTE = auto()
    WORD = auto()
    NUMBER = auto()
    STRING = auto()
    COMMENT = auto()


class ColouredSpan(NamedTuple):
    start: int
    end: int
    role: Colour


Tokens = tuple[ColouredSpan, ...]
_Titles = tuple[tuple[int, Colour], ...]
"""Where the names of modules and computations start, which only the parser can tell."""

_KEYWORD = re.compile("|".join([*map(pattern, ("ROOT", "ENTRY", "HLO_MODULE", "TABLE")), "true", "false"])).fullmatch
_ROLES = {
    TokenKind.COMMENT: Colour.COMMENT,
    TokenKind.STRING: Colour.STRING,
    TokenKind.NUMBER: Colour.NUMBER,
    TokenKind.LABELS: Colour.NUMBER,
}
_CALLEE_KEY = re.compile(f"{pattern('CALLEE_KEY')}|{pattern('CALLEES_KEY')}")
_PREDECESSORS_KEY = re.compile(pattern("PREDECESSORS_KEY"))


def semantic_tokens(document: Document, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, Tokens]]:
    """Each of the lines from `start` up to `stop` that holds HLO, with its tokens."""
    for region in document.regions:
        end = region.first_line + len(region.lines)
        end = end if stop is None else min(stop, end)
        yield from _region_tokens(region, max(start - region.first_line, 0), end - region.first_line)
        start = max(start, end)


def _region_tokens(region: LiveRegion, line: int, stop: int) -> Iterator[tuple[int, Tokens]]:
    """A chunk at a time, since a comment or string may run over its lines."""
    rows, lines = region.rows.rows, region.lines
    while line < stop:
        row, first, end = rows[line], line, line + 1
        while first and rows[first - 1] is row and line - first < _LOOK_BACK:
            first -= 1
        while end < stop and rows[end] is row and end - line < _LOOK_BACK:
            end += 1
        titles = _titles(row) if not first or rows[first - 1] is not row else ()
        # Dumps repeat their lines but for the digits, which bear on no token's role.
        text = "\n".join([written[:VISIBLE] for written in lines[first:end]]).translate(_ZEROS)
        tokens = (_remembered if len(text) <= _LONGEST_REMEMBERED else _tokens)(text, titles)
        yield from enumerate(tokens[line - first :], region.first_line + line)
        line = end


def _titles(row: Row) -> _Titles:
    titles: _Titles = ()
    for node in row:
        statement = node.statement
        if isinstance(statement, ModuleHeader | ComputationHeader) and not isinstance(statement.name, Anonymous):
            role = Colour.MODULE if isinstance(statement, ModuleHeader) else Colour.COMPUTATION_DEFINITION
            titles += ((name_span(statement).start, role),) if statement.name else ()
    return titles


def _tokens(text: str, titles: _Titles) -> list[Tokens]:
    """For each line of the text."""
    lines: list[list[ColouredSpan]] = [[] for _ in range(text.count("\n") + 1)]
    line, line_start, line_end = 0, 0, _end_of_line(text, 0)
    for start, end, role in _scan(text, dict(titles)):
        while end > line_end:
            if start < line_end and line_start < line_end:
                lines[line].append(ColouredSpan(max(start - line_start, 0), line_end - line_start, role))
            line, line_start, line_end = line + 1, line_end + 1, _end_of_line(text, line_end + 1)
        if end > line_start:
            lines[line].append(ColouredSpan(max(start - line_start, 0), end - line_start, role))
    return list(map(tuple, lines))


_remembered = lru_cache(maxsize=8192)(_tokens)


def _scan(text: str, titles: dict[int, Colour]) -> list[ColouredSpan]:
    found: list[ColouredSpan] = []
    bare_name = Colour.INSTRUCTION
    pieces = list(in_pieces(scan(text)))
    for (kind, start, end, word), following in zip_longest(pieces, pieces[1:]):
        if found and start < found[-1].end:
            continue
        role = _ROLES.get(kind)
        if start in titles:
            role = titles[start]
        elif kind is TokenKind.WORD:
            role = _role_of_word(word, text[end : end + 1], following.text if following else "") or bare_name
            bare_name = Colour.INSTRUCTION if role is Colour.DEFINITION else bare_name
        elif kind is TokenKind.KEY:
            role, end, bare_name = Colour.ATTRIBUTE, end - 1, _role_of_names_after(word)
        elif kind is TokenKind.UNCLOSED and word != "'":
            role, end = (Colour.COMMENT, len(text)) if word == "/*" else (Colour.STRING, _end_of_line(text, start))
        elif role is Colour.NUMBER and found and found[-1].role is role and text[found[-1].end : start] == ",":
            start = found.pop().start  # A list of numbers is one token, which halves their count.
        if role:
            found.append(ColouredSpan(start, end, role))
    return found


def _role_of_word(word: str, next_character: str, next_token: str) -> Colour | None:
    if _KEYWORD(word):
        return Colour.KEYWORD
    if next_token == "=":
        return Colour.DEFINITION
    if next_character == "(":
        return Colour.WORD if word.isupper() and len(word) <= 2 else Colour.OPCODE
    return {"[": Colour.TYPE, ":": Colour.PARAMETER}.get(next_character)


def _role_of_names_after(key: str) -> Colour:
    if _CALLEE_KEY.match(key):
        return Colour.COMPUTATION
    return Colour.INSTRUCTION if _PREDECESSORS_KEY.match(key) else Colour.WORD


def _end_of_line(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end
