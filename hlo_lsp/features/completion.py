"""Completion: what fits at the cursor, the likeliest first."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from enum import Enum, auto
from itertools import count, islice
from typing import NamedTuple

from hlo_lsp.document.region import Place
from hlo_lsp.features.common.candidates import (
    Named,
    computations_above,
    declared_attributes,
    instructions_above,
    nearby_outline,
)
from hlo_lsp.features.common.cursor import Cursor, Expected, cursor_at
from hlo_lsp.features.common.local_style import brief, fresh_name, layouts_near, sigil, spelling
from hlo_lsp.features.common.mentions import defining_node
from hlo_lsp.features.common.templates import (
    argument_names,
    attribute_template,
    instruction_template,
    operation_template,
)
from hlo_lsp.ir.elements import ELEMENT_TYPES, PRED
from hlo_lsp.module.graph import Computation, Instruction, Node, parameter_number
from hlo_lsp.ops import attributes as kinds
from hlo_lsp.ops.catalog import OPCODES, Opcode, find_opcode
from hlo_lsp.syntax.records import METADATA_NUMBERS, METADATA_STRINGS, WINDOW_FIELDS
from hlo_lsp.text.wording import shorten

_MOST_NAMES = 100
_MOST_SEARCHED = 10_000
_NEARBY_SHAPES = 8
_LONGEST_SHAPE = 200
_FIELDS = {"metadata": (*METADATA_STRINGS, *METADATA_NUMBERS), "window": WINDOW_FIELDS}
_SHARDINGS = ("replicated", "manual", "maximal device=0", "devices=[2]<=[2]", "last_tile_dim_replicate")
_COMMON_OPCODES = (
    "parameter", "add", "constant", "tuple", "broadcast", "get-tuple-element", "dot", "fusion", "compare", "multiply",
    "custom-call", "copy", "while", "convert", "reduce", "reshape", "negate", "bitcast", "dynamic-slice",
    "dynamic-update-slice", "slice", "subtract", "convolution", "all-reduce", "transpose", "call", "select",
    "all-gather", "iota", "maximum", "concatenate", "scatter", "gather", "exponential", "pad", "divide", "tanh",
)  # fmt: skip
"""In the order of how many of XLA's own test modules use them."""


class ItemKind(Enum):
    INSTRUCTION = auto()
    COMPUTATION = auto()
    OPCODE = auto()
    ATTRIBUTE = auto()
    VALUE = auto()
    TYPE = auto()
    KEYWORD = auto()
    TEMPLATE = auto()


class Suggestion(NamedTuple):
    label: str
    kind: ItemKind
    detail: str = ""
    doc: str = ""
    text: str = ""
    """This is inserted, where it is not the label."""
    snippet: str = ""
    """This takes the place of the text in an editor that has snippets."""


class Completions(NamedTuple):
    items: list[Suggestion]
    cursor: Cursor


def completions(place: Place) -> Completions | None:
    """Returns no items after a finished word, since an open list would take the next Tab or Enter for itself."""
    if (cursor := cursor_at(place)) is None:
        return None
    items = list(_Completer(place, cursor).items())
    word = cursor.typed.removeprefix("%")
    is_finished = any(word == (item.snippet or item.text or item.label).removeprefix("%") for item in items)
    return Completions([] if is_finished and not cursor.rest else items, cursor)


