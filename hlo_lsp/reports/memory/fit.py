"""Does it fit? What a module needs, against what its program may use of the device."""

import math
from pathlib import Path
from typing import Annotated, NamedTuple

from hlo_lsp.analysis.memory.hidden import possibly_stored
from hlo_lsp.analysis.memory.usage import Memory, memory_of
from hlo_lsp.analysis.memory.values import own_bytes
from hlo_lsp.frameworks.catalog import framework_of
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.inputs.dumps.device import gpu_beside
from hlo_lsp.inputs.messages.kinds.out_of_memory import OutOfMemory
from hlo_lsp.inputs.messages.outcome import outcome_in
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.options import Bytes
from hlo_lsp.reports.rows import source_row_of
from hlo_lsp.text.wording import byte_size, sentences

DeviceMemoryOption = Annotated[Bytes | None, "the memory that the program may use on one device, such as 60GiB"]

_SPARE = 0.8
"""A program that needs less than this part of the device has room to spare."""
_HIGHEST_FRACTION = 0.95
"""The driver and the libraries need the rest of a GPU."""


class Device(NamedTuple):
    bytes: int
    """The program may use this much."""
    words: str
    total: int | None = None
    """A GPU has this much in all, where that is known and the program is allowed only a part."""


class Fit(NamedTuple):
    needed_bytes: int | None
    device_bytes: int | None
    fits: bool | None
    verdict: str


def fit_of(subject: Subject, oom: OutOfMemory | None, device_memory: int | None) -> Fit:
    if device_memory is not None and (type(device_memory) not in (int, float) or device_memory < 0):
        raise ValueError(f"device_memory takes a number of bytes, not {device_memory!r}")
    memory, needed, device = memory_of(subject.module), subject.needed_bytes, _device(subject, oom, device_memory)
    if needed is None:
        return Fit(None, device and device.bytes, None, "What it needs is unknown.")
    is_whole = bool(subject.allocation) or not (memory.gaps or subject.errors_affect_figures)
    lead = f"It needs {byte_size(needed)}."
    if not subject.allocation:
        basis = "the text" if memory.is_scheduled else "the text before optimization, which often lowers it"
        lead = f"It needs {'about' if is_whole else 'at least'} {byte_size(needed)}, by an estimate from {basis}."
    hidden, caution = _hidden(memory)
    if device is None:
        return Fit(needed, None, None, sentences(lead, caution))
    # Global shapes, and an order that XLA has yet to choose, say too little of one device.
    is_known = memory.is_scheduled and (needed > device.bytes or (is_whole and needed + hidden <= device.bytes))
    fits = needed <= device.bytes if is_known else None
    return Fit(needed, device.bytes, fits, sentences(lead, _verdict(subject, needed, device, fits), caution))


def fit_in_message(oom: OutOfMemory, device_memory: int | None) -> Fit:
    """Returns the figures of a message alone, whose conclusions put them into words."""
    needed, limit = (None, None) if oom.is_on_chip else (oom.needed, oom.limit)
    limit = limit if device_memory is None else device_memory
    return Fit(needed, limit, None if needed is None or limit is None else needed <= limit, "")


def _device(subject: Subject, oom: OutOfMemory | None, given: int | None) -> Device | None:
    if given is not None:
        return Device(int(given), f"It may use {byte_size(int(given))}")
    if not oom and subject.earlier_dumps and (saved := outcome_in(Path(subject.path).parent)):
        oom = saved.oom  # Whichever module failed, the limit holds for all of the run.
    if oom and oom.limit and not oom.is_on_chip:
        return Device(oom.limit, f"XLA's error gives a limit of {byte_size(oom.limit)}")
    if not (gpu := gpu_beside(Path(subject.path))):
        return None
    framework = framework_of(subject.module)
    usable = int(gpu.bytes * ((subject.record and subject.record.memory_fraction) or framework.memory_fraction))
    words = f"The program may use {byte_size(usable)} of the {byte_size(gpu.bytes)} on this {gpu.name}"
    return Device(usable, words, gpu.bytes)


def _verdict(subject: Subject, needed: int, device: Device, fits: bool | None) -> str:
    if fits is None:
        return f"{device.words}, and whether it fits is unknown."
    if fits:
        room = "with room to spare" if needed <= _SPARE * device.bytes else "if little else is on the device"
        return f"{device.words}, so it fits, {room}."
    fraction = math.ceil(100 * needed / device.total + 1) / 100 if device.total else math.inf
    raised = framework_of(subject.module).remedy(Remedy.RAISE_MEMORY_FRACTION, fraction=fraction)
    excess = f"{device.words}, so {byte_size(needed - device.bytes)} have to go."
    return sentences(excess, raised if fraction <= _HIGHEST_FRACTION else "")


def _hidden(memory: Memory) -> tuple[int, str]:
    if not (value := possibly_stored(memory)):
        return 0, ""
    size, source = own_bytes(value.shape) or 0, source_row_of(value)
    where = f", made at {source}," if source and source.stack else ""
    return (
        size,
        f"Beyond that, a CPU's library may store the {value.shape} inside a fusion{where} of {byte_size(size)}.",
    )
