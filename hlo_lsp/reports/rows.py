"""Instructions, values and lines of Python, as every report names them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hlo_lsp.analysis.provenance.scopes import CLOSED_OVER, closure_use, scope_of
from hlo_lsp.analysis.provenance.sources import Frame, Source, source_of
from hlo_lsp.analysis.provenance.stacking import stands_for
from hlo_lsp.analysis.provenance.wording import frame_text, source_text, source_with_scope
from hlo_lsp.frameworks.labels import Scope
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.sizes import stored_bytes, unpadded_bytes
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.reports.report import Location, LocationFields, location
from hlo_lsp.syntax.statements import display
from hlo_lsp.text.wording import shorten

_LAYOUT = re.compile(r"\{[^{}]*\}")


@dataclass(frozen=True)
class SourceRow:
    op_name: str
    stack: list[Frame]
    """The innermost frame comes first."""
    frame: Frame | None
    """This frame stands for the stack: the innermost of the user's own, or else the innermost."""
    scope: str | None
    """Slashes join its names."""

    def __str__(self) -> str:
        return source_text(self._source, self.scope or "")

    @property
    def with_scope(self) -> str:
        return source_with_scope(self._source, self.scope or "")

    @property
    def _source(self) -> Source:
        return Source(self.op_name, tuple(self.stack))


def source_row(source: Source | None, scope: Scope = ()) -> SourceRow | None:
    return source and SourceRow(source.op_name, list(source.stack), source.frame, "/".join(scope) or None)


def stack_row(stack: Sequence[Frame]) -> SourceRow | None:
    return source_row(Source("", tuple(stack))) if stack else None


def source_row_of(instruction: Instruction) -> SourceRow | None:
    if use := closure_use(instruction):
        return source_row(use._replace(op_name=CLOSED_OVER), (CLOSED_OVER,))
    instruction = stands_for(instruction)
    return source_row(source_of(instruction), scope_of(instruction))


@dataclass(frozen=True)
class Line:
    """A line of Python. All that has no source is under one whose `file` is None."""

    file: str | None
    line: int | None
    function: str | None

    def __str__(self) -> str:
        return frame_text(Frame(self.file, self.line or 0, self.function or "")) if self.file else ""


def line_fields(frame: Frame | None) -> tuple[str | None, int | None, str | None]:
    return frame or (None, None, None)


@dataclass(frozen=True)
class InstructionRow(Location):
    """A module's header, and text that does not parse, have no name."""

    name: str | None
    computation: str | None
    source: SourceRow | None

    @property
    def label(self) -> str:
        return "" if self.name is None else shorten(display(self.name), 40)

    @property
    def source_text(self) -> str:
        return str(self.source or "")


class InstructionFields(LocationFields):
    name: str | None
    computation: str | None
    source: SourceRow | None


def location_of(subject: Subject, node: Node) -> LocationFields:
    return location(subject.path, subject.region.range_of(node))


def instruction_fields_at(where: LocationFields, node: Node) -> InstructionFields:
    home = node.computation
    if isinstance(node, Instruction):
        return {**where, "name": node.name, "computation": home.name, "source": source_row_of(node)}
    return {**where, "name": None, "computation": home.name if home.header else None, "source": None}


def instruction_fields(subject: Subject, node: Node) -> InstructionFields:
    return instruction_fields_at(location_of(subject, node), node)


def instruction_row(subject: Subject, node: Node) -> InstructionRow:
    return InstructionRow(**instruction_fields(subject, node))


@dataclass(frozen=True)
class ValueRow(InstructionRow):
    """An instruction's result, or a part of it. What is unknown is None."""

    opcode: str | None
    shape: str | None
    bytes: int | None
    padding_bytes: int | None

    @property
    def short_shape(self) -> str:
        return shorten(_LAYOUT.sub("", self.shape), 40) if self.shape else "?"


class ValueFields(InstructionFields):
    opcode: str | None
    shape: str | None
    bytes: int | None
    padding_bytes: int | None


def value_fields(subject: Subject, node: Node, shape: Shape | None) -> ValueFields:
    """`shape` is that of an instruction's result, or of the part that is meant."""
    size = stored_bytes(shape) if shape else None
    return {
        **instruction_fields(subject, node),
        "opcode": node.statement.opcode if isinstance(node, Instruction) else None,
        "shape": shape.text() if shape else None,
        "bytes": size,
        "padding_bytes": size - (unpadded_bytes(shape) or 0) if shape and size is not None else None,
    }
