"""The reports of `hlo-lsp passes`, each on one module."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from hlo_lsp.reports.diagnostics import Diagnostic
from hlo_lsp.reports.diff import Change, OpcodeStep, opcode_steps, tally
from hlo_lsp.reports.report import Place, Report, TextOnly
from hlo_lsp.reports.terminal import Style, paragraph
from hlo_lsp.reports.values import Located
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import count

MOST_ERRORS = 5


@dataclass(frozen=True)
class Pass:
    """The dump that a pass left."""

    pass_: str
    pipeline: str | None
    step: int | None
    path: str
    when: TextOnly[str]
    """Such as `after pass algsimp of simplification`."""


@dataclass(frozen=True)
class Event(Place, Pass):
    kind: Literal["present", "created", "changed", "removed"]
    change: str


@dataclass(frozen=True)
class Suspect(Located):
    """An instruction that an error involves."""

    history: list[Event]

    def past(self) -> Iterator[str]:
        if births := [event for event in self.history if event.kind in ("present", "created")]:
            born = "is there from the start" if births[-1].kind == "present" else f"first appeared {births[-1].when}"
            yield f"{self.label} {born}"
            if (last := self.history[-1]).kind == "changed":
                yield f"  last changed {last.when}: {last.change}"
            if self.origin:
                yield f"  from {self.origin}"


@dataclass(frozen=True)
class InvalidPass(Pass):
    from_start: bool
    diagnostics: list[Diagnostic]
    instructions: list[Suspect]
    lines: TextOnly[Sequence[str]]

    def sections(self, style: Style) -> Iterator[str]:
        yield from (error.in_context(self.lines, style) for error in self.diagnostics[:MOST_ERRORS])
        if (more := len(self.diagnostics) - MOST_ERRORS) > 0:
            yield f"That file has {count(more, 'more error')}; hlo-lsp check lists them."
        yield from paragraph(line for suspect in self.instructions for line in suspect.past())


@dataclass(frozen=True, repr=False)
class VerdictReport(Report):
    module: str
    dumps: int
    valid: bool
    first_invalid: InvalidPass | None
    verdict: TextOnly[str]

    @property
    def has_failed(self) -> bool:
        return not self.valid

    def sections(self, style: Style) -> Iterator[str]:
        yield printable(f"{self.module}: {self.verdict}")
        yield from self.first_invalid.sections(style) if self.first_invalid else ()


@dataclass(frozen=True, repr=False)
class HistoryReport(Report):
    module: str
    name: str | None
    history: list[Event]

    def sections(self, style: Style) -> Iterator[str]:
        events = ((f"  {each.pass_}: {each.change}", f"      {each.path}:{each.line}") for each in self.history)
        return paragraph([*self._title(), *(line for event in events for line in event)])

    def _title(self) -> list[str]:
        return [f"%{self.name} in {self.module}"]


@dataclass(frozen=True, repr=False)
class QuoteReport(HistoryReport, Located):
    """On an instruction that one of XLA's errors quotes."""

    def _title(self) -> list[str]:
        return [*super()._title(), f"  from {self.origin or 'no known line of Python'}"]


@dataclass(frozen=True)
class PassChanges(Pass):
    added: int
    removed: int
    changed: int
    unchanged: int
    changes: list[Change]
    opcodes: TextOnly[list[OpcodeStep]]

    def __str__(self) -> str:
        steps = f" ({opcode_steps(self.opcodes)})" if self.opcodes else ""
        return printable(f"  {self.pass_}: {tally(vars(self))}{steps}") + "\n" + printable(f"      {self.path}")


@dataclass(frozen=True)
class ModuleChanges:
    """Its text is the module's name and then each pass, printed as soon as it is known."""

    module: str
    dumps: int
    passes: list[PassChanges]
