"""Which few instructions fail as the whole module does?"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from hlo_lsp.analysis.reduction.reducer import Reduction, Test, reduce, text_of
from hlo_lsp.cancellation import heeding
from hlo_lsp.document.document import Document
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.dump_folders import FolderSubject
from hlo_lsp.inputs.jaxlib.compiler import Compiler, Refusal, Untranslatable, cpu_compiler, require_compilable
from hlo_lsp.inputs.jaxlib.culprits import METADATA, culprits_of
from hlo_lsp.inputs.jaxlib.process import VARIABLE, one_line
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.compilation import errors_of, python_line
from hlo_lsp.reports.report import Report
from hlo_lsp.reports.terminal import Style, paragraph
from hlo_lsp.text.wording import byte_size, count, plural

Watch = Callable[[Reduction], None]

_NAME_OR_NUMBER = re.compile(r"%[\w.\-]+|(?<![\w.\-])[\w.\-]+\.\d+\b|\b(?:0x[\da-f]+|\d+)\b")
_LEAST_PATIENCE, _PATIENCE_FOR_EACH_SECOND = 10, 5
_MOST_LINES = 20


@dataclass(frozen=True, repr=False)
class Reduced(Report):
    """Its text is about the reduction; the small module is printed as it is."""

    module: str
    answer: str
    is_finished: bool
    notes: Sequence[str]
    python_lines: Sequence[str]

    def sections(self, style: Style) -> Iterator[str]:
        yield style.heading(self.answer, self.notes)
        if self.python_lines:
            more = len(self.python_lines) - _MOST_LINES
            rows = [*self.python_lines[:_MOST_LINES], *([f"and {more:,} more"] if more > 0 else [])]
            yield from paragraph(["What remains is from these lines of Python:", *(f"  {row}" for row in rows)])


def patience(seconds: float) -> float:
    """Returns the seconds after which a test counts as hanging, from those that it took on the original."""
    return _LEAST_PATIENCE + _PATIENCE_FOR_EACH_SECOND * seconds


def gist(message: str) -> str:
    """Returns a message's first line without its names and numbers, which differ from one module to the next."""
    return _NAME_OR_NUMBER.sub("_", METADATA.sub("", message.strip().partition("\n")[0])).strip()


def reduced_by_compiling(subject: Subject, watch: Watch, match: str = "") -> Reduced:
    """Reduces while `compile` fails with the same message, or with one that holds `match`."""
    region = subject.region
    if errors := errors_of(region):
        message = next((error.message for error in errors if match in error.message), errors[0].message)
        is_same = _likeness(message, match)
        notes = [f"It is invalid, so XLA was not asked: {one_line(message)}"]
        return reduced(subject, lambda text: any(is_same(e.message) for e in Document(text).errors()), watch, notes)
    require_compilable(region)
    with cpu_compiler(subject.document.settings) as compiler:
        start = time.monotonic()
        refusal = compiler.compile(text_of(region))
        seconds = patience(time.monotonic() - start)
        if not isinstance(refusal, Refusal):
            raise NoAnswer(
                f"{subject.path} does not fail: the CPU compiler of jaxlib {compiler.version} takes it. For a failure "
                f"on another backend, or while it runs, give a test: hlo-lsp reduce PATH -- COMMAND"
            )
        message = culprits_of(refusal, region, compiler).message
        notes = [f"The CPU compiler of jaxlib {compiler.version} says: {_first_line(message)}"]
        notes += _if_the_program_failed_otherwise(subject, refusal)
        return reduced(subject, _refusing(compiler, _likeness(refusal.message, match), seconds), watch, notes)


def reduced(subject: Subject, fails: Test, watch: Watch, notes: Sequence[str]) -> Reduced:
    """Reduces a module that is known to fail the test. The `notes` say how it fails."""
    reduction = reduce(subject.region, fails, watch)
    before, after = (
        f"{each.instructions:,} {plural('instruction', each.instructions)} ({byte_size(len(each.text))})"
        for each in (reduction.original, reduction.smallest)
    )
    name, runs = subject.module.name or "The module", f"{count(reduction.runs, 'run')} of the test"
    answer = f"{name} went from {before} to {after}, in {runs}."
    if reduction.smallest is reduction.original:
        answer = f"{name} stays at {before}: in {runs}, nothing smaller failed in the same way."
    if reduction.stopped_by:
        notes = [f"This is the smallest so far; the search ended early, because {reduction.stopped_by}.", *notes]
    with heeding():
        lines = list(dict.fromkeys(_python_lines(reduction)))
    return Reduced(reduction.smallest.text, answer, not reduction.stopped_by, notes, lines)


def _likeness(message: str, match: str) -> Callable[[str], bool]:
    if match not in message:
        raise NoAnswer(f"the module fails, but not with the text of --match: {_first_line(message)}")
    return lambda other: match in other if match else gist(other) == gist(message)


def _refusing(compiler: Compiler, is_same: Callable[[str], bool], seconds: float) -> Test:
    def fails(text: str) -> bool:
        try:
            result = compiler.compile(text, deadline=time.monotonic() + seconds)
        except (Untranslatable, TimeoutError):
            return False
        return isinstance(result, Refusal) and is_same(result.message)

    return fails


def _if_the_program_failed_otherwise(subject: Subject, refusal: Refusal) -> Iterator[str]:
    error = subject.outcome.error if isinstance(subject, FolderSubject) and subject.outcome else None
    if error and gist(error.line) not in gist(refusal.message):
        yield f"The program itself failed with another message: {_first_line(error.line)}"
        yield f"If it ran on the CPU, name its Python in {VARIABLE}; else give a test with -- COMMAND."


def _first_line(message: str) -> str:
    return one_line(METADATA.sub("", message.partition("\n")[0]))


def _python_lines(reduction: Reduction) -> Iterator[str]:
    """Yields them from the original, which has the whole stacks. What stands in for an instruction has no line."""
    original = reduction.original.region.module
    for computation in reduction.smallest.region.module.computations():
        home = original.computation_named(computation.name)
        for each in computation.instructions():
            earlier = home.named(each.name) if home and each.opcode != "parameter" else None
            if earlier and earlier.opcode == each.opcode and (line := python_line(earlier)):
                yield line
