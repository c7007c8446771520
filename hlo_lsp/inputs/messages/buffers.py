"""Reads the buffers that XLA lists when a GPU or a TPU has run out of memory."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hlo_lsp.analysis.memory.attribution import AttributedBytes
from hlo_lsp.analysis.memory.usage import BufferKind
from hlo_lsp.analysis.provenance.grouping import Site
from hlo_lsp.analysis.provenance.scopes import Context
from hlo_lsp.analysis.provenance.sources import Frame, Source
from hlo_lsp.analysis.provenance.wording import source_with_scope
from hlo_lsp.frameworks.catalog import framework_in
from hlo_lsp.frameworks.labels import Label, Phase, Scope
from hlo_lsp.inputs.messages.amounts import AMOUNT, bytes_of
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.sizes import stored_bytes, unpadded_bytes
from hlo_lsp.syntax.fast_route.patterns import SHAPE
from hlo_lsp.syntax.fast_route.shapes import shape_of
from hlo_lsp.syntax.statements import display
from hlo_lsp.text.names import BARE_NAME
from hlo_lsp.text.positions import Position, Range
from hlo_lsp.text.wording import shorten

_SIZE = re.compile(rf"(?<![A-Za-z])Size: {AMOUNT}")
_UNPADDED = re.compile(rf"Unpadded size: {AMOUNT}")
_SHAPE = re.compile(rf"(?:(?<![A-Za-z])Shape|(Entry Parameter Subshape)): ({SHAPE})")
_LABEL = re.compile(r"XLA [Ll]abel: *|(?<=\s)(?=%[\w.\-]+ = )")
_INSTRUCTION = re.compile(
    rf"(?:ROOT )?%?({BARE_NAME}) = (?:({SHAPE}) )?([a-z][\w\-]*)?|([a-z]+(?: (?!call depth)[a-z]+)+)|([\w\-]+)"
)
_OPERAND = re.compile(rf"(?<![\w\]])([a-z]\w*+\[[^\]]*+\](?:\{{[^}}]*+\}})?+) %({BARE_NAME})")
_FIELD = re.compile(r'\b(op_name|source_file)="((?:[^"\\]|\\.)*+)"|\b(source_line|stack_frame_id)=(\d{1,9})')
_SPACE = re.compile(r"(?:in memory space|Largest program allocations in) (\w+)")


@dataclass
class ReportedBuffer:
    """A buffer, with as much as the report says of it."""

    range: Range
    stated_bytes: int | None = None
    stated_unpadded_bytes: int | None = None
    shape: Shape | None = None
    name: str | None = None
    opcode: str | None = None
    purpose: str | None = None
    """XLA says what a buffer is for where it belongs to no instruction."""
    kind: BufferKind = BufferKind.TEMPORARY
    metadata: dict[str, str] = field(default_factory=dict)
    user: str | None = None
    """A buffer that is not listed itself is written as an operand of the one with this name."""

    @property
    def bytes(self) -> int:
        return _settled(stored_bytes(self.shape) if self.shape else None, self.stated_bytes) or 0

    @property
    def padding(self) -> int:
        shape, stated = self.shape, self.stated_unpadded_bytes
        if stated is None and not (shape and shape.layout.tiles):
            return 0
        unpadded = _settled(unpadded_bytes(shape) if shape else None, stated)
        return 0 if unpadded is None else max(0, self.bytes - unpadded)

    @property
    def source(self) -> Source | None:
        file, op_name = self.metadata.get("source_file"), self.metadata.get("op_name", "")
        stack = (Frame(file, int(self.metadata.get("source_line", 0))),) if file else ()
        return Source(op_name, stack) if op_name or stack else None

    @property
    def attributed(self) -> AttributedBytes:
        source = self.source or Source("", ())
        framework = framework_in(f'"{source.op_name}" {self.metadata.get("source_file", "")}')
        if self.kind is BufferKind.ARGUMENT:
            label = Label(framework.argument_path(source.op_name), Phase.ARGUMENT)
        else:
            label = framework.read_op_name(source.op_name)
        return AttributedBytes(Site(source.frame, Context(label)), self.opcode, self.shape, self.bytes)

    @property
    def scope(self) -> Scope:
        return self.attributed.site.context.label.scope

    @property
    def label(self) -> str:
        return shorten(self.purpose or (display(self.name) if self.name else self.opcode or self.kind), 60)

    @property
    def source_clause(self) -> str:
        """Returns words such as `, from model.py:12`, or nothing."""
        return f", from {source_with_scope(self.source, '/'.join(self.scope))}" if self.source else ""


def buffers_in(lines: list[str]) -> list[ReportedBuffer]:
    """Returns the buffers of the first report in the lines, the largest first."""
    listed = list(_entries(lines))
    operands = {each.name: each for entry in listed if entry.name for each in _operands(entry, lines)}
    names = {entry.name for entry in listed}
    buffers = [each for each in (*listed, *(operands[name] for name in operands if name not in names)) if each.bytes]
    return sorted(buffers, key=lambda each: -each.bytes)


def quoted_at(lines: list[str], number: int, column: int | None) -> tuple[ReportedBuffer, list[ReportedBuffer]]:
    """Returns the result and the operands of an instruction that a warning quotes. Without a column, it quotes none."""
    entry = ReportedBuffer(_range_of(number, lines[number]))
    if column is None:
        return entry, []
    _read_instruction(entry, number, lines[number], column)
    return entry, list(_operands(entry, lines))


def _entries(lines: list[str]) -> Iterator[ReportedBuffer]:
    """Yields the buffers in the memory space that is named first."""
    entry: ReportedBuffer | None = None
    spaces: list[str] = []
    for number, line in enumerate(lines):
        spaces += _SPACE.findall(line)
        if entry and (spaces[-1:] != spaces[:1] or re.search(r"Buffer 1:|(?<!\S)1\. Size:", line)):
            break
        size, shape, label = _SIZE.search(line), _SHAPE.search(line), _LABEL.search(line)
        if (
            size
            or (label and (entry is None or entry.opcode or entry.name or entry.purpose))
            or (shape and entry is None)
        ):
            if entry:
                yield entry
            entry = ReportedBuffer(_range_of(number, line), bytes_of(size) if size else None)
        if entry is None:
            continue
        if unpadded := _UNPADDED.search(line):
            entry.stated_unpadded_bytes = bytes_of(unpadded)
        if shape:
            entry.shape = _readable(shape[2]) or entry.shape
            entry.kind = BufferKind.ARGUMENT if shape[1] else entry.kind
        if label:
            _read_instruction(entry, number, line, label.end())
        elif "Operator:" in line:
            _read_metadata(entry, line)
    if entry:
        yield entry


def _read_instruction(entry: ReportedBuffer, number: int, line: str, column: int) -> None:
    if written := _INSTRUCTION.match(line, column):
        entry.range, entry.name, entry.opcode = _range_of(number, line), written[1], written[3] or written[5]
        entry.shape, entry.purpose = entry.shape or _readable(written[2]), written[4]
        entry.kind = BufferKind.ARGUMENT if entry.opcode == "parameter" else entry.kind
    _read_metadata(entry, line)


def _read_metadata(entry: ReportedBuffer, line: str) -> None:
    entry.metadata = {a or c: b or d for a, b, c, d in _FIELD.findall(line)} | entry.metadata


def _operands(entry: ReportedBuffer, lines: list[str]) -> Iterator[ReportedBuffer]:
    number = entry.range.start.line
    for found in _OPERAND.finditer(lines[number].partition("), ")[0]):
        where = Range(Position(number, found.start()), Position(number, found.end()))
        yield ReportedBuffer(where, shape=_readable(found[1]), name=found[2], user=entry.name)


def _settled(exact: int | None, stated: int | None) -> int | None:
    """Returns the shape's exact size where that agrees with the report's rounded one, and else the report's."""
    return exact if exact is not None and (stated is None or abs(exact - stated) <= stated / 20) else stated


def _readable(text: str | None) -> Shape | None:
    shape = shape_of[text] if text else None
    return shape if shape and shape.is_readable else None


def _range_of(number: int, line: str) -> Range:
    return Range(Position(number, len(line) - len(line.lstrip())), Position(number, len(line)))
