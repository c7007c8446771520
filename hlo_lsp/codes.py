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
    """The example has the fault. It is a module, or just the instructions of its entry computation."""
    severity: Severity = Severity.ERROR
    basic: bool = False
    """A basic code is for a fault of syntax or names, and is reported even with verification off."""
    milder_than: str = ""
    """A warning may name the error that says the same where XLA does refuse the fault, and that then replaces it."""
    once: bool = False
    """If this is set, only the code's first violation in a module is shown."""

    def __post_init__(self) -> None:
        CODES.setdefault(self.name, self)


CODES: dict[str, Code] = {}

INTERNAL_ERROR = Code(
    "internal-error",
    "A rule of hlo-lsp, or of a plug-in, raised an exception. The other results stand; please report it.",
    severity=Severity.WARNING,
    basic=True,
)
