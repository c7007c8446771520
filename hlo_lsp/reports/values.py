"""Instructions, values and lines of Python, as every report names them."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass

from hlo_lsp.analysis import sources
from hlo_lsp.analysis.op_names import pytree_path
from hlo_lsp.analysis.sources import LIBRARY_FOLDER, Frame, is_in_library
from hlo_lsp.reports.report import Place
from hlo_lsp.syntax.statements import display
from hlo_lsp.text.wording import shorten

_LAYOUT = re.compile(r"\{[^{}]*\}")
_SHORT_PATH = 40


def relative_path(file: str) -> str:
    """From the current folder, if it lies within that."""
    with suppress(OSError):
        return file.removeprefix(os.getcwd() + os.sep)
    return file


def short_path(file: str) -> str:
    """From a package's name, or from the current folder, or else its last two parts where it is long."""
    if found := LIBRARY_FOLDER.match(file):
        return file[found.end() :]
    if (relative := relative_path(file)) != file:
        return relative
    parts = re.split(r"[/\\]", file)
    return "/".join(["...", *parts[-2:]]) if len(file) > _SHORT_PATH and len(parts) > 3 else file


def frame_text(frame: Frame) -> str:
    return shorten(str(frame._replace(file=short_path(frame.file))), 300)


@dataclass(frozen=True)
class Source:
    op_name: str
    stack: list[Frame]
    """The innermost frame first."""
    scope: str | None = None
    """Its names, joined by slashes."""

    @property
    def frame(self) -> Frame | None:
        return sources.Source(self.op_name, tuple(self.stack)).frame

    def __str__(self) -> str:
        """The user's line of Python; or else the scope, a library's line, or the framework's name for the operation."""
        frame = self.frame
        if frame and not (self.scope and is_in_library(frame.file)):
            return frame_text(frame)
        is_argument = self.scope == "/".join(pytree_path(self.op_name))
        return shorten(self.op_name if is_argument else self.scope or self.op_name, 300)

    @property
    def with_scope(self) -> str:
        """`model.py:12 in attend (encoder/attention)`."""
        text, scope = str(self), shorten(self.scope or "", 300)
        return text if scope in ("", text) or not self.stack else f"{text} ({scope})"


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
        return frame_text(Frame(self.file, self.line or 0, self.function or "")) if self.file else ""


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
