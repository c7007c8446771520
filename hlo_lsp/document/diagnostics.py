"""Violations as users see them: graded, placed and in order."""

from dataclasses import dataclass, field
from typing import NamedTuple

from hlo_lsp.codes import Code, Severity
from hlo_lsp.text.positions import Range
from hlo_lsp.verify.violations import Violation

NOT_CHECKED = Code(
    "not-checked",
    "In a file named like one of XLA's dumps, an unknown opcode, attribute, element type, layout field or table is "
    "taken to be newer than hlo-lsp, since XLA wrote it. A control edge gets this too where XLA has printed its "
    "get-tuple-element as `%tuple#0`, without the name.",
    severity=Severity.WARNING,
)
INVALID_DIRECTIVE = Code(
    "invalid-directive",
    "A `// hlo-lsp:` comment holds a word that is no option.",
    "// hlo-lsp: no-verfy\na = f32[] parameter(0)",
    severity=Severity.WARNING,
    basic=True,
)
NOT_HLO = Code(
    "not-hlo",
    "The text holds no HLO: it is StableHLO, a proto, a string's repr, prose or only comments. For a log or an error "
    "message this is a warning, and for an out-of-memory report an information.",
    basic=True,
)
EXCERPT = Code(
    "excerpt",
    "The text is only a part of a module, so some of it could not be checked. This is said once for a document.",
    "HloModule m\nENTRY main {\n  a = f32[] parameter(0)\n  ...\n}",
    severity=Severity.INFORMATION,
    basic=True,
)
OUT_OF_SYNC = Code(
    "out-of-sync",
    "The editor sent an edit that could not be applied, so the server no longer knows the document's text.",
    severity=Severity.WARNING,
    basic=True,
)
TOO_MANY = Code(
    "too-many-diagnostics",
    "The document has more diagnostics than the setting `maxDiagnostics` allows.",
    severity=Severity.INFORMATION,
    basic=True,
)


class Note(NamedTuple):
    range: Range
    message: str


@dataclass(frozen=True)
class Diagnostic:
    range: Range
    severity: Severity
    code: str
    message: str
    related: tuple[Note, ...] = ()
    violation: Violation | None = field(default=None, compare=False)
    """Quick fixes read the violation that the diagnostic was made from."""
