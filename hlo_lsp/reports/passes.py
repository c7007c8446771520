"""Which pass? The first that left a module invalid, those that touched an instruction, and what each changed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

from hlo_lsp.analysis.matching.changes import Difference
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import read_text
from hlo_lsp.document.loading import Reclaimer
from hlo_lsp.document.settings import Settings
from hlo_lsp.inputs.dumps import history
from hlo_lsp.inputs.dumps.first_invalid import InvalidDump, suspects
from hlo_lsp.inputs.dumps.folder import Dump, has_passes
from hlo_lsp.inputs.dumps.quotes import QuoteMatch
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.diagnostics import Diagnostic, diagnostic_in
from hlo_lsp.reports.diff.changes import (
    Change,
    Comparison,
    OpcodeStep,
    change_rows,
    opcode_steps,
    opcode_steps_text,
    tally,
)
from hlo_lsp.reports.report import Location, Report, location
from hlo_lsp.reports.rows import InstructionRow, instruction_fields_at
from hlo_lsp.reports.terminal import Style, paragraph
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
    when: str
    """The words are such as `after pass algsimp of simplification`."""


class _PassFields(TypedDict):
    pass_: str
    pipeline: str | None
    step: int | None
    path: str
    when: str


@dataclass(frozen=True)
class Event(Location, Pass):
    kind: Literal["present", "created", "changed", "removed"]
    change: str


@dataclass(frozen=True)
class Suspect(InstructionRow):
    """An instruction that an error involves."""

    history: list[Event]

    def past(self) -> Iterator[str]:
        if births := [event for event in self.history if event.kind in ("present", "created")]:
            born = "is there from the start" if births[-1].kind == "present" else f"first appeared {births[-1].when}"
            yield f"{self.label} {born}"
            if (last := self.history[-1]).kind == "changed":
                yield f"  last changed {last.when}: {last.change}"
            if self.source_text:
                yield f"  from {self.source_text}"


@dataclass(frozen=True)
class InvalidPass(Pass):
    from_start: bool
    diagnostics: list[Diagnostic]
    instructions: list[Suspect]
    _lines: Sequence[str]

    def sections(self, style: Style) -> Iterator[str]:
        yield from (error.in_context(self._lines, style) for error in self.diagnostics[:MOST_ERRORS])
        if (more := len(self.diagnostics) - MOST_ERRORS) > 0:
            yield f"That file has {count(more, 'more error')}; hlo-lsp check lists them."
        yield from paragraph(line for suspect in self.instructions for line in suspect.past())


@dataclass(frozen=True, repr=False)
class VerdictReport(Report):
    module: str
    dumps: int
    valid: bool
    first_invalid: InvalidPass | None
    verdict: str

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
class QuoteReport(HistoryReport, InstructionRow):
    """The history of an instruction that one of XLA's errors quotes."""

    def _title(self) -> list[str]:
        return [*super()._title(), f"  from {self.source_text or 'no known line of Python'}"]


@dataclass(frozen=True)
class PassChanges(Pass):
    added: int
    removed: int
    changed: int
    unchanged: int
    changes: list[Change]
    opcodes: list[OpcodeStep]

    def __str__(self) -> str:
        steps = f" ({opcode_steps_text(self.opcodes)})" if self.opcodes else ""
        return (
            printable(f"  {self.pass_}: {tally(self.added, self.removed, self.changed)}{steps}")
            + "\n"
            + printable(f"      {self.path}")
        )


@dataclass(frozen=True)
class ModuleChanges:
    """What each pass changed in a module. Its text is printed pass by pass, as soon as each is known."""

    module: str
    dumps: int
    passes: list[PassChanges]


def verdict_report(module: str, dumps: list[Dump], invalid: InvalidDump | None) -> VerdictReport:
    if not invalid:
        return VerdictReport(module, len(dumps), True, None, _all_valid(dumps))
    path = str(invalid.dump.path)
    involved = suspects(invalid._replace(errors=invalid.errors[:MOST_ERRORS]), dumps, read_text)
    first = InvalidPass(
        **_pass(invalid.dump),
        from_start=invalid.dump is dumps[0],
        diagnostics=[diagnostic_in(path, error) for error in invalid.errors],
        instructions=[
            Suspect(**instruction_fields_at(location(path, region.range_of(node)), node), history=_events(events))
            for region, node, events in involved
        ],
        _lines=invalid.document.lines,
    )
    return VerdictReport(module, len(dumps), False, first, _blame(dumps, invalid.dump))


def _all_valid(dumps: list[Dump]) -> str:
    valid = f"valid in all {len(dumps)} dumps" if len(dumps) > 1 else "valid in its one dump"
    if dumps[-1].name.step is None:
        return valid
    # A pass that fails, rather than giving an invalid module, leaves no dump.
    return f"{valid}, but they end {dumps[-1].name.when}; if the compilation failed, it was later"


def _blame(dumps: list[Dump], dump: Dump) -> str:
    if not (place := dumps.index(dump)):
        since = "before any pass ran" if dump.name.is_input else f"in its first dump, {dump.name.when}"
        return f"invalid from the start, {since}"
    return f"first invalid {dump.name.when}" + (f" (dump {place + 1} of {len(dumps)})" if has_passes(dumps) else "")


def history_report(module: str, name: str, events: list[history.Event]) -> HistoryReport:
    return HistoryReport(module, name, _events(events))


def quote_report(match: QuoteMatch) -> QuoteReport:
    quote, module, line, events = match
    fields = instruction_fields_at(location(str(line.file.dump.path), line.range), line.node)
    fields["name"] = quote.name
    return QuoteReport(**fields, module=module, history=_events(events))


def changes_by_pass(pairs: Sequence[tuple[Dump, Dump]]) -> Iterator[PassChanges | None]:
    """Yields the changes between each dump and the next, or None for a pass that changed nothing."""
    last: tuple[str, Subject] | None = None
    reclaimer = Reclaimer()
    for earlier, later in pairs:
        before, after = read_text(earlier.path), read_text(later.path)
        if before == after:
            yield None
            continue
        with reclaimer.loading(after):
            old = last[1] if last and last[0] == before else _unverified(before, earlier)
            old.document.path, last = str(earlier.path), (after, _unverified(after, later))
            changes = _changes(later, old, last[1])
        yield changes


def _unverified(text: str, dump: Dump) -> Subject:
    return Subject(Document(text, str(dump.path), Settings(verify=False)))


def _changes(dump: Dump, old: Subject, new: Subject) -> PassChanges | None:
    difference = Difference.between(old.module, new.module)
    if not (kinds := Counter(change.kind for change in difference.changes)):
        return None
    return PassChanges(
        **_pass(dump),
        added=kinds["added"],
        removed=kinds["removed"],
        changed=kinds["changed"],
        unchanged=difference.unchanged,
        changes=change_rows(Comparison(old, new, difference)),
        opcodes=opcode_steps(old.module, new.module),
    )


def _events(events: list[history.Event]) -> list[Event]:
    return [
        Event(
            **location(str(dump.path), where),
            pass_=dump.name.label,
            pipeline=dump.name.pipeline or None,
            step=dump.name.step,
            when=dump.name.when,
            kind=kind,
            change=change,
        )
        for dump, where, kind, change in events
    ]


def _pass(dump: Dump) -> _PassFields:
    name = dump.name
    return _PassFields(
        pass_=name.label, pipeline=name.pipeline or None, step=name.step, path=str(dump.path), when=name.when
    )
