"""The Python API, for notebooks and tests. `hlo_lsp` fetches its names from here; see docs/python.md."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Protocol, TypeAlias, TypedDict, Unpack, runtime_checkable

from hlo_lsp.analysis.provenance.grouping import By
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.choice import choose, choose_counterpart
from hlo_lsp.inputs.dumps.allocations import Allocation
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.graph import Computation, Instruction, Module, Node, instructions_with
from hlo_lsp.reports.cost.report import CostReport, cost_report
from hlo_lsp.reports.diagnostics import Diagnostic, diagnostic_in
from hlo_lsp.reports.diff.report import DiffReport, diff_report
from hlo_lsp.reports.explain.report import ExplainReport, explain_report
from hlo_lsp.reports.memory.report import MemoryReport, memory_report
from hlo_lsp.text.safety import printable

__all__ = [
    "CostReport",
    "Diagnostic",
    "DiffReport",
    "ExplainReport",
    "Loadable",
    "MemoryReport",
    "NoAnswer",
    "ParsedModule",
    "UnreadableFile",
    "cost",
    "diff",
    "explain",
    "load",
    "memory",
    "parse",
    "read",
]


class Keywords(TypedDict, total=False):
    target: str
    layout_sensitive: bool | None
    allow_mixed_precision: bool | None
    allow_unbounded_dynamism: bool | None
    verify: bool
    rules: Mapping[str, str]
    max_diagnostics: int
    embedded: bool
    jax_python: str


class ParsedModule:
    """A text with its diagnostics. Of several modules in it, the questions are about the first whole one."""

    def __init__(self, subject: Subject) -> None:
        self.subject, self.document = subject, subject.document
        self._regions = [subject.named] if subject.named else subject.document.regions

    def __repr__(self) -> str:
        instructions = sum(len(each.instructions()) for graph in self._graphs for each in graph.all_computations())
        return f"<HLO {printable(self.document.path)}: {instructions:,} instructions, {len(self.errors):,} errors>"

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """Returns the diagnostics of the whole text, in its order."""
        return [diagnostic_in(self.document.path, found) for found in self.document.diagnostics()]

    @property
    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error"]

    @property
    def modules(self) -> list["ParsedModule"]:
        """Returns a `ParsedModule` for each module or excerpt in the text."""
        return [ParsedModule(replace(self.subject, named=region)) for region in self._regions]

    @property
    def region(self) -> LiveRegion:
        """Returns the region that the questions are about. Raises `NoAnswer` where the text holds no HLO."""
        # A text of nothing but comments has a graph, though no question can be asked of it.
        return self._regions[0] if len(self._regions) == 1 else self.subject.region

    @property
    def graph(self) -> Module:
        """Returns the very object that a plug-in's rules see."""
        return self.region.module

    def entry(self) -> Computation | None:
        return self.graph.entry() if self._regions else None

    def computations(self) -> Sequence[Computation]:
        return self.graph.computations() if self._regions else ()

    def computation_named(self, name: str) -> Computation | None:
        return self.graph.computation_named(name) if self._regions else None

    def with_opcode(self, *opcodes: str) -> list[Instruction]:
        """Searches every module of the text for the opcodes, so that a test for absence overlooks none."""
        return instructions_with(opcodes, self._graphs)

    def line_of(self, node: Node) -> int:
        region = next(region for region in self._regions if region.module is node.computation.module)
        return region.range_of(node).start.line + 1

    @property
    def _graphs(self) -> list[Module]:
        return [region.module for region in self._regions]


def parse(text: str, *, path: str = "<string>", **settings: Unpack[Keywords]) -> ParsedModule:
    """Parses a text, and never raises on bad HLO. `path` names it in diagnostics, and counts as a file's name would."""
    if not isinstance(text, str):
        raise TypeError(f"parse takes HLO text, not {type(text).__name__}; read takes a path")
    return ParsedModule(Subject(Document(text, path, Settings(**settings)), python_expression="module"))


def read(path: str | os.PathLike[str], **settings: Unpack[Keywords]) -> ParsedModule:
    """Parses a file. Raises `UnreadableFile` if it is missing or is not text."""
    return parse(read_text(Path(path)), path=os.fspath(path), **settings)


@runtime_checkable
class _Compiled(Protocol):
    """JAX's stages are known by their methods, so that JAX need not be imported."""

    def as_text(self) -> str | None: ...


