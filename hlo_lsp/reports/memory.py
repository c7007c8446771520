"""The report of `hlo-lsp memory` on one module, as JSON and as Python values."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.memory.gaps import Gap
from hlo_lsp.analysis.memory.interface import Argument
from hlo_lsp.analysis.memory.padding import Waste, waste_in
from hlo_lsp.analysis.memory.usage import LiveBuffer, Peak, by_line, memory_of
from hlo_lsp.analysis.memory.values import DEVICE_MEMORY, own_bytes
from hlo_lsp.analysis.patience import pause
from hlo_lsp.analysis.sources import Frame
from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.dumps.allocations import Allocation, allocation_beside
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.module.graph import Instruction, parameter_number
from hlo_lsp.reports.module_report import Json, ModuleReport
from hlo_lsp.reports.places import instruction_as_json, place_as_json, value_as_json
from hlo_lsp.text.wording import byte_size, listing


class MemoryReport(ModuleReport):
    def __init__(self, document: Document, region: LiveRegion) -> None:
        super().__init__(document, region)
        self.memory = memory_of(region.module)

    @cached_property
    def at_peak(self) -> list[LiveBuffer]:
        return self.memory.live_at(self.memory.peak.moment) if self.memory.peak else []

    @cached_property
    def allocation(self) -> Allocation | None:
        return allocation_beside(Path(self.document.path))

    @cached_property
    def donatable(self) -> list[Argument]:
        return sorted(self.memory.interface.could_donate(), key=lambda argument: -(own_bytes(argument.shape) or 0))

    @cached_property
    def wasteful(self) -> list[tuple[LiveBuffer, Waste]]:
        return [(buffer, waste) for buffer in self.at_peak if buffer.shape and (waste := waste_in(buffer.shape))]

    @cached_property
    def parameters(self) -> dict[int, Instruction]:
        return {parameter_number(each): each for each in (self.memory.entry.parameters() if self.memory.entry else ())}

    def notes(self) -> list[str]:
        """What the figures count."""
        notes = [f"Bytes live at once, counted from the text for {devices_of(self.region.module)}."]
        if not self.memory.is_scheduled:
            notes.append(
                "This is an estimate from the order of the text, since the module is not scheduled; fusion will lower"
                " it. For an exact figure, use compiled.as_text() or the dump named *after_optimizations.txt."
            )
        if self.allocation and self.memory.peak:
            notes.append(_comparison(self.allocation, self.memory.peak.bytes))
        return [*notes, *self.notes_on_text()]

    def totals(self) -> Json:
        memory, peak = self.memory, self.memory.peak
        return {
            "path": self.document.path,
            "module": self.module_name,
            "peakBytes": peak.bytes if peak else None,
            "at": self.instruction(peak.instruction) if peak else None,
            "moment": peak.moment if peak else None,
            "argumentBytes": memory.interface.argument_bytes,
            "outputBytes": memory.interface.output_bytes,
            "aliasedBytes": memory.interface.aliased_bytes,
            "constantBytes": memory.constant_bytes,
            "allocatedBytes": self.allocation.bytes if self.allocation else None,
            "spaces": [self._space(space, each) for space, each in memory.peaks.items() if space != DEVICE_MEMORY],
            "isScheduled": memory.is_scheduled,
            "isComplete": not memory.gaps,
            "isPerDevice": not devices_of(self.region.module).are_together,
            "notes": self.notes(),
        }

    def live(self, top: int | None = None) -> list[Json]:
        return list(map(self.buffer, self.at_peak[:top]))

    def lines(self, top: int | None = None) -> list[Json]:
        return lines_as_json(by_line(self.at_peak)[:top])

    def could_donate(self, top: int | None = None) -> list[Json]:
        return list(map(self._argument, self.donatable[:top]))

    def padded(self, top: int | None = None) -> list[Json]:
        return [self.buffer(buffer) | waste_as_json(waste) for buffer, waste in self.wasteful[:top]]

    def unknown(self, top: int | None = None) -> list[Json]:
        return list(map(self._gap, self.memory.gaps[:top]))

    def as_json(self, top: int | None = None) -> Json:
        return self.totals() | {
            "live": self.live(top),
            "lines": self.lines(top),
            "couldDonate": self.could_donate(top),
            "padded": self.padded(top),
            "unknown": self.unknown(top),
        }

    def instruction(self, instruction: Instruction) -> Json:
        return instruction_as_json(self.document.path, self.region, instruction)

    def buffer(self, buffer: LiveBuffer) -> Json:
        return self._value(buffer.instruction, buffer.shape) | {
            "bytes": buffer.bytes,
            "paddingBytes": buffer.padding,
            "index": list(buffer.element),
            "kind": buffer.kind.value,
            "lastUse": self.instruction(buffer.last_use) if buffer.last_use else None,
        }

    def _value(self, instruction: Instruction, shape: Shape | None) -> Json:
        pause()
        return value_as_json(self.document.path, self.region, instruction, shape)

    def _argument(self, argument: Argument) -> Json:
        """Text that is cut off may name it only in the header."""
        if parameter := self.parameters.get(argument.number):
            value = self._value(parameter, argument.shape)
        else:
            value = {"name": None, "shape": argument.shape.text(), "bytes": own_bytes(argument.shape)}
        return value | {"parameter": argument.number, "index": list(argument.element)}

    def _space(self, space: int, peak: Peak) -> Json:
        return {"space": space, "peakBytes": peak.bytes, "at": self.instruction(peak.instruction)}

    def _gap(self, gap: Gap) -> Json:
        return place_as_json(self.document.path, self.region.range_of(gap.node)) | {"reason": gap.reason}


def _comparison(allocation: Allocation, peak: int) -> str:
    known = {
        "constants": allocation.constants,
        "other memory spaces": allocation.other_spaces,
        "the scratch of reducers": allocation.thread_local,
    }
    parts = [f"{byte_size(size)} for {purpose}" for purpose, size in known.items() if size]
    rest = allocation.bytes - peak - sum(filter(None, known.values()))
    if rest > 0:
        constants = "constants, " if allocation.constants is None else ""
        parts.append(f"{byte_size(rest)} for {constants}gaps in its packing and outputs that it holds from the start")
    total = f"XLA's report gives {byte_size(allocation.bytes)}"
    if rest < 0:
        less = f"{byte_size(-rest)} less, perhaps because its backend writes more results in place"
        return f"{total}: {less}" + (f"; and {listing(parts)}." if parts else ".")
    return f"{total}: the peak, plus {listing(parts)}." if parts else f"{total}, the same."


def lines_as_json(lines: Iterable[tuple[Frame | None, int]]) -> list[Json]:
    nowhere = dict.fromkeys(Frame._fields)
    return [{**(frame._asdict() if frame else nowhere), "bytes": size} for frame, size in lines]


def waste_as_json(waste: Waste) -> Json:
    return {
        "dimension": waste.dimension,
        "dimensionSize": waste.size,
        "paddedSize": waste.padded_size,
        "betterShape": waste.better.text() if waste.better else None,
        "betterBytes": stored_bytes(waste.better) if waste.better else None,
    }
