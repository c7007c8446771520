"""Snippets for completion, in the syntax that editors share: `${1:placeholder}` and `${2|one,other|}`."""

import re
from collections.abc import Iterator
from itertools import count

from hlo_lsp.ops.attributes import AttributeType
from hlo_lsp.ops.catalog import Opcode

_ENCLOSED = re.compile(r'([{"]?)(.*?)([}"]?)')
_ARGUMENTS = {"parameter": "number", "constant": "literal"}


def argument_names(opcode: Opcode) -> tuple[str, ...]:
    """What stands between its round brackets."""
    return (_ARGUMENTS[opcode.name],) if opcode.name in _ARGUMENTS else opcode.operands


def operation_template(opcode: Opcode, stops: Iterator[int] | None = None) -> str:
    """With its operands and required attributes."""
    stops = stops or count(1)
    arguments = ", ".join(_placeholder(stops, name.removesuffix("...")) for name in argument_names(opcode))
    required = (attribute_template(name, a.type, stops) for name, a in opcode.attributes.items() if a.is_required)
    return ", ".join([f"{opcode.name}({arguments})", *required])


def instruction_template(opcode: Opcode, name: str, shape: str) -> str:
    stops = count(1)
    return f"{_placeholder(stops, name)} = {_placeholder(stops, shape)} {operation_template(opcode, stops)}"


def attribute_template(name: str, kind: AttributeType, stops: Iterator[int] | None = None) -> str:
    stops = stops or count(1)
    parts = _ENCLOSED.fullmatch(kind.example)
    opening, content, closing = parts.groups() if parts and parts[1] else ("", kind.example, "")
    value = f"${{{next(stops)}|{','.join(kind.choices)}|}}" if kind.choices else _placeholder(stops, content)
    return f"{name}={opening}{value}{closing}"


def _placeholder(stops: Iterator[int], text: str) -> str:
    escaped = re.sub(r"[$}\\]", r"\\\g<0>", text)
    return f"${{{next(stops)}:{escaped}}}"
