"""What XLA says that it allocates, in the reports that it writes beside an optimized dump."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.analysis.memory.values import DEVICE_MEMORY, memory_behind
from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.dumps.folder import modules_directly_in
from hlo_lsp.text.dump_names import dump_name
from hlo_lsp.text.wording import byte_size, listing

_REPORTS = ("-memory-usage-report.txt", "-buffer-assignment.txt")
_REPORT_ENDING = re.compile(r"-(?:memory-usage-report|buffer-assignment(?:-values)?|live-range)(?=\.txt(?:\.gz)?$)")
_IS_FINAL = re.compile(r"after_optimizations\w*|after_codegen")
_TOTAL = re.compile(r"(?m)^Total bytes used: (\d{1,20})")
_TOTAL_OF_A_COLOUR = re.compile(r"(?m)(?:\(color=(\d{1,9})\)\s+|^)Total bytes: (\d{1,20})")
_ALLOCATION = re.compile(r"(?m)^allocation \d+: (?:0x\w+, )?size (\d{1,20}),(?: color (\d{1,9}),)?(.*)")


class Allocation(NamedTuple):
    bytes: int
    constants: int | None = None
    """This and the parts below are None where the total lacks them, or no report lists them."""
    thread_local: int | None = None
    other_spaces: int | None = None
    sizes: tuple[int, ...] = ()
    """These pieces are asked of the allocator, as far as a report lists them."""

    @property
    def device_bytes(self) -> int:
        return self.bytes - (self.other_spaces or 0)

    def compared_with(self, peak: int) -> str:
        """Returns one sentence, which names only the parts that XLA's reports name."""
        total = f"XLA's report gives {byte_size(self.bytes)}"
        named = {
            "constants": self.constants,
            "other memory spaces": self.other_spaces,
            "thread-local buffers": self.thread_local,
        }
        parts = [f"{byte_size(size)} for {purpose}" for purpose, size in named.items() if size]
        rest = self.bytes - peak - sum(filter(None, named.values()))
        difference = f"{byte_size(abs(rest))} {'more' if rest > 0 else 'less'}"
        if not parts:
            return f"{total}, {difference} than the peak." if rest else f"{total}, the same."
        if rest < 0:
            return f"{total}, of which {listing(parts)}; the rest is {difference} than the peak."
        return f"{total}: the peak, plus {listing([*parts, difference] if rest else parts)}."


def allocation_beside(dump: Path) -> Allocation | None:
    name = dump_name(dump.name)
    if not (name and name.is_final):
        return None
    on_gpu = "gpu_after_optimizations" in name.suffix

    def is_device_memory(colour: str) -> bool:
        return memory_behind(int(colour or DEVICE_MEMORY), on_gpu) == DEVICE_MEMORY

    # A TPU has several final dumps, and one set of reports.
    stem = f"{name.module}.{_IS_FINAL.sub('after_optimizations', name.suffix)}"
    usage, assignment = (_text_of(dump.parent / (stem + suffix)) for suffix in _REPORTS)
    parts: Counter[str] = Counter()
    listed = _ALLOCATION.findall(assignment)
    sizes = tuple(int(size) for size, _, _ in listed)
    for size, colour, about in listed:
        marks = (mark for mark in ("constant", "thread-local") if f" {mark}" in about)
        parts[next(marks, "own") if is_device_memory(colour) else "elsewhere"] += int(size)
    constants, thread_local, elsewhere = (
        parts[part] if parts else None for part in ("constant", "thread-local", "elsewhere")
    )
    if totals := _TOTAL_OF_A_COLOUR.findall(usage):
        size = sum(int(size) for colour, size in totals if is_device_memory(colour))
        return Allocation(size, constants, sizes=sizes)  # It leaves out the thread-local buffers.
    for text in (usage, assignment):  # Older reports have one total, for all memory spaces.
        if total := _TOTAL.search(text):
            return Allocation(int(total[1]), constants, thread_local, elsewhere, sizes)
    return None


def dump_behind(path: Path) -> Path | None:
    """Returns the last dump of the module that a report is on. Raises `NoAnswer` where that is not there."""
    dump = path.with_name(_REPORT_ENDING.sub("", path.name))
    if dump == path or not path.is_file() or not (name := dump_name(dump.name)):
        return None
    dumps = modules_directly_in(path.parent).get(name.module)
    if dumps and dumps[-1].name.is_final:
        return dumps[-1].path
    total = f" of {byte_size(allocation.bytes)}" if (allocation := allocation_beside(dump)) else ""
    raise NoAnswer(f"{path} is XLA's report{total} on a module; to say what needs that, put {dump.name} beside it")


def _text_of(report: Path) -> str:
    for path in (report, report.with_name(f"{report.name}.gz")):
        with suppress(UnreadableFile):
            return read_text(path)
    return ""
