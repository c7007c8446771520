"""A module's memory in all, which the report and the editor's view both start with."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.memory.hidden import possibly_stored
from hlo_lsp.analysis.memory.usage import Memory, memory_of
from hlo_lsp.analysis.memory.values import DEVICE_MEMORY
from hlo_lsp.frameworks.catalog import framework_of
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.amounts import memory_phrase
from hlo_lsp.reports.memory.fit import Fit
from hlo_lsp.reports.memory.rows import SpaceRow
from hlo_lsp.reports.rows import InstructionRow, ValueRow, instruction_row, value_fields
from hlo_lsp.text.wording import listing

T = TypeVar("T", bound="MemoryTotals")


@dataclass(frozen=True, repr=False, kw_only=True)
class MemoryTotals:
    """What is unknown keeps its default."""

    path: str
    module: str | None = None
    needed_bytes: int | None = None
    """One device must have this much free. It is XLA's total where `allocated_bytes` is known, and else an estimate."""
    device_bytes: int | None = None
    fits: bool | None = None
    fit: str = ""
    """The sentences say what it needs, and whether that fits."""
    peak_bytes: int | None = None
    at: InstructionRow | None = None
    moment: int | None = None
    argument_bytes: int | None = None
    output_bytes: int | None = None
    aliased_bytes: int | None = None
    constant_bytes: int | None = None
    allocated_bytes: int | None = None
    possibly_stored: ValueRow | None = None
    """A library may store this value inside a fusion, on top of what XLA allocates."""
    spaces: list[SpaceRow] = field(default_factory=list)
    is_scheduled: bool = True
    is_complete: bool = False
    is_per_device: bool = True
    notes: list[str] = field(default_factory=list)

    @property
    def peak_phrase(self) -> str:
        return memory_phrase(self.peak_bytes, is_estimate=not self.is_scheduled, is_complete=self.is_complete)

    @property
    def need_phrase(self) -> str:
        is_exact = self.allocated_bytes is not None
        return memory_phrase(self.needed_bytes, is_estimate=not is_exact, is_complete=is_exact or self.is_complete)


def totals_of(subject: Subject, fit: Fit, kind: type[T]) -> T:
    """Returns a `kind` with the totals filled in, and with defaults for any fields of its own."""
    memory, allocation = memory_of(subject.module), subject.allocation
    peak, hidden = memory.peak, possibly_stored(memory)
    elsewhere = {space: each for space, each in memory.peaks.items() if space != DEVICE_MEMORY}
    return kind(
        path=subject.path,
        module=subject.module.name,
        needed_bytes=fit.needed_bytes,
        device_bytes=fit.device_bytes,
        fits=fit.fits,
        fit=fit.verdict,
        peak_bytes=peak.bytes if peak else None,
        at=instruction_row(subject, peak.instruction) if peak else None,
        moment=peak.moment if peak else None,
        argument_bytes=memory.interface.argument_bytes,
        output_bytes=memory.interface.output_bytes,
        aliased_bytes=memory.interface.aliased_bytes,
        constant_bytes=memory.constant_bytes,
        allocated_bytes=allocation.bytes if allocation else None,
        possibly_stored=ValueRow(**value_fields(subject, hidden, hidden.shape)) if hidden else None,
        spaces=[
            SpaceRow(space, each.bytes, instruction_row(subject, each.instruction)) for space, each in elsewhere.items()
        ],
        is_scheduled=memory.is_scheduled,
        is_complete=not (memory.gaps or subject.errors_affect_figures),
        is_per_device=not devices_of(subject.module).are_together,
        notes=[*_notes(subject, memory), *subject.notes()],
    )


def _notes(subject: Subject, memory: Memory) -> Iterator[str]:
    yield f"The peak is of the bytes that are live at once, counted from the text for {devices_of(subject.module)}."
    if not memory.is_scheduled:
        yield (
            "This is an estimate from the order of the text, since the module is not scheduled; fusion will lower it."
            f" For a closer figure, use {optimized_form(subject)}."
        )
    if subject.allocation and memory.peak:
        yield subject.allocation.compared_with(memory.peak.bytes)
    elif memory.is_scheduled:
        yield "XLA may allocate more than the estimate, or less; its own report is not beside this text."


def optimized_form(subject: Subject) -> str:
    """Says where the user gets the module as it is after optimization."""
    if subject.python_expression == "lowered":
        return "lowered.compile()"
    own = framework_of(subject.module).remedy(Remedy.GET_OPTIMIZED_TEXT)
    return listing(filter(None, (own, "the dump named *after_optimizations.txt")), "or")
