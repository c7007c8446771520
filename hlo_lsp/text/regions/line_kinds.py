"""Tells from its looks alone whether a line is HLO or prose. What it means is for the parser to say."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from enum import Enum

from hlo_lsp.text.names import NAME

INDENT = r"[ \t\ufeff\xa0]*+"
_SHAPE = r"[( ]*+(?:[suf]\d|bf\d|c\d|pred|token|opaque)\w*+\["
_OPERATION = rf"{_SHAPE}(?:[^\n=]|<=|index=){{0,2000}}?[\]}})][ ]+[a-z][\w\-]*+\("
_SIGNATURE = rf"\((?:\)|{NAME}:[ ]?{_SHAPE})"
_STRING = r'"(?:[^"\\]|\\.)*+"'

OPERATION = re.compile(rf"=[ \t]*+{_OPERATION}")
"""This is found in nearly any HLO and in little else. Its fixed first character makes the search fast."""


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


_KIND = re.compile(INDENT + "(?:" + "|".join(f"(?P<{kind.name}>{kind.value})" for kind in LineKind) + ")")
_AFTER_MESSAGE = re.compile(
    rf"""(?:(?<![\w.%\-])|(?<=\d-))(?:(?<![^\d]:)|(?=%|HloModule|ENTRY))(?:
        HloModule[ ]{NAME}(?:,[ ]*\w+=|:?[ ]*$)
      | (?:ENTRY[ ]{NAME}(?:[ ]{_SIGNATURE}.*)?|{NAME}[ ]{_SIGNATURE}.*->.*|(?<=[>|\]][ ]|\d[:-]){NAME})[ ]\{{[ ]*$
      | (?:ROOT[ ])?{NAME}[ ]=[ ]{_OPERATION}
    )""",
    re.VERBOSE,
)
_LONGEST_MESSAGE = 2000
_WORD = r"[^\W\d][\w'.\-]*+[,;]?"
_PROSE = re.compile(
    rf"""{INDENT}(?!.*[{{,][ ]*$|/[ ]|ROOT\b)(?:
        [\#>$*|][ ] | ([\#>=*<`~\-])\1 | \#[A-Z_]++$ | <\w+> | \[[^\[\]]*[A-Za-z][^\[\]]*\] | [^\s(]+:[ ]
      | {_WORD}[ ]+{_WORD}[ ]+[\w'"`]++(?![\[(=]) | [^=]*[A-Za-z)\]][:.!?][ ]*$ | [\w ]+:[ ] | In[ ]\[\d
      | [^\W\x00-\x7f]{{2}}
    )""",
    re.VERBOSE,
)
_ATTEMPT = re.compile(rf"\b{_SHAPE}|\{{\s*$")
_COMMENT_START = re.compile(rf"{INDENT}/\*")
_COMMENT_OR_STRING = re.compile(rf"{_STRING}?|//.*|/\*(?:.*?\*/|(?P<open>).*)")
_BRACKET_OR_TEXT = re.compile(rf'{_STRING}?|[^"()\[\]{{}}]++|.')
_GROUP = r"(?:\(_*+\)|\[_*+\]|\{_*+\})"
_QUOTE = re.compile(
    rf"""(?P<operands>{_GROUP})(?:,[ ](?:
        literal=\w++{_GROUP}++[ ](?:{_GROUP}|[\w+\-]++(?:\.\d[\w+\-]*+)?)
      | (?:replica_groups|device_ids)=\w*+{_GROUP}(?:<={_GROUP}(?:T{_GROUP})?|(?<!\}})[ ]\{{_*+\}})?
      | [\w\-]++=(?:"_*+"|(?:[\w%?+\-]|(?<=-)>|\.(?=\w))*+{_GROUP}*+)
    ))*+""",
    re.VERBOSE,
)
_CUT = re.compile(r"(?:,[ ]?[\w\-]*+)?(?:\.\.\.|…)|(?<==)|(?:<=|T|[ ])?[(\[{]_*+$")
_REST_OF_SENTENCE = re.compile(r"[.,:;]?[ ][A-Za-z]++[:,]?[ ][A-Za-z]++(?![\w\[(=]|[ ]=)")
_SENTENCE = re.compile(
    rf"""{INDENT}(?!.*(?:is_scheduled|entry_computation_layout|\)[ ]->|\{{\s*(?:$|//|(?:ROOT[ ])?{NAME}[ ]=[ ])))
    (?:HloModule|ENTRY)\S*+[ ]++[^\s/]\S*+[ ]++(?![/,]|\w+=|{_SIGNATURE})\S""",
    re.VERBOSE,
)


def kind_of(line: str) -> LineKind | None:
    found = _KIND.match(line)
    return LineKind[found.lastgroup or ""] if found else None


def is_blank(line: str) -> bool:
    return kind_of(line) in (LineKind.BLANK, LineKind.SPLIT)


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def significant(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yields the lines that are neither blank nor comments, with their numbers."""
    in_comment = False
    for number, line in enumerate(lines):
        if in_comment or _COMMENT_START.match(line):
            _, closer, line = line.partition("*/")
            in_comment = not closer
        if not is_blank(line):
            yield number, line


def unclosed_comment(lines: Iterable[str]) -> int | None:
    """Returns the line on which a comment opens that is still open at the end."""
    opening = None
    for number, line in enumerate(lines):
        if opening is None or "*/" in line:
            opening = number if opens_comment(line if opening is None else line.partition("*/")[2]) else None
    return opening


def opens_comment(line: str) -> bool:
    """Tells whether a `/*` in the line is still open at its end."""
    may_be_open = (last := line.rfind("/*")) >= 0 and line.find("*/", last + 2) < 0
    return may_be_open and any(found["open"] is not None for found in _COMMENT_OR_STRING.finditer(line))


def without_leading_comment(line: str) -> str:
    return line.partition("*/")[2] if _COMMENT_START.match(line) else line


def start_after_message(line: str) -> int | None:
    """Returns where HLO starts in a line that starts with something else."""
    head = line[:_LONGEST_MESSAGE]
    found = ("HloModule " in head or " = " in head or line.endswith("{")) and _AFTER_MESSAGE.search(head)
    return found.start() if found and head[: found.start()].strip() else None


def end_of_quote(line: str, start: int) -> int | None:
    """Returns where a quoted instruction ends: at the first thing after its operands that is no attribute.

    One that is cut short ends after its operands, if it gets that far.
    """
    operation = OPERATION.search(line, start)
    if not operation:
        return None
    operands = operation.end() - 1
    outline = _outline(line[operands:])
    if not (quote := _QUOTE.match(outline)):
        return None
    return operands + (quote.end("operands") if _CUT.match(outline, quote.end()) else quote.end())


def runs_into_prose(line: str) -> bool:
    """Tells whether a sentence goes on after the instruction with which the line starts."""
    end = end_of_quote(line, 0)
    return end is not None and _REST_OF_SENTENCE.match(line, end) is not None


def _outline(text: str) -> str:
    """Returns the text with `_` for all that stands in a string or in brackets, up to where either was cut short."""
    parts, depth = [], 0
    for token in _BRACKET_OR_TEXT.findall(text):
        depth -= token in ")]}"
        is_string = token[0] == '"'
        is_cut = not re.fullmatch(_STRING, token) if is_string else depth > 0 and ("..." in token or "…" in token)
        if is_cut:
            break
        parts.append("_" * len(token) if depth > 0 else f'"{"_" * (len(token) - 2)}"' if is_string else token)
        depth += token in "([{"
    return "".join(parts)


def is_sentence(line: str) -> bool:
    """Tells whether the line starts with `HloModule` or `ENTRY`, but goes on as prose. Only a log has such lines."""
    return _SENTENCE.match(line[:_LONGEST_MESSAGE]) is not None


def is_prose(line: str) -> bool:
    """Tells whether a line of no `LineKind` is plainly not HLO. In doubt it may be, so that a typo gets its error."""
    return _PROSE.match(line[: start_after_message(line) or _LONGEST_MESSAGE]) is not None


def is_attempt(line: str) -> bool:
    """Tells whether a line of no `LineKind` is plainly meant as HLO."""
    return _ATTEMPT.search(line) is not None and not is_prose(line)


def is_misspelt_header(line: str) -> bool:
    word = line.lstrip()[: len("HloModule")]
    return ("Hlo" in word or "odul" in word) and SequenceMatcher(None, word, "HloModule").ratio() > 0.8
