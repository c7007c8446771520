"""Where an instruction came from: the framework's name for it, and the Python stack that made it."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from hlo_lsp.frameworks.catalog import FRAMEWORKS, framework_of
from hlo_lsp.ir.attributes import Metadata, Record, Word
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.flow import runs_of, walk
from hlo_lsp.module.graph import Instruction, Module, Node
from hlo_lsp.ops.traits import Runs
from hlo_lsp.syntax.lookup import metadata
from hlo_lsp.syntax.statements import TableRow

T = TypeVar("T")

_LIBRARY_FOLDER = re.compile(
    r"(?:.*/)?(?:(?:site|dist)-packages|lib(?:64)?/python\d[\d.]*t?|Python\d*/Lib)/|(?=<frozen )"
)
_FRAMEWORK_FOLDER = re.compile(f"(?:.*/)?(?={'|'.join(dict.fromkeys(each.own_files.pattern for each in FRAMEWORKS))})")
_DEEPEST_STACK = 200
_CUSTOM = Word("kCustom")
_MUCH_SMALLER = 2


class Frame(NamedTuple):
    """The file is as the module names it. The line counts from 1, and is 0 where unknown."""

    file: str
    line: int = 0
    function: str = ""

    def __str__(self) -> str:
        return (f"{self.file}:{self.line}" if self.line else self.file) + (self.function and f" in {self.function}")


class Stack(tuple[Frame, ...]):
    """Frames that many instructions share, and that are therefore searched only once."""

    @cached_property
    def users_frame(self) -> Frame | None:
        return _users_frame(self)


class Source(NamedTuple):
    op_name: str
    stack: tuple[Frame, ...]
    """The innermost frame comes first."""
    borrowed_from: Instruction | None = None
    """It has the frames that its own metadata lacks from this instruction in its body, or this caller."""
    is_one_of_several: bool = False
    """The frames are those of the first of several callers."""

    @property
    def frame(self) -> Frame | None:
        """Returns the innermost frame that is the user's own, or else the innermost."""
        return self.users_frame or next(iter(self.stack), None)

    @property
    def users_frame(self) -> Frame | None:
        return self.stack.users_frame if isinstance(self.stack, Stack) else _users_frame(self.stack)


def _users_frame(frames: tuple[Frame, ...]) -> Frame | None:
    for frame in frames:
        if path_in_library(frame.file) is None:
            return frame
    return None


_NO_SOURCE = Source("", ())


def source_of(instruction: Instruction, inner: Source | None = None) -> Source | None:
    """Returns None where nothing says. The texts come from the document: make them printable to show them."""
    source = inner or inner_source(instruction)
    if source is _NO_SOURCE and not instruction.computation.calls():
        return None
    if not source.users_frame and (call := _framing_caller(instruction, source)):
        outer = _outer_source(call)
        if outer.users_frame or (outer.stack and not source.stack):
            return outer._replace(op_name=source.op_name or outer.op_name, stack=source.stack + outer.stack)
    return source if source.op_name or source.stack else None


def written_source(instruction: Instruction) -> Source | None:
    """Returns what its own metadata says."""
    statement = instruction.statement
    record = metadata(statement) if "metadata" in statement.attributes.values or statement.fault else None
    return source_in(record, instruction.computation.module) if record else None


def source_in(record: Metadata, module: Module) -> Source | None:
    """Returns what a `metadata` value says."""
    known = _written_sources(module)
    if record not in known:
        framework, frames = framework_of(module), stack(module, record.stack_frame_id)
        if not frames and record.source_file:
            frames = Stack([Frame(record.source_file, max(0, record.source_line))])
        if framework.stale_stacks.search(record.op_name) or (frames and framework.mute_files.search(frames[0].file)):
            frames = ()
        source = Source(record.op_name, frames)
        if framework.empty_names.fullmatch(record.op_name):
            source = Source("", frames if source.users_frame else ())
        known[record] = source if any(source) else None
    return known[record]


def inner_source(instruction: Instruction) -> Source:
    """Returns what it and its body say, without its callers."""
    if not instruction.statement.callees:
        return _own_or_wrapped(instruction)
    # A fusion is asked once for each of its outputs, and its body may be long.
    known = _inner_sources(instruction.computation.module)
    if instruction not in known:
        known[instruction] = _own_or_wrapped(instruction)
    return known[instruction]


def _own_or_wrapped(instruction: Instruction) -> Source:
    """Returns its own source; but what a pass wrapped around other instructions has theirs, from the root backwards."""
    best = written_source(instruction) or _NO_SOURCE
    if best.stack:
        return _of_result(instruction, best) if instruction.statement.callees else best
    if not _wrapped_by(instruction):
        return best
    for inner in walk(instruction, _wrapped_by):
        if source := written_source(inner):
            borrowed = Source(best.op_name or source.op_name, source.stack, inner)
            if source.users_frame:
                return borrowed
            if best is _NO_SOURCE or (source.stack and not best.stack):
                best = borrowed
    return best


