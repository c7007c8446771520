"""What does XLA's CPU compiler make of a module, or why does it refuse it?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hlo_lsp.analysis.provenance.sources import source_of
from hlo_lsp.analysis.provenance.wording import frame_text
from hlo_lsp.codes import Severity
from hlo_lsp.document import diagnostics
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import read_text
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.jaxlib.compiler import Compiler, Refusal, cpu_compiler, require_compilable
from hlo_lsp.inputs.jaxlib.culprits import culprits_of
from hlo_lsp.inputs.jaxlib.process import VARIABLE
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.reports.diagnostics import diagnostic_in
from hlo_lsp.reports.report import Report
from hlo_lsp.reports.terminal import Style, paragraph
from hlo_lsp.text.wording import shorten

XLA_REFUSAL = "xla-refusal"
_LONGEST_MESSAGE = 2000
_MOST_FURTHER_LINES = 12
_OWN_KERNELS = "Only jaxlib's own CPU kernels are known here, and none that a program or a library registers."


@dataclass(frozen=True, repr=False)
class Compilation(Report):
    """Its text is about the errors; the optimized module is printed as it is."""

    document: Document
    optimized: str | None
    errors: Sequence[diagnostics.Diagnostic] = ()
    """XLA's refusal; or our own errors, with which XLA was not asked."""
    notes: Sequence[str] = ()

    def sections(self, style: Style) -> Iterator[str]:
        for error in self.errors:
            yield diagnostic_in(self.document.path, error).in_context(self.document.lines, style)
        yield from paragraph(self.notes)


def compilation(subject: Subject, dump: Path | None = None) -> Compilation:
    """Compiles the module. With `dump`, XLA writes it to that folder after each pass that changes it."""
    region, document = subject.region, subject.document
    if errors := errors_of(region):
        return Compilation(document, None, errors, ["The module is invalid, so XLA was not asked."])
    require_compilable(region)
    with cpu_compiler(document.settings) as compiler:
        result = compiler.compile("\n".join(region.lines), dump)
        if isinstance(result, Refusal):
            return _refused(subject, result, compiler)
        return Compilation(document, result)


def as_given_to_xla(subject: Subject) -> Subject:
    """Returns, for a module from a dump folder, its dump from before the passes. Any other subject stays as it is."""
    if not subject.dumps or str(first := subject.dumps[0].path) == subject.path:
        return subject
    return replace(subject, document=Document(read_text(first), str(first), subject.document.settings), named=None)


def errors_of(region: LiveRegion) -> list[diagnostics.Diagnostic]:
    """Returns our own errors in a module. Raises `NoAnswer` for an excerpt, which is no module."""
    if any(each.is_excerpt and each.instructions() for each in region.module.all_computations()):
        raise NoAnswer("this is only a part of a module; hlo-lsp extract makes a whole one of an instruction")
    return list(region.diagnostics([(error, Severity.ERROR) for error in region.errors()]))


def python_line(instruction: Instruction) -> str | None:
    source = source_of(instruction)
    return frame_text(source.frame) if source and source.frame else None


def _refused(subject: Subject, refusal: Refusal, compiler: Compiler) -> Compilation:
    region = subject.region
    message, culprits = culprits_of(refusal, region, compiler)
    first_line, *further = filter(str.strip, message.splitlines() or ["XLA gave no reason"])
    place: Node = culprits[0] if culprits else region.module.first_node()
    error = diagnostics.Diagnostic(
        region.range_of(place), Severity.ERROR, XLA_REFUSAL, shorten(first_line, _LONGEST_MESSAGE)
    )
    notes = [f"{each} is from {line}" for each in culprits[:1] if (line := python_line(each))]
    if not culprits:
        notes.append("The message names no instruction of this text; hlo-lsp reduce finds those that it takes.")
    elif len(culprits) > 1:
        notes.append(f"The message fits {len(culprits):,} instructions, and this is the first.")
    if culprits and culprits[0].opcode == "custom-call" and first_line.startswith("NOT_FOUND"):
        notes.append(_OWN_KERNELS)
    if refusal.is_parsers:
        notes.append(f"Another version of XLA may have written the text; name that one's Python in {VARIABLE}.")
    notes.append(f"This is the CPU compiler of jaxlib {compiler.version}{', which goes on:' if further else '.'}")
    notes += [f"  {shorten(line.expandtabs(2), _LONGEST_MESSAGE)}" for line in further[:_MOST_FURTHER_LINES]]
    return Compilation(subject.document, None, [error], notes)
