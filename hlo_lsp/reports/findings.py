"""A finding, as reports give it."""

import textwrap
from dataclasses import dataclass

from hlo_lsp.reports.terminal import Style
from hlo_lsp.reports.values import Located, Source
from hlo_lsp.text.safety import printable

_WIDTH = 116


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
            *_indented(self.message),
            *_indented(f"Remedy: {self.remedy}"),
        ]


def _indented(text: str) -> list[str]:
    """A path stays in one piece, so that a terminal can make a link of it."""
    return [
        f"  {line}" for line in textwrap.wrap(printable(text), _WIDTH, break_long_words=False, break_on_hyphens=False)
    ]
