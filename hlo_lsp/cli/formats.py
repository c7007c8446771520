"""Results as text with source excerpts, as tables, as JSON, and as GitHub's annotations."""

import json
import os
import sys

from hlo_lsp.codes import Severity
from hlo_lsp.document.diagnostics import Diagnostic, Note
from hlo_lsp.reports.tables import painted
from hlo_lsp.text.positions import Range
from hlo_lsp.text.safety import printable

_WIDTH, _LEAD = 140, 60
_BOLD, _BLUE = "bold", "blue"
_COLOURS = {
    Severity.ERROR: "bold red",
    Severity.WARNING: "bold yellow",
    Severity.INFORMATION: "bold blue",
    Severity.HINT: "bold cyan",
}
_GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning"}


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def as_text(path: str, lines: list[str], diagnostic: Diagnostic, *, colour: bool) -> str:
    def paint(style: str, text: str) -> str:
        return painted(text, style, colour)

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
    before, after = f"…{before}" if first else before, f"{after}…" if last < len(line) else after
    return before + marked + after, _width(before), max(1, _width(marked))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def as_json(path: str, diagnostic: Diagnostic) -> dict[str, object]:
    return {
        "path": path,
        **diagnostic.range.as_json(),
        "severity": diagnostic.severity.value,
        "code": diagnostic.code,
        "message": diagnostic.message,
        "related": [{"path": path, **note.range.as_json(), "message": note.message} for note in diagnostic.related],
    }


def report_as_json(report: object) -> str:
    """With each row of a list on one line. Python's indenting encoder would take longer than the analysis."""
    if isinstance(report, list):
        return "[" + ",\n".join(map(report_as_json, report)) + "]"
    if not isinstance(report, dict):
        return json.dumps(report)

    def field(value: object) -> str:
        if isinstance(value, list) and value:
            return "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
        return json.dumps(value)

    return "{\n" + ",\n".join(f"  {json.dumps(name)}: {field(value)}" for name, value in report.items()) + "\n}"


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
