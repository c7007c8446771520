"""Semantic tokens. They are the only colours in a large file or inside another language, so they cover it all."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.features.common.declarations import VISIBLE
from hlo_lsp.module.rows import Row
from hlo_lsp.syntax.outline import name_span
from hlo_lsp.syntax.parser import pattern
from hlo_lsp.syntax.statements import Anonymous, ComputationHeader, ModuleHeader

_LOOK_BACK = 200
_LONGEST_REMEMBERED = 2000
_ZEROS = str.maketrans("123456789", "0" * 9)


class Role(IntEnum):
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


class Token(NamedTuple):
    start: int
    end: int
    role: Role


Tokens = tuple[Token, ...]
_Titles = tuple[tuple[int, Role], ...]
"""Where the names of modules and computations start, which only the parser can tell."""

_ID = r"[a-zA-Z_][\w.\-]*+"
_KEYWORDS = "|".join(map(pattern, ("ROOT", "ENTRY", "HLO_MODULE", "TABLE")))
_TOKEN = re.compile(
    rf"""
      (?P<COMMENT> //[^\n]* | /\*.*?(?:\*/|\Z) )
    | (?P<STRING> "(?:[^"\\]++|\\.)*+" | "[^\n]* | '[^'\n]*+' )
    | (?P<NUMBER> {pattern("DIM_LABELS")} | -?\d[\w.]*+(?:[,+]?-?\d[\w.]*+)*+ | -?(?:inf|nan)(?![\w.\-]) )
    | (?P<KEYWORD> {_KEYWORDS} | (?:true|false)(?![\w.\-]) )
    | (?P<ATTRIBUTE> {_ID}(?==) )
    | (?P<DEFINITION> %?{_ID}(?=[ \t]*=) )
    | (?P<TYPE> {_ID}(?=\[) )
    | (?P<PARAMETER> %?{_ID}(?=:) )
    | (?P<WORD> [A-Z]{{1,2}}(?=\() )
    | (?P<OPCODE> {_ID}(?=\() )
    | (?P<INSTRUCTION> %?{_ID} )
    """,
    re.ASCII | re.DOTALL | re.VERBOSE,
)
_CALLEE_KEY = re.compile(f"{pattern('CALLEE_KEY')}|{pattern('CALLEES_KEY')}")
_PREDECESSORS_KEY = re.compile(pattern("PREDECESSORS_KEY"))
_ROLES = {number: Role[name] for name, number in _TOKEN.groupindex.items()}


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
            role = Role.MODULE if isinstance(statement, ModuleHeader) else Role.COMPUTATION_DEFINITION
            titles += ((name_span(statement).start, role),) if statement.name else ()
    return titles


def _tokens(text: str, titles: _Titles) -> list[Tokens]:
    """For each line of the text."""
    lines: list[list[Token]] = [[] for _ in range(text.count("\n") + 1)]
    line, line_start, line_end = 0, 0, _end_of_line(text, 0)
    for start, end, role in _scan(text, dict(titles)):
        while end > line_end:
            if start < line_end and line_start < line_end:
                lines[line].append(Token(max(start - line_start, 0), line_end - line_start, role))
            line, line_start, line_end = line + 1, line_end + 1, _end_of_line(text, line_end + 1)
        if end > line_start:
            lines[line].append(Token(max(start - line_start, 0), end - line_start, role))
    return list(map(tuple, lines))


_remembered = lru_cache(maxsize=8192)(_tokens)


def _scan(text: str, titles: dict[int, Role]) -> Iterator[tuple[int, int, Role]]:
    bare_name = Role.INSTRUCTION
    for found in _TOKEN.finditer(text):
        (start, end), role = found.span(), _ROLES[found.lastindex or 0]
        if start in titles:
            role = titles[start]
        elif role is Role.INSTRUCTION:
            role = bare_name
        elif role is Role.ATTRIBUTE:
            is_list_of_names = _PREDECESSORS_KEY.match(text, start)
            is_callee = _CALLEE_KEY.match(text, start)
            bare_name = Role.COMPUTATION if is_callee else Role.INSTRUCTION if is_list_of_names else Role.WORD
        elif role is Role.DEFINITION:
            bare_name = Role.INSTRUCTION
        yield start, end, role


def _end_of_line(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end
