"""The rows that the reports on memory share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from hlo_lsp.analysis.grouping import By, Key, frame_key, key_for
from hlo_lsp.analysis.memory.owners import owning_run
from hlo_lsp.analysis.memory.padding import PaddingCause
from hlo_lsp.analysis.memory.shares import MemoryShare, bytes_by
from hlo_lsp.analysis.memory.usage import LiveBuffer
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.questions.groups import breakdown
from hlo_lsp.questions.places import located, source_of, value_of
from hlo_lsp.reports.memory import Buffer, LineBytes, MemoryGroup
from hlo_lsp.reports.report import Rows
from hlo_lsp.reports.values import Line


def buffer_row(subject: Subject, buffer: LiveBuffer) -> Buffer:
    value, owner = value_of(subject, buffer.instruction, buffer.shape), owning_run(buffer)
    source = source_of(owner.source, owner.site.context.label.scope)
    return Buffer(
        **vars(replace(value, bytes=buffer.bytes, padding_bytes=buffer.padding, source=source)),
        index=list(buffer.element),
        kind=buffer.kind,
        last_use=located(subject, buffer.last_use) if buffer.last_use else None,
    )


def line_rows(shares: Sequence[MemoryShare]) -> Rows[LineBytes]:
    """What has no source comes last."""
    lines = sorted(bytes_by(shares, frame_key).items(), key=lambda line: line[0] is None)
    return Rows([LineBytes(**vars(Line.of(frame)), bytes=size) for frame, size in lines])


def group_fields(shares: Sequence[MemoryShare], by: By | None, depth: int | None) -> dict[str, Any]:
    """What a `MemoryReport` has by line and by group. The text does without the few bytes of tuples."""

    def groups(some: Sequence[MemoryShare], key: Key) -> list[MemoryGroup]:
        return [MemoryGroup(*each) for each in bytes_by(some, key).items()]

    fields = breakdown(by, depth, partial(groups, [share for share in shares if not share.is_tuple]))
    return fields | {"lines": line_rows(shares), "groups": Rows(groups(shares, key_for(by, depth)) if by else [])}


def padding_fields(cause: PaddingCause) -> dict[str, Any]:
    """What a `PaddedBuffer` has beyond a `Buffer`."""
    better = cause.better
    return {
        "dimension": cause.dimension,
        "dimension_size": cause.size,
        "padded_size": cause.padded_size,
        "better_shape": better.text() if better else None,
        "better_bytes": stored_bytes(better) if better else None,
        "better_order": better.layout.order if better else (),
    }
