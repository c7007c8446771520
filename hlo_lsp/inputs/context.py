"""What is known around a subject: how its program ended, and which framework that used."""

from hlo_lsp.frameworks.catalog import framework_in, framework_of
from hlo_lsp.frameworks.framework import Framework
from hlo_lsp.inputs.dump_folders import FolderSubject
from hlo_lsp.inputs.messages.outcome import Outcome
from hlo_lsp.inputs.subject import Subject


def outcome_of(subject: Subject) -> Outcome:
    """Returns the outcome that `run` saved, or else whatever stands around the modules of a log."""
    if isinstance(subject, FolderSubject) and subject.outcome:
        return subject.outcome
    lines = list(subject.document.lines)
    for region in subject.document.regions:
        if not region.module.is_excerpt:
            lines[region.first_line : region.first_line + len(region.lines)] = [""] * len(region.lines)
    return Outcome.of(subject.path, lines)


def framework_behind(subject: Subject, outcome: Outcome) -> Framework:
    """Goes by a whole module where there is one, and else by the message."""
    if any(not region.module.is_excerpt for region in subject.document.regions):
        return framework_of(subject.module)
    return framework_in(outcome.message)
