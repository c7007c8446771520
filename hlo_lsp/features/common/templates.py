"""Snippets for completion, in the syntax that editors share: `${1:placeholder}` and `${2|one,other|}`."""

import re
from collections.abc import Iterator
from itertools import count

from hlo_lsp.ops.attributes import Attribute
from hlo_lsp.ops.catalog import Opcode

_ENCLOSED = re.compile(r'([{"]?)(.*?)([}"]?)')
_ARGUMENTS = {"parameter": "number", "constant": "literal"}


def argument_names(opcode: Opcode) -> tuple[str, ...]:
    """What stands between its round brackets."""
    return (_ARGUMENTS[opcode.name],) if opcode.name in _ARGUMENTS else opcode.operands


def operation_template(opcode: Opcode, stops: Iterator[int] | None = None) -> str:
    """With the operands that it needs, and the attributes that it needs or nearly always has."""
    stops = stops or count(1)
    needed = (name for name in argument_names(opcode) if name not in opcode.optional_operands)
    arguments = ", ".join(_placeholder(stops, name.removesuffix("...")) for name in needed)
    if opcode.operands and not arguments:
        arguments = f"${next(stops)}"
    wanted = {name: a for name, a in opcode.attributes.items() if a.is_required or a.usual_value}
    attributes = (attribute_template(name, attribute, stops) for name, attribute in wanted.items())
    return ", ".join([f"{opcode.name}({arguments})", *attributes])


def instruction_template(opcode: Opcode, name: str, shape: str) -> str:
    stops = count(1)
    return f"{_placeholder(stops, name)} = {_placeholder(stops, shape)} {operation_template(opcode, stops)}"


def attribute_template(name: str, attribute: Attribute, stops: Iterator[int] | None = None) -> str:
    stops = stops or count(1)
    kind, example = attribute.type, attribute.usual_value or attribute.type.example
    parts = _ENCLOSED.fullmatch(example)
    opening, content, closing = parts.groups() if parts and parts[1] else ("", example, "")
    value = f"${{{next(stops)}|{','.join(kind.choices)}|}}" if kind.choices else _placeholder(stops, content)
    return f"{name}={opening}{value}{closing}"


def _placeholder(stops: Iterator[int], text: str) -> str:
    escaped = re.sub(r"[$}\\]", r"\\\g<0>", text)
    return f"${{{next(stops)}:{escaped}}}"
