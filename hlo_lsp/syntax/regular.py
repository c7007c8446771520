"""The fast route, for a statement on one line as XLA prints it.

It only cuts the line into pieces; Lark parses each distinct piece once. Whatever looks at all unusual
gives None, and goes whole to Lark.
"""

import re
from collections.abc import Callable
from typing import TypeVar

from hlo_lsp.ir.attributes import BULK, NO_ATTRIBUTES, Alias, Aliases, Attributes, Names, Record, Signature
from hlo_lsp.ir.shapes import Shape, tuple_of
from hlo_lsp.syntax.builder import stored, tuple_elements
from hlo_lsp.syntax.memo import Memo
from hlo_lsp.syntax.parser import pattern, read_piece
from hlo_lsp.syntax.records import METADATA_NUMBERS, METADATA_STRINGS
from hlo_lsp.syntax.statements import (
    CalleeName,
    ComputationEnd,
    ComputationHeader,
    InstructionStatement,
    ModuleHeader,
    Statement,
    TableRow,
)
from hlo_lsp.text.positions import Span

T = TypeVar("T")
_Tail = tuple[Attributes, tuple[CalleeName, ...], tuple[str, ...]]


def _nested(opening: str, content: str, closing: str, depth: int) -> str:
    inner = f"|{_nested(opening, content, closing, depth - 1)}" if depth > 1 else ""
    return f"{opening}(?:{content}{inner})*+{closing}"


_NAME = rf"(?>{pattern('NAME')})(?<!:)"
_OPERAND = rf"{_NAME}(?:#\d{{1,9}}+)*+"
_INDEX = r"(?:/\*index=\d++\*/)?+"
_ROUND = _nested(r"\(", r"[^()]++", r"\)", 6)
_SHAPE = rf"[a-z]\w*+\[[^\]]*+\](?:\{{[^}}]*+\}})?+|{_ROUND}"
_RAW_STRING = pattern("RAW_STRING")
_CURLY = _nested(r"\{", rf'[^{{}}"]++|{_RAW_STRING}', r"\}", 12)
_STRING = r'"(?:[^"\\]++|\\[nrt"\'\\]|\\[0-3][0-7][0-7])*+"'
_VALUE = rf'(?:[^,"{{\[( /]++|{_CURLY}|{_RAW_STRING}|\[[^\]]*+\]|\([^()]*+\)| (?=\{{)|, (?=device_ids=))++'
_STRING_FIELDS = [name for name in METADATA_STRINGS if name != "metadata_payload"]
# In XLA's own order, which also makes sure that no field is repeated.
_FIELDS = [
    *(f"{name}={_STRING}" for name in _STRING_FIELDS[:3]),
    *(rf"{name}=-?\d{{1,9}}+" for name in METADATA_NUMBERS[:4]),
]
_FIELDS += [*(f"{name}={_STRING}" for name in _STRING_FIELDS[3:]), r"stack_frame_id=\d{1,9}+"]


def _compile(expression: str) -> re.Pattern[str]:
    return re.compile(expression, re.ASCII)


_INSTRUCTION = _compile(
    rf"[ \t]*+(ROOT )?+({_NAME}) = ({_SHAPE}) ({_NAME})(?:\(({_OPERAND}(?:, {_INDEX}{_OPERAND})*+)\)|({_ROUND}))"
).match
_HEADER = _compile(rf"[ \t]*+(ENTRY )?+({_NAME}) (?:({_ROUND}) -> ({_SHAPE}) )?\{{[ \t]*").fullmatch
_MODULE = _compile(rf"HloModule ({_NAME})").match
_ROW = _compile(r'\d{1,9} (?:"([^"\\]*)"|\{((?:[a-z_]++=\d{1,9}+ ?+)*+)\})').fullmatch
_METADATA = _compile(", metadata=\\{" + "".join(rf"(?:{field}(?: |(?=\}})))?+" for field in _FIELDS) + "\\}")
_ATTRIBUTE = _compile(rf", ([a-zA-Z_][\w.\-]*+=)({_VALUE})")
_CALLEE = _compile(rf"{pattern('CALLEE_KEY')}{_NAME}").fullmatch
_LISTS_NAMES = f"(?:{pattern('CALLEES_KEY')}|{pattern('PREDECESSORS_KEY')})"
_NAME_LIST = _compile(rf"{_LISTS_NAMES}\{{{_NAME}(?:, {_NAME})*+\}}").fullmatch
_BACKEND_CONFIG = _compile(rf"backend_config=(?:{_STRING}|{_CURLY})").fullmatch
_TYPED_OPERAND = _compile(rf"{_INDEX}({_SHAPE}) ({_NAME})(?:, (?=.)|$)")
_PARAMETER = _compile(rf"{_INDEX}[a-zA-Z_][\w.\-]*+: ({_SHAPE})(?:, (?=.)|$)")
_ELEMENT = _compile(rf"{_INDEX}({_SHAPE})(?:, (?=.)|$)")
_ALIAS = _compile(r"\{(\d{0,9})\}: \((\d{1,9}), \{(\d{0,9})\}, (may-alias|must-alias)\)(?:, (?=.)|$)")
_LITERAL = _compile(r"[-+.\w{(](?:[-+.\w, {}()]++|/\*\w++=\d++\*/)*+").fullmatch
_ONE_OPERAND = _compile(rf"{_INDEX}({_OPERAND})")
_COMMENTS = _compile(r"/\*index=\d+\*/")


