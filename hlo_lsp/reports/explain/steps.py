"""What to ask next, as a command or a call that can be used as it stands."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hlo_lsp.inputs.choice import choice_of
from hlo_lsp.inputs.converted import AS_HLO
from hlo_lsp.inputs.dump_folders import FolderSubject
from hlo_lsp.inputs.dumps.folder import has_passes
from hlo_lsp.inputs.messages.kind import Conclusion
from hlo_lsp.inputs.messages.outcome import Outcome
from hlo_lsp.inputs.subject import Subject

_SCRIPT = re.compile(r'Traceback \(most recent call last\):\s+File "([^"<]+\.py)", line \d+, in <module>')
_TELLING = 64
"""So much of a module's name holds its number, and `--module` takes a part of a name."""


@dataclass(frozen=True)
class NextStep:
    command: str
    purpose: str


def steps_for_message(subject: Subject, outcome: Outcome, conclusions: Sequence[Conclusion]) -> Iterator[NextStep]:
    if outcome.oom and outcome.oom.buffers[1:]:
        yield from _ask(subject, "memory", "rank the buffers in the message", outcome.path)
    is_pythons = outcome.error and not outcome.error.is_xlas
    if outcome.status is None and not is_pythons and not any(each.is_settled for each in conclusions):
        yield _run_again(subject, outcome, with_passes=bool(outcome.failure) and not _names_the_pass(conclusions))


def steps_for_errors(subject: Subject, outcome: Outcome, path: str, *, has_more: bool) -> Iterator[NextStep]:
    """`path` is that of the text with the errors."""
    if has_more and subject.python_expression:
        yield NextStep(f"hlo_lsp.load({subject.python_expression}).errors", "list every error")
    elif has_more:
        yield from _ask(subject, "check", "list every error", path)
    if len(dumps := subject.earlier_dumps) > 1 and not has_passes(dumps) and path != str(dumps[0].path):
        yield _run_again(subject, outcome, with_passes=True)


def steps_for_failure(subject: Subject, outcome: Outcome, conclusions: Sequence[Conclusion]) -> Iterator[NextStep]:
    if (dumps := subject.earlier_dumps) and not any(each.is_settled for each in conclusions):
        if not (has_passes(dumps) or dumps[-1].name.is_final or _names_the_pass(conclusions)):
            yield _run_again(subject, outcome, with_passes=True)
        yield NextStep(
            shlex.join(["hlo-lsp", "reduce", *_words_for(subject)]), "shrink it to a few lines that fail alike"
        )


def steps_for_figures(subject: Subject, outcome: Outcome) -> Iterator[NextStep]:
    if outcome.oom or not subject.profile:
        yield from _ask(subject, "memory", "see more of the peak")
    if not outcome.oom:
        yield from _ask(subject, "cost", f"see more of the {'time' if subject.profile else 'work'}")


def steps_for_module(subject: FolderSubject) -> Iterator[NextStep]:
    if subject.name in subject.folder.run.users_modules and not subject.python_expression:
        yield from _ask(subject, "explain", "see the largest function that was compiled before the error")


def _names_the_pass(conclusions: Sequence[Conclusion]) -> bool:
    return any(each.names_the_pass for each in conclusions)


def _ask(subject: Subject, report: str, purpose: str, path: str | None = None) -> Iterator[NextStep]:
    if subject.python_expression:
        yield NextStep(f"hlo_lsp.{report}({subject.python_expression})", purpose)
    else:
        path, *flags = [path] if path else _words_for(subject)
        yield NextStep(shlex.join(["hlo-lsp", report, path if os.path.exists(path) else "-", *flags]), purpose)


def _words_for(subject: Subject) -> list[str]:
    if isinstance(subject, FolderSubject) and subject.dumps:  # A dump's own name is very long.
        return [str(subject.folder.path), "--module", subject.name[:_TELLING]]
    name = choice_of(subject) if subject.named or subject.profile else None
    return [subject.path.removesuffix(AS_HLO), *(["--module", name] if name else [])]


def _run_again(subject: Subject, outcome: Outcome, *, with_passes: bool) -> NextStep:
    """Takes the command that `run` has recorded, or else the script that the traceback starts in."""
    script = _SCRIPT.search(outcome.message)
    command = subject.record.command if subject.record else ["python", script[1]] if script else []
    run = "hlo-lsp run --passes --" if with_passes else "hlo-lsp run --"
    purpose = "find the pass" if with_passes else "learn what the message cannot tell"
    return (
        NextStep(f"{run} {shlex.join(command)}", purpose)
        if command
        else NextStep(run, f"{purpose}, put this before the program's command")
    )
