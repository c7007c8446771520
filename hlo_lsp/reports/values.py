"""Instructions, values and lines of Python, as every report names them."""

import re
from dataclasses import dataclass

from hlo_lsp.analysis import sources
from hlo_lsp.analysis.sources import Frame
from hlo_lsp.reports.report import Place
from hlo_lsp.syntax.statements import display
from hlo_lsp.text.wording import shorten

_LAYOUT = re.compile(r"\{[^{}]*\}")


@dataclass(frozen=True)
class Source:
    op_name: str
    stack: list[Frame]
    """The innermost frame first."""

    @property
    def frame(self) -> Frame | None:
        return sources.Source(self.op_name, tuple(self.stack)).frame

    def __str__(self) -> str:
        """The line of Python, or else the framework's name for the operation."""
        return shorten(str(self.frame or self.op_name), 300)


@dataclass(frozen=True)
class Line:
    """Of Python. What has no source shares one whose `file` is None."""

    file: str | None
    line: int | None
    function: str | None

    @staticmethod
    def of(frame: Frame | None) -> "Line":
        return Line(*frame) if frame else Line(None, None, None)

    def __str__(self) -> str:
        return shorten(str(Frame(self.file, self.line or 0, self.function or "")), 300) if self.file else ""


@dataclass(frozen=True)
class Located(Place):
    """An instruction. A module's header, and text that does not parse, have no name."""

    name: str | None
    computation: str | None
    source: Source | None

    @property
    def label(self) -> str:
        return "" if self.name is None else shorten(display(self.name), 40)

    @property
    def origin(self) -> str:
        return str(self.source or "")


@dataclass(frozen=True)
class Value(Located):
    """An instruction's result, or a part of it. What is unknown is None."""

    opcode: str | None
    shape: str | None
    bytes: int | None
    padding_bytes: int | None

    @property
    def short_shape(self) -> str:
        return shorten(_LAYOUT.sub("", self.shape), 40) if self.shape else "?"
