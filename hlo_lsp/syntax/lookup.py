"""Builds, on demand, the values that statements hold only as `Bulk`."""

from hlo_lsp.ir.attributes import Record
from hlo_lsp.syntax.outline import outline
from hlo_lsp.syntax.parser import read_piece
from hlo_lsp.syntax.statements import Statement


def attribute_value(statement: Statement, name: str) -> object | None:
    """Works on a broken statement too, if that attribute is whole."""
    if f"{name}=" not in statement.text or not (spans := outline(statement).attribute(name)):
        return None
    pair = read_piece(statement.text[spans.key.start : spans.value.end], "attribute")
    return pair[1] if pair else None


def metadata(statement: Statement) -> Record | None:
    value = attribute_value(statement, "metadata")
    return value if isinstance(value, Record) else None
