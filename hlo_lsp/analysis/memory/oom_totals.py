"""The figures in what XLA says when memory is short, in the words of its several backends and versions."""

import re
from typing import NamedTuple

from hlo_lsp.analysis.memory.usage import BufferKind
from hlo_lsp.text.patterns import regex

AMOUNT = r"(\d{1,20}(?:\.\d{1,9})?) ?([KMGTP]?)(?:i?B)?\b"

CONSTANT, PADDING = "constant", "padding"
"""The parts of a program's memory that are no `BufferKind`."""

_NEEDED = (
    r"\bUsed |total allocation: +|Total hbm usage >= |Program hbm requirement |Scoped allocation with size "
    r"|required for HLO temporaries \(|Allocation \(size="
)
_LIMIT = r"\bUsed \S+ of | and limit |exceeds available HBM \(|exceeding available bytes: |would exceed memory \(size="
_REQUEST = r"(?:[Tt]rying|Attempting) to\s(?:allocate|reserve) |memory allocating |Failed to allocate request for "
_PARTS = {
    BufferKind.ARGUMENT: r"parameter allocation: +|\barguments  +",
    BufferKind.OUTPUT: r"maybe_live_out allocation: +|Output size |\boutput  +",
    BufferKind.TEMPORARY: r"preallocated temp allocation: +|HLO temp  +|required for HLO temporaries \(|\bprogram  +",
    CONSTANT: r"constant allocation: +",
}
_UTILIZATION = regex(rf"HLO temp +{AMOUNT} \((\d{{1,3}}(?:\.\d+)?)% utilization")
_SPACE = regex(r"(?:in memory space |would exceed memory .{0,200}?\bspace=)(\w+)")
_IS_OUT_OF_MEMORY = regex(
    r"RESOURCE_EXHAUSTED|Resource exhausted|(?:Ran o|O)ut of memory (?:in|on|while|allocating)|_bfc\) ran out of memory"
    r"|That was not possible|BufferAssignment stats|Peak buffers:|Subshape:|XLA [Ll]abel:"
    r"|Total hbm usage|program allocations in"
)


class OutOfMemory(NamedTuple):
    """All in bytes, for one device. What the message does not say is None."""

    space: str | None
    """A TPU's name for the memory, such as `hbm` or `vmem`."""
    needed: int | None
    """By the whole program."""
    limit: int | None
    request: int | None
    """The one allocation that failed."""
    free: int | None
    parts: dict[str, int]
    """Of what is needed."""

    @property
    def is_on_chip(self) -> bool:
        """In the small memories that a TPU's kernel works in."""
        return self.space in ("vmem", "smem", "cmem", "sflag")


def out_of_memory_in(text: str) -> OutOfMemory | None:
    if not _IS_OUT_OF_MEMORY.search(text):
        return None
    parts = {part: size for part, words in _PARTS.items() if (size := amount_after(words, text))}
    if (found := _UTILIZATION.search(text)) and BufferKind.TEMPORARY in parts:
        parts[PADDING] = round(bytes_of(found) * max(0, 1 - float(found[3]) / 100))
        parts[BufferKind.TEMPORARY] = bytes_of(found) - parts[PADDING]
    space, free = _SPACE.search(text), re.search(rf"There are {AMOUNT} free", text)
    return OutOfMemory(
        space=space[1] if space else None,
        needed=amount_after(_NEEDED, text),
        limit=amount_after(_LIMIT, text),
        request=amount_after(_REQUEST, text),
        free=bytes_of(free) if free else None,
        parts=parts,
    )


def amount_after(words: str, text: str) -> int | None:
    found = re.search(f"(?:{words}){AMOUNT}", text)
    return bytes_of(found) if found else None


def bytes_of(amount: re.Match[str]) -> int:
    return round(float(amount[1]) * (1 << 10 * " KMGTP".index(amount[2] or " ")))