def read_regular(line: str) -> tuple[Statement, ...] | None:
    found = _INSTRUCTION(line)
    if not found:
        return (statement,) if (statement := _other_statement(line)) else None
    root, name, shape_text, opcode, bare, other = found.groups()
    shape = _shape[shape_text]
    tail = _tail[line[found.end() :]]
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
        nested, operands = _with_tuple_elements(line, Span(*found.span(5)))
    elif bare:
        operands = tuple((_COMMENTS.sub("", bare) if "/" in bare else bare).replace("%", "").split(", "))
    elif other != "()":
        pairs = _cut(_TYPED_OPERAND, other[1:-1], lambda item: (_shape[item[1]], item[2].removeprefix("%")))
        if not pairs or not all(typed := tuple(shape for shape, _ in pairs)):
            return None
        operands = tuple(name for _, name in pairs)
    instruction = InstructionStatement(
        line, found.start(1 if root else 2), len(line), None, name.removeprefix("%"), root is not None,
        shape, _opcode[opcode], operands, typed, argument, *tail,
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
        signature = _signature(_PARAMETER, parameters, result) if parameters else None
        if parameters and not signature:
            return None
        start = found.start(1 if entry else 2)
        return ComputationHeader(line, start, len(line), None, name.removeprefix("%"), bool(entry), signature)
    if found := _ROW(line):
        fields = (field.partition("=") for field in re.findall(r"[a-z_]+=\d+", found[2] or ""))
        record = Record(tuple((name, int(number)) for name, _, number in fields))
        return TableRow(line, 0, len(line), None, record if found[1] is None else found[1])
    if (found := _MODULE(line)) and (tail := _tail[line[found.end() :]]):
        return ModuleHeader(line, 0, len(line), None, found[1].removeprefix("%"), tail[0])
    return None


def _cut(item: re.Pattern[str], text: str, build: Callable[[re.Match[str]], T]) -> list[T] | None:
    """The items, if they make up the whole text."""
    built, position = [], 0
    while position < len(text):
        if not (found := item.match(text, position)):
            return None
        built.append(build(found))
        position = found.end()
    return built


def _shapes(item: re.Pattern[str], bracketed: str) -> tuple[Shape, ...] | None:
    shapes = _cut(item, bracketed[1:-1], lambda found: _shape[found[1]])
    return None if shapes is None or None in shapes else tuple(filter(None, shapes))


def _signature(item: re.Pattern[str], parameters: str, result: str) -> Signature | None:
    shapes, result_shape = _shapes(item, parameters), _shape[result]
    return None if shapes is None or result_shape is None else Signature(shapes, result_shape)


@Memo
def _opcode(text: str) -> str:
    """One string for all the instructions of an opcode."""
    return text


@Memo
def _shape(text: str) -> Shape | None:
    if text.startswith("("):
        elements = _shapes(_ELEMENT, text)
        return None if elements is None else tuple_of(elements)
    shape: Shape | None = read_piece(text, "shape")
    return shape


@Memo
def _tail(text: str) -> _Tail | None:
    """What follows the operands."""
    start = text.find(", metadata={")
    metadata = start >= 0 and _METADATA.match(text, start)
    if metadata and not text.count('"', 0, start) % 2 and text.count("{", 0, start) == text.count("}", 0, start):
        text = f"{text[:start]}, metadata={{}}{text[metadata.end() :]}"
    return _plain_tail[text]


@Memo
def _plain_tail(text: str) -> _Tail | None:
    pieces = _cut(_ATTRIBUTE, text.rstrip(" \t"), lambda found: (found[1], found[2]))
    if pieces is None:
        return None
    keys: list[str | tuple[str, object]] = []
    callees: list[CalleeName] = []
    predecessors: list[str] = []
    for key, value in pieces:
        name, piece = key[:-1], key + value
        if _CALLEE(piece):
            callees.append(CalleeName(name, value.removeprefix("%")))
            keys.append((name, _ONE_NAME))
        elif _NAME_LIST(piece):
            names = value[1:-1].replace("%", "").split(", ")
            if name == "control-predecessors":
                predecessors += names
            else:
                callees += (CalleeName(name, callee) for callee in names)
            keys.append((name, Names(len(names))))
        elif _BACKEND_CONFIG(piece):
            keys.append((name, BULK))
        else:
            keys.append(piece)
    attributes = _attributes[tuple(keys)]
    return None if attributes is None else (attributes, tuple(callees), tuple(predecessors))


_ONE_NAME = Names(1)


@Memo
def _attributes(pieces: tuple[str | tuple[str, object], ...]) -> Attributes | None:
    pairs = [_attribute[piece] if isinstance(piece, str) else piece for piece in pieces]
    if None in pairs:
        return None
    return Attributes(filter(None, pairs)) if pairs else NO_ATTRIBUTES


@Memo
def _attribute(text: str) -> tuple[str, object] | None:
    name, _, value = text.partition("=")
    if value.isdigit() and value.isascii() and len(value) < 10 and name in ("index", "channel_id"):
        return name, int(value)
    if name == "entry_computation_layout":
        parameters, _, result = value[1:-1].partition("->")
        if re.fullmatch(rf"\{{{_ROUND}->(?:{_SHAPE})\}}", value) and (
            layout := _signature(_ELEMENT, parameters, result)
        ):
            return name, layout
    if name == "input_output_alias" and value[:2] + value[-2:] == "{  }" and (cut := _cut(_ALIAS, value[2:-2], _alias)):
        return name, Aliases(tuple(cut))
    pair = read_piece(text, "attribute")
    # Names belong to the statement, which only Lark's route then gives them to.
    if pair is None or pair[0].type == "CALLEE_KEY":
        return None
    return None if isinstance((kept := stored(*pair))[1], Names) else kept


def _alias(found: re.Match[str]) -> Alias:
    output, index = ((int(step),) if step else () for step in found.group(1, 3))
    return Alias(output, int(found[2]), index, found[4])
