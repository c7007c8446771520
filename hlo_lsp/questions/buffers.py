"""The rows that the reports on memory share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hlo_lsp.analysis.memory.padding import PaddingCause
from hlo_lsp.analysis.memory.usage import LiveBuffer
from hlo_lsp.analysis.sources import Frame
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.questions.places import located, value_of
from hlo_lsp.reports.memory import Buffer, LineBytes
from hlo_lsp.reports.report import Rows
from hlo_lsp.reports.values import Line


def buffer_row(subject: Subject, buffer: LiveBuffer) -> Buffer:
    value = value_of(subject, buffer.instruction, buffer.shape)
    return Buffer(
        **vars(replace(value, bytes=buffer.bytes, padding_bytes=buffer.padding)),
        index=list(buffer.element),
        kind=buffer.kind,
        last_use=located(subject, buffer.last_use) if buffer.last_use else None,
    )


def line_rows(lines: Sequence[tuple[Frame | None, int]]) -> Rows[LineBytes]:
    return Rows([LineBytes(**vars(Line.of(frame)), bytes=size) for frame, size in lines])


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