def _of_result(instruction: Instruction, own: Source) -> Source:
    """A library's fusion may have the metadata of any instruction in it, even of one too small to be its result."""
    body = instruction.callee("calls") if instruction.attributes.values.get("kind") == _CUSTOM else None
    root = body.root() if body else None
    if not (body and root and (source := written_source(root)) and source.stack and source != own):
        return own
    named = [inner.shape for inner in body.instructions() if written_source(inner) == own]
    size = _elements(root.shape)
    is_minor = named and all(_elements(shape) * _MUCH_SMALLER < size for shape in named)
    return source._replace(borrowed_from=root) if is_minor else own


def _elements(shape: Shape | None) -> int:
    return sum(leaf.element_count for _, leaf in shape.leaves() if leaf.is_array) if shape else 0


def _wrapped_by(instruction: Instruction) -> list[Instruction]:
    if instruction.declaration.is_done:
        return list(filter(None, instruction.operands()[:1]))
    if instruction.statement.callees and runs_of(instruction) in (Runs.FUSED, Runs.ASYNC):
        body = next(iter(instruction.callees()))
        if body and (root := body.root()):
            return [root, *(inner for inner in reversed(body.instructions()) if inner.opcode != "parameter")]
    return []


def _framing_caller(instruction: Instruction, source: Source) -> Instruction | None:
    """A nested `jit` is a call whose instructions lack the frames outside it. Its loops and branches do too."""
    callers = instruction.computation.callers()
    if not (callers and instruction.computation.ends_before(callers[0])):
        return None
    runs = runs_of(callers[0])
    is_traced = source is not _NO_SOURCE  # What a pass put into a loop comes from no line.
    return callers[0] if runs in (Runs.ONCE, Runs.ASYNC) or (is_traced and runs in (Runs.LOOP, Runs.BRANCH)) else None


def _outer_source(call: Instruction) -> Source:
    """Returns the source of the nearest caller with a frame of the user's, or else with any frame."""
    known = _outer_sources(call.computation.module)
    chain: list[tuple[Instruction, Source]] = []
    link: Instruction | None = call
    while link and link not in known:
        source = written_source(link) or _NO_SOURCE
        chain.append((link, source))
        link = None if source.users_frame else _framing_caller(link, source)
    outer = known[link] if link else _NO_SOURCE
    for link, source in reversed(chain):
        if source.stack and not outer.users_frame:
            outer = source._replace(borrowed_from=link)
        is_shared = any(callee and len(callee.callers()) > 1 for callee in link.callees())
        known[link] = outer = outer._replace(is_one_of_several=outer.is_one_of_several or is_shared)
    return outer


def stack(module: Module, frame_id: int) -> tuple[Frame, ...]:
    """Returns the frames from the innermost outwards, as far as the tables are sound."""
    known = _stacks(module)
    chain: dict[int, Frame] = {}
    while frame_id not in known and frame_id not in chain:
        row = _row(module, "StackFrames", frame_id, Record)
        location = row and _row(module, "FileLocations", row.get("file_location_id", int), Record)
        if not (row and location and (frame := _frame(module, location))):
            known[frame_id] = ()
            break
        chain[frame_id] = frame
        frame_id = (row.get("parent_frame_id", int) or 0) - 1  # XLA prints it plus one.
    frames = known.get(frame_id, ())  # A cycle ends where it closes.
    for frame_id, frame in reversed(chain.items()):
        known[frame_id] = frames = Stack((frame, *frames[: _DEEPEST_STACK - 1]))
    return frames


@cached_until_edit
def _stacks(_: Module) -> dict[int, tuple[Frame, ...]]:
    return {}


@cached_until_edit
def _written_sources(_: Module) -> dict[Metadata, Source | None]:
    return {}


@cached_until_edit
def _inner_sources(_: Module) -> dict[Instruction, Source]:
    return {}


@cached_until_edit
def _outer_sources(_: Module) -> dict[Instruction, Source]:
    return {}


def fewest_telling_parts(file: str) -> int:
    """Returns how much of a path's end has to match for a file to be a copy. A library's may share its name."""
    return 2 if is_in_library(file) or file.endswith("__init__.py") else 1


def is_in_library(file: str) -> bool:
    """Tells whether the file is Python's own, an installed package's or a framework's."""
    return path_in_library(file) is not None


@lru_cache(maxsize=4096)
def path_in_library(file: str) -> str | None:
    """Returns the path from the package's name on, or None for a file of the user's."""
    path = file.replace("\\", "/")
    found = _LIBRARY_FOLDER.match(path) or _FRAMEWORK_FOLDER.match(path)
    return file[found.end() :] if found else None


def row_stack(node: Node) -> Iterator[Frame]:
    """Yields what a row of the tables stands for: a file, a place in one, or a whole stack."""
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
