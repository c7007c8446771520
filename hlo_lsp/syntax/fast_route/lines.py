"""The fast route, for a statement on one line as XLA prints it.

It cuts the line into pieces, and reads each distinct piece once: plain numbers by itself, the rest with Lark.
Whatever looks at all unusual gives None, and goes whole to Lark.
"""

from sys import intern
from typing import NamedTuple

from hlo_lsp.ir.attributes import Record
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.syntax.builder import tuple_elements
from hlo_lsp.syntax.fast_route.patterns import INDEX, NAME, ROUND, SHAPE, ascii_pattern, list_of
from hlo_lsp.syntax.fast_route.shapes import shape_of, shapes_of, signature_of
from hlo_lsp.syntax.fast_route.tails import tail_of
from hlo_lsp.syntax.memo import Memo
from hlo_lsp.syntax.statements import (
    ComputationEnd,
    ComputationHeader,
    InstructionStatement,
    ModuleHeader,
    Statement,
    TableRow,
)
from hlo_lsp.text.names import BARE_NAME
from hlo_lsp.text.positions import Span

_OPERAND = rf"{NAME}(?:#\d{{1,9}}+)*+"
_PLAIN = rf"(?:%|(?={NAME}[ ,)]))({BARE_NAME})"
# One or two plain operands are cut here; `_head` and `_arguments` take a closer look at the rest.
_INSTRUCTION = ascii_pattern(
    rf"([ \t]*+)(ROOT |){_PLAIN} = ((?:{ROUND}|[^ ]*) [^(]*)(?:\({_PLAIN}(?:, {_PLAIN}|)\)|({ROUND}))(.*)"
)
_HEAD = ascii_pattern(rf"({SHAPE}) ({NAME})")
_OPERANDS = ascii_pattern(rf"{_OPERAND}(?:, {INDEX}{_OPERAND})*+")
_HEADER = ascii_pattern(rf"[ \t]*+(ENTRY )?+({NAME}) (?:({ROUND}) -> ({SHAPE}) )?\{{[ \t]*")
_MODULE = ascii_pattern(rf"HloModule ({NAME})")
_ROW = ascii_pattern(r'\d{1,9} (?:"([^"\\]*)"|\{((?:[a-z_]++=\d{1,9}+(?: |(?=\})))*+)\})')
_LITERAL = ascii_pattern(r"[-+.\w{(](?:[-+.\w, {}()]++|/\*\w++=\d++\*/)*+")
_ONE_OPERAND = ascii_pattern(rf"{INDEX}({_OPERAND})")
_COMMENTS = ascii_pattern(r"/\*index=\d+\*/")
_TYPED_OPERANDS = list_of(rf"{INDEX}({SHAPE}) ({NAME})")
_PARAMETERS = list_of(rf"{INDEX}{BARE_NAME}: ({SHAPE})")


_spellings: dict[str, str] = {}
"""These are the names of the computation that is being read, so that an operand reuses its definition's string."""


class _Arguments(NamedTuple):
    operands: tuple[str, ...] = ()
    shapes: tuple[Shape | None, ...] = ()
    argument: int | str | None = None
    nested: tuple[Statement, ...] = ()


def read_regular(line: str) -> tuple[Statement, ...] | None:
    found = _INSTRUCTION.match(line)
    if not found:
        return (statement,) if (statement := _other_statement(line)) else None
    indent, root, name, head_text, first, second, _, rest = found.groups()
    head, tail = _head[head_text], tail_of[rest]
    if head is None or tail is None:
        return None
    shape, opcode = head
    typed: tuple[Shape | None, ...] = ()
    argument, nested = None, None
    if first and opcode != "constant" and opcode != "parameter":
        first = _spellings.get(first, first)
        operands: tuple[str, ...] = (first, _spellings.get(second, second)) if second else (first,)
    elif arguments := _arguments(opcode, line, found.end(4) + 1, found.start(8) - 1):
        operands, typed, argument, nested = arguments
    else:
        return None
    _spellings[name] = name
    attributes, callees, predecessors = tail
    # By position, since keywords would add a tenth to the time of opening a dump.
    instruction = InstructionStatement(
        line, len(indent), len(line), None, name, root != "",
        shape, opcode, operands, typed, argument, attributes, callees, predecessors,
    )  # fmt: skip
    return (*nested, instruction) if nested else (instruction,)


@Memo
def _head(text: str) -> tuple[Shape, str] | None:
    found = _HEAD.fullmatch(text)
    return (shape, intern(found[2])) if found and (shape := shape_of[found[1]]) else None


def _arguments(opcode: str, line: str, start: int, end: int) -> _Arguments | None:
    text = line[start:end]
    if opcode == "parameter":
        return _Arguments(argument=int(text)) if text.isdigit() and text.isascii() and len(text) < 10 else None
    if opcode == "constant":
        return _Arguments(argument=text) if _LITERAL.fullmatch(text) and text.count("{") == text.count("}") else None
    if not text:
        return _Arguments()
    if not _OPERANDS.fullmatch(text):
        shapes, names = zip(*_TYPED_OPERANDS.findall(text), strict=True)
        return _Arguments(_names(", ".join(names)), typed) if (typed := shapes_of(shapes)) else None
    if "#" in text:
        nested, operands = _with_tuple_elements(line, Span(start, end))
        return _Arguments(operands, nested=nested)
    return _Arguments(_names(_COMMENTS.sub("", text) if "/" in text else text))


def _names(listed: str) -> tuple[str, ...]:
    names = listed.replace("%", "").split(", ")
    return tuple(map(_spellings.get, names, names))


def _with_tuple_elements(line: str, operands: Span) -> tuple[tuple[Statement, ...], tuple[str, ...]]:
    """Returns the instructions that operands such as `%pair#1` stand for, and the operands' names."""
    nested: list[InstructionStatement] = []
    names = []
    for operand in _ONE_OPERAND.finditer(line, *operands):
        name, *indices = operand[1].removeprefix("%").split("#")
        nested += tuple_elements(line, Span(*operand.span(1)), name, map(int, indices))
        names.append(nested[-1].name if indices else name)
    return tuple(nested), tuple(names)


def _other_statement(line: str) -> Statement | None:
    if line == "}":
        _spellings.clear()
        return ComputationEnd(line, 0, 1, None)
    if found := _HEADER.fullmatch(line):
        entry, name, parameters, result = found.groups()
        signature = signature_of(_PARAMETERS.findall(parameters[1:-1]), result) if parameters else None
        if parameters and not signature:
            return None
        start = found.start(1 if entry else 2)
        return ComputationHeader(line, start, len(line), None, name.removeprefix("%"), bool(entry), signature)
    if found := _ROW.fullmatch(line):
        words = (found[2] or "").replace("=", " ").split()
        record = Record(tuple(zip(map(intern, words[::2]), map(int, words[1::2]), strict=True)))
        return TableRow(line, 0, len(line), None, record if found[1] is None else found[1])
    if (found := _MODULE.match(line)) and (tail := tail_of[line[found.end() :]]):
        return ModuleHeader(line, 0, len(line), None, found[1].removeprefix("%"), tail.attributes)
    return None
