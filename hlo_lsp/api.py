"""The Python API, for notebooks and tests. `hlo_lsp` fetches its names from here; see docs/python.md."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypedDict, Unpack

from hlo_lsp.document.document import Document
from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.graph import Computation, Instruction, Module, Node, instructions_with
from hlo_lsp.reports.cost import CostReport
from hlo_lsp.reports.diff import DiffReport, Side
from hlo_lsp.reports.memory import MemoryReport
from hlo_lsp.reports.results import CostResult, DiffResult, MemoryResult
from hlo_lsp.text.positions import Range

__all__ = ["Diagnostic", "NoAnswer", "ParsedModule", "UnreadableFile", "cost", "diff", "memory", "parse", "read"]


class Keywords(TypedDict, total=False):
    target: str
    layout_sensitive: bool | None
    allow_mixed_precision: bool | None
    allow_unbounded_dynamism: bool | None
    verify: bool
    rules: Mapping[str, str]
    max_diagnostics: int
    embedded: bool


@dataclass(frozen=True)
class Remark:
    """Lines and columns count from 1, and the end is just after the last character."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    message: str


@dataclass(frozen=True)
class Diagnostic(Remark):
    severity: str
    code: str
    related: tuple[Remark, ...]

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}: {self.severity}[{self.code}]: {self.message}"


class ParsedModule:
    """A text with its diagnostics. Of several modules in it, the questions are about the first; see `modules`."""

    def __init__(self, document: Document, regions: Sequence[LiveRegion] | None = None) -> None:
        self.document = document
        self._regions = document.regions if regions is None else regions

    def __repr__(self) -> str:
        instructions = sum(len(scope.instructions()) for graph in self._graphs for scope in graph.scopes())
        return f"<HLO {self.document.path}: {instructions:,} instructions, {len(self.errors):,} errors>"

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """Those of the whole text, in its order."""
        return [
            Diagnostic(
                *self._place(found.range),
                message=found.message,
                severity=found.severity.value,
                code=found.code,
                related=tuple(Remark(*self._place(note.range), note.message) for note in found.related),
            )
            for found in self.document.diagnostics()
        ]

    @property
    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error"]

    @property
    def modules(self) -> list["ParsedModule"]:
        """One for each module or excerpt in the text."""
        return [ParsedModule(self.document, [region]) for region in self._regions]

    @property
    def region(self) -> LiveRegion:
        """Raises `NoAnswer` where the text holds no HLO."""
        if not self._regions:
            raise NoAnswer(next((found.message for found in self.diagnostics), "the text holds no HLO"))
        return self._regions[0]

    @property
    def graph(self) -> Module:
        """The very object that a plug-in's rules see."""
        return self.region.module

    def entry(self) -> Computation | None:
        return self.graph.entry() if self._regions else None

    def computations(self) -> Sequence[Computation]:
        return self.graph.computations() if self._regions else ()

    def computation_named(self, name: str) -> Computation | None:
        return self.graph.computation_named(name) if self._regions else None

    def with_opcode(self, *opcodes: str) -> list[Instruction]:
        """From every module in the text, so that a test for absence overlooks none."""
        return instructions_with(opcodes, self._graphs)

    def line_of(self, node: Node) -> int:
        region = next(region for region in self._regions if region.module is node.computation.module)
        return region.range_of(node).start.line + 1

    @property
    def _graphs(self) -> list[Module]:
        return [region.module for region in self._regions]

    def _place(self, where: Range) -> tuple[str, int, int, int, int]:
        start, end = where
        return self.document.path, start.line + 1, start.column + 1, end.line + 1, end.column + 1


def parse(text: str, *, path: str = "<string>", **settings: Unpack[Keywords]) -> ParsedModule:
    """Never raises on bad HLO. `path` names the text in diagnostics, and counts as a file's name would."""
    if not isinstance(text, str):
        raise TypeError(f"parse takes HLO text, not {type(text).__name__}; read takes a path")
    return ParsedModule(Document(text, path, Settings(**settings)))


def read(path: str | os.PathLike[str], **settings: Unpack[Keywords]) -> ParsedModule:
    """Raises `UnreadableFile` for a file that is missing or is not text."""
    return parse(read_text(Path(path)), path=os.fspath(path), **settings)


def memory(module: ParsedModule) -> MemoryResult:
    """The peak, and what is live there. Raises `NoAnswer` where there is nothing to count."""
    return MemoryResult(MemoryReport(module.document, module.region))


def cost(module: ParsedModule, *, loops_once: bool = False) -> CostResult:
    """FLOPs, bytes accessed and collectives. Raises `NoAnswer` where there is nothing to count."""
    return CostResult(CostReport(module.document, module.region, loops_once=loops_once))


def diff(old: ParsedModule, new: ParsedModule) -> DiffResult:
    """What differs, whatever the names, the order and the metadata. Raises `NoAnswer` where a text holds no HLO."""
    return DiffResult(DiffReport(Side(old.document, old.region), Side(new.document, new.region)))
