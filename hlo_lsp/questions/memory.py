"""Out of memory? The peak, and what is live there."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.memory import interface
from hlo_lsp.analysis.memory.padding import PaddingCause, padding_cause
from hlo_lsp.analysis.memory.shares import memory_shares
from hlo_lsp.analysis.memory.usage import BufferKind, LiveBuffer, memory_of
from hlo_lsp.analysis.memory.values import DEVICE_MEMORY, own_bytes
from hlo_lsp.dumps.allocations import Allocation, allocation_beside
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.graph import parameter_number
from hlo_lsp.questions.buffers import buffer_row, group_fields, padding_fields
from hlo_lsp.questions.groups import ByOption, DepthOption
from hlo_lsp.questions.options import Bytes
from hlo_lsp.questions.out_of_memory import out_of_memory_report
from hlo_lsp.questions.places import located, place_of, value_of
from hlo_lsp.reports.amounts import memory_phrase
from hlo_lsp.reports.memory import Argument, Gap, MemoryReport, MemoryTotals, PaddedBuffer, Space
from hlo_lsp.reports.report import Rows


def memory_report(
    subject: Subject,
    *,
    by: ByOption = None,
    depth: DepthOption = None,
    max_peak: Annotated[Bytes | None, "exit with 1 unless the peak is known to be at most this, such as 12GiB"] = None,
) -> MemoryReport:
    """The peak, and what is live there. Raises `NoAnswer` where there is nothing to count."""
    if max_peak is not None and not isinstance(max_peak, int | float):
        raise ValueError(f"max_peak takes a number of bytes, not {max_peak!r}")
    if report := out_of_memory_report(subject, by, depth, max_peak):
        return report
    memory = memory_of(subject.module)
    live = memory.live_at(memory.peak.moment) if memory.peak else []
    donatable = sorted(memory.interface.could_donate(), key=lambda argument: -(own_bytes(argument.shape) or 0))
    padded = [(buffer, cause) for buffer in live if buffer.shape and (cause := padding_cause(buffer.shape))]
    parameters = {parameter_number(each): each for each in (memory.entry.parameters() if memory.entry else ())}
    kinds = Counter[BufferKind]()
    for buffer in live:
        kinds[buffer.kind] += buffer.bytes

    def argument_row(argument: interface.Argument) -> Argument:
        """Text that is cut off may name it only in the header."""
        node = parameters.get(argument.number) or subject.module.header() or subject.module.first_node()
        value = value_of(subject, node, argument.shape)
        return Argument(**vars(value), parameter=argument.number, index=list(argument.element))

    def padded_row(pair: tuple[LiveBuffer, PaddingCause]) -> PaddedBuffer:
        return PaddedBuffer(**vars(buffer_row(subject, pair[0])), **padding_fields(pair[1]))

    return MemoryReport(
        **vars(memory_totals(subject)),
        **group_fields(memory_shares(live), by, depth),
        live=Rows(live, partial(buffer_row, subject)),
        max_peak_bytes=max_peak,
        could_donate=Rows(donatable, argument_row),
        padded=Rows(padded, padded_row),
        unknown=Rows(memory.gaps, lambda gap: Gap(**vars(place_of(subject, gap.node)), reason=gap.reason)),
        arrays=Rows([each for each in live if not (each.shape and each.shape.is_tuple)], partial(buffer_row, subject)),
        bytes_by_kind=kinds,
        donatable_bytes=sum(own_bytes(argument.shape) or 0 for argument in donatable),
    )


def memory_totals(subject: Subject) -> MemoryTotals:
    memory, allocation = memory_of(subject.module), allocation_beside(Path(subject.path))
    peak, elsewhere = memory.peak, {space: each for space, each in memory.peaks.items() if space != DEVICE_MEMORY}
    return MemoryTotals(
        path=subject.path,
        module=subject.module.name,
        peak_bytes=peak.bytes if peak else None,
        at=located(subject, peak.instruction) if peak else None,
        moment=peak.moment if peak else None,
        argument_bytes=memory.interface.argument_bytes,
        output_bytes=memory.interface.output_bytes,
        aliased_bytes=memory.interface.aliased_bytes,
        constant_bytes=memory.constant_bytes,
        allocated_bytes=allocation.bytes if allocation else None,
        spaces=[Space(space, each.bytes, located(subject, each.instruction)) for space, each in elsewhere.items()],
        is_scheduled=memory.is_scheduled,
        is_complete=not (memory.gaps or subject.errors_affect_figures),
        is_per_device=not devices_of(subject.module).are_together,
        notes=[*_notes(subject, allocation), *subject.notes()],
        peak_phrase=memory_phrase(memory),
    )


def _notes(subject: Subject, allocation: Allocation | None) -> Iterator[str]:
    """What the figures count."""
    memory = memory_of(subject.module)
    yield f"Bytes live at once, counted from the text for {devices_of(subject.module)}."
    if not memory.is_scheduled:
        yield (
            "This is an estimate from the order of the text, since the module is not scheduled; fusion will lower it."
            " For a closer figure, use compiled.as_text() or the dump named *after_optimizations.txt."
        )
    if allocation and memory.peak:
        yield allocation.compared_with(memory.peak.bytes)
    elif memory.is_scheduled:
        yield "XLA may allocate more than is live, at times by half; its own report is not beside this text."
