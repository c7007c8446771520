"""Why, and what to change? The findings of a module."""

from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.findings import Finding


def findings_of(subject: Subject) -> list[Finding]:
    """The weightiest first."""
    return []
