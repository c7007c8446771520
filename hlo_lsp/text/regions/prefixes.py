"""What stands before the HLO on the lines of a log, and who wrote it."""

import re

from hlo_lsp.text.patterns import lazy_pattern
from hlo_lsp.text.regions.line_kinds import INDENT
from hlo_lsp.text.wording import common_start

_CLOCK = r"\d\d:\d\d:\d\d++(?:[.,]\d++)?"
_TIME = rf"(?:[IWEF]\d{{4,8}}[ ]|\d{{2,4}}[-/]\d\d[-/]\d{{2,4}}[ T])?{_CLOCK}(?:Z|[+-]\d\d:?\d\d)?"
_LEVEL = r"(?:DEBUG|INFO|WARNING|WARN|ERROR|CRITICAL|FATAL)"
_PROCESS = r"\[(?:rank|pod/)[^\]]{1,80}\]|\([^()]{0,60}pid=\d[^()]{0,60}\)"

LOG_START = rf"(?=[\dIWEFDC\[(])(?:\[?{_TIME}|{_LEVEL}:[\w.]|\[{_LEVEL}\b|{_PROCESS})"
"""No line of HLO starts like this."""

_FIELD = rf"{_TIME}|{_LEVEL}\b|{_PROCESS}|\[[^\]]{{1,80}}\]|[\w.\-/]++(?=:|[ ]++[-|][ ])"
_PREFIX = lazy_pattern(
    rf"""{INDENT}(?={LOG_START})(?:
        [^=]{{0,200}}?\w\.\w++:\d++\](?:[ ]|$)            # glog, absl and TensorFlow end with the source line
      | (?:(?:{_FIELD})(?:[ ]++[-|](?=[ ]|$)|:)?[ ]?)++   # Python's logging is any row of fields
    )""",
    re.VERBOSE,
)
_WRITER = lazy_pattern(r"(?:rank|pid=)\d+|\d+ +\S+:\d+\]|[^\W\d]+")
_NUMBER = lazy_pattern(r" *\d+")
_LONGEST_LEAD = 200


def log_prefix(line: str) -> tuple[int, str]:
    """Its length, and its writer's name: all of it but the time. The name is empty where there is no prefix."""
    found = _PREFIX.match(line)
    return (found.end(), " ".join(["log", *_WRITER.findall(found[0])])) if found else (0, "")


def shared_lead(first: str, second: str) -> str:
    """A pattern for what two lines both start with. Numbers may differ, and so may grep's `:` and `-`."""
    leads = [_NUMBER.sub("0", text[:_LONGEST_LEAD]).replace("-", ":") for text in (first, second)]
    shared = common_start(*leads).rstrip()
    return re.escape(shared).replace("0", r" *+\d++").replace(":", "[:-]")


def numbers_lines(lead: str) -> bool:
    """Whether a pattern of `shared_lead` ends as `grep -n` writes a line's number."""
    return lead.endswith(r"\d++[:-]")
