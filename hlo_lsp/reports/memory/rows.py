"""The rows of the reports on memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from hlo_lsp.analysis.memory import interface
from hlo_lsp.analysis.memory.attribution import AttributedBytes, bytes_by
from hlo_lsp.analysis.memory.owners import owner_of
from hlo_lsp.analysis.memory.padding import PaddingCause, padding_cause
from hlo_lsp.analysis.memory.usage import BufferKind, LiveBuffer, Memory
from hlo_lsp.analysis.memory.values import own_bytes
from hlo_lsp.analysis.provenance.grouping import Key, frame_key, site_of
from hlo_lsp.analysis.provenance.scopes import is_closed_over
from hlo_lsp.inputs.messages.buffers import ReportedBuffer
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.module.graph import parameter_number
from hlo_lsp.reports.groups import Group
from hlo_lsp.reports.report import LazyList, Location, location
from hlo_lsp.reports.rows import (
    InstructionFields,
    InstructionRow,
    Line,
    ValueRow,
    instruction_fields,
    instruction_row,
    line_fields,
    source_row,
    value_fields,
)
from hlo_lsp.text.wording import braced, shorten


@dataclass(frozen=True)
class BufferRow(ValueRow):
    bytes: int
    padding_bytes: int
    index: list[int]
    """The buffer is this element of its instruction's tuple."""
    kind: BufferKind
    last_use: InstructionRow | None
    operand_of: str | None
    """A message does not list this buffer itself, but writes it as an operand of the one with this name."""
    purpose: str | None
    """A message says what a buffer is for where it belongs to no instruction."""

    @property
    def label(self) -> str:
        name = shorten(self.purpose or "", 60) or super().label or self.opcode or self.kind
        return name + (braced(self.index) if self.index else "")

    @property
    def source_text(self) -> str:
        return super().source_text or (f"an operand of %{self.operand_of}" if self.operand_of else "")


class _BufferFields(InstructionFields):
    opcode: str | None
    shape: str | None
    bytes: int
    padding_bytes: int
    index: list[int]
    kind: BufferKind
    last_use: InstructionRow | None
    operand_of: str | None
    purpose: str | None


def _buffer_fields(subject: Subject, buffer: LiveBuffer | ReportedBuffer) -> _BufferFields:
    if isinstance(buffer, LiveBuffer):
        fields, owner = instruction_fields(subject, buffer.instruction), owner_of(buffer)
        if buffer.kind is not BufferKind.ARGUMENT:
            fields["source"] = source_row(owner.source, site_of(owner).context.label.scope)
        opcode: str | None = buffer.instruction.statement.opcode
    else:
        source = source_row(buffer.source, buffer.scope)
        fields = {**location(subject.path, buffer.range), "name": buffer.name, "computation": None, "source": source}
        opcode = buffer.opcode
    live, reported = (buffer, None) if isinstance(buffer, LiveBuffer) else (None, buffer)
    return {
        **fields,
        "opcode": opcode,
        "shape": buffer.shape.text() if buffer.shape else None,
        "bytes": buffer.bytes,
        "padding_bytes": buffer.padding,
        "index": list(live.element) if live else [],
        "kind": buffer.kind,
        "last_use": instruction_row(subject, live.last_use) if live and live.last_use else None,
        "operand_of": reported.user if reported else None,
        "purpose": reported.purpose if reported else None,
    }


def buffer_row(subject: Subject, buffer: LiveBuffer | ReportedBuffer) -> BufferRow:
    return BufferRow(**_buffer_fields(subject, buffer))


@dataclass(frozen=True)
class PaddedBufferRow(BufferRow):
    dimension: int
    dimension_size: int
    padded_size: int
    better_shape: str | None
    better_bytes: int | None
    advice: str


def padded_rows(subject: Subject, buffers: Sequence[LiveBuffer | ReportedBuffer]) -> LazyList[PaddedBufferRow]:
    def row(padded: tuple[LiveBuffer | ReportedBuffer, PaddingCause]) -> PaddedBufferRow:
        buffer, cause = padded
        return PaddedBufferRow(
            **_buffer_fields(subject, buffer),
            dimension=cause.dimension,
            dimension_size=cause.size,
            padded_size=cause.padded_size,
            better_shape=cause.better.text() if cause.better else None,
            better_bytes=stored_bytes(cause.better) if cause.better else None,
            advice=cause.in_words(buffer_row(subject, buffer).label),
        )

    return LazyList([(each, cause) for each in buffers if each.shape and (cause := padding_cause(each.shape))], row)


@dataclass(frozen=True)
class ArgumentRow(ValueRow):
    parameter: int
    index: list[int]


def donatable_rows(subject: Subject, memory: Memory) -> LazyList[ArgumentRow]:
    parameters = {parameter_number(each): each for each in (memory.entry.parameters() if memory.entry else ())}

    def row(argument: interface.Argument) -> ArgumentRow:
        """Text that is cut off may name it only in the header."""
        node = parameters.get(argument.number) or subject.module.header() or subject.module.first_node()
        return ArgumentRow(
            **value_fields(subject, node, argument.shape), parameter=argument.number, index=list(argument.element)
        )

    closed_over = {number for number, parameter in parameters.items() if is_closed_over(parameter)}
    arguments = (each for each in memory.interface.could_donate() if each.number not in closed_over)
    return LazyList(sorted(arguments, key=lambda argument: -(own_bytes(argument.shape) or 0)), row)


@dataclass(frozen=True)
class LineBytes(Line):
    bytes: int


def line_rows(items: Sequence[AttributedBytes]) -> LazyList[LineBytes]:
    """Returns the bytes of each line of Python, and last those that have none."""
    lines = sorted(bytes_by(items, frame_key).items(), key=lambda line: line[0] is None)
    return LazyList([LineBytes(*line_fields(frame), size) for frame, size in lines])


@dataclass(frozen=True)
class MemoryGroup(Group):
    bytes: int


def group_rows(items: Sequence[AttributedBytes], key: Key) -> list[MemoryGroup]:
    return [MemoryGroup(name, size) for name, size in bytes_by(items, key).items()]


@dataclass(frozen=True)
class SpaceRow:
    space: int
    peak_bytes: int
    at: InstructionRow


@dataclass(frozen=True)
class GapRow(Location):
    reason: str
