"""What stands before the HLO on the lines of a log, and who wrote it."""

import re
from typing import NamedTuple

from hlo_lsp.text.regions.line_kinds import INDENT, LineKind, kind_of
from hlo_lsp.text.wording import common_start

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
_WRITER = re.compile(r"(?:rank|pid=)\d+|\d+ +\S+:\d+\]|[^\W\d]+")
_NUMBER = re.compile(r" *\d+")
_LONGEST_LEAD = 200


class Prefix(NamedTuple):
    """What stands before the HLO on the lines of one passage."""

    writer: str = ""
    message: str | None = None
    """This stood before the HLO on the first line. It is kept until the second shows how much of it is a prefix."""
    lead: str = ""
    """The lead is a pattern for that prefix."""

    @property
    def numbers_lines(self) -> bool:
        """Tells whether the prefix ends as `grep -n` writes a line's number."""
        return self.lead.endswith(r"\d++[:-]")

    def strip(self, line: str) -> tuple["Prefix", int | None]:
        """Returns what is known after this line, and where its text starts, which is None in another writer's line."""
        start, writer = log_prefix(line)
        known = self
        if self.message is not None and line[start:].strip() and writer in ("", self.writer):
            known = Prefix(writer, None, _lead_of(self.message, line[start:]))
        if writer == known.writer and (lead := re.match(known.lead, line[start:])):
            return known, start + lead.end()
        # A message of many lines may have its prefix on the first alone.
        return known, 0 if not start and kind_of(line) in (LineKind.INSTRUCTION, LineKind.BLANK) else None


def _lead_of(message: str, second: str) -> str:
    lead = "" if kind_of(second) else _shared_lead(message, second)
    return lead if (found := re.match(lead, second)) and kind_of(second[found.end() :]) else ""


def log_prefix(line: str) -> tuple[int, str]:
    """Returns the length of a line's prefix, and its writer's name: all of it but the time, or "" without one."""
    found = _PREFIX.match(line)
    return (found.end(), " ".join(["log", *_WRITER.findall(found[0])])) if found else (0, "")


def _shared_lead(first: str, second: str) -> str:
    """Returns a pattern for what two lines both start with. Numbers may differ, and so may grep's `:` and `-`."""
    leads = [_NUMBER.sub("0", text[:_LONGEST_LEAD]).replace("-", ":") for text in (first, second)]
    shared = common_start(*leads).rstrip()
    return re.escape(shared).replace("0", r" *+\d++").replace(":", "[:-]")
