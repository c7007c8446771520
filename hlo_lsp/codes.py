"""Diagnostic codes. Each is declared beside the rule that reports it."""

from dataclasses import dataclass
from enum import StrEnum


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFORMATION = "information"
    HINT = "hint"


@dataclass(frozen=True, eq=False)
class Code:
    """A kind of fault. Its name is public and never changes."""

    name: str
    why: str
    example: str = ""
    """HLO that has the fault: a module, or just the instructions of its entry computation."""
    severity: Severity = Severity.ERROR
    basic: bool = False
    """A fault of syntax or names, which is reported even with verification off."""
    milder_than: str = ""
    """For a warning, the error that says the same where XLA does refuse the fault, and then replaces it."""
    once: bool = False
    """Only its first finding in a module is shown."""

    def __post_init__(self) -> None:
        CODES.setdefault(self.name, self)


CODES: dict[str, Code] = {}

INTERNAL_ERROR = Code(
    "internal-error",
    "A rule of hlo-lsp, or of a plug-in, raised an exception. The other results stand; please report it.",
    severity=Severity.WARNING,
    basic=True,
)
