"""The Python API, for notebooks and tests. `hlo_lsp` fetches its names from here; see docs/python.md."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, update_wrapper
from pathlib import Path
from typing import Concatenate, ParamSpec, Protocol, TypeAlias, TypedDict, TypeVar, Unpack, runtime_checkable

from hlo_lsp.document.document import Document
from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.choice import choose, choose_namesake
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.graph import Computation, Instruction, Module, Node, instructions_with
from hlo_lsp.questions.cost import cost_report
from hlo_lsp.questions.diff import diff_report
from hlo_lsp.questions.explain import explain_report
from hlo_lsp.questions.memory import memory_report
from hlo_lsp.reports.cost import CostReport
from hlo_lsp.reports.diagnostics import Diagnostic, diagnostic_in
from hlo_lsp.reports.diff import DiffReport
from hlo_lsp.reports.explain import ExplainReport
from hlo_lsp.reports.memory import MemoryReport
from hlo_lsp.text.safety import printable

F = TypeVar("F", bound=Callable[..., object])
P = ParamSpec("P")
R_co = TypeVar("R_co", covariant=True)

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
        instructions = sum(len(scope.instructions()) for graph in self._graphs for scope in graph.scopes())
        return f"<HLO {printable(self.document.path)}: {instructions:,} instructions, {len(self.errors):,} errors>"

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """Those of the whole text, in its order."""
        return [diagnostic_in(self.document.path, found) for found in self.document.diagnostics()]

    @property
    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error"]

    @property
    def modules(self) -> list["ParsedModule"]:
        """One for each module or excerpt in the text."""
        return [ParsedModule(replace(self.subject, named=region)) for region in self._regions]

    @property
    def region(self) -> LiveRegion:
        """Raises `NoAnswer` where the text holds no HLO."""
        # A text of nothing but comments has a graph, though no question can be asked of it.
        return self._regions[0] if len(self._regions) == 1 else self.subject.region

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


def parse(text: str, *, path: str = "<string>", **settings: Unpack[Keywords]) -> ParsedModule:
    """Never raises on bad HLO. `path` names the text in diagnostics, and counts as a file's name would."""
    if not isinstance(text, str):
        raise TypeError(f"parse takes HLO text, not {type(text).__name__}; read takes a path")
    return ParsedModule(Subject(Document(text, path, Settings(**settings))))


def read(path: str | os.PathLike[str], **settings: Unpack[Keywords]) -> ParsedModule:
    """Raises `UnreadableFile` for a file that is missing or is not text."""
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
    """From JAX's `Lowered` or `Compiled`, a text, or the path of anything that the commands take.

    `module` names one of several, as `--module` does. A string with a line break, `{` or ` = ` is a text.
    """
    if not isinstance(given, ParsedModule):
        chosen = Settings(**settings)
        return ParsedModule(choose(_document_or_path(given, chosen), chosen, name=module))
    if settings:
        raise TypeError("a ParsedModule keeps the settings with which it was loaded; load its text or path again")
    return ParsedModule(replace(given.subject, named=choose(given.document, name=module).named)) if module else given


def _document_or_path(given: object, settings: Settings) -> Document | str | os.PathLike[str]:
    match given:
        case str() if not given or (any(sign in given for sign in ("\n", "{", " = ")) and not os.path.exists(given)):
            return Document(given, "<string>", settings)
        case str() | os.PathLike():
            return given
        case _Lowered():
            return Document(given.as_text("hlo", debug_info=True), "<lowered>", settings)
        case _Compiled():
            if (text := given.as_text()) is None:
                raise NoAnswer("this backend gives no text of a Compiled; its Lowered will do")
            return Document(text, "<compiled>", settings)
    hint = "; call its lower() first" if hasattr(given, "lower") and not isinstance(given, bytes | bytearray) else ""
    wanted = "JAX's Lowered or Compiled, HLO or StableHLO text, a path or a ParsedModule"
    raise TypeError(f"hlo-lsp takes {wanted}, not {type(given).__name__}{hint}")


class _OnOne(Protocol[P, R_co]):
    def __call__(self, module: Loadable, *args: P.args, **options: P.kwargs) -> R_co: ...


class _OnTwo(Protocol[P, R_co]):
    def __call__(self, old: Loadable, new: Loadable, *args: P.args, **options: P.kwargs) -> R_co: ...


def _published(question: Callable[..., object]) -> Callable[[F], F]:
    """Gives a function the question's signature and help, and the name by which `pickle` finds it here."""

    def publish(ask: F) -> F:
        update_wrapper(ask, question, assigned=["__doc__"])
        ask.__name__ = ask.__qualname__ = question.__name__.removesuffix("_report")
        return ask

    return publish


def _on_one(question: Callable[Concatenate[Subject, P], R_co]) -> _OnOne[P, R_co]:
    @_published(question)
    def ask(module: Loadable, *args: P.args, **options: P.kwargs) -> R_co:
        return question(load(module).subject, *args, **options)

    return ask


def _on_two(question: Callable[Concatenate[Subject, Subject, P], R_co]) -> _OnTwo[P, R_co]:
    @_published(question)
    def ask(old: Loadable, new: Loadable, *args: P.args, **options: P.kwargs) -> R_co:
        first, settings = load(old).subject, Settings()
        if isinstance(new, ParsedModule):
            return question(first, new.subject, *args, **options)
        return question(first, choose_namesake(_document_or_path(new, settings), settings, first), *args, **options)

    return ask


memory = _on_one(memory_report)
cost = _on_one(cost_report)
explain = _on_one(explain_report)
diff = _on_two(diff_report)
