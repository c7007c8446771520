"""Which pass? The first that left a module invalid, those that touched an instruction, and what each changed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hlo_lsp.analysis.matching.changes import Difference
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import read_text
from hlo_lsp.document.loading import Reclaimer
from hlo_lsp.document.settings import Settings
from hlo_lsp.dumps import history
from hlo_lsp.dumps.first_invalid import InvalidDump, suspects
from hlo_lsp.dumps.folder import Dump, has_passes
from hlo_lsp.dumps.messages import QuoteMatch
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.questions.diff import Comparison, change_rows, opcode_steps
from hlo_lsp.questions.places import located_at
from hlo_lsp.reports.diagnostics import diagnostic_in
from hlo_lsp.reports.passes import (
    MOST_ERRORS,
    Event,
    HistoryReport,
    InvalidPass,
    Pass,
    PassChanges,
    QuoteReport,
    Suspect,
    VerdictReport,
)
from hlo_lsp.reports.report import Place
from hlo_lsp.text.dump_names import PIPELINE_START


def verdict_report(module: str, dumps: list[Dump], invalid: InvalidDump | None) -> VerdictReport:
    if not invalid:
        return VerdictReport(module, len(dumps), True, None, _all_valid(dumps))
    path = str(invalid.dump.path)
    involved = suspects(invalid._replace(errors=invalid.errors[:MOST_ERRORS]), dumps, read_text)
    first = InvalidPass(
        **vars(_pass(invalid.dump)),
        from_start=invalid.dump is dumps[0],
        diagnostics=[diagnostic_in(path, error) for error in invalid.errors],
        instructions=[
            Suspect(**vars(located_at(Place.of(path, region.range_of(node)), node)), history=_events(events))
            for region, node, events in involved
        ],
        lines=invalid.document.lines,
    )
    return VerdictReport(module, len(dumps), False, first, _blame(dumps, invalid.dump))


def _all_valid(dumps: list[Dump]) -> str:
    valid = f"valid in all {len(dumps)} dumps" if len(dumps) > 1 else "valid in its one dump"
    if dumps[-1].name.step is None:
        return valid
    # A pass that fails, rather than giving an invalid module, leaves no dump.
    return f"{valid}, but they end {when(dumps[-1])}; if the compilation failed, it was later"


def _blame(dumps: list[Dump], dump: Dump) -> str:
    if not (place := dumps.index(dump)):
        since = "before any pass ran" if dump.name.is_input else f"in its first dump, {when(dump)}"
        return f"invalid from the start, {since}"
    return f"first invalid {when(dump)}" + (f" (dump {place + 1} of {len(dumps)})" if has_passes(dumps) else "")


def history_report(module: str, name: str, events: list[history.Event]) -> HistoryReport:
    return HistoryReport(module, name, _events(events))


def quote_report(match: QuoteMatch) -> QuoteReport:
    quote, module, line, events = match
    found = located_at(Place.of(str(line.file.dump.path), line.range), line.node)
    return QuoteReport(**vars(replace(found, name=quote.name)), module=module, history=_events(events))


def changes_by_pass(pairs: Sequence[tuple[Dump, Dump]]) -> Iterator[PassChanges | None]:
    """For each dump and the next. None for a pass that changed nothing."""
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
        **vars(_pass(dump)),
        added=kinds["added"],
        removed=kinds["removed"],
        changed=kinds["changed"],
        unchanged=difference.unchanged,
        changes=change_rows(Comparison(old, new, difference)),
        opcodes=opcode_steps(old.module, new.module),
    )


def _events(events: list[history.Event]) -> list[Event]:
    return [
        Event(**vars(_pass(dump)) | vars(Place.of(str(dump.path), where)), kind=kind, change=change)
        for dump, where, kind, change in events
    ]


def _pass(dump: Dump) -> Pass:
    return Pass(dump.name.label, dump.name.pipeline or None, dump.name.step, str(dump.path), when(dump))


def when(dump: Dump) -> str:
    name = dump.name
    if name.step is None:
        return f"in {name.label}"
    if name.outer_pass and name.last_pass != PIPELINE_START:
        return f"during pass {name.outer_pass}, after {name.last_pass} of {name.pipeline}"
    if name.last_pass == PIPELINE_START and not name.outer_pass:
        return f"at the {name.label}"
    return f"during pass {name.label}" if name.is_inside_pass else f"after pass {name.label} of {name.pipeline}"
