"""Splits lines into chunks, the unit of reparsing.

A chunk runs from a line that looks like the start of a statement to the next such line, so it is mostly
one statement. Where it leaves something open, the strict reading is tried first, across later lines; only
if that fails too is the chunk broken, and then the fault costs nothing beyond it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.syntax.expectations import CROWDED_COMMENT, MAX_NESTED_OPENERS
from hlo_lsp.syntax.fast_route.lines import read_regular
from hlo_lsp.syntax.parser import GAP, Failure, Reading, read_statements
from hlo_lsp.syntax.recovery import salvage
from hlo_lsp.syntax.spaces import ODD_SPACE, with_plain_spaces
from hlo_lsp.syntax.statements import Blank, InstructionStatement, Statement, SyntaxFault
from hlo_lsp.syntax.token_stream import trimmed
from hlo_lsp.text.lines import next_line_with
from hlo_lsp.text.names import BARE_NAME, NAME_CHARACTER, TABLE_NAME
from hlo_lsp.text.positions import Span

MAX_INLINE_LINES = 1000
_LONG_STATEMENT = f"this statement does not end in time: the limit is {MAX_INLINE_LINES:,} lines"

_DEFINITION = (
    rf"(?:ROOT|ENTRY|HloModule)(?!{NAME_CHARACTER})|(?:%{BARE_NAME}[ \t]*|{BARE_NAME}[ \t]+)=(?![ \t]*[\"\d\[{{])"
)
_START = re.compile(
    rf"""[ \t\ufeff]*+(?:/\*.*?\*/[ \t]*+)?(?:
        {_DEFINITION}
      | (?:FileNames|FunctionNames|FileLocations|StackFrames)\b | {TABLE_NAME}[ \t]*$
      | \d++[ ]["{{]
      | (?:\}}(?:,[ \t]*(?:execution_thread|backend_config)=.*)?|\.\.\.|%?{BARE_NAME}:?[ \t]*(?:\(.*->.*)?\{{)[ \t]*(?://.*)?$
      | %?{BARE_NAME}[ \t]*\([ \t]*{BARE_NAME}:
    )""",
    re.ASCII | re.VERBOSE | re.MULTILINE,
)
_RESTART = re.compile(rf"(?<=[ \t])(?:{_DEFINITION})", re.ASCII)
_OPENS_COMPUTATION = re.compile(r"(?!.* = ).*\{[ \t]*(?://.*)?")
_KEY = re.compile(rf"{BARE_NAME}=(?!\w+\[|\().")
_WORD = re.compile(r"[^ \n]{1,30}")
_BLANK = re.compile(r"[ \t]*(?://.*)?")


class Chunk(NamedTuple):
    statements: tuple[Statement, ...]
    stop: int
    """This is the line after the chunk's last."""
    reach: int
    """This is the line after the last that was read. Beyond `stop`, an edit there may mend the chunk."""
    has_odd_spaces: bool = False
    """If this is set, the statements were read as if their odd spaces were plain ones."""


def starts_statement(line: str) -> bool:
    return _START.match(line if line.isascii() else ODD_SPACE.sub(" ", line)) is not None


def split(lines: list[str], start: int) -> Iterator[tuple[tuple[Statement, ...], int, int, bool]]:
    """Yields the chunks from a line on, each with the fields of `Chunk`."""
    total = len(lines)
    following = read_regular(lines[start])
    while start < total:
        regular, stop, following = following, start + 1, None
        while stop < total:
            if line := lines[stop]:
                if (following := read_regular(line)) or starts_statement(line):
                    break
                if not _BLANK.fullmatch(line):
                    regular = None
            stop += 1
        if regular:
            yield regular, stop, stop, False
        else:
            chunk = read_irregular(lines, start, stop)
            yield chunk
            if chunk.stop != stop:
                stop = chunk.stop
                following = read_regular(lines[stop]) if stop < total else None
        start = stop


def read_irregular(lines: list[str], start: int, stop: int) -> Chunk:
    written, reach, limit = "\n".join(lines[start:stop]), stop, ""
    reading = read_statements(written)
    if reading.failure and (respaced := with_plain_spaces(written)) != written:
        reading = read_statements(respaced)
    else:
        respaced = written
    if (failure := reading.failure) and failure.ran_out:
        longer_text, longer, reach = _read_on(lines, start, stop, failure)
        if not longer.failure:
            end = reach if longer.end == len(longer_text) else start + longer_text.count("\n", 0, longer.end)
            if not _takes_the_last_brace(lines, start, end):
                return _chunk(lines, start, end, end + 1)
        elif _got_far(failure, longer.failure, len(written)):
            stop = _next_start(lines, start + longer_text.count("\n", 0, longer.failure.fault.span.start) + 1)
            return _chunk(lines, start, stop, max(reach, stop) + 1)
        reach, limit = reach + 1, _limit_met(longer.failure, is_at_the_end=reach == len(lines))
    statements = _recover(respaced, reading)
    if limit and (fault := statements[-1].fault):
        statements[-1].fault = SyntaxFault(limit, fault.span)
    return Chunk(tuple(statements), stop, reach, respaced is not written)


def _limit_met(failure: Failure | None, *, is_at_the_end: bool) -> str:
    """Returns the message for a limit that ended the reading on, or "" if none did."""
    if failure is None:
        return ""
    gave_up = failure.ran_out and not is_at_the_end
    if failure.fault.message == CROWDED_COMMENT or (gave_up and failure.awaits == "*/"):
        return CROWDED_COMMENT
    return _LONG_STATEMENT if gave_up and not failure.awaits else ""


def _chunk(lines: list[str], start: int, stop: int, reach: int) -> Chunk:
    written = "\n".join(lines[start:stop])
    reading = read_statements(written)
    if reading.failure and (respaced := with_plain_spaces(written)) != written:
        return Chunk(tuple(_recover(respaced)), stop, reach, has_odd_spaces=True)
    return Chunk(tuple(_recover(written, reading)), stop, reach)


def _takes_the_last_brace(lines: list[str], start: int, stop: int) -> bool:
    """Tells whether an instruction reads to its end only with the `}` of its computation, which then has none."""
    last = next(line for line in reversed(lines[start:stop]) if not _BLANK.fullmatch(line))
    is_outdented = last.strip() == "}" and _indent(last) < _indent(lines[start]) and "HloModule" not in lines[start]
    return is_outdented and (stop == len(lines) or _OPENS_COMPUTATION.fullmatch(lines[stop]) is not None)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _read_on(lines: list[str], start: int, stop: int, failure: Failure) -> tuple[str, Reading, int]:
    """Reads ever more lines, until the open statement ends or fails."""
    first_length = sum(map(len, lines[start:stop])) + stop - start - 1
    text, reading = "", Reading([], 0, failure)

    def boundary(gap_start: int, gap_end: int) -> int | None:
        line_start = text.rfind("\n", gap_start, gap_end) + 1
        is_clean = line_start > first_length and GAP.fullmatch(text, gap_start, line_start)
        return line_start if is_clean and _START.match(text, line_start) else None

    reach = stop
    while reading.failure and reading.failure.ran_out and reach < len(lines):
        least = reach + 3 * (reach - start)
        if closer := reading.failure.awaits:
            line, is_found = _find_closer(lines, reach, closer)
            if not is_found:
                return text, reading, line
            least = max(least, line + 1)
        elif reach - start > MAX_INLINE_LINES:
            break
        reach = _next_start(lines, least)
        text = with_plain_spaces("\n".join(lines[start:reach]))
        reading = read_statements(text, stop_at=boundary)
    return text, reading, reach


def _find_closer(lines: list[str], line: int, closer: str) -> tuple[int, bool]:
    """Looks for the end of a string or comment without parsing. Returns the last line read, and whether it is there."""
    openers = 0
    while openers <= MAX_NESTED_OPENERS and (found := next_line_with(lines, closer[0], line)) is not None:
        if closer in lines[found]:
            return found, True
        openers, line = openers + lines[found].count("/*"), found + 1
    return line if openers > MAX_NESTED_OPENERS else len(lines), False


def _got_far(near: Failure, far: Failure, near_length: int) -> bool:
    """Tells whether the later lines plainly belong to the statement, so that the fault is among them."""
    return not near.awaits and not far.ran_out and far.tokens_taken[0] > near_length


def _next_start(lines: list[str], line: int) -> int:
    while line < len(lines) and not starts_statement(lines[line]):
        line += 1
    return min(line, len(lines))


def _recover(text: str, reading: Reading | None = None) -> list[Statement]:
    """Returns every statement of a chunk. After a failure, reading resumes at the next definition on its line."""
    reading = reading or read_statements(text)
    statements = reading.statements
    while failure := reading.failure:
        if statements and (blamed := _as_stray_word(text, failure, statements[-1])):
            failure = blamed
            statements = [statement for statement in statements if statement.start < blamed.statement_start]
        restart = _restart(text, failure)
        statements.append(salvage(text, failure.statement_start, restart or len(text), failure.fault))
        if not restart:
            break
        reading = read_statements(text, restart)
        statements += reading.statements
    return statements or [Blank(text, 0, len(text), None)]


def _as_stray_word(text: str, failure: Failure, previous: Statement) -> Failure | None:
    """Blames the previous instruction for the failure, if that is a word on its line or an attribute below it."""
    start = failure.statement_start
    if not isinstance(previous, InstructionStatement) or _RESTART.match(text, start) or _START.match(text, start):
        return None
    word = _WORD.match(text, start)
    if word and _KEY.match(word[0]):
        return failure._replace(statement_start=previous.start)
    if not word or "\n" in text[trimmed(text, previous.start, start).end : start]:
        return None
    fault = SyntaxFault(f"expected ',' or the end of the instruction, but found '{word[0]}'", Span(*word.span()))
    return failure._replace(fault=fault, statement_start=previous.start)


def _restart(text: str, failure: Failure) -> int | None:
    if failure.fault.message == CROWDED_COMMENT:
        return None
    start, end = failure.fault.span
    # An unexpected `=` shows that the name before it began the next instruction.
    earliest = max(failure.tokens_taken[-1], failure.statement_start + 1) if text[start:end] == "=" else end
    line_end = text.find("\n", end)
    found = _RESTART.search(text, earliest, len(text) if line_end < 0 else line_end)
    is_in_string = found and text.count('"', failure.statement_start, found.start()) % 2
    return found.start() if found and not is_in_string else None