@runtime_checkable
class _Lowered(Protocol):
    def as_text(self, dialect: str, *, debug_info: bool) -> str: ...

    def compile(self) -> object: ...


Loadable: TypeAlias = ParsedModule | _Lowered | _Compiled | str | os.PathLike[str]


def load(given: Loadable, *, module: str = "", **settings: Unpack[Keywords]) -> ParsedModule:
    """Loads JAX's `Lowered` or `Compiled`, a text, or the path of anything that the commands take.

    `module` names one of several, as `--module` does. A string with a line break, `{` or ` = ` is a text.
    """
    if not isinstance(given, ParsedModule):
        return ParsedModule(_subject(given, Settings(**settings), module))
    if settings:
        raise TypeError("a ParsedModule keeps the settings with which it was loaded; load its text or path again")
    return ParsedModule(replace(given.subject, named=choose(given.document, name=module).named)) if module else given


def _subject(given: object, settings: Settings, name: str = "", like: Subject | None = None) -> Subject:
    # Equinox wraps JAX's stages.
    given = getattr(given, "lowered", None) or getattr(given, "compiled", given)
    source, expression = _document_or_path(given, settings)
    subject = choose_counterpart(source, settings, like) if like else choose(source, settings, name=name)
    if name:
        expression = f"hlo_lsp.load({expression}, module={name!r})"
    return replace(subject, python_expression=expression, compiled_allocation=_allocation_of(given))


def _document_or_path(given: object, settings: Settings) -> tuple[Document | str | os.PathLike[str], str]:
    """Returns what is to be read, and how a next step is to write it in a call."""
    match given:
        case str() if not given or (any(sign in given for sign in ("\n", "{", " = ")) and not os.path.exists(given)):
            return Document(given, "<string>", settings), "text"
        case str() | os.PathLike():
            return given, repr(os.fspath(given))
        case _Lowered():
            return Document(given.as_text("hlo", debug_info=True), "<lowered>", settings), "lowered"
        case _Compiled():
            if (text := given.as_text()) is None:
                raise NoAnswer("this backend gives no text of a Compiled; its Lowered will do")
            return Document(text, "<compiled>", settings), "compiled"
    hint = "; call its lower() first" if hasattr(given, "lower") and not isinstance(given, bytes | bytearray) else ""
    wanted = "JAX's Lowered or Compiled, HLO or StableHLO text, a path or a ParsedModule"
    raise TypeError(f"hlo-lsp takes {wanted}, not {type(given).__name__}{hint}")


def _allocation_of(given: object) -> Allocation | None:
    if not (hasattr(given, "memory_analysis") and (sizes := given.memory_analysis())):
        return None
    held = sizes.argument_size_in_bytes + sizes.output_size_in_bytes - sizes.alias_size_in_bytes
    return Allocation(held + sizes.temp_size_in_bytes)


def explain(
    module: Loadable, *, message: str | os.PathLike[str] | None = None, device_memory: int | None = None
) -> ExplainReport:
    """Says whether a module is valid and fits, and what is wasteful in it."""
    return explain_report(load(module).subject, message=_path(message), device_memory=device_memory)


def memory(
    module: Loadable,
    *,
    by: By | None = None,
    depth: int | None = None,
    max_peak: int | None = None,
    device_memory: int | None = None,
) -> MemoryReport:
    """Counts what a module needs, and what is live at its peak."""
    return memory_report(load(module).subject, by=by, depth=depth, max_peak=max_peak, device_memory=device_memory)


def cost(
    module: Loadable,
    *,
    by: By | None = None,
    depth: int | None = None,
    loops_once: bool = False,
    profile: str | os.PathLike[str] | None = None,
) -> CostReport:
    """Counts FLOPs, bytes accessed and collectives, and with a profile gives the times."""
    return cost_report(load(module).subject, by=by, depth=depth, loops_once=loops_once, profile=_path(profile))


def diff(old: Loadable, new: Loadable, *, by: By | None = None, depth: int | None = None) -> DiffReport:
    """Says what differs between two modules, whatever their names and order."""
    first = load(old).subject
    second = new.subject if isinstance(new, ParsedModule) else _subject(new, Settings(), like=first)
    return diff_report(first, second, by=by, depth=depth)


def _path(given: str | os.PathLike[str] | None) -> Path | None:
    return Path(given) if given else None
