"""Results as text with source excerpts, as tables, as JSON, and as GitHub's annotations."""

import os
import sys
import unicodedata

from hlo_lsp.codes import Severity
from hlo_lsp.document.diagnostics import Diagnostic, Note
from hlo_lsp.text.positions import Range
from hlo_lsp.text.safety import printable

_WIDTH, _LEAD = 140, 60
_BOLD, _BLUE = "1", "34"
_COLOURS = {Severity.ERROR: "1;31", Severity.WARNING: "1;33", Severity.INFORMATION: "1;34", Severity.HINT: "1;36"}
_GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning"}


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def as_text(path: str, lines: list[str], diagnostic: Diagnostic, *, colour: bool) -> str:
    def paint(style: str, text: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour else text

    start, style = diagnostic.range.start, _COLOURS[diagnostic.severity]
    place = paint(_BOLD, printable(f"{path}:{start.line + 1}:{start.column + 1}:"))
    label = paint(style, printable(f"{diagnostic.severity}[{diagnostic.code}]:"))
    marks = [(note, "-", _BLUE) for note in diagnostic.related] + [(Note(diagnostic.range, ""), "^", style)]
    margin = len(str(max(note.range.start.line for note, _, _ in marks) + 1)) + 2
    rows = [f"{place} {label} {printable(diagnostic.message)}"]
    shown = None
    for note, sign, colour_of_mark in sorted(marks):
        number = note.range.start.line
        excerpt, indent, length = _excerpt(lines[number], note.range)
        if (number, excerpt) != shown:
            rows.append(f"{paint(_BLUE, f'{number + 1:>{margin}} |')} {excerpt}".rstrip())
            shown = number, excerpt
        underline = f"{sign * length} {printable(note.message)}".rstrip()
        rows.append(f"{paint(_BLUE, ' ' * margin + ' |')} {' ' * indent}{paint(colour_of_mark, underline)}")
    return "\n".join(rows)


def _excerpt(line: str, where: Range) -> tuple[str, int, int]:
    """The part of a line around a range, and the range's place in it as a terminal counts."""
    start = where.start.column
    first = 0 if start < _WIDTH - 20 else start - _LEAD
    last = first + _WIDTH
    end = min(where.end.column if where.end.line == where.start.line else len(line), last)
    pieces = line[first:start], line[start:end], line[end:last]
    before, marked, after = (printable(piece.replace("\t", " ")) for piece in pieces)
    before = "…" * (first > 0) + before
    return before + marked + after + "…" * (last < len(line)), _width(before), max(1, _width(marked))


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def as_json(path: str, diagnostic: Diagnostic) -> dict[str, object]:
    return {
        "path": path,
        **diagnostic.range.as_json(),
        "severity": diagnostic.severity.value,
        "code": diagnostic.code,
        "message": diagnostic.message,
        "related": [{"path": path, **note.range.as_json(), "message": note.message} for note in diagnostic.related],
    }


def as_github(path: str, diagnostic: Diagnostic) -> str:
    (line, column), (end_line, end_column) = diagnostic.range
    properties = {"file": path, "line": line + 1, "endLine": end_line + 1}
    if line == end_line:
        properties |= {"col": column + 1, "endColumn": end_column + 1}
    properties["title"] = diagnostic.code
    listed = ",".join(f"{key}={_escape(str(value), '%:,')}" for key, value in properties.items())
    return f"::{_GITHUB_LEVELS.get(diagnostic.severity, 'notice')} {listed}::{_escape(diagnostic.message, '%')}"


def _escape(text: str, special: str) -> str:
    return printable(text).translate({ord(character): f"%{ord(character):02X}" for character in special})
