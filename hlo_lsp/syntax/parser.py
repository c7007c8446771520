"""Runs Lark's LALR parser over `grammar/hlo.lark`.

The lexer is ours, made from the grammar's terminals. Lark's own offers each state the tokens of every
context that shares it; ours offers just those that fit, which HLO's overlapping tokens need, and which
tells an error message exactly what was expected.
"""

import re
import sys
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, cast
from zlib import crc32

from lark import Lark, Token, Transformer
from lark.parsers.lalr_analysis import Shift
from lark.parsers.lalr_parser_state import ParserState
from platformdirs import user_cache_path

from hlo_lsp.syntax.builder import Builder, Draft, finish
from hlo_lsp.syntax.expectations import explain
from hlo_lsp.syntax.statements import Statement, SyntaxFault
from hlo_lsp.syntax.tokens import Lexeme, Malformed
from hlo_lsp.text.positions import Span

MAX_NESTING = 64
_MAX_STACK = 4 * MAX_NESTING
_END = "$END"

_PACKAGE = Path(__file__).parents[1]
# Installing copies the grammar into the package. In a clone it lies beside it.
_GRAMMAR_HOME = _PACKAGE if (_PACKAGE / "grammar").is_dir() else _PACKAGE.parent
_GRAMMAR = (_GRAMMAR_HOME / "grammar" / "hlo.lark").read_text(encoding="utf-8")


