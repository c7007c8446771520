"""Logs: takes the prefixes off their lines, and sorts the lines by who wrote them."""

import re
from collections import defaultdict
from itertools import pairwise

from hlo_lsp.text.regions.blanking import keeping
from hlo_lsp.text.regions.line_kinds import INDENT, Kind, kind_of, start_after_message

_CLOCK = r"\d\d:\d\d:\d\d++(?:[.,]\d++)?"
_TIME = rf"(?:[IWEF]\d{{4,8}}[ ]|\d{{2,4}}[-/]\d\d[-/]\d{{2,4}}[ T])?{_CLOCK}(?:Z|[+-]\d\d:?\d\d)?"
_LEVEL = r"(?:DEBUG|INFO|WARNING|WARN|ERROR|CRITICAL|FATAL)"
_PROCESS = r"\[(?:rank|pod/)[^\]]{1,80}\]|\([^()]{0,60}pid=\d[^()]{0,60}\)"

LOG_START = rf"(?=[\dIWEFDC\[(])(?:\[?{_TIME}|{_LEVEL}:[\w.]|\[{_LEVEL}\b|{_PROCESS})"
"""No line of HLO starts like this."""

_FIELD = rf"{_TIME}|{_LEVEL}\b|{_PROCESS}|\[[^\]]{{1,80}}\]|[\w.\-/]++(?=:|[ ]++[-|][ ])"
_PREFIX = re.compile(
    rf"""{INDENT}(?={LOG_START})(?:
        [^=]{{0,200}}?\w\.\w++:\d++\](?:[ ]|$)            # glog, absl and TensorFlow end with the source line
      | (?:(?:{_FIELD})(?:[ ]++[-|](?=[ ]|$)|:)?[ ]?)++   # Python's logging is any row of fields
    )""",
    re.VERBOSE,
)
_BEFORE_ENTRY = re.compile(r"((?![ \t]*//).{0,200}?\S[ \t]*?)[ \t]?ENTRY %?[\w.\-]+ .*\{[ \t]*")
_WRITER = re.compile(r"(?:rank|pid=)\d+|\d+ +\S+:\d+\]|[^\W\d]+")
_MOST_LEARNT = 8

Stream = dict[int, str]
"""The lines of one writer by their numbers, with the prefixes blanked."""


def streams(lines: list[str]) -> list[Stream]:
    """Lines without a prefix are one stream, so text that is no log comes back whole."""
    learnt = _learn_prefixes(lines)
    by_writer: defaultdict[tuple[str, ...], Stream] = defaultdict(dict)
    above: tuple[Stream, int] | None = None
    for number, line in enumerate(lines):
        if prefix := _longest(_PREFIX.match(line), learnt and learnt.match(line)):
            stream = by_writer["", *_WRITER.findall(prefix)]
            stream[number] = message = keeping(line, len(prefix))
            if kind_of(message) not in (None, Kind.END) or start_after_message(message):
                above = stream, number
            elif above and above[0] is stream:
                above = None
            continue
        by_writer[()][number] = line
        if above and line.strip():
            # A message of many lines has a prefix on its first alone.
            stream, first = above
            if kind_of(line):
                by_writer[()][first] = stream.pop(first)
            above = None
    return [dict(sorted(stream.items())) for stream in by_writer.values()]


def _longest(known: re.Match[str] | None, learnt: re.Match[str] | None) -> str:
    return max(known[0] if known else "", learnt[0] if learnt else "", key=len)


def _learn_prefixes(lines: list[str]) -> re.Pattern[str] | None:
    """Whatever stands before both `ENTRY` and the line below it is a prefix, though its numbers may change."""
    patterns: set[str] = set()
    for line, below in pairwise(lines):
        if "ENTRY " in line and len(patterns) < _MOST_LEARNT and (found := _BEFORE_ENTRY.fullmatch(line)):
            parts = re.split(r" *\d+", found[1].rstrip())
            pattern = r" *+\d++".join(map(re.escape, parts)) + " ?"
            if re.match(pattern, below):
                patterns.add(pattern)
    return re.compile("|".join(sorted(patterns, key=lambda text: (-len(text), text)))) if patterns else None
