"""What a run has compiled, and the findings about the run as a whole."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest

from hlo_lsp.codes import Code
from hlo_lsp.document.files import UnreadableFile, read_text, size_of
from hlo_lsp.errors import NoAnswer
from hlo_lsp.findings.kinds.unrolled_loop import UNROLLED_LOOP, may_be_unrolled, unrolled_in
from hlo_lsp.findings.runs import RunFindingKind
from hlo_lsp.findings.selection import RUN_KINDS, Selected
from hlo_lsp.inputs.dump_folders import FolderSubject
from hlo_lsp.inputs.dumps.compilations import Run
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.findings import Finding, finding_row, run_finding_row
from hlo_lsp.reports.rows import SourceRow, stack_row
from hlo_lsp.text.wording import count, listing, sentences, shorten

_MOST_NAMED = 4
_MOST_FINDINGS = 3
_WORTH_TELLING = 1
"""The text leaves out fewer seconds than this."""


@dataclass(frozen=True)
class CompiledFunction:
    name: str
    count: int
    source: SourceRow | None
    """The source is the call that had it compiled, or for PyTorch/XLA a line of the graph."""
    seconds: float | None
    """Compiling took at least this long in all, going by the times of the files. It is None where they do not tell."""


def compiled_functions(run: Run) -> list[CompiledFunction]:
    return [
        CompiledFunction(
            function.name,
            len(function.compilations),
            stack_row(function.stack),
            run.seconds(function.compilations),
        )
        for function in run.functions
    ]


def compiled_in_words(functions: Sequence[CompiledFunction], run: Run) -> str:
    """Returns nothing where the dumps do not tell whose modules they are."""

    def phrase(function: CompiledFunction) -> str:
        is_ambiguous = sum(each.name == function.name for each in functions) > 1
        where = f" at {function.source}" if is_ambiguous and function.source else ""
        times = {1: "once", 2: "twice"}.get(function.count, f"{function.count:,} times")
        seconds = function.seconds or 0
        took = f" (at least {int(seconds):,} s)" if seconds >= _WORTH_TELLING else ""
        return f"{shorten(function.name, 60)}{where} {times}{took}"

    helpers = len(run.helpers)
    eager = f"{count(helpers, 'module')} for single operations"
    if not functions:
        return f"XLA compiled no function of yours, only {eager}." if helpers else ""
    named, more = [phrase(each) for each in functions[:_MOST_NAMED]], len(functions) - _MOST_NAMED
    named += [count(more, "more function")] if more > 0 else []
    among = f", in {run.processes:,} processes together" if run.processes > 1 else ""
    return sentences(f"XLA compiled {listing(named)}{among}.", f"It also compiled {eager}." if helpers else "")


def run_findings(subject: FolderSubject) -> list[Finding]:
    """Returns the worst finding of each kind first."""
    kinds = [_of_kind(subject, kind) for kind in RUN_KINDS if _is_wanted(subject, kind.code)]
    kinds += [_unrolled_loops(subject)] if _is_wanted(subject, UNROLLED_LOOP.code) else []
    rounds = zip_longest(*(islice(kind, _MOST_FINDINGS) for kind in kinds))
    return [finding for findings in rounds for finding in findings if finding][:_MOST_FINDINGS]


def _is_wanted(subject: Subject, code: Code) -> bool:
    return all(region.severity_of(code) for region in subject.document.regions[:1])


def _of_kind(subject: FolderSubject, kind: RunFindingKind) -> Iterator[Finding]:
    with suppress(NoAnswer, UnreadableFile):
        for found in kind.check(subject.folder):
            if _is_wanted(found.dump, kind.code):
                yield run_finding_row(kind.code, found)


def _unrolled_loops(subject: FolderSubject) -> Iterator[Finding]:
    """Looks at the longest module of each function, since the one that is slow to compile may need little memory."""
    with suppress(NoAnswer, UnreadableFile):
        inputs = (
            [each.dumps[0].path for each in function.compilations if each.dumps[0].name.is_input]
            for function in subject.folder.run.functions
        )
        for path in sorted((max(paths, key=size_of) for paths in inputs if paths), key=size_of, reverse=True):
            if may_be_unrolled(read_text(path)):
                dump = (path == subject.first_dump and subject.unoptimized) or subject.folder.parse(path)
                if _is_wanted(dump, UNROLLED_LOOP.code) and (found := unrolled_in(dump.module)):
                    yield finding_row(dump, Selected(UNROLLED_LOOP, found, None))
