"""What is wrong, or wasteful? The report for someone who does not know which to ask for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from hlo_lsp.analysis.cost.attribution import attributed_work, leading_work
from hlo_lsp.errors import NoAnswer
from hlo_lsp.findings.selection import KINDS, MOST_FINDINGS, Examination, examine
from hlo_lsp.inputs.context import framework_behind, outcome_of
from hlo_lsp.inputs.dump_folders import FolderSubject
from hlo_lsp.inputs.messages.catalog import conclusions_from
from hlo_lsp.inputs.messages.outcome import Outcome, read_outcome
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.cost.report import module_cost
from hlo_lsp.reports.diagnostics import Diagnostic
from hlo_lsp.reports.explain.overview import Topic, caveats, topics_of
from hlo_lsp.reports.explain.run import CompiledFunction, compiled_functions, compiled_in_words, run_findings
from hlo_lsp.reports.explain.steps import (
    NextStep,
    steps_for_errors,
    steps_for_failure,
    steps_for_figures,
    steps_for_message,
    steps_for_module,
)
from hlo_lsp.reports.explain.validity import Culprits, faults_of, named_in, quoted_in, validity_of
from hlo_lsp.reports.findings import Finding, finding_rows, warning_findings
from hlo_lsp.reports.memory.fit import DeviceMemoryOption, fit_in_message
from hlo_lsp.reports.memory.report import module_memory
from hlo_lsp.reports.report import LazyList, Location, Report
from hlo_lsp.reports.rows import SourceRow
from hlo_lsp.reports.terminal import Style, wrapped
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import count, sentences, shorten

MessageOption = Annotated[Path | None, "a file with the program's error, which also picks a folder's module"]

_MARGIN = 8
_LONGEST_NAME = 60
_OF_A_HELPER = (
    "The module is one of the framework's own operations. You have no say in its insides, so they get no findings."
)


@dataclass(frozen=True, repr=False, kw_only=True)
class ExplainReport(Report):
    USUAL_TOP = MOST_FINDINGS

    path: str
    conclusions: list[str]
    """The paragraphs follow from the program's message and from how it ended."""
    findings: LazyList[Finding]
    compilations: list[CompiledFunction] = field(default_factory=list)
    """For a folder, these are the user's functions, the most often compiled first."""
    module: str | None = None
    other_modules: list[str] = field(default_factory=list)
    """`module` takes any of these names, for another module of the same folder or profile. The user's come first."""
    valid: bool | None = None
    """It is None where there is no whole module, or a part of it could not be checked."""
    verdict: str | None = None
    remarks: list[str] = field(default_factory=list)
    """The sentences say how the module was come by, such as why it is taken for the one that failed."""
    errors: LazyList[Diagnostic] = field(default_factory=LazyList)
    origins: list[str] = field(default_factory=list)
    """The sentences give the passes and the lines of Python of the instructions at fault."""
    culprits: list[SourceRow] = field(default_factory=list)
    """These are the sources that `origins` speaks of."""
    needed_bytes: int | None = None
    device_bytes: int | None = None
    fits: bool | None = None
    fit: str = ""
    outlook: str = ""
    """Where it does not fit, the sentences say whether the findings close the gap."""
    peak_bytes: int | None = None
    flops: int | None = None
    bytes_accessed: int | None = None
    is_complete: bool = False
    seconds: float | None = None
    topics: list[Topic] = field(default_factory=list)
    unexamined: list[str] = field(default_factory=list)
    """The findings with these codes could not be looked for in this form of the module."""
    notes: list[str] = field(default_factory=list)
    next_steps: list[NextStep] = field(default_factory=list)
    _lines_with_errors: Sequence[str] = ()
    _compiled: str = ""

    @property
    def has_failed(self) -> bool:
        return bool(self.errors)

    def sections(self, style: Style) -> Iterator[str]:
        return filter(None, map("\n".join, self._blocks(style)))

    def summary(self) -> str:
        totals = (topic.sentences[0] for topic in self.topics)
        first = (finding.message for finding in self.findings[:1])
        return printable(sentences(*self.conclusions[:2], self.verdict, self.fit, *totals, *first))

    def focus(self) -> Location | None:
        return next(iter([*self.errors[:1], *self.findings[:1]]), None)

    def _blocks(self, style: Style) -> Iterator[list[str]]:
        conclusions = [line for conclusion in self.conclusions for line in wrapped(conclusion)]
        compiled, module = wrapped(self._compiled), self._module(style)
        # Whether it fits says more than the error does, where it is known.
        is_fit_known = self.fit and self.fits is not None
        yield from (module, compiled, conclusions) if is_fit_known else (compiled, conclusions, module)
        yield [line for topic in self.topics for line in _beside(topic.title, topic.sentences, style)]
        yield wrapped(self.outlook)
        yield from (finding.lines(style) for finding in self.findings[: style.top])
        if self.topics and not (self.findings or self.errors):
            yield ["No findings among the kinds that were looked for." if self.unexamined else "No findings."]
        yield [line for note in self.notes for line in wrapped(note)]
        yield [printable(f"To {step.purpose}: ") + style.paint(step.command, "cyan") for step in self.next_steps]

    def _module(self, style: Style) -> list[str]:
        more = len(self.errors) - style.top
        return [
            *(style.paint(line, "bold") for line in wrapped(sentences(self.verdict, self.fit))),
            *(line for remark in self.remarks for line in wrapped(remark)),
            *(error.in_context(self._lines_with_errors, style) for error in self.errors[: style.top]),
            *([f"And {count(more, 'more error')}."] if more > 0 else []),
            *map(printable, self.origins),
        ]


