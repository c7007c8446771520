"""A finding, as reports give it."""

from dataclasses import dataclass

from hlo_lsp.reports.terminal import Style, wrapped
from hlo_lsp.reports.values import Located, Source
from hlo_lsp.text.safety import printable


@dataclass(frozen=True)
class Finding(Located):
    code: str
    message: str
    remedy: str
    share: float | None
    """Of the peak, the bytes accessed or the FLOPs, from 0 to 1."""
    cause: Source | None
    """Where in the Python it was asked for, if that is another place than its source."""

    def lines(self, style: Style) -> list[str]:
        """For a terminal."""
        where = f"{self.label}, line {self.line}" if self.label else ""
        return [
            style.paint(self.code, "bold yellow") + printable(where and f" ({where})"),
            *wrapped(self.message, 2),
            *wrapped(f"Remedy: {self.remedy}", 2),
        ]
