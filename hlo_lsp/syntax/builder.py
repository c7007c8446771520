"""Builds statements as Lark reduces, and spells out what is nested in an instruction."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from hlo_lsp.ir.attributes import BULK, NO_ATTRIBUTES, Attributes, Invalid, Names, Signature
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.syntax import records
from hlo_lsp.syntax.memo import Memo
from hlo_lsp.syntax.outline import outline_instruction, outline_operation
from hlo_lsp.syntax.statements import (
    UNNAMED,
    Anonymous,
    CalleeName,
    ComputationEnd,
    ComputationHeader,
    Elision,
    InstructionStatement,
    ModuleHeader,
    Statement,
    TableRow,
    TableTitle,
)
from hlo_lsp.syntax.tokens import Lexeme, name_in
from hlo_lsp.syntax.values import Children, DeviceBuilder
from hlo_lsp.text.positions import Span


class Draft(NamedTuple):
    """A statement whose end is known only once the next one starts."""

    start: int
    finish: Callable[[int], list[Statement]]


class _BracedCallee(NamedTuple):
    name: Lexeme


class _Operand(NamedTuple):
    shape: Shape | None
    name: str
    indices: tuple[int, ...]


class _Operation(NamedTuple):
    shape: Shape | None
    opcode: str
    operands: tuple["_Operand | _Operation", ...] = ()
    argument: int | str | None = None


class _InlineComputation(NamedTuple):
    opening: Lexeme
    body: list[Draft]
    closing: Lexeme


def finish(drafts: list[Draft], end: int) -> list[Statement]:
    ends = [*(draft.start for draft in drafts[1:]), end]
    return [statement for draft, stop in zip(drafts, ends, strict=False) for statement in draft.finish(stop)]


def stored(key: Lexeme, value: Any) -> tuple[str, object]:
    """Returns an attribute as `Attributes` holds it, without the bulk that would make every instruction differ."""
    match key.type:
        case "METADATA_KEY":
            value = records.metadata_fault(value) or BULK
        case "BACKEND_CONFIG_KEY":
            value = BULK
        case "SHAPE_KEY":
            value = records.layout_fault([value]) or value
        case "SHAPES_KEY":
            value = records.layout_fault(value) or value
        case "LITERAL_KEY":
            value = records.layout_fault(shape for shape, _ in value.arrays) or value
        case "CALLEE_KEY" if isinstance(value, _BracedCallee):
            value = Invalid(f"{key.text[:-1]} takes the name of one computation, without braces")
        case "CALLEE_KEY":
            value = Names(1)
        case "CALLEES_KEY" | "PREDECESSORS_KEY":
            value = Names(len(value))
    return key.text[:-1], value


class Builder(DeviceBuilder):
    def statements(self, children: Children) -> list[Draft]:
        if not children:
            return []
        drafts: list[Draft] = children[0]
        drafts.append(children[1])
        return drafts

    def module_header(self, children: Children) -> Draft:
        return _draft(children[0], ModuleHeader, name_in(children[1]), _attributes(children[2]))

    def table_title(self, children: Children) -> Draft:
        return _draft(children[0], TableTitle, children[0].text)

    def table_row(self, children: Children) -> Draft:
        return _draft(children[0], TableRow, children[1])

    def computation_header(self, children: Children) -> Draft:
        entry, name, signature = children
        return _draft(entry or name, ComputationHeader, name_in(name), bool(entry), signature)

    def computation_end(self, children: Children) -> Draft:
        return _draft(children[0], ComputationEnd, _attributes(children[1]))

    def elision(self, children: Children) -> Draft:
        return _draft(children[0], Elision)

    def signature(self, children: Children) -> Signature:
        return self.entry_layout(children)

    def signature_parameter(self, children: Children) -> object:
        return children[1]

    def instruction(self, children: Children) -> Draft:
        root, name, operation, pairs = children
        return _instruction_draft(root or name, name_in(name), operation, pairs)

    def unnamed_instruction(self, children: Children) -> Draft:
        operation = self.operation([self.array_shape(children[:3]), *children[3:-1]])
        return _instruction_draft(children[0], Anonymous(UNNAMED), operation, children[-1])

    def operation(self, children: Children) -> _Operation:
        return _Operation(children[0], children[1].text, tuple(children[2:]))

    def parameter(self, children: Children) -> _Operation:
        return _Operation(children[0], "parameter", argument=children[2])

    def constant(self, children: Children) -> _Operation:
        opening, closing = children[2], children[-1]
        return _Operation(children[0], "constant", argument=opening.source[opening.end : closing.start])

    def named_operand(self, children: Children) -> _Operand:
        return _Operand(children[0], name_in(children[1]), tuple(children[2:]))

    def unnamed_operand(self, children: Children) -> _Operand:
        return _Operand(children[0], "", ())

    def braced_callee(self, children: Children) -> _BracedCallee:
        return _BracedCallee(children[1])

    def inline_computation(self, children: Children) -> _InlineComputation:
        return _InlineComputation(children[0], children[1:-1], children[-1])

    attribute = attributes = DeviceBuilder.items


def _draft(first: Lexeme, kind: type[Statement], *fields: object) -> Draft:
    return Draft(first.start, lambda end: [kind(first.source, first.start, end, None, *fields)])


def _instruction_draft(first: Lexeme, name: str, operation: _Operation, pairs: Children) -> Draft:
    def spell_out(end: int) -> list[Statement]:
        *nested, last = _instructions(first.source, Span(first.start, end), name, operation)
        last.is_root, last.attributes = first.type == "ROOT", _attributes(pairs)
        return [*nested, *_add_references(last, pairs), last]

    return Draft(first.start, spell_out)


def _attributes(pairs: Children) -> Attributes:
    return Attributes(stored(*pair) for pair in pairs) if pairs else NO_ATTRIBUTES


def _instructions(text: str, span: Span, name: str, operation: _Operation) -> list[InstructionStatement]:
    """Returns the instructions that are nested in an operation, and then its own."""
    made: list[InstructionStatement] = []
    names, shapes, places = [], [], None
    for number, operand in enumerate(operation.operands):
        shapes.append(operand.shape if isinstance(operand, _Operand) else None)
        if isinstance(operand, _Operand) and not operand.indices:
            names.append(operand.name)
            continue
        places = places or (outline_operation if isinstance(name, Anonymous) else outline_instruction)(text, *span)
        place = places.operands[number].whole if number < len(places.operands) else span
        if isinstance(operand, _Operation):
            made += _instructions(text, place, Anonymous(f"the nested {operand.opcode}"), operand)
        else:
            made += tuple_elements(text, place, operand.name, operand.indices)
        names.append(made[-1].name)
    typed = tuple(shapes) if any(shapes) else ()
    shape, opcode, _, argument = operation
    return [*made, InstructionStatement(text, *span, None, name, False, shape, opcode, tuple(names), typed, argument)]


def tuple_elements(text: str, span: Span, source: str, indices: Iterable[int]) -> Iterator[InstructionStatement]:
    """Yields the get-tuple-elements that `source#1#0` stands for."""
    label = f"%{source}"
    for index in indices:
        name = Anonymous(label := f"{label}#{index}")
        yield InstructionStatement(
            text, *span, None, name, False, None, "get-tuple-element", (source,), attributes=_index_attribute[index]
        )
        source = name


@Memo
def _index_attribute(index: int) -> Attributes:
    return Attributes([("index", index)])


def _add_references(instruction: InstructionStatement, pairs: Children) -> list[Statement]:
    """Records the names in the attributes, and returns the statements of inline computations."""
    inline: list[Statement] = []
    for key, value in pairs:
        if key.type == "PREDECESSORS_KEY":
            instruction.predecessors += tuple(map(name_in, value))
        for callee in {"CALLEE_KEY": [value], "CALLEES_KEY": value}.get(key.type, ()):
            if isinstance(callee, Lexeme):
                name = name_in(callee)
            elif isinstance(callee, _BracedCallee):
                name = name_in(callee.name)
            else:
                name = Anonymous("the inline computation")
                opening, body, closing = callee
                inline += [
                    ComputationHeader(opening.source, opening.start, opening.end, None, name),
                    *finish(body, closing.start),
                    ComputationEnd(closing.source, closing.start, closing.end, None, is_inline=True),
                ]
            instruction.callees += (CalleeName(key.text[:-1], name),)
    return inline
