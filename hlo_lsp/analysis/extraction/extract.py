"""A small module for a bug report: one instruction, which is as valid or invalid there as it was."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hlo_lsp.analysis.extraction.printing import print_module
from hlo_lsp.analysis.extraction.selection import selections
from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.module.flow import outermost
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.syntax.statements import Anonymous
from hlo_lsp.verify.violations import Violation

UNFAITHFUL = "the errors of the extracted module differ from those of the original"

_Fault = tuple[str, str]
"""The name of an instruction, and the code of an error in it."""


class Extraction(NamedTuple):
    text: str
    is_faithful: bool
    """The instruction has the errors that it had, and there are no new ones."""


def extract(region: LiveRegion, instruction: Instruction, depth: int = 0) -> Extraction:
    """Checks what it has written, and takes in more of the surroundings until the verdict is the original's."""
    target, errors = outermost(instruction), list(_errors(region))
    known = faults_in([region])
    needed = {_fault(error) for error in errors if _subject(error.node) is target}
    faulty = {error.node for error in errors}
    smallest = None
    for selection in selections(target, depth):
        text = print_module(region, selection, faulty)
        found = faults_in(Document(text).regions)
        if needed <= found <= known:
            return Extraction(text, is_faithful=True)
        smallest = smallest or text
    return Extraction(smallest or "", is_faithful=False)


def faults_in(regions: Iterable[LiveRegion]) -> set[_Fault]:
    return {_fault(error) for region in regions for error in _errors(region)}


def _errors(region: LiveRegion) -> Iterator[Violation]:
    """Returns the errors but for unknown words, since the name of the file decides whether those are errors."""
    return (error for error in region.errors() if not error.is_unknown)


def _subject(node: Node) -> Node:
    return outermost(node) if isinstance(node, Instruction) else node


def _fault(error: Violation) -> _Fault:
    node = _subject(error.node)
    name = node.name if isinstance(node, Instruction) and not isinstance(node.name, Anonymous) else ""
    return name, error.code.name
