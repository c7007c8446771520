"""A device is out of memory, in the words of XLA's several backends and versions."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hlo_lsp.analysis.memory.padding import padding_cause
from hlo_lsp.analysis.memory.usage import BufferKind
from hlo_lsp.frameworks.framework import Framework
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.inputs.messages.amounts import AMOUNT, amount_after, bytes_of
from hlo_lsp.inputs.messages.buffers import ReportedBuffer, buffers_in
from hlo_lsp.inputs.messages.kind import Conclusion, MessageKind
from hlo_lsp.inputs.messages.kinds.driver_memory import DRIVER_MEMORY
from hlo_lsp.inputs.messages.kinds.host_memory import HOST_MEMORY
from hlo_lsp.inputs.messages.kinds.shared_memory import SHARED_MEMORY
from hlo_lsp.text.wording import byte_size, sentences

CONSTANT, PADDING = "constant", "padding"
"""These two parts of a program's memory are no `BufferKind`."""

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
_UTILIZATION = re.compile(rf"HLO temp +{AMOUNT} \((\d{{1,3}}(?:\.\d+)?)% utilization")
_SPACE = re.compile(r"(?:in memory space |would exceed memory .{0,200}?\bspace=)(\w+)")
_IS_OUT_OF_MEMORY = re.compile(
    r"(?:RESOURCE_EXHAUSTED|Resource exhausted|ResourceExhaustedError)(?s:.{0,500}?)(?i:memory|allocat|\bhbm\b|\bOOM\b)"
    r"|(?:Ran o|O)ut of memory (?:in|on|while|allocating)|_bfc\) ran out of memory"
    r"|That was not possible|BufferAssignment stats|Peak buffers:|Subshape:|XLA [Ll]abel:"
    r"|Total hbm usage|program allocations in"
)
_TINY = 512 << 20
"""Any accelerator has several times as much."""
_VAST = 1 << 40
"""No accelerator has half as much."""
_REMEDIES = {
    BufferKind.ARGUMENT: Remedy.SHRINK_ARGUMENTS,
    BufferKind.OUTPUT: Remedy.SHRINK_OUTPUTS,
    BufferKind.TEMPORARY: Remedy.SHRINK_TEMPORARIES,
    CONSTANT: Remedy.PASS_AS_ARGUMENT,
}
_LESS_PADDING = (
    "A TPU rounds an array's last two dimensions up to whole tiles, such as 8 by 128: "
    "put the long dimensions last, or merge the short ones."
)
_HELD_BY_OTHERS = (
    "something else holds the memory: arrays that are still alive, or another process or framework on the same device."
)


class OutOfMemory(NamedTuple):
    """The figures are bytes on one device, and None where the message does not give them."""

    space: str | None
    """A TPU names its memories, as in `hbm` and `vmem`."""
    needed: int | None
    """The whole program needs this much."""
    limit: int | None
    request: int | None
    """The one allocation that failed was of this size."""
    free: int | None
    parts: dict[str, int]
    buffers: list[ReportedBuffer]
    is_on_loading: bool
    """The program has been compiled, and fits a device by itself, but there is no room to load it."""

    @property
    def is_on_chip(self) -> bool:
        """Tells whether it is one of the small memories that a TPU's kernel works in."""
        return self.space in ("vmem", "smem", "cmem", "sflag")


def _facts(text: str) -> OutOfMemory:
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
        buffers=buffers_in(text.split("\n")),
        is_on_loading="Error loading program" in text,
    )


def _conclude(oom: OutOfMemory, framework: Framework) -> Conclusion:
    return Conclusion(list(filter(None, (_lack(oom), _cause(oom, framework), *_largest(oom)))))


def bulk_of(parts: Mapping[str, int], whole: int, framework: Framework) -> str | None:
    """Returns the largest part and what follows from it, or None where that is too little to be the bulk."""
    part = max(parts, key=parts.__getitem__, default=None)
    if part is None or not 0 < whole <= 3 * parts[part]:
        return None
    lead = "The bulk" if whole <= 2 * parts[part] else "The largest part"
    noun = part.plural if isinstance(part, BufferKind) else "constants" if part == CONSTANT else part
    advice = framework.remedy(_REMEDIES[part]) if part in _REMEDIES else _LESS_PADDING
    return sentences(f"{lead} is {noun}: {byte_size(parts[part])}, or {parts[part] / whole:.0%}.", advice)


