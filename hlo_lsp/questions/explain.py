"""What is wrong, or wasteful? The question for someone who does not know which to ask."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from hlo_lsp.analysis.memory.oom_buffers import buffers_in
from hlo_lsp.dumps.first_invalid import has_errors
from hlo_lsp.dumps.folder import has_passes
from hlo_lsp.dumps.outcome import Outcome, read_outcome
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.converted import AS_HLO
from hlo_lsp.inputs.dump_folders import FolderSubject
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.questions.cost import cost_report
from hlo_lsp.questions.findings import findings_of
from hlo_lsp.questions.memory import memory_report
from hlo_lsp.questions.oom_conclusions import bulk_at_the_peak, oom_in_words
from hlo_lsp.questions.overview import caveats, topics_of
from hlo_lsp.questions.passes import when
from hlo_lsp.questions.validity import dumps_up_to, faults_of, named_in, quoted_in
from hlo_lsp.questions.xla_warnings import memory_warnings, warning_findings
from hlo_lsp.reports.explain import MOST_ERRORS, ExplainReport, NextStep
from hlo_lsp.waste.selection import MOST_FINDINGS

MessageOption = Annotated[Path | None, "a file with the program's error, which also picks a folder's module"]

_FIND_THE_LAYER = NextStep("hlo-lsp run -- python PROGRAM.py", "learn what the message cannot tell")
_FIND_THE_PASS = NextStep("hlo-lsp run --passes -- python PROGRAM.py", "find the pass")


def explain_report(subject: Subject, *, message: MessageOption = None) -> ExplainReport:
    """Whether it is valid, its peak and its work, its findings, and what follows from a message."""
    outcome = read_outcome(Path(message)) if message else _outcome_of(subject)
    if message and isinstance(subject, FolderSubject):
        subject = subject.folder.choose(outcome)
    report = ExplainReport(
        subject.path, _conclusions(outcome), warning_findings(outcome, subject), remarks=list(subject.remarks)
    )
    regions = subject.document.regions
    if (report.conclusions or report.findings) and all(region.module.is_excerpt for region in regions):
        origins = quoted_in(outcome.failure) if outcome.failure else []
        report = replace(report, origins=origins, next_steps=list(_steps_from(outcome)))
        # What a warning quotes is a piece of a valid module.
        return _with_errors(report, subject) if outcome.failure and regions else report
    try:
        subject.document.require_hlo()
    except NoAnswer:
        if not has_errors(subject.document):
            raise
        return _with_errors(report, subject)
    if outcome.failure:  # Its figures would only distract.
        report = replace(_with_verdict(report, subject, outcome), origins=named_in(outcome.failure, subject))
    elif subject.profile or not subject.errors_affect_figures:
        report = _with_figures(_with_verdict(report, subject, outcome), subject, outcome)
    return _with_errors(report, subject)


def _outcome_of(subject: Subject) -> Outcome:
    """The one that `run` saved, or else whatever stands around the modules of a log."""
    if isinstance(subject, FolderSubject) and subject.outcome:
        return subject.outcome
    lines = list(subject.document.lines)
    for region in subject.document.regions:
        if not region.module.is_excerpt:
            lines[region.first_line : region.first_line + len(region.lines)] = [""] * len(region.lines)
    return Outcome.of(subject.path, lines)


def _conclusions(outcome: Outcome) -> list[str]:
    conclusions = list(filter(None, [outcome.ending()]))
    if oom := outcome.oom:
        conclusions += oom_in_words(oom, buffers_in(outcome.xla_text.split("\n")))
    return conclusions if oom and oom.parts else [*conclusions, *memory_warnings(outcome.message)]


def _steps_from(outcome: Outcome) -> Iterator[NextStep]:
    """For a message alone."""
    if outcome.oom and len(buffers_in(outcome.xla_text.split("\n"))) > 1:
        yield NextStep(f"hlo-lsp memory {_argument(outcome.path)}", "rank the buffers in the message")
    if outcome.status is None and not (outcome.error and not outcome.error.is_xlas):
        yield _FIND_THE_PASS if outcome.failure else _FIND_THE_LAYER


def _with_errors(report: ExplainReport, subject: Subject) -> ExplainReport:
    if not (faults := faults_of(subject)):
        return report
    regions = [subject.named] if subject.named else subject.document.regions
    name = regions[0].module.name if len(regions) == 1 else None
    steps, dumps, path = list(report.next_steps), dumps_up_to(subject), faults.errors[0].path
    if len(faults.errors) > MOST_ERRORS:
        steps.append(NextStep(f"hlo-lsp check {_argument(path)}", "list every error"))
    if len(dumps) > 1 and not has_passes(dumps) and path != str(dumps[0].path):
        steps.append(_FIND_THE_PASS)
    return replace(
        report,
        module=name,
        valid=False,
        verdict=f"{name or subject.path} is {faults.verdict}.",
        errors=faults.errors,
        origins=faults.origins or report.origins,
        next_steps=list(dict.fromkeys(steps)),
        lines=faults.lines,
    )


def _with_figures(report: ExplainReport, subject: Subject, outcome: Outcome) -> ExplainReport:
    memory, cost, findings = memory_report(subject), cost_report(subject), findings_of(subject)
    codes = {finding.code for finding in findings}
    warnings = [] if outcome.oom else [warning for warning in report.findings if warning.code not in codes]
    notes = [f"The finding {warning.code} is from XLA's warning in {warning.path}." for warning in warnings]
    notes += (note for note in subject.notes() if note not in subject.remarks)
    bulk = bulk_at_the_peak(outcome.oom, memory) if outcome.oom and not findings else None
    return replace(
        report,
        conclusions=[*report.conclusions, bulk] if bulk else report.conclusions,
        peak_bytes=memory.peak_bytes,
        flops=cost.flops,
        bytes_accessed=cost.bytes_accessed,
        seconds=cost.seconds,
        is_complete=memory.is_complete and cost.is_complete,
        topics=topics_of(memory, cost),
        findings=[*findings, *warnings][:MOST_FINDINGS],
        notes=[*caveats(subject, memory, cost), *notes],
    )


def _with_verdict(report: ExplainReport, subject: Subject, outcome: Outcome) -> ExplainReport:
    """For a module without errors."""
    name, verdict = subject.module.name, "is valid"
    valid: bool | None = True
    if subject.module.is_excerpt or not subject.document.settings.verify:
        verdict, valid = "has no errors, as far as it is checked", None
    elif outcome.failure and (dumps := dumps_up_to(subject)) and not dumps[-1].name.is_final:
        verdict = f"is still valid {when(dumps[-1])}, where its dumps end"
    steps = _steps_for(subject, outcome)
    return replace(report, module=name, valid=valid, verdict=f"{name or subject.path} {verdict}.", next_steps=steps)


def _steps_for(subject: Subject, outcome: Outcome) -> list[NextStep]:
    if outcome.failure:
        dumps = dumps_up_to(subject)
        return [_FIND_THE_PASS] if dumps and not (has_passes(dumps) or dumps[-1].name.is_final) else []
    argument = _argument(subject.path.removesuffix(AS_HLO))
    if isinstance(subject, FolderSubject) and subject.dumps:  # A dump's own name is very long.
        argument = shlex.join([str(subject.folder.path), "--module", subject.dumps[-1].name.module])
    elif (subject.named or subject.profile) and subject.module.name:
        argument += f" --module {shlex.quote(subject.module.name)}"
    memory = NextStep(f"hlo-lsp memory {argument}", "see more of the peak")
    cost = NextStep(f"hlo-lsp cost {argument}", f"see more of the {'time' if subject.profile else 'work'}")
    return [memory] if outcome.oom else [cost] if subject.profile else [memory, cost]


def _argument(path: str) -> str:
    return shlex.quote(path) if os.path.exists(path) else "FILE"