def _beside(title: str, texts: list[str], style: Style) -> list[str]:
    first, *rest = (line for text in texts for line in wrapped(text, _MARGIN))
    return [style.paint(title, "cyan") + first[len(title) :], *rest]


def explain_report(
    subject: Subject, *, message: MessageOption = None, device_memory: DeviceMemoryOption = None
) -> ExplainReport:
    """Says whether a module is valid and fits, where its memory and work go, and what follows from a message."""
    outcome = read_outcome(Path(message)) if message else outcome_of(subject)
    if message and isinstance(subject, FolderSubject):
        subject = replace(subject.folder.choose(outcome), python_expression=subject.python_expression)
    report = _of_module(subject, outcome, device_memory)
    return _with_run(report, subject, outcome) if isinstance(subject, FolderSubject) else report


def _with_run(report: ExplainReport, subject: FolderSubject, outcome: Outcome) -> ExplainReport:
    run = subject.folder.run
    functions, of_run = compiled_functions(run), [] if outcome.failure else run_findings(subject)
    of_module = [each for each in report.findings if all(each.code != other.code for other in of_run)]
    # Where memory is short, the savings matter more than the time to compile.
    is_short = outcome.oom or report.fits is False
    urgent = sum(bool(each.saves_bytes) for each in of_module) if is_short else 0
    return replace(
        report,
        compilations=functions,
        findings=LazyList([*of_module[:urgent], *of_run, *of_module[urgent:]][:MOST_FINDINGS]),
        other_modules=sorted(subject.alternatives, key=lambda module: module not in run.users_modules),
        # A filter may have kept the user's functions out of the dumps.
        _compiled=compiled_in_words(functions, run) if functions or not subject.folder.caveats else "",
    )


def _of_module(subject: Subject, outcome: Outcome, device_memory: int | None) -> ExplainReport:
    framework, regions = framework_behind(subject, outcome), subject.document.regions
    conclusions = list(conclusions_from(outcome, framework))
    warnings = (warning for conclusion in conclusions for warning in conclusion.warnings)
    report = ExplainReport(
        path=subject.path,
        conclusions=[paragraph for conclusion in conclusions for paragraph in conclusion.paragraphs],
        findings=LazyList(warning_findings(subject, outcome.path, warnings, framework)),
        other_modules=list(subject.others),
        remarks=list(subject.remarks),
    )
    if (report.conclusions or report.findings) and all(region.module.is_excerpt for region in regions):
        steps = list(steps_for_message(subject, outcome, conclusions))
        report = _of_message_alone(replace(report, next_steps=steps), outcome, device_memory)
        # What a warning quotes is a piece of a valid module.
        return _with_errors(report, subject, outcome) if outcome.failure and regions else report
    try:
        subject.document.require_hlo()
    except NoAnswer:
        if not subject.document.errors():
            raise
        return _with_errors(report, subject, outcome)
    if isinstance(subject, FolderSubject) and not subject.folder.name and outcome.error and not outcome.error.is_xlas:
        # No module is to blame, and the one that matters may never have been compiled.
        report = replace(report, module=subject.module.name, next_steps=list(steps_for_module(subject)))
        return _with_errors(report, subject, outcome)
    valid, words = validity_of(subject, has_failed=bool(outcome.failure))
    name = subject.module.name
    judged = replace(report, module=name, valid=valid, verdict=f"{_called(name, subject)} {words}.")
    if outcome.failure:  # Its figures would only distract.
        steps = list(steps_for_failure(subject, outcome, conclusions))
        report = _with_culprits(replace(judged, next_steps=steps), named_in(outcome.failure, subject))
    elif subject.profile or not subject.errors_affect_figures:
        report = _with_figures(judged, subject, outcome, device_memory)
    return _with_errors(report, subject, outcome)


