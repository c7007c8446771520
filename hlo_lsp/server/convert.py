"""Between our paths, positions and diagnostics, and the editor's."""

from dataclasses import dataclass
from typing import Any

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path

from hlo_lsp.codes import Severity
from hlo_lsp.document.diagnostics import Diagnostic
from hlo_lsp.text.positions import Encoding, Position, Range, from_units, to_units

SOURCE = "hlo-lsp"

_SEVERITIES = {Severity.ERROR: 1, Severity.WARNING: 2, Severity.INFORMATION: 3, Severity.HINT: 4}


@dataclass(frozen=True)
class Converter:
    uri: str
    lines: list[str]
    encoding: Encoding

    def from_position(self, position: types.Position) -> Position:
        if position.line >= len(self.lines):
            return Position(len(self.lines) - 1, len(self.lines[-1]))
        return Position(position.line, from_units(self.lines[position.line], position.character, self.encoding))

    def from_range(self, where: types.Range) -> Range:
        return Range(self.from_position(where.start), self.from_position(where.end))

    def units(self, position: Position) -> int:
        return to_units(self.lines[position.line], position.column, self.encoding)

    def position(self, position: Position) -> types.Position:
        return types.Position(position.line, self.units(position))

    def range(self, where: Range) -> types.Range:
        return types.Range(self.position(where.start), self.position(where.end))

    def location(self, where: Range) -> types.Location:
        return types.Location(self.uri, self.range(where))

    def plain_range(self, where: Range) -> dict[str, Any]:
        """As JSON, for answers with thousands of ranges."""
        start, end = where
        return {
            "start": {"line": start.line, "character": self.units(start)},
            "end": {"line": end.line, "character": self.units(end)},
        }

    def diagnostic(self, diagnostic: Diagnostic) -> dict[str, Any]:
        related = [
            {"location": {"uri": self.uri, "range": self.plain_range(note.range)}, "message": note.message}
            for note in diagnostic.related
        ]
        return {
            "range": self.plain_range(diagnostic.range),
            "severity": _SEVERITIES[diagnostic.severity],
            "code": diagnostic.code,
            "source": SOURCE,
            "message": diagnostic.message,
            "relatedInformation": related,
        }


def path_of(uri: str) -> str | None:
    """None for a document that is not a file here, such as an untitled one."""
    # Some editors name this machine, which would make the path that of a network share.
    local = uri.replace("file://localhost/", "file:///", 1)
    try:
        path = to_fs_path(local)
    except ValueError:
        return None
    return path if path and "\0" not in path else None


def uri_of(path: str) -> str:
    return from_fs_path(path) or ""
