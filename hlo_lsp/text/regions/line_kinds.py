"""Tells from its looks alone whether a line is HLO or prose. What it means is for the parser to say."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from enum import Enum

from hlo_lsp.text.names import NAME
from hlo_lsp.text.patterns import lazy_pattern

INDENT = r"[ \t\ufeff\xa0]*+"
_SHAPE = r"[( ]*+(?:[suf]\d|bf\d|c\d|pred|token|opaque)\w*+\["
_OPERATION = rf"{_SHAPE}(?:[^\n=]|<=|index=){{0,2000}}?[\]}})][ ]+[a-z][\w\-]*+\("
_SIGNATURE = rf"\((?:\)|{NAME}:[ ]?{_SHAPE})"
_STRING = r'"(?:[^"\\]|\\.)*+"'

OPERATION = lazy_pattern(rf"=[ \t]*+{_OPERATION}")
"""Found in nearly any HLO and in little else. It starts with a fixed character, which makes the search fast."""


class LineKind(Enum):
    HEADER = r"HloModule(?![\w.\-])"
    ENTRY = r"ENTRY(?![\w.\-])"
    INSTRUCTION = rf"(?:ROOT\s+)?{NAME}\s*=\s*{_SHAPE}|ROOT\s+{NAME}\s*="
    COMPUTATION = rf"{NAME}\s*(?:{_SIGNATURE}.*->|\{{\s*(?:$|//|(?:ROOT )?{NAME} = ))"
    TABLE = r"(?:FileNames|FunctionNames|FileLocations|StackFrames)\s*$"
    END = r"\}"
    ELISION = r"\.\.\.\s*$"
    SEPARATOR = r"(?:--++|===++|___++)\s*$"
    SPLIT = r"//[ ]-----\s*$"
    BLANK = r"//|$"
    """A `//` comment counts as blank."""


_KIND = lazy_pattern(INDENT + "(?:" + "|".join(f"(?P<{kind.name}>{kind.value})" for kind in LineKind) + ")")
_AFTER_MESSAGE = lazy_pattern(
    rf"""(?:(?<![\w.%\-])|(?<=\d-))(?:(?<![^\d]:)|(?=%|HloModule|ENTRY))(?:
        HloModule[ ]{NAME}(?:,[ ]*\w+=|:?[ ]*$)
      | (?:ENTRY[ ]{NAME}(?:[ ]{_SIGNATURE}.*)?|{NAME}[ ]{_SIGNATURE}.*->.*|(?<=[>|\]][ ]|\d[:-]){NAME})[ ]\{{[ ]*$
      | (?:ROOT[ ])?{NAME}[ ]=[ ]{_OPERATION}
    )""",
    re.VERBOSE,
)
_LONGEST_MESSAGE = 2000
_WORD = r"[^\W\d][\w'.\-]*+[,;]?"
_PROSE = lazy_pattern(
    rf"""{INDENT}(?!.*[{{,][ ]*$|/[ ]|ROOT\b)(?:
        [\#>$*|][ ] | ([\#>=*<`~\-])\1 | \#[A-Z_]++$ | <\w+> | \[[^\[\]]*[A-Za-z][^\[\]]*\] | [^\s(]+:[ ]
      | {_WORD}[ ]+{_WORD}[ ]+[\w'"`]++(?![\[(=]) | [^=]*[A-Za-z)\]][:.!?][ ]*$ | [\w ]+:[ ] | In[ ]\[\d
      | [^\W\x00-\x7f]{{2}}
    )""",
    re.VERBOSE,
)
_ATTEMPT = lazy_pattern(rf"\b{_SHAPE}|\{{\s*$")
_COMMENT_START = lazy_pattern(rf"{INDENT}/\*")
_COMMENT_OR_STRING = lazy_pattern(rf"{_STRING}?|//.*|/\*(?:.*?\*/|(?P<open>).*)")
_QUOTE_TOKEN = lazy_pattern(rf"{_STRING}|, (?=[\w\-]+=)|\.\.\.|[^\w]")


def kind_of(line: str) -> LineKind | None:
    found = _KIND.match(line)
    return LineKind[found.lastgroup or ""] if found else None


def is_blank(line: str) -> bool:
    return kind_of(line) in (LineKind.BLANK, LineKind.SPLIT)


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def significant(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor comments."""
    in_comment = False
    for number, line in enumerate(lines):
        if in_comment or _COMMENT_START.match(line):
            _, closer, line = line.partition("*/")
            in_comment = not closer
        if not is_blank(line):
            yield number, line


def opens_comment(line: str) -> bool:
    """Whether a `/*` in it is still open at its end."""
    may_be_open = (last := line.rfind("/*")) >= 0 and line.find("*/", last + 2) < 0
    return may_be_open and any(found["open"] is not None for found in _COMMENT_OR_STRING.finditer(line))


def without_leading_comment(line: str) -> str:
    return line.partition("*/")[2] if _COMMENT_START.match(line) else line


def start_after_message(line: str) -> int | None:
    """Where HLO starts in a line that starts with something else."""
    head = line[:_LONGEST_MESSAGE]
    found = ("HloModule " in head or " = " in head or line.endswith("{")) and _AFTER_MESSAGE.search(head)
    return found.start() if found and head[: found.start()].strip() else None


def end_of_quote(line: str, start: int) -> int | None:
    """Where a quoted instruction ends. One that is cut short ends after its operands, if it gets that far."""
    operation = OPERATION.search(line, start)
    depth, after_operands = 0, None
    for token in _QUOTE_TOKEN.finditer(line, operation.end() - 1) if operation else ():
        sign = token[0]
        depth += (sign in "([{") - (sign in ")]}")
        if sign in ("...", "…") and (depth == 0 or after_operands is None):
            return after_operands
        if depth < 0 or (depth == 0 and sign in ",;:'`\" " and not line.startswith(" {", token.start())):
            return after_operands if line.startswith((", ...", ",..."), token.start()) else token.start()
        if depth == 0 and after_operands is None:
            after_operands = token.end()
    return len(line.rstrip(".")) if depth == 0 and operation else after_operands


def is_prose(line: str) -> bool:
    """Whether a line of no `Kind` is plainly no attempt at HLO. In doubt it is not, so that a typo gets its error."""
    return _PROSE.match(line[: start_after_message(line) or _LONGEST_MESSAGE]) is not None


def is_attempt(line: str) -> bool:
    """Whether a line of no `Kind` is plainly meant as HLO."""
    return _ATTEMPT.search(line) is not None and not is_prose(line)


def is_misspelt_header(line: str) -> bool:
    word = line.lstrip()[: len("HloModule")]
    return ("Hlo" in word or "odul" in word) and SequenceMatcher(None, word, "HloModule").ratio() > 0.8
