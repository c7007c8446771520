"""Where an instruction came from: the framework's name for it, and the Python stack that made it."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from hlo_lsp.ir.attributes import Record
from hlo_lsp.ir.metadata import Metadata
from hlo_lsp.module.graph import Instruction, Module, Node
from hlo_lsp.syntax.lookup import metadata
from hlo_lsp.syntax.statements import TableRow

T = TypeVar("T")

_DEEPEST_STACK = 200
_IN_LIBRARY = re.compile(r"(?:^|[/\\])(?:site|dist)-packages[/\\]").search


class Frame(NamedTuple):
    """The file is as the module names it. The line counts from 1, and is 0 where unknown."""

    file: str
    line: int = 0
    function: str = ""

    def __str__(self) -> str:
        return self.file + f":{self.line}" * bool(self.line) + (self.function and f" in {self.function}")


class Source(NamedTuple):
    op_name: str
    stack: tuple[Frame, ...]
    """The innermost frame first."""

    @property
    def frame(self) -> Frame | None:
        """The innermost that is the user's own, or else the innermost."""
        own = (frame for frame in self.stack if not _IN_LIBRARY(frame.file))
        return next(own, self.stack[0]) if self.stack else None


def source_of(instruction: Instruction) -> Source | None:
    """None where it has no metadata that says. The texts come from the document: make them printable to show them."""
    record = metadata(instruction.statement)
    return source_in(record, instruction.computation.module) if record else None


def source_in(record: Metadata, module: Module) -> Source | None:
    """What a `metadata` value says."""
    frames = tuple(stack(module, record.stack_frame_id))
    if not frames and record.source_file:
        frames = (Frame(record.source_file, max(0, record.source_line)),)
    return Source(record.op_name, frames) if record.op_name or frames else None


def stack(module: Module, frame_id: int) -> Iterator[Frame]:
    """From the innermost frame outwards, as far as the tables are sound."""
    seen: set[int] = set()
    while frame_id not in seen and len(seen) < _DEEPEST_STACK:
        seen.add(frame_id)
        row = _row(module, "StackFrames", frame_id, Record)
        location = row and _row(module, "FileLocations", row.get("file_location_id", int), Record)
        if not (row and location and (frame := _frame(module, location))):
            return
        yield frame
        frame_id = (row.get("parent_frame_id", int) or 0) - 1  # XLA prints it plus one.


def row_stack(node: Node) -> Iterator[Frame]:
    """What a row of the tables stands for: a file, a place in one, or a whole stack."""
    if not isinstance(node.statement, TableRow):
        return
    module = node.computation.module
    match *module.table_of(node), node.statement.value:
        case "FileNames", _, str(file):
            yield Frame(file)
        case "FileLocations", _, Record() as location if frame := _frame(module, location):
            yield frame
        case "StackFrames", int(number), _:
            yield from stack(module, number)


def _frame(module: Module, location: Record) -> Frame | None:
    file = _row(module, "FileNames", location.get("file_name_id", int), str)
    function = _row(module, "FunctionNames", location.get("function_name_id", int), str)
    return Frame(file, max(0, location.get("line", int) or 0), function or "") if file else None


def _row(module: Module, title: str, number: int | None, kind: type[T]) -> T | None:
    node = module.table_row(title, number or 0)
    value = node.statement.value if node and isinstance(node.statement, TableRow) else None
    return value if isinstance(value, kind) else None
