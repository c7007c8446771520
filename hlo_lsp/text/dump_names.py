"""The names that XLA gives its dumps: `[prefix.]module_NNNN[.name][.cl_N].SUFFIX.txt`."""

import re
from typing import NamedTuple

_DUMP_NAME = re.compile(
    r"(?P<module>(?:.*\.)?module_\d+(?:\..*?)??)\."
    r"(?P<suffix>before_optimizations|(?:sm_[\d.]+a?_|\w+_)?after_optimizations\w*|after_codegen|\d{4,}\..+)\.txt"
)
_REPORT = re.compile(r"-(?:buffer-assignment|memory-usage-report|live-range)")


class DumpName(NamedTuple):
    module: str
    suffix: str


def dump_name(file_name: str) -> DumpName | None:
    """None for any other file, such as the reports that lie beside dumps."""
    found = _DUMP_NAME.fullmatch(file_name)
    return DumpName(*found.group("module", "suffix")) if found and not _REPORT.search(found["suffix"]) else None
