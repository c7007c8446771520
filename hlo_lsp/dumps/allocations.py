"""What XLA says that it allocates, in the reports that it writes beside an optimized dump."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.text.dump_names import dump_name
from hlo_lsp.text.patterns import lazy_pattern

_REPORTS = ("-memory-usage-report.txt", "-buffer-assignment.txt")
_IS_FINAL = lazy_pattern(r"after_optimizations\w*|after_codegen")
_TOTAL = lazy_pattern(r"(?m)^Total bytes( used)?: (\d{1,20})")
_ALLOCATION = lazy_pattern(r"(?m)^allocation \d+: (?:0x\w+, )?size (\d{1,20}),(.*)")
_OTHER_SPACE = lazy_pattern(r" color [1-9]")


class Allocation(NamedTuple):
    path: Path
    bytes: int
    constants: int | None = None
    """This and the parts below are None where the total lacks them, or no report lists them."""
    thread_local: int | None = None
    other_spaces: int | None = None


def allocation_beside(dump: Path) -> Allocation | None:
    name = dump_name(dump.name)
    if not (name and name.step is None and _IS_FINAL.search(name.suffix)):
        return None
    # A TPU has several final dumps, and one set of reports.
    stem = f"{name.module}.{_IS_FINAL.sub('after_optimizations', name.suffix)}"
    usage, assignment = (_text_of(dump.parent / (stem + suffix)) for suffix in _REPORTS)
    path, text = usage if _TOTAL.search(usage[1]) else assignment
    if not (total := _TOTAL.search(text)):
        return None
    parts: Counter[str] = Counter()
    for size, about in _ALLOCATION.findall(assignment[1]):
        marks = (mark for mark in ("constant", "thread-local") if f" {mark}" in about)
        parts["elsewhere" if _OTHER_SPACE.search(about) else next(marks, "own")] += int(size)
    if not parts:
        return Allocation(path, int(total[2]))
    if not total[1]:  # Newer reports give a total for each memory space, without the threads' scratch.
        return Allocation(path, int(total[2]), parts["constant"])
    return Allocation(path, int(total[2]), parts["constant"], parts["thread-local"], parts["elsewhere"])


def _text_of(report: Path) -> tuple[Path, str]:
    for path in (report, report.with_name(f"{report.name}.gz")):
        with suppress(UnreadableFile):
            return path, read_text(path)
    return report, ""
