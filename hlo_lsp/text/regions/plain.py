"""Text that is HLO from start to end. Nothing in it is skipped; it is only split into its modules."""

import re
from collections.abc import Iterable
from itertools import pairwise

from hlo_lsp.text.lines import next_line_with
from hlo_lsp.text.regions.blanking import Region
from hlo_lsp.text.regions.line_kinds import INDENT, Kind, is_blank, is_misspelt_header, is_prose, kind_of, significant
from hlo_lsp.text.regions.logs import LOG_START

_LANDMARK = re.compile(
    rf"""(?P<indent>{INDENT})(?:
        (?P<header>HloModule(?![\w.\-]))
      | (?P<entry>ENTRY(?![\w.\-]))
      | (?P<separator>//[ ]-----[ \t]*$)
      | (?P<split_flag>//[ ]*RUN:.*split-input-file)
      | (?P<quote>"[ \t]*$)
      | (?P<comment>/\*(?!.*\*/))
      | (?P<outsider>{LOG_START}|\#\#[ ](?:BEGIN|END)_GRAPH)
    )""",
    re.VERBOSE,
)
_TITLE = re.compile(rf"{INDENT}\w+ [\w.\-]+[ \t]*").fullmatch
_UNMISTAKABLE = (Kind.HEADER, Kind.ENTRY, Kind.INSTRUCTION)

Landmark = tuple[str, int]
"""A line that bears on where modules start and end: its kind, and its indentation."""


def landmarks(lines: list[str]) -> dict[int, Landmark]:
    """By line."""
    matches = enumerate(map(_LANDMARK.match, lines))
    return {number: (found.lastgroup or "", found.end("indent")) for number, found in matches if found}


def has_outsiders(marks: Iterable[Landmark]) -> bool:
    """Whether some lines are a log's, or torch-xla's."""
    return any(kind == "outsider" for kind, _ in marks)


def opens_as_hlo(lines: list[str]) -> bool:
    """Whether there is HLO, and no prose above it. Reads no further than its first statement."""
    previous, has_begun = "", False
    for _, line in significant(lines):
        kind = kind_of(line)
        if kind in _UNMISTAKABLE:
            # Two words are a title above a header. Anywhere else they may be what is left of one.
            return not (kind is Kind.HEADER and _TITLE(previous))
        has_begun = has_begun or kind is Kind.COMPUTATION or is_misspelt_header(line)
        if not has_begun and is_prose(line):
            return False
        previous = line
    return False


def depends_on_comments(marks: Iterable[Landmark]) -> bool:
    """Whether a `/*` or `*/` on any line may hide a second module, or bring one to light."""
    kinds = [kind for kind, _ in without_comments(marks)]
    return "separator" in kinds or "header" in kinds[1:]


def without_comments(marks: Iterable[Landmark]) -> list[Landmark]:
    return [mark for mark in marks if mark[0] != "comment"]


def split_modules(lines: list[str], marks: dict[int, Landmark]) -> list[Region]:
    cuts = [0]
    splits_always = any(kind == "split_flag" for kind, _ in marks.values())
    seen: dict[str, int] = {}
    """For each kind of landmark in the module so far, its last line."""
    comment_end, has_closers = -1, True
    for number, (kind, indent) in marks.items():
        if number <= comment_end and kind != "separator":
            continue
        cut = None
        if kind == "comment":
            closer = next_line_with(lines, "*/", number) if has_closers else None
            has_closers, comment_end = closer is not None, closer or number
        elif kind == "separator" and splits_always:
            cut = number
        elif "quote" in seen and "header" in seen and indent > marks[seen["header"]][1] and kind != "quote":
            continue  # The header's `origin_recovery_table` holds whole modules in strings.
        elif kind == "header" and ("header" in seen or "entry" in seen):
            cut = _with_comments_above(lines, number)
        elif kind == "entry" and seen.get("separator", -1) > seen.get("entry", len(lines)):
            cut = seen["separator"]
        if cut:
            cuts.append(cut)
            seen = {}
        seen[kind] = number
    return [Region(start, lines[start:stop]) for start, stop in pairwise([*cuts, len(lines)])]


def _with_comments_above(lines: list[str], header: int) -> int:
    """A `// hlo-lsp:` comment between two modules speaks of the second."""
    start = header
    while is_blank(lines[start - 1]):
        start -= 1
    return start
