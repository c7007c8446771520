"""The code lenses of a module: its figures on the entry, and a mark where its memory peaks."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from hlo_lsp.analysis.cost.collectives import collectives_of
from hlo_lsp.analysis.cost.counting import cost_of
from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.memory.usage import memory_of
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.graph import Module
from hlo_lsp.reports.amounts import collectives_phrase, flops_phrase, memory_phrase
from hlo_lsp.text.positions import Range


class Lens(NamedTuple):
    range: Range
    title: str


def lenses_of(region: LiveRegion) -> Iterator[Lens]:
    module, entry = region.module, region.module.entry()
    if region.is_piece or module.is_excerpt or not (entry and entry.header):
        return
    if figures := list(_figures(module)):
        devices = devices_of(module)
        title = " · ".join(figures) + (f" · for {devices}" if devices.number > 1 else "")
        yield Lens(region.range_of(entry.header), title)
    with suppress(NoAnswer):
        memory = memory_of(module)
        if memory.peak and memory.is_scheduled:  # A lens that moves would shift a module that is being written.
            yield Lens(region.range_of(memory.peak.instruction), f"Memory peaks here: {memory_phrase(memory)}")


def _figures(module: Module) -> Iterator[str]:
    with suppress(NoAnswer):
        yield f"Peak {memory_phrase(memory_of(module))}"
    with suppress(NoAnswer):
        yield flops_phrase(cost_of(module).work)
        yield collectives_phrase(collectives_of(module))