def _cache_file() -> str | None:
    """Returns a file in the user's cache folder, if there can be one. Lark checks that it fits the grammar."""
    folder = user_cache_path("hlo-lsp", appauthor=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    return str(folder / f"grammar-{crc32((_GRAMMAR + sys.version).encode()):08x}")


_LARK = Lark(
    _GRAMMAR,
    cache=_cache_file() or False,  # Its tables take longer to build than a small file to check.
    parser="lalr",
    lexer="basic",
    start=["statements", "shape", "attribute"],
    transformer=cast(Transformer[Token, object], Builder()),
    g_regex_flags=re.ASCII,
)
_FRESH = {start: _LARK.parse_interactive("", start).parser_state for start in _LARK.options.start}
_ACTIONS = _FRESH["statements"].parse_conf.states
_TERMINALS = sorted(_LARK.terminals, key=lambda t: (-t.priority, -t.pattern.max_width, t.name))
_SIGNS = {terminal.name: terminal.pattern.value for terminal in _TERMINALS if terminal.pattern.type == "str"}


def pattern(terminal: str) -> str:
    """Returns the regular expression of one of the grammar's terminals."""
    return f"(?:{_LARK.get_terminal(terminal).pattern.to_regexp()})"


_SPACE = re.compile(f"{pattern('SPACE')}?")
GAP = re.compile(f"(?:{pattern('SPACE')}|{pattern('COMMENT')})*+", re.ASCII)


class Failure(NamedTuple):
    fault: SyntaxFault
    statement_start: int
    tokens_taken: list[int]
    """The last few good tokens start at these offsets."""
    awaits: str | None
    """If more text might mend the fault, this is what would close the open string or comment, or else empty."""

    @property
    def ran_out(self) -> bool:
        return self.awaits is not None


class Reading(NamedTuple):
    statements: list[Statement]
    """The statements are those before the failure, if there is one."""
    end: int
    failure: Failure | None = None


def read_piece(text: str, start: str) -> Any:
    """Returns the value of one `shape` or `attribute`, or None where the text is not exactly that."""
    parser = _Parser(text, 0, start)
    try:
        while (lexeme := parser.next()) is not None:
            parser.take(lexeme)
        return parser.finish() if parser.can_finish() and parser.position == len(text) else None
    except Malformed:
        return None


def read_statements(text: str, start: int = 0, stop_at: Callable[[int, int], int | None] | None = None) -> Reading:
    """Reads to the end or the first failure.

    Between statements, `stop_at` gets the gap's start and end, and may give an offset at which to stop.
    """
    parser = _Parser(text, start, "statements")
    statement_start, taken = start, [start] * 3
    try:
        while True:
            lexeme = parser.next()
            if stop_at and parser.can_finish() and (stop := stop_at(parser.last.end, parser.position)) is not None:
                return Reading(finish(parser.finish(), stop), stop)
            if lexeme is None:
                break
            parser.take(lexeme)
            taken = [*taken[1:], lexeme.start]
            if len(parser.state.value_stack) == 2:
                statement_start = lexeme.start
        at = parser.position
        if parser.can_finish() and (at == len(text) or parser.last.end == start or "\n" in text[parser.last.end : at]):
            # What cannot start a statement is junk of its own, unless it shares a line with one.
            drafts = parser.finish()
            if at == len(text):
                return Reading(finish(drafts, at), at)
            parser, statement_start = _Parser(text, at, "statements"), at
        else:
            drafts = parser.complete_statements()
        expected = {name: _SIGNS.get(name) for name in _acceptable(tuple(parser.state.state_stack))[0]}
        fault, awaits = explain(text, at, parser.last, expected)
    except Malformed as malformed:
        drafts, awaits = parser.complete_statements(), None
        fault = SyntaxFault(str(malformed), Span(malformed.lexeme.start, malformed.lexeme.end))
    return Reading(finish(drafts, statement_start), statement_start, Failure(fault, statement_start, taken, awaits))


class _Parser:
    def __init__(self, text: str, position: int, start: str) -> None:
        self.state = ParserState(_FRESH[start].parse_conf, _FRESH[start].lexer)
        self.text, self.position = text, position
        self.last = Lexeme("", "", position, text)

    def next(self) -> Lexeme | None:
        """Skips to the next token and returns it, if it is one that fits here."""
        names, scanner = _acceptable(tuple(self.state.state_stack))
        gap = (_SPACE if "RAW" in names else GAP).match(self.text, self.last.end)
        self.position = gap.end() if gap else self.last.end
        found = scanner.match(self.text, self.position)
        return found and Lexeme(found.lastgroup or "", found[0], self.position, self.text)

    def take(self, lexeme: Lexeme) -> None:
        self.state.feed_token(cast(Token, lexeme))
        self.last = lexeme
        if len(self.state.state_stack) > _MAX_STACK:
            raise Malformed(f"brackets are nested too deeply here: the limit is {MAX_NESTING} levels", lexeme)

    def can_finish(self) -> bool:
        return _END in _acceptable(tuple(self.state.state_stack))[0]

    def finish(self) -> Any:
        return self.state.feed_token(cast(Token, Lexeme(_END, "", self.position, self.text)), is_end=True)

    def complete_statements(self) -> list[Draft]:
        return list(self.state.value_stack[0]) if self.state.value_stack else []


@lru_cache(maxsize=8192)
def _acceptable(stack: tuple[int, ...]) -> tuple[frozenset[str], re.Pattern[str]]:
    names = frozenset(name for name in _ACTIONS[stack[-1]] if name.isupper() and _accepts(list(stack), name))
    return names, _scanner(names)


def _accepts(stack: list[int], terminal: str) -> bool:
    """Makes the reductions that the terminal would cause, on states alone, to see whether it is then taken."""
    while step := _ACTIONS[stack[-1]].get(terminal):
        action, rule = cast(tuple[object, Any], step)
        if action is Shift:
            return True
        del stack[len(stack) - len(rule.expansion) :]
        stack.append(_ACTIONS[stack[-1]][rule.origin.name][1])
        if terminal == _END and len(stack) == 2 and stack[1] in _END_STATES:
            return True
    return False


_END_STATES = {state.parse_conf.end_state for state in _FRESH.values()}


@cache
def _scanner(names: frozenset[str]) -> re.Pattern[str]:
    choices = [f"(?P<{t.name}>{t.pattern.to_regexp()})" for t in _TERMINALS if t.name in names]
    return re.compile("|".join(choices) or "(?!)", re.ASCII)
