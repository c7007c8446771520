"""The tables below a module's header."""

import re

from hlo_lsp.module.graph import Node
from hlo_lsp.syntax.statements import Unreadable
from hlo_lsp.text.names import TABLE_NAME

TABLES = {
    "FileNames": (),
    "FunctionNames": (),
    "FileLocations": ("file_name_id", "function_name_id", "line", "end_line", "column", "end_column"),
    "StackFrames": ("file_location_id", "parent_frame_id"),
}
"""Each table's title maps to the fields of its rows, in the tables' order. A row without fields is a string."""

_TITLE = re.compile(rf"(?m){TABLE_NAME}(?=[ \t]*$)")


def unknown_table(node: Node) -> str | None:
    """Returns the title, if the node looks like that of a table which XLA does not have."""
    statement = node.statement
    found = _TITLE.match(statement.text, statement.start) if isinstance(statement, Unreadable) else None
    return found[0] if found else None
