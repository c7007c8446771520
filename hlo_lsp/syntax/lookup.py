"""Builds, on demand, the values that statements hold only as `Bulk`. They compare by meaning, not by spelling."""

import json
from typing import Any

from hlo_lsp.ir.attributes import Metadata, Record
from hlo_lsp.syntax.fast_route.patterns import STRING, ascii_pattern
from hlo_lsp.syntax.fast_route.tails import PLAIN_BACKEND_CONFIG, PLAIN_METADATA
from hlo_lsp.syntax.memo import Memo
from hlo_lsp.syntax.outline import outline
from hlo_lsp.syntax.parser import read_piece
from hlo_lsp.syntax.statements import InstructionStatement, Statement
from hlo_lsp.syntax.tokens import Lexeme, string_in
from hlo_lsp.text.positions import Span


def attribute_value(statement: Statement, name: str) -> object | None:
    """Returns an attribute's value, or None if it is absent. A broken statement will do, if that attribute is whole."""
    span = value_span(statement, name)
    return _value(name, span.of(statement.text)) if span else None


def metadata(statement: Statement) -> Metadata | None:
    span = value_span(statement, "metadata")
    return _metadata[span.of(statement.text)] if span else None


def backend_config(statement: Statement) -> Any:
    """Returns what the JSON in braces or in a string holds, or else the text; None if there is no such attribute.

    Instructions with the same text share the result, so do not change it.
    """
    span = value_span(statement, "backend_config")
    return _backend_config[span.of(statement.text)] if span else None


def value_span(statement: Statement, name: str) -> Span | None:
    text, start, end = statement.text, statement.start, statement.end
    if (key := text.find(f"{name}=", start, end)) < 0:
        return None
    # Analyses ask this of every instruction of a dump, where the only mention of a key is the attribute itself.
    if (plain := _PLAIN.get(name)) and _is_only(statement, name, key) and (found := plain.match(text, key - 2, end)):
        return Span(key + len(name) + 1, found.end())
    spans = outline(statement).attribute(name)
    return spans.value if spans else None


_PLAIN_FIELDS = ascii_pattern(rf"(\w++)=({STRING}|-?\d++)")
_PLAIN = {"metadata": PLAIN_METADATA, "backend_config": PLAIN_BACKEND_CONFIG}


def _is_only(statement: Statement, name: str, key: int) -> bool:
    is_own = isinstance(statement, InstructionStatement) and name in statement.attributes.values
    return is_own and statement.text.find(f"{name}=", key + 1, statement.end) < 0


def _value(name: str, text: str) -> Any:
    pair = read_piece(f"{name}={text}", "attribute")
    return pair[1] if pair else None


@Memo
def _metadata(text: str) -> Metadata | None:
    fields: dict[str, Any]
    if PLAIN_METADATA.match(f", metadata={text}"):  # Most are unlike any other, and Lark would take ten times as long.
        fields = {key: _scalar(value) for key, value in _PLAIN_FIELDS.findall(text) if key in Metadata._fields}
    elif isinstance(record := _value("metadata", text), Record):
        fields = dict(record.fields)
    else:
        return None
    defaults = Metadata._field_defaults
    return Metadata._make(
        value if type(value := fields.get(name)) is type(default) else default for name, default in defaults.items()
    )


def _scalar(text: str) -> str | int:
    return string_in(Lexeme("STRING", text, 0, text)) if text[0] == '"' else int(text)


@Memo
def _backend_config(text: str) -> Any:
    content = text if text.startswith("{") else _value("backend_config", text)
    try:
        return json.loads(content) if isinstance(content, str) else None
    except (ValueError, RecursionError):
        return content
