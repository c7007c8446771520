"""A finding, as reports give it."""

from dataclasses import dataclass

from hlo_lsp.reports.values import Located, Source


@dataclass(frozen=True)
class Finding(Located):
    code: str
    message: str
    remedy: str
    share: float | None
    """Of the peak, the bytes accessed or the FLOPs, from 0 to 1."""
    cause: Source | None
    """Where in the Python it was asked for, if that is another place than its source."""
