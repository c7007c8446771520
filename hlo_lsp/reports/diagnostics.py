"""A diagnostic: as the API and JSON have it, as text with its source lines, and as GitHub's annotation."""

from collections.abc import Sequence
from dataclasses import dataclass

from hlo_lsp.codes import Severity
from hlo_lsp.document import diagnostics
from hlo_lsp.reports.report import Location, location
from hlo_lsp.reports.terminal import Style
from hlo_lsp.text.safety import printable

_WIDTH, _LEAD = 140, 60
_COLOURS: dict[str, str] = {
    Severity.ERROR: "bold red",
    Severity.WARNING: "bold yellow",
    Severity.INFORMATION: "bold blue",
    Severity.HINT: "bold cyan",
}
_GITHUB_LEVELS: dict[str, str] = {Severity.ERROR: "error", Severity.WARNING: "warning"}


@dataclass(frozen=True)
class Remark(Location):
    message: str


@dataclass(frozen=True)
class Diagnostic(Remark):
    severity: str
    code: str
    related: tuple[Remark, ...]

    def __str__(self) -> str:
        return printable(f"{self.path}:{self.line}:{self.column}: {self.severity}[{self.code}]: {self.message}")

    def in_context(self, lines: Sequence[str], style: Style) -> str:
        """Returns its text with the lines of the document that it marks."""
        colour = _COLOURS[self.severity]
        place = style.paint(f"{self.path}:{self.line}:{self.column}:", "bold")
        rows = [f"{place} {style.paint(f'{self.severity}[{self.code}]:', colour)} {printable(self.message)}"]
        marks = sorted([*self.related, self], key=lambda mark: (mark.line, mark.column, mark.end_line, mark.end_column))
        margin, shown = len(str(marks[-1].line)) + 2, None
        for mark in marks:
            excerpt, indent, length = _excerpt(lines[mark.line - 1], mark)
            if (mark.line, excerpt) != shown:
                rows.append(f"{style.paint(f'{mark.line:>{margin}} |', 'blue')} {excerpt}".rstrip())
                shown = mark.line, excerpt
            if mark is self:
                underline = style.paint("^" * length, colour)
            else:
                underline = style.paint(f"{'-' * length} {mark.message}".rstrip(), "blue")
            rows.append(f"{style.paint(' ' * margin + ' |', 'blue')} {' ' * indent}{underline}")
        return "\n".join(rows)

    def for_github(self) -> str:
        properties: dict[str, object] = {"file": self.path, "line": self.line, "endLine": self.end_line}
        if self.line == self.end_line:
            properties |= {"col": self.column, "endColumn": self.end_column}
        properties["title"] = self.code
        listed = ",".join(f"{key}={_escape(str(value), '%:,')}" for key, value in properties.items())
        return f"::{_GITHUB_LEVELS.get(self.severity, 'notice')} {listed}::{_escape(self.message, '%')}"


def diagnostic_in(path: str, found: diagnostics.Diagnostic) -> Diagnostic:
    return Diagnostic(
        **location(path, found.range),
        message=found.message,
        severity=found.severity.value,
        code=found.code,
        related=tuple(Remark(**location(path, note.range), message=note.message) for note in found.related),
    )


def _excerpt(line: str, where: Location) -> tuple[str, int, int]:
    """Returns the part of a line around a place, and where the place lies in it as a terminal counts."""
    start = where.column - 1
    first = 0 if start < _WIDTH - 20 else start - _LEAD
    last = first + _WIDTH
    end = min(where.end_column - 1 if where.end_line == where.line else len(line), last)
    pieces = line[first:start], line[start:end], line[end:last]
    before, marked, after = (printable(piece.replace("\t", " ")) for piece in pieces)
    before, after = f"…{before}" if first else before, f"{after}…" if last < len(line) else after
    return before + marked + after, _width(before), max(1, _width(marked))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _escape(text: str, special: str) -> str:
    return printable(text).translate({ord(character): f"%{ord(character):02X}" for character in special})
