"""What one of XLA's out-of-memory messages says of the buffers."""

from hlo_lsp.analysis.grouping import By
from hlo_lsp.analysis.memory.oom_buffers import ReportedBuffer, buffers_in
from hlo_lsp.analysis.memory.oom_totals import out_of_memory_in
from hlo_lsp.analysis.memory.padding import PaddingCause, padding_cause
from hlo_lsp.analysis.memory.shares import reported_share
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.questions.buffers import group_fields, padding_fields
from hlo_lsp.questions.places import source_of
from hlo_lsp.reports.out_of_memory import ListedBuffer, OutOfMemoryReport, PaddedListedBuffer
from hlo_lsp.reports.report import Place, Rows

_NOTE = (
    "These are the buffers that XLA's report names, on one device. It lists only the largest, so the peak is unknown; "
    "for that, run the program again through hlo-lsp run."
)


def out_of_memory_report(
    subject: Subject, by: By | None = None, depth: int | None = None, max_peak: int | None = None
) -> OutOfMemoryReport | None:
    """None for any other text, and for a log that holds a whole module too, which is better answered from that."""
    document = subject.document
    if any(not region.module.is_excerpt for region in document.regions) or not (
        oom := out_of_memory_in("\n".join(document.lines))
    ):
        return None
    if not (buffers := buffers_in(document.lines)):
        if document.regions:
            return None
        raise NoAnswer(f"{subject.path} lists no buffers; hlo-lsp explain says what follows from its figures")
    padded = [(buffer, cause) for buffer in buffers if buffer.shape and (cause := padding_cause(buffer.shape))]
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
        allocated_bytes=oom.needed,
        listed_bytes=sum(buffer.bytes for buffer in buffers),
        spaces=[],
        is_scheduled=True,
        is_complete=False,
        is_per_device=True,
        notes=[_NOTE],
        live=Rows([listed_buffer(subject.path, buffer) for buffer in buffers]),
        **group_fields(list(map(reported_share, buffers)), by, depth),
        could_donate=Rows(),
        padded=Rows([padded_buffer(subject.path, *pair) for pair in padded]),
        unknown=Rows(),
        max_peak_bytes=max_peak,
        peak_phrase="unknown",
        arrays=Rows(),
        bytes_by_kind={},
        donatable_bytes=0,
    )


def padded_buffer(path: str, buffer: ReportedBuffer, cause: PaddingCause) -> PaddedListedBuffer:
    return PaddedListedBuffer(**vars(listed_buffer(path, buffer)), **padding_fields(cause))


def listed_buffer(path: str, buffer: ReportedBuffer) -> ListedBuffer:
    return ListedBuffer(
        **vars(Place.of(path, buffer.range)),
        name=buffer.name,
        computation=None,
        source=source_of(buffer.source, reported_share(buffer).site.context.label.scope),
        opcode=buffer.opcode,
        shape=buffer.shape.text() if buffer.shape else None,
        bytes=buffer.bytes,
        padding_bytes=buffer.padding,
        index=[],
        kind=buffer.kind,
        last_use=None,
        operand_of=buffer.user,
        purpose=buffer.purpose,
    )
