"""Is it valid? And if not, since which pass, and from which line of Python?"""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from hlo_lsp.analysis.provenance.sources import Source
from hlo_lsp.document.diagnostics import NOT_CHECKED
from hlo_lsp.document.files import read_text
from hlo_lsp.inputs.context import outcome_of
from hlo_lsp.inputs.dumps.first_invalid import first_invalid
from hlo_lsp.inputs.dumps.quotes import find_quotes, named_by_kind, quotes_in
from hlo_lsp.inputs.messages.buffers import quoted_at
from hlo_lsp.inputs.messages.outcome import Error
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.reports.diagnostics import Diagnostic, diagnostic_in
from hlo_lsp.reports.rows import SourceRow, source_row, source_row_of
from hlo_lsp.text.regions.region import Nature
from hlo_lsp.text.wording import count
from hlo_lsp.verify.names import DEFINED_ELSEWHERE

MOST_ERRORS = 3

_UNCHECKED = (DEFINED_ELSEWHERE, NOT_CHECKED)


class Culprits(NamedTuple):
    """The instructions at fault: sentences about where they come from, and their lines of Python."""

    sentences: list[str]
    sources: list[SourceRow]


class Faults(NamedTuple):
    verdict: str
    """The words follow "is"."""
    errors: list[Diagnostic]
    culprits: Culprits
    lines: Sequence[str]


def faults_of(subject: Subject) -> Faults | None:
    """Returns the errors as `check` finds them; but of a dump, those of the first dump that has any."""
    errors = subject.document.errors()
    if region := subject.named:
        errors = [each for each in errors if 0 <= each.range.start.line - region.first_line < len(region.lines)]
    if not errors:
        return None
    if len(dumps := subject.earlier_dumps) > 1:
        from hlo_lsp.reports.passes import verdict_report  # A valid module is explained sooner without it.

        invalid = first_invalid(dumps, subject.document.settings, read_text)
        report = verdict_report("", dumps, invalid)
        if invalid and (first := report.first_invalid):
            suspects = first.instructions[:MOST_ERRORS]
            pasts = [line for suspect in suspects for line in suspect.past()]
            culprits = Culprits(pasts, [suspect.source for suspect in suspects if suspect.source])
            return Faults(report.verdict, first.diagnostics, culprits, invalid.document.lines)
    culprits = _culprits(_sources([error.violation.node for error in errors if error.violation]))
    rows = [diagnostic_in(subject.path, error) for error in errors]
    verdict = f"invalid, with {count(len(errors), 'error')}" if subject.document.regions else "not HLO text"
    return Faults(verdict, rows, culprits, subject.document.lines)


def named_in(error: Error, subject: Subject) -> Culprits:
    """Returns the Python behind the instructions that XLA's error names, or else its custom call or its opcode."""
    quotes, module = quotes_in(error.text)[:MOST_ERRORS], subject.module
    named = [match.line.node for match in find_quotes(quotes, {"": subject.earlier_dumps}, read_text)] if quotes else []
    return _culprits(_created_at(error) or _sources(named or named_by_kind(error.line, module)))


def quoted_in(error: Error) -> Culprits:
    """Returns the Python behind the instructions that an error quotes, from their own metadata."""
    lines = error.text.split("\n")
    starts = ((number, at.start()) for number, line in enumerate(lines) if (at := re.search(r"%[\w.\-]+ = ", line)))
    quoted = (quoted_at(lines, *start)[0] for start in islice(starts, MOST_ERRORS))
    sources = {each.label: source_row(each.source, each.scope) for each in quoted}
    return _culprits(_created_at(error) or sources)


def _created_at(error: Error) -> dict[str, SourceRow | None]:
    """Returns the user's line in the stack that a framework's error gives for the operation at fault."""
    source = Source("", error.operation_stack)
    return {"The operation": source_row(source)} if source.users_frame else {}


def _sources(nodes: Sequence[Node]) -> dict[str, SourceRow | None]:
    return {str(node): source_row_of(node) for node in nodes[:MOST_ERRORS] if isinstance(node, Instruction)}


def _culprits(sources: dict[str, SourceRow | None]) -> Culprits:
    known = {name: source for name, source in sources.items() if source}
    return Culprits([f"{name} is from {source.with_scope}" for name, source in known.items()], list(known.values()))


def validity_of(subject: Subject, *, has_failed: bool) -> tuple[bool | None, str]:
    """Returns whether a module without errors is known to be valid, and the same in words that follow its name."""
    region, dumps = subject.region, subject.earlier_dumps
    is_partly_unchecked = any(violation.code in _UNCHECKED for violation, _ in region.graded())
    if region.module.is_excerpt or is_partly_unchecked or Nature.WINDOW in region.nature or not region.settings.verify:
        return None, "has no errors, as far as it can be checked"
    if has_failed and (error := outcome_of(subject).failure) and error.operation_stack:
        return True, "is valid, but is not what failed: the framework could make no HLO of that"
    if has_failed and dumps and not dumps[-1].name.is_final:
        return True, f"is still valid {dumps[-1].name.when}, where its dumps end"
    return True, "is valid"