def _lack(oom: OutOfMemory) -> str:
    space, needed, limit, request, free, *_ = oom
    figures = []
    if needed:
        figures.append(f"{'a kernel' if space == 'vmem' else 'the program'} needs {byte_size(needed)}")
    if limit:
        excess = needed - limit if needed else 0
        over = f", so {byte_size(excess)} ({excess / (limit + excess):.0%}) must go" if excess > 0 else ""
        figures.append(f"the limit is {byte_size(limit)}{over}")
    elif request:
        left = "" if free is None else f", with {byte_size(free)} free"
        figures.append(f"a request for {byte_size(request)} failed{left}")
    return f"Out of memory{f' in {space}' if space else ''}{': ' if figures else ''}{', and '.join(figures)}."


def _cause(oom: OutOfMemory, framework: Framework) -> str | None:
    space, needed, limit, request, free, parts, buffers, is_on_loading = oom
    look = framework.remedy(Remedy.LIST_LIVE_ARRAYS)
    if space == "vmem":
        cause = "That is the working memory of one kernel, not the device's main memory, so sharding and donation do "
        return sentences(cause + "not help.", framework.remedy(Remedy.SHRINK_KERNEL))
    if space == "smem":
        return (
            "That is the small memory for scalars, not the device's main memory. "
            "Pass fewer scalars, or shorter tables of indices, to the program or its kernel."
        )
    if oom.is_on_chip:
        return None
    if request and free and request <= free:
        return "That much is free, but not in one piece. Make the large arrays first, and free others sooner."
    if is_on_loading:
        missing = f"{byte_size(request - free)} are missing" if request and free is not None else "There is no room"
        what = "to load the program, with its code and its temporaries, beside the arrays that are on the device"
        return sentences(f"{missing} {what}. Free some of those, or make its temporaries smaller.", look)
    if needed and needed < _TINY and not limit:
        return sentences(f"The program is small, so {_HELD_BY_OTHERS}", look)
    if PADDING not in parts and needed and 2 * (padding := sum(buffer.padding for buffer in buffers)) > needed:
        parts = {PADDING: padding}
    if bulk := bulk_of(parts, max([needed or 0, *parts.values()]), framework):
        return bulk
    if request and request >= _VAST:
        return "No accelerator has that much: look for a shape that is larger than was meant, as after a broadcast."
    if request and request < _TINY and not needed:
        small = f"That request is small: unless the program's own arguments fill the device, {_HELD_BY_OTHERS}"
        return sentences(small, look)
    if request and free is not None:
        rest = "The rest of the device holds the arguments and every other live array."
        return sentences(f"{byte_size(request - free)} are missing.", rest, look)
    return None


def _largest(oom: OutOfMemory) -> Iterator[str]:
    if not oom.buffers:
        return
    buffer = oom.buffers[0]
    if oom.is_on_chip and buffer.stated_bytes is None:
        kernel = min(oom.buffers, key=lambda each: each.range)
        yield f"The kernel is {kernel.label}{kernel.source_clause}."
        return
    kind = ", an argument" if buffer.kind is BufferKind.ARGUMENT else ""
    what = f"{buffer.shape or buffer.label}{kind}{buffer.source_clause}"
    lead = f"The largest buffer in the message takes {byte_size(buffer.bytes)}: {what}."
    if "spill" in (buffer.purpose or ""):
        yield f"{lead} Those are the values that the kernel computes at once, beyond what its registers hold."
    else:
        cause = buffer.shape and padding_cause(buffer.shape)
        yield sentences(lead, cause.in_words(buffer.label) if cause else "")


OUT_OF_MEMORY = MessageKind(
    _IS_OUT_OF_MEMORY, _facts, _conclude, is_error=True, unless=(SHARED_MEMORY, HOST_MEMORY, DRIVER_MEMORY)
)
