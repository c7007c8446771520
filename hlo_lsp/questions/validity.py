"""Is it valid? And if not, since which pass, and from which line of Python?"""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.analysis.memory.oom_buffers import quoted_at
from hlo_lsp.codes import Severity
from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.dumps.first_invalid import first_invalid
from hlo_lsp.dumps.folder import Dump, series_of
from hlo_lsp.dumps.messages import find_quotes, quotes_in
from hlo_lsp.dumps.outcome import Error
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.questions.out_of_memory import listed_buffer
from hlo_lsp.questions.passes import verdict_report
from hlo_lsp.questions.places import origin_of
from hlo_lsp.reports.diagnostics import Diagnostic, diagnostic_in
from hlo_lsp.reports.explain import MOST_ERRORS
from hlo_lsp.text.wording import count


class Faults(NamedTuple):
    verdict: str
    """It follows "is"."""
    errors: list[Diagnostic]
    origins: list[str]
    lines: Sequence[str]


def faults_of(subject: Subject) -> Faults | None:
    """As `check` finds them; but of a dump, those of the first dump that has any."""
    errors = [each for each in subject.document.diagnostics() if each.severity is Severity.ERROR]
    if region := subject.named:
        errors = [each for each in errors if 0 <= each.range.start.line - region.first_line < len(region.lines)]
    if not errors:
        return None
    if len(dumps := dumps_up_to(subject)) > 1:
        report = verdict_report("", dumps, first_invalid(dumps, subject.document.settings, read_text))
        if first := report.first_invalid:
            pasts = [line for suspect in first.instructions[:MOST_ERRORS] for line in suspect.past()]
            return Faults(report.verdict, first.diagnostics, pasts, first.lines)
    origins = _origins([error.finding.node for error in errors if error.finding])
    rows = [diagnostic_in(subject.path, error) for error in errors]
    verdict = f"invalid, with {count(len(errors), 'error')}" if subject.document.regions else "not HLO text"
    return Faults(verdict, rows, origins, subject.document.lines)


def dumps_up_to(subject: Subject) -> list[Dump]:
    """The earlier dumps of its module, and its own."""
    with suppress(NoAnswer, UnreadableFile):
        dumps, place = series_of(Path(subject.path))
        return dumps[: place + 1]
    return []


def named_in(error: Error, subject: Subject) -> list[str]:
    """The Python behind the instructions that XLA's error names; or else behind its custom call or its opcode."""
    quotes, module = quotes_in(error.text)[:MOST_ERRORS], subject.module
    named = [match.line.node for match in find_quotes(quotes, {"": dumps_up_to(subject)}, read_text)] if quotes else []
    words = set(re.findall(r"[\w$]+", error.line))
    calls = [
        call for call in module.with_opcode("custom-call") if call.attributes.get("custom_call_target", str) in words
    ]
    kinds = [each for opcode in re.findall(r"`([a-z\-]+)`", error.line) for each in module.with_opcode(opcode)]
    return _origins(named or calls or kinds)


def quoted_in(error: Error) -> list[str]:
    """The same without any dumps, from the metadata in the error itself."""
    lines = error.text.split("\n")
    starts = ((number, at.start()) for number, line in enumerate(lines) if (at := re.search(r"%[\w.\-]+ = ", line)))
    quoted = (listed_buffer("", quoted_at(lines, *start)[0]) for start in islice(starts, MOST_ERRORS))
    return list(dict.fromkeys(f"{each.label} is from {each.source.with_scope}" for each in quoted if each.source))


def _origins(nodes: Sequence[Node]) -> list[str]:
    sources = ((node, origin_of(node)) for node in nodes[:MOST_ERRORS] if isinstance(node, Instruction))
    return list(dict.fromkeys(f"{node} is from {source.with_scope}" for node, source in sources if source))