def _called(module: str | None, subject: Subject) -> str:
    return shorten(module, _LONGEST_NAME) if module else subject.path


def _of_message_alone(report: ExplainReport, outcome: Outcome, device_memory: int | None) -> ExplainReport:
    if outcome.oom:
        fit = fit_in_message(outcome.oom, device_memory)
        report = replace(report, needed_bytes=fit.needed_bytes, device_bytes=fit.device_bytes, fits=fit.fits)
    return _with_culprits(report, quoted_in(outcome.failure)) if outcome.failure else report


def _with_culprits(report: ExplainReport, culprits: Culprits) -> ExplainReport:
    return replace(report, origins=culprits.sentences, culprits=culprits.sources) if culprits.sentences else report


def _with_errors(report: ExplainReport, subject: Subject, outcome: Outcome) -> ExplainReport:
    if not (faults := faults_of(subject)):
        return report
    regions = [subject.named] if subject.named else subject.document.regions
    name = regions[0].module.name if len(regions) == 1 else None
    steps = steps_for_errors(subject, outcome, faults.errors[0].path, has_more=len(faults.errors) > report.USUAL_TOP)
    return replace(
        _with_culprits(report, faults.culprits),
        module=name,
        valid=False,
        verdict=f"{_called(name, subject)} is {faults.verdict}.",
        errors=LazyList(faults.errors),
        next_steps=list(dict.fromkeys([*report.next_steps, *steps])),
        _lines_with_errors=faults.lines,
    )


def _with_figures(
    report: ExplainReport, subject: Subject, outcome: Outcome, device_memory: int | None
) -> ExplainReport:
    in_folder = subject if isinstance(subject, FolderSubject) else None
    is_helper = in_folder and not in_folder.folder.name and in_folder.name in in_folder.folder.run.helpers
    examination = Examination() if is_helper else examine(subject)
    oom = None if in_folder and in_folder.is_beside_the_error else outcome.oom
    memory = module_memory(subject, examination, oom, device_memory)
    cost = module_cost(subject, attributed_work(subject.module) if subject.timing else leading_work(subject.module))
    findings = finding_rows(subject, examination)
    codes = {finding.code for finding in findings}
    warnings = [] if outcome.oom else [warning for warning in report.findings if warning.code not in codes]
    notes = [f"The finding {warning.code} is from XLA's warning in {warning.path}." for warning in warnings]
    notes += [_OF_A_HELPER] if is_helper else []
    notes += (note for note in subject.notes() if note not in subject.remarks)
    return replace(
        report,
        needed_bytes=memory.needed_bytes,
        device_bytes=memory.device_bytes,
        fits=memory.fits,
        fit=memory.fit,
        outlook="" if is_helper else memory.outlook,
        peak_bytes=memory.peak_bytes,
        flops=cost.flops,
        bytes_accessed=cost.bytes_accessed,
        seconds=cost.seconds,
        is_complete=memory.is_complete and cost.is_complete,
        topics=topics_of(memory, cost),
        findings=LazyList([*findings, *warnings][:MOST_FINDINGS]),
        unexamined=[kind.code.name for kind in (KINDS if is_helper else examination.unexamined)],
        notes=[*caveats(subject, examination.unexamined), *notes],
        next_steps=list(steps_for_figures(subject, outcome)),
    )
