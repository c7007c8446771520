"""Whether the figures of a module can be trusted."""

from hlo_lsp.codes import Severity
from hlo_lsp.inputs.subject import Subject

BESIDE_THE_FIGURES = frozenset(
    {
        "illegal-name",
        "inconsistent-sharding",
        "invalid-sharding",
        "invalid-table",
        "sharding-devices",
        "sharding-mismatch",
    }
)
"""Errors in what no figure is counted from."""


def has_telling_errors(subject: Subject) -> bool:
    """With a wrong shape or a wrong operand, a figure may be too high as well as too low."""
    errors = (finding.code.name for finding, severity in subject.region.graded() if severity is Severity.ERROR)
    return not BESIDE_THE_FIGURES.issuperset(errors)
