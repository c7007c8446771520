"""The code lenses of a module: its figures on the entry, and a mark where its memory peaks."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from hlo_lsp.analysis.cost.collectives import collectives_of
from hlo_lsp.analysis.cost.counting import cost_of
from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.memory.usage import memory_of
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.amounts import exchange_phrase, flops_phrase, memory_phrase, peak_phrase
from hlo_lsp.text.positions import Range


class Lens(NamedTuple):
    range: Range
    title: str


def lenses_of(subject: Subject) -> Iterator[Lens]:
    [region] = subject.candidates
    module, entry = region.module, region.module.entry()
    if region.is_piece or module.is_excerpt or not (entry and entry.header):
        return
    if figures := list(_figures(subject)):
        devices = devices_of(module)
        title = " · ".join(figures) + (f" · for {devices}" if devices.number > 1 else "")
        yield Lens(region.range_of(entry.header), title)
    with suppress(NoAnswer):
        memory = memory_of(module)
        if memory.peak and memory.is_scheduled:  # A lens that moves would shift a module that is being written.
            yield Lens(region.range_of(memory.peak.instruction), f"Memory peaks here: {peak_phrase(memory)}")


def _figures(subject: Subject) -> Iterator[str]:
    module = subject.module
    with suppress(NoAnswer):
        is_exact, is_whole = bool(subject.allocation), not memory_of(module).gaps
        yield f"Needs {memory_phrase(subject.needed_bytes, is_estimate=not is_exact, is_complete=is_exact or is_whole)}"
    with suppress(NoAnswer):
        yield flops_phrase(cost_of(module).work)
        yield exchange_phrase(collectives_of(module))
