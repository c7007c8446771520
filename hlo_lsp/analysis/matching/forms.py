"""What an instruction says on its own, without its names, metadata and spelling."""

import json
import math
import re
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from hlo_lsp.ir import groups
from hlo_lsp.ir.attributes import Aliases, Attributes, Invalid, Names, Record, TypedLiteral, Word
from hlo_lsp.ir.devices import IotaGroups, ListedGroups, MeshGroups
from hlo_lsp.ir.elements import INEXACT, ElementType
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.attributes import Attribute
from hlo_lsp.ops.traits import Trait
from hlo_lsp.syntax.lookup import attribute_value, backend_config, value_span
from hlo_lsp.syntax.memo import Memo
from hlo_lsp.syntax.outline import outline
from hlo_lsp.syntax.statements import Statement
from hlo_lsp.syntax.token_stream import scan, without_comments
from hlo_lsp.syntax.tokens import bytes_of

_REMARKS = {"metadata", "origin", "statistics", "origin_recovery_table", "debug_attributes"}
_ANNOTATIONS = {"sharding", "backend_config", "frontend_attributes"}
"""Passes add and drop these, and the instruction still computes the same."""
_LONGEST_READ_AT_ONCE = 1000
_MOST_DEVICES_LISTED = 1 << 16
_LITERAL_PART = re.compile(r"//[^\n]*|/\*.*?\*/|([^\s,{}()/]+)", re.S)


class Form(NamedTuple):
    """Two instructions have equal forms if they differ only in operands, callees, or what is no difference."""

    opcode: str
    shape: Shape | None
    argument: int | str | None
    """The argument is a parameter's number, or the text of a literal; `literal_values` gives what that means."""
    attributes: dict[str, Hashable]
    unreadable: tuple[str, ...]
    """These are the tokens of a statement that does not parse."""


class Marks(NamedTuple):
    """A form, with hashes of ever more of it."""

    form: Form
    action: int
    """This hash covers what the instruction does, whatever the shape."""
    essence: int
    """This hash adds the shape, but not its layout."""
    label: int
    """This hash adds the layout, the annotations and the text of a long literal."""


class Forms:
    """Works out the marks of instructions, once for all that are written alike."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], Marks] = {}

    def of(self, instruction: Instruction) -> Marks:
        statement = instruction.statement
        attributes = statement.attributes
        key: tuple[object, ...] = (statement.opcode, instruction.shape, statement.argument, attributes)
        if "backend_config" in attributes.values:
            span = value_span(statement, "backend_config")
            key += (span and span.of(statement.text),)
        if statement.fault:
            return _marks(instruction)
        if not (marks := self._known.get(key)):
            marks = self._known[key] = _marks(instruction)
        return marks


def _marks(instruction: Instruction) -> Marks:
    statement, shape = instruction.statement, instruction.shape
    attributes = meanings(statement, statement.attributes, instruction.declaration.all_attributes)
    if "channel_id" in attributes and Trait.COLLECTIVE in instruction.declaration.operation.traits:
        attributes["channel_id"] = True  # Its number is a name: one more collective renumbers the rest.
    name = outline(statement).name if statement.fault else None
    unreadable = words_of(statement, name.end if name else statement.start) if statement.fault else ()
    form = Form(statement.opcode, shape, statement.argument, attributes, unreadable)

    argument: Hashable = form.argument
    if isinstance(argument, str):
        argument = literal_values(argument, shape) if len(argument) <= _LONGEST_READ_AT_ONCE else None
    essentials = frozenset(pair for pair in attributes.items() if pair[0] not in _ANNOTATIONS)
    action = hash((form.opcode, essentials))
    essence = hash((action, argument, shape and shape.text(layouts=False)))
    unread = (form.argument if argument is None else None, unreadable)
    return Marks(form, action, essence, hash((essence, shape, frozenset(attributes.items()), unread)))


def words_of(statement: Statement, start: int) -> tuple[str, ...]:
    return tuple(token.text for token in without_comments(scan(statement.text, start, statement.end)))


def meanings(statement: Statement, attributes: Attributes, declared: Mapping[str, Attribute]) -> dict[str, Hashable]:
    """Returns what each attribute means, but for those at their default and those that hold names."""
    found = {}
    for name, value in attributes.values.items():
        if name in _REMARKS or isinstance(value, Names):
            continue
        if name == "frontend_attributes" and isinstance(value, Record):
            value = _without_fingerprints(value)
            if not value.fields:
                continue
        if isinstance(value, Invalid):  # It holds only what is wrong with it.
            meaning: Hashable = written_value(statement, name)
        else:
            meaning = _configuration(statement) if name == "backend_config" else _meaning(value)
        defaults = declared[name].defaults if name in declared else ()
        if not any(meaning == default and type(meaning) is type(default) for default in defaults):
            found[name] = meaning
    return found


def _without_fingerprints(attributes: Record) -> Record:
    """Returns the attributes without XLA's hashes of the module, which change with anything else in it."""
    return Record(tuple(field for field in attributes.fields if "fingerprint" not in field[0]))


