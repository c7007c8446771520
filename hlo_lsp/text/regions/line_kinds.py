"""Tells from its looks alone whether a line is HLO or prose. What it means is for the parser to say."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from enum import Enum

INDENT = r"[ \t\ufeff]*+"
NAME = r"%?[A-Za-z_][\w.\-]*+"
_SHAPE = r"[( ]*+(?:[suf]\d|bf\d|c\d|pred|token|opaque)\w*+\["
_OPERATION = rf"{_SHAPE}(?:[^\n=]|<=|index=){{0,2000}}?[\]}})][ ]+[a-z][\w\-]*+\("
_SIGNATURE = rf"\((?:\)|{NAME}:[ ]?{_SHAPE})"

OPERATION = re.compile(rf"=[ \t]*+{_OPERATION}")
"""Found in nearly any HLO and in little else. It starts with a fixed character, which makes the search fast."""


class Kind(Enum):
    HEADER = rf"HloModule(?![\w.\-])[ \t]*(?P<HEADER_name>{NAME})?"
    ENTRY = rf"ENTRY(?![\w.\-])[ \t]*(?P<ENTRY_name>{NAME})?"
    INSTRUCTION = rf"(?:ROOT[ \t]+)?(?P<INSTRUCTION_name>{NAME})[ \t]*=[ \t]*{_SHAPE}|ROOT[ \t]+{NAME}[ \t]*="
    COMPUTATION = rf"(?P<COMPUTATION_name>{NAME})[ \t]*(?:{_SIGNATURE}.*->|\{{[ \t]*(?:$|//|(?:ROOT )?{NAME} = ))"
    TABLE = r"(?:FileNames|FunctionNames|FileLocations|StackFrames)[ \t]*$"
    END = r"\}"
    ELISION = r"\.\.\.[ \t]*$"


_KIND = re.compile(INDENT + "(?:" + "|".join(f"(?P<{kind.name}>{kind.value})" for kind in Kind) + ")")
_BLANK = re.compile(rf"{INDENT}(?://|$)")
_COMMENT_START = re.compile(rf"{INDENT}/\*")
_AFTER_MESSAGE = re.compile(
    rf"""(?<![\w.%\-])(?:(?<!:)|(?=%|HloModule|ENTRY))(?:
        HloModule[ ]{NAME}(?:,[ ]*\w+=|:?[ ]*$)
      | (?:ENTRY[ ]{NAME}(?:[ ]{_SIGNATURE}.*)?|{NAME}[ ]{_SIGNATURE}.*->.*)[ ]\{{[ ]*$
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
    )""",
    re.VERBOSE,
)
_LIKE_HEADER = re.compile(rf"{INDENT}(\S{{1,12}}(?: \w{{1,9}})??) +{NAME}:?(?:,.*)?[ \t]*")


def kind_of(line: str) -> Kind | None:
    found = _KIND.match(line)
    return Kind[found.lastgroup or ""] if found else None


def name_on(line: str) -> str | None:
    """The name that the line defines."""
    found = _KIND.match(line)
    name = found and found.groupdict().get(f"{found.lastgroup}_name")
    return name and name.removeprefix("%")


def is_blank(line: str) -> bool:
    """A `//` comment counts as blank."""
    return _BLANK.match(line) is not None


def significant(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor comments."""
    in_comment = False
    for number, line in enumerate(lines):
        if in_comment or _COMMENT_START.match(line):
            _, closer, line = line.partition("*/")
            in_comment = not closer
        if not is_blank(line):
            yield number, line


def start_after_message(line: str) -> int | None:
    """Where HLO starts in a line that starts with something else."""
    head = line[:_LONGEST_MESSAGE]
    found = ("HloModule " in head or " = " in head or line.endswith("{")) and _AFTER_MESSAGE.search(head)
    return found.start() if found and head[: found.start()].strip() else None


def is_prose(line: str) -> bool:
    """Whether the line is plainly no attempt at HLO. In doubt it is not, so that a typo gets its error."""
    if kind_of(line) or is_misspelt_header(line):
        return False
    return _PROSE.match(line[: start_after_message(line) or _LONGEST_MESSAGE]) is not None


def is_misspelt_header(line: str) -> bool:
    found = _LIKE_HEADER.fullmatch(line)
    return bool(found and SequenceMatcher(None, found[1], "HloModule").ratio() > 0.82)