class _Completer:
    def __init__(self, place: Place, cursor: Cursor) -> None:
        self.place, self.node, self.cursor = place, place.node, cursor

    def items(self) -> Iterator[Suggestion]:
        match self.cursor.slot:
            case Expected.STATEMENT:
                yield from self._statements()
            case Expected.SHAPE:
                yield from self._shapes()
            case Expected.SHAPE_OR_OPCODE:
                yield from self._shapes()
                yield from self._opcodes()
            case Expected.OPCODE:
                yield from self._opcodes()
            case Expected.OPERAND:
                yield from self._arguments()
            case Expected.KEY:
                yield from self._keys()
            case Expected.VALUE | Expected.ITEM:
                if attribute := declared_attributes(self.node).get(self.cursor.key):
                    yield from self._values(attribute.type)

    def _statements(self) -> Iterator[Suggestion]:
        node, computation = self.node, self.node.computation
        if self.cursor.follower == "=" or self.cursor.typed.startswith("%"):
            return
        if not _is_in_computation(node, is_before=self.place.offset <= node.statement.start):
            if not computation.module.headers():
                yield Suggestion("HloModule", ItemKind.KEYWORD, snippet="HloModule ${1:name}")
            if not computation.module.marked_entries():
                yield Suggestion("ENTRY", ItemKind.KEYWORD, snippet="ENTRY ${1:main} {$0}")
            return
        if not computation.marked_roots():
            yield Suggestion("ROOT", ItemKind.KEYWORD, doc="Marks the instruction that gives the computation's result.")
        if not self.cursor.follower:
            shape, mark = next(iter(self._nearby_shapes()), "f32[]"), sigil(node)
            for name, opcode in _likeliest_first(OPCODES):
                template = instruction_template(opcode, mark + fresh_name(computation, name), shape)
                yield Suggestion(name, ItemKind.TEMPLATE, "a new instruction", opcode.doc, snippet=template)

    def _shapes(self) -> Iterator[Suggestion]:
        has_brackets = self.cursor.follower == "["
        if not has_brackets:
            yield from (Suggestion(shape, ItemKind.TYPE, "used above") for shape in self._nearby_shapes())
        for name, element in ELEMENT_TYPES.items():
            detail = f"{element.kind}, {element.bits} bits" if element.bits and element is not PRED else ""
            yield Suggestion(name, ItemKind.TYPE, detail, snippet="" if has_brackets else f"{name}[$1]")

    def _nearby_shapes(self) -> list[str]:
        near = list(islice(instructions_above(self.node), _NEARBY_SHAPES))
        if self.cursor.slot is Expected.STATEMENT and isinstance(self.node, Instruction):
            near.insert(0, self.node)
        shapes = (i.shape for i in near if i.shape and len(i.shape.elements) <= _NEARBY_SHAPES)
        layouts = layouts_near(self.node)
        texts = dict.fromkeys(shape.text(layouts=layouts) for shape in shapes)
        return [text for text in texts if len(text) <= _LONGEST_SHAPE]

    def _opcodes(self) -> Iterator[Suggestion]:
        # Nearly every opcode has short asynchronous forms, so they are offered only once its name is typed.
        stem = self.cursor.typed.rpartition("-")[0]
        short_forms = (find_opcode(f"{stem}-{step}") for step in ("start", "update", "done") if stem in OPCODES)
        for name, opcode in _likeliest_first(OPCODES | {form.name: form for form in short_forms if form}):
            snippet = "" if self.cursor.follower == "(" else operation_template(opcode)
            yield Suggestion(name, ItemKind.OPCODE, _brackets(opcode), opcode.doc, snippet=snippet)

    def _arguments(self) -> Iterator[Suggestion]:
        opcode, node = self.cursor.call.owner if self.cursor.call else "", self.node
        if opcode == "parameter":
            taken = {parameter_number(other) for other in node.computation.parameters() if other is not node}
            yield Suggestion(str(next(n for n in count() if n not in taken)), ItemKind.VALUE, "the first free number")
        elif opcode != "constant":
            yield from self._instructions()
        elif isinstance(node, Instruction) and node.shape and node.shape.element_type is PRED:
            yield from (Suggestion(word, ItemKind.VALUE) for word in kinds.BOOL.choices)

    def _keys(self) -> Iterator[Suggestion]:
        offset, has_equals = self.place.offset, self.cursor.follower == "="
        given = {spans.name for spans in nearby_outline(self.node).attributes if not spans.key.holds(offset)}
        left = [pair for pair in declared_attributes(self.node).items() if pair[0] not in given]
        for name, attribute in sorted(left, key=lambda pair: not pair[1].is_required):
            detail = ("required: " if attribute.is_required else "") + shorten(attribute.type.description, 60)
            texts = ("", "") if has_equals else (f"{name}=", attribute_template(name, attribute))
            yield Suggestion(name, ItemKind.ATTRIBUTE, detail, attribute.doc, *texts)

    def _values(self, kind: kinds.AttributeType) -> Iterator[Suggestion]:
        key, in_braces = self.cursor.key, self.cursor.slot is Expected.ITEM
        if kind.example.startswith("{") and not in_braces:
            yield Suggestion(kind.example, ItemKind.VALUE, "an example", snippet="{$1}")
        elif kind in (kinds.COMPUTATION, kinds.COMPUTATIONS):
            for text, callee in self._names(
                computations_above(self.node), self.node.computation.module.computation_names()
            ):
                yield Suggestion(text, ItemKind.COMPUTATION, _signature(callee))
        elif key == "control-predecessors":
            yield from self._instructions()
        elif kind in (kinds.SHAPE, kinds.SHAPES):
            yield from self._shapes()
        elif key in _FIELDS:
            equals = "" if self.cursor.follower == "=" else "="
            yield from (Suggestion(name, ItemKind.ATTRIBUTE, text=name + equals) for name in _FIELDS[key])
        elif key == "sharding":
            yield from (Suggestion(text, ItemKind.VALUE) for text in _SHARDINGS)
        elif key == "index" and isinstance(self.node, Instruction):
            yield from self._tuple_indices(self.node)
        else:
            yield from (Suggestion(choice, ItemKind.VALUE) for choice in kind.choices)

    def _tuple_indices(self, instruction: Instruction) -> Iterator[Suggestion]:
        source = instruction.operand(0)
        elements = source.shape.elements if source and source.shape else ()
        indices = (index for index in range(len(elements)) if str(index).startswith(self.cursor.typed))
        yield from (
            Suggestion(str(index), ItemKind.VALUE, brief(elements[index])) for index in islice(indices, _MOST_NAMES)
        )

    def _instructions(self) -> Iterator[Suggestion]:
        for text, instruction in self._names(instructions_above(self.node), self.node.computation.names()):
            shape = brief(instruction.shape) if instruction.shape else ""
            yield Suggestion(text, ItemKind.INSTRUCTION, shape, shorten(instruction.statement.opcode))

    def _names(self, above: Iterable[Named], everything: Sized) -> Iterator[tuple[str, Named]]:
        """Yields all of a few names, for the editor to filter, and of many the nearest that hold what was typed."""
        typed, candidates = self.cursor.typed, islice(above, _MOST_SEARCHED)
        if len(everything) > _MOST_NAMES:
            part = typed.removeprefix("%")
            candidates = islice((candidate for candidate in candidates if part in candidate.name), _MOST_NAMES)
        for name, candidate in {candidate.name: candidate for candidate in candidates}.items():
            if definition := defining_node(candidate):
                yield f"%{name}" if typed.startswith("%") else spelling(definition), candidate


def _likeliest_first(opcodes: Mapping[str, Opcode]) -> list[tuple[str, Opcode]]:
    return [(name, opcodes[name]) for name in dict.fromkeys([*_COMMON_OPCODES, *sorted(opcodes)])]


def _is_in_computation(node: Node, *, is_before: bool) -> bool:
    """Tells whether a cursor on a line of its own, before or after the node, is inside a computation."""
    computation = node.computation
    if node is computation.header:
        return not is_before
    if computation.ends() and computation.ends()[0].order <= node.order:
        return is_before and node is computation.ends()[0]
    return bool(computation.header or computation.instructions())


def _brackets(opcode: Opcode) -> str:
    return f"({', '.join(argument_names(opcode))})"


def _signature(computation: Computation) -> str:
    if (signature := computation.signature) is None:
        return ""
    parameters = [*map(brief, signature.parameters[:4])]
    if len(signature.parameters) > len(parameters):
        parameters.append("…")
    return f"({', '.join(parameters)}) -> {brief(signature.result)}"
