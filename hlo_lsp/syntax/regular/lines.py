"""The fast route, for a statement on one line as XLA prints it.

It cuts the line into pieces, and reads each distinct piece once: plain numbers by itself, the rest with Lark.
Whatever looks at all unusual gives None, and goes whole to Lark.
"""

from sys import intern

from hlo_lsp.ir.attributes import Record
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.syntax.builder import tuple_elements
from hlo_lsp.syntax.regular.patterns import INDEX, NAME, ROUND, SHAPE, compiled, cutter
from hlo_lsp.syntax.regular.shapes import shape_of, shapes_of, signature_of
from hlo_lsp.syntax.regular.tails import tail_of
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
_INSTRUCTION = compiled(
    rf"([ \t]*+)(ROOT )?+({NAME}) = ({SHAPE}) ({NAME})(?:\(({_OPERAND}(?:, {INDEX}{_OPERAND})*+)\)|({ROUND}))(.*)"
).match
_HEADER = compiled(rf"[ \t]*+(ENTRY )?+({NAME}) (?:({ROUND}) -> ({SHAPE}) )?\{{[ \t]*").fullmatch
_MODULE = compiled(rf"HloModule ({NAME})").match
_ROW = compiled(r'\d{1,9} (?:"([^"\\]*)"|\{((?:[a-z_]++=\d{1,9}+ ?+)*+)\})').fullmatch
_FIELDS = compiled(r"([a-z_]+)=(\d+)").findall
_LITERAL = compiled(r"[-+.\w{(](?:[-+.\w, {}()]++|/\*\w++=\d++\*/)*+").fullmatch
_ONE_OPERAND = compiled(rf"{INDEX}({_OPERAND})")
_COMMENTS = compiled(r"/\*index=\d+\*/")
_cut_typed_operands = cutter(rf"{INDEX}({SHAPE}) ({NAME})")
_cut_parameters = cutter(rf"{INDEX}{BARE_NAME}: ({SHAPE})")


def read_regular(line: str) -> tuple[Statement, ...] | None:
    found = _INSTRUCTION(line)
    if not found:
        return (statement,) if (statement := _other_statement(line)) else None
    indent, root, name, shape_text, opcode, bare, other, rest = found.groups()
    shape = shape_of[shape_text]
    tail = tail_of[rest]
    if shape is None or tail is None:
        return None
    nested: tuple[Statement, ...] = ()
    operands: tuple[str, ...] = ()
    typed: tuple[Shape | None, ...] = ()
    argument: int | str | None = None
    if opcode == "parameter":
        if not (other and (digits := other[1:-1]).isdigit() and digits.isascii() and len(digits) < 10):
            return None
        argument = int(digits)
    elif opcode == "constant":
        argument = bare or other[1:-1]
        if not _LITERAL(argument) or argument.count("{") != argument.count("}"):
            return None
    elif bare and "#" in bare:
        nested, operands = _with_tuple_elements(line, Span(*found.span(6)))
    elif bare:
        operands = tuple((_COMMENTS.sub("", bare) if "/" in bare else bare).replace("%", "").split(", "))
    elif other != "()":
        shapes, names = zip(*_cut_typed_operands(other[1:-1]), strict=True)
        if not (typed := shapes_of(shapes) or ()):
            return None
        operands = tuple(" ".join(names).replace("%", "").split(" "))
    attributes, callees, predecessors = tail
    instruction = InstructionStatement(
        line, len(indent), len(line), None, name.removeprefix("%"), root is not None,
        shape, intern(opcode), operands, typed, argument, attributes, callees, predecessors,
    )  # fmt: skip
    return (*nested, instruction) if nested else (instruction,)


def _with_tuple_elements(line: str, operands: Span) -> tuple[tuple[Statement, ...], tuple[str, ...]]:
    """The instructions that operands such as `%pair#1` stand for, and the operands' names."""
    nested: list[InstructionStatement] = []
    names = []
    for operand in _ONE_OPERAND.finditer(line, *operands):
        name, *indices = operand[1].removeprefix("%").split("#")
        nested += tuple_elements(line, Span(*operand.span(1)), name, map(int, indices))
        names.append(nested[-1].name if indices else name)
    return tuple(nested), tuple(names)


def _other_statement(line: str) -> Statement | None:
    if line == "}":
        return ComputationEnd(line, 0, 1, None)
    if found := _HEADER(line):
        entry, name, parameters, result = found.groups()
        signature = signature_of(_cut_parameters(parameters[1:-1]), result) if parameters else None
        if parameters and not signature:
            return None
        start = found.start(1 if entry else 2)
        return ComputationHeader(line, start, len(line), None, name.removeprefix("%"), bool(entry), signature)
    if found := _ROW(line):
        record = Record(tuple((name, int(number)) for name, number in _FIELDS(found[2] or "")))
        return TableRow(line, 0, len(line), None, record if found[1] is None else found[1])
    if (found := _MODULE(line)) and (tail := tail_of[line[found.end() :]]):
        return ModuleHeader(line, 0, len(line), None, found[1].removeprefix("%"), tail.attributes)
    return None
