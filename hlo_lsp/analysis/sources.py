"""Where an instruction came from: the framework's name for it, and the Python stack that made it."""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from hlo_lsp.ir.attributes import Record
from hlo_lsp.module.graph import Instruction, Module, Node
from hlo_lsp.syntax.lookup import metadata
from hlo_lsp.syntax.statements import TableRow

T = TypeVar("T")

_DEEPEST_STACK = 200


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


def source_of(instruction: Instruction) -> Source | None:
    """None where it has no metadata that says. The texts come from the document: make them printable to show them."""
    record = metadata(instruction.statement)
    return source_in(record, instruction.computation.module) if record else None


def source_in(record: Record, module: Module) -> Source | None:
    """What a `metadata` value says."""
    frames = tuple(stack(module, record.get("stack_frame_id", int) or 0))
    if not frames and (file := record.get("source_file", str)):
        frames = (Frame(file, max(0, record.get("source_line", int) or 0)),)
    op_name = record.get("op_name", str) or ""
    return Source(op_name, frames) if op_name or frames else None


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
