"""What follows from the figures of an out-of-memory message."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hlo_lsp.analysis.memory.oom_buffers import ReportedBuffer
from hlo_lsp.analysis.memory.oom_totals import CONSTANT, PADDING, OutOfMemory
from hlo_lsp.analysis.memory.padding import padding_cause
from hlo_lsp.analysis.memory.usage import BufferKind
from hlo_lsp.questions.out_of_memory import listed_buffer, padded_buffer
from hlo_lsp.reports.memory import MemoryReport
from hlo_lsp.text.wording import byte_size

_TINY = 512 << 20
"""Any accelerator has several times as much."""
_VAST = 1 << 40
"""No accelerator has half as much."""


class Part(NamedTuple):
    noun: str
    advice: str
    """For when it is the bulk."""


PARTS = {
    BufferKind.ARGUMENT: Part(
        "arguments",
        "Those are the weights, the optimizer's state and the batch, so jax.checkpoint cannot help: "
        "shard them over more devices, or store them in a narrower type.",
    ),
    BufferKind.OUTPUT: Part(
        "outputs",
        "Return less, or shard the outputs (out_shardings); where they replace arguments, donate those.",
    ),
    BufferKind.TEMPORARY: Part(
        "temporaries",
        "Those are values on the way, such as activations: "
        "use a smaller batch, work in chunks, or under a gradient use jax.checkpoint.",
    ),
    CONSTANT: Part("constants", "Pass large arrays as arguments, instead of closing over them."),
    PADDING: Part(
        "padding",
        "A TPU rounds an array's last two dimensions up to whole tiles, such as 8 by 128: "
        "put the long dimensions last, or merge the short ones.",
    ),
}
_HELD_BY_OTHERS = (
    "something else holds the memory: arrays that are still alive (see jax.live_arrays()), "
    "or another process or framework on the same device."
)
_HELD_BY_ARRAYS = "The rest of the device holds the arguments and every other live array; see jax.live_arrays()."
_ON_CHIP = {
    "vmem": "That is the working memory of one kernel, not the device's main memory, so sharding and donation do not "
    "help. For a Pallas kernel, use smaller blocks, or raise vmem_limit_bytes as far as the chip has room.",
    "smem": "That is the small memory for scalars, not the device's main memory. "
    "Pass fewer scalars, or shorter tables of indices, to the program or its kernel.",
}


def oom_in_words(oom: OutOfMemory, buffers: list[ReportedBuffer]) -> Iterator[str]:
    """Each item is a paragraph."""
    yield _lack(oom)
    if verdict := _verdict(oom, buffers):
        yield verdict
    if buffers and oom.is_on_chip and buffers[0].stated_bytes is None:
        kernel = listed_buffer("", min(buffers, key=lambda buffer: buffer.range))
        yield f"The kernel is {kernel.label}{f', from {kernel.source.with_scope}' if kernel.source else ''}."
    elif buffers:
        yield _largest(buffers[0])


def bulk_at_the_peak(oom: OutOfMemory, memory: MemoryReport) -> str | None:
    """Where the message gives no parts, and the module is large enough to be the one that it is about."""
    peak = memory.peak_bytes or 0
    if oom.parts or oom.is_on_chip or 2 * peak < (oom.needed or oom.request or 0) or peak < _TINY:
        return None
    return _bulk(dict(memory.bytes_by_kind.items()), peak)


def _bulk(parts: Mapping[str, int], whole: int) -> str | None:
    """The largest part, and what follows from it. None where that is too little to be the bulk."""
    part = max(parts, key=parts.__getitem__, default=None)
    if part is None or not 0 < whole <= 3 * parts[part]:
        return None
    noun, advice = PARTS[part]
    lead = "The bulk" if whole <= 2 * parts[part] else "The largest part"
    return f"{lead} is {noun}: {byte_size(parts[part])}, or {parts[part] / whole:.0%}. {advice}"


def _lack(oom: OutOfMemory) -> str:
    space, needed, limit, request, free, _ = oom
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


def _verdict(oom: OutOfMemory, buffers: list[ReportedBuffer]) -> str | None:
    space, needed, limit, request, free, parts = oom
    if oom.is_on_chip:
        return _ON_CHIP.get(space or "")
    if request and free and request <= free:
        return "That much is free, but not in one piece. Make the large arrays first, and free others sooner."
    if needed and needed < _TINY and not limit:
        return f"The program is small, so {_HELD_BY_OTHERS}"
    if PADDING not in parts and needed and 2 * (padding := sum(buffer.padding for buffer in buffers)) > needed:
        parts = {PADDING: padding}
    if bulk := _bulk(parts, max([needed or 0, *parts.values()])):
        return bulk
    if request and request >= _VAST:
        return "No accelerator has that much: look for a shape that is larger than was meant, as after a broadcast."
    if request and request < _TINY and not needed:
        return f"That request is small: unless the program's own arguments fill the device, {_HELD_BY_OTHERS}"
    if request and free is not None:
        return f"{byte_size(request - free)} are missing. {_HELD_BY_ARRAYS}"
    return None


def _largest(buffer: ReportedBuffer) -> str:
    row = listed_buffer("", buffer)
    what = row.short_shape if row.shape else row.label
    kind = ", an argument" * (row.kind is BufferKind.ARGUMENT)
    origin = f", from {row.source.with_scope}" if row.source else ""
    sentence = f"The largest buffer in the message takes {byte_size(row.bytes)}: {what}{kind}{origin}."
    if "spill" in (row.purpose or ""):
        return f"{sentence} Those are the values that the kernel computes at once, beyond what its registers hold."
    cause = buffer.shape and padding_cause(buffer.shape)
    return f"{sentence} {padded_buffer('', buffer, cause).advice()}" if cause else sentence
