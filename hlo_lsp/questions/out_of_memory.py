"""What one of XLA's out-of-memory messages says of the buffers."""

from hlo_lsp.analysis.memory.out_of_memory import ReportedBuffer, out_of_memory_in
from hlo_lsp.analysis.memory.padding import padding_cause
from hlo_lsp.analysis.memory.usage import totals_by_line
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.questions.buffers import line_rows, padding_fields
from hlo_lsp.questions.places import source_of
from hlo_lsp.reports.out_of_memory import ListedBuffer, OutOfMemoryReport, PaddedListedBuffer
from hlo_lsp.reports.report import Place, Rows

_NOTE = (
    "These are the buffers that XLA's report names, on one device. It lists only the largest, so the peak is unknown; "
    "for that, give hlo-lsp memory the folder that --xla_dump_to writes."
)


def out_of_memory_report(subject: Subject) -> OutOfMemoryReport | None:
    """None for any other text, and for a log that holds a whole module too, which is better answered from that."""
    document = subject.document
    if any(not region.module.is_excerpt for region in document.regions) or not (
        found := out_of_memory_in(document.lines)
    ):
        return None
    if not found.buffers:
        if document.regions:
            return None
        raise NoAnswer(f"{subject.path} lists no buffers; run again with XLA_FLAGS=--xla_dump_to=DIR, and give DIR")
    padded = [(buffer, cause) for buffer in found.buffers if buffer.shape and (cause := padding_cause(buffer.shape))]
    return OutOfMemoryReport(
        path=subject.path,
        module=None,
        peak_bytes=None,
        at=None,
        moment=None,
        argument_bytes=None,
        output_bytes=None,
        aliased_bytes=None,
        constant_bytes=None,
        allocated_bytes=found.total_bytes,
        listed_bytes=sum(buffer.bytes for buffer in found.buffers),
        spaces=[],
        is_scheduled=True,
        is_complete=False,
        is_per_device=True,
        notes=[_NOTE],
        live=Rows([_row(subject, buffer) for buffer in found.buffers]),
        lines=line_rows(totals_by_line((buffer.source, buffer.bytes) for buffer in found.buffers)),
        could_donate=Rows(),
        padded=Rows([PaddedListedBuffer(**vars(_row(subject, each)), **padding_fields(why)) for each, why in padded]),
        unknown=Rows(),
        bytes_by_kind={},
        donatable_bytes=0,
    )


def _row(subject: Subject, buffer: ReportedBuffer) -> ListedBuffer:
    return ListedBuffer(
        **vars(Place.of(subject.path, buffer.range)),
        name=buffer.name,
        computation=None,
        source=source_of(buffer.source),
        opcode=buffer.opcode,
        shape=buffer.shape.text() if buffer.shape else None,
        bytes=buffer.bytes,
        padding_bytes=buffer.padding,
        index=[],
        kind=buffer.kind,
        last_use=None,
        operand_of=buffer.user,
    )