def written_value(statement: Statement, name: str) -> str:
    span = value_span(statement, name)
    text = " ".join(span.of(statement.text).split()) if span else ""
    return bytes_of(text).decode(errors="backslashreplace")


def _meaning(value: object) -> Hashable:
    match value:
        case Word(text):
            return Word(text.lower())
        case Record(fields):
            return Record(tuple(sorted(((name, _meaning(each)) for name, each in fields), key=lambda field: field[0])))
        case Aliases(entries):
            return Aliases(tuple(sorted(entry._replace(kind=entry.kind or "may-alias") for entry in entries)))
        case TypedLiteral(arrays):
            return tuple((shape, literal_values(text, shape)) for shape, text in arrays)
        case ListedGroups(listed):
            return listed
        case IotaGroups() | MeshGroups():
            return _members(value)
    return tuple(map(_meaning, value)) if type(value) is tuple else value


@Memo
def _listed(written: IotaGroups | MeshGroups) -> Hashable:
    if groups.groups_fault(written) or groups.group_count(written) * groups.group_size(written) > _MOST_DEVICES_LISTED:
        return written
    return tuple(tuple(groups.group(written, number)) for number in range(groups.group_count(written)))


_members = _listed.__getitem__


def _configuration(statement: Statement) -> Hashable:
    """Returns a JSON object in one spelling. Anything else is bytes for the target to read."""
    config = backend_config(statement)
    if isinstance(config, dict):
        return json.dumps(config, sort_keys=True)
    text = written_value(statement, "backend_config")
    return attribute_value(statement, "backend_config") if text.startswith('"') else config


def is_elided(form: Form) -> bool:
    """Returns whether it is a large constant that XLA printed as `{...}`."""
    return isinstance(form.argument, str) and "..." in form.argument and "..." in _parts(form.argument)


def literal_values(text: str, shape: Shape | None) -> tuple[str, ...]:
    """Returns the elements in one spelling, as their type holds them: `1`, `1.0` and `1.00000001` are one `f32`."""
    element_type = shape.element_type if shape and shape.is_array else None
    return tuple(_element(part, element_type) for part in _parts(text))


def _parts(text: str) -> Iterator[str]:
    return filter(None, _LITERAL_PART.findall(text))


def _element(text: str, element_type: ElementType | None) -> str:
    if not (element_type and element_type.kind in INEXACT):
        return {"true": "1", "false": "0"}.get(text, text)
    try:
        fraction, exponent = math.frexp(float(text))
        bits = element_type.component.mantissa_bits + 1
        return repr(math.copysign(math.ldexp(round(fraction * 2**bits), exponent - bits), fraction))
    except (ValueError, OverflowError):  # It is not finite, or no number.
        return text
