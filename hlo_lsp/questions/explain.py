"""What is wrong, or wasteful? The question for someone who does not know which to ask."""

from hlo_lsp.inputs.subject import Subject
from hlo_lsp.questions.findings import findings_of
from hlo_lsp.reports.explain import ExplainReport


def explain_report(subject: Subject) -> ExplainReport:
    return ExplainReport(subject.path, findings_of(subject))
