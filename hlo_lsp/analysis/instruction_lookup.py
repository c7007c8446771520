"""Finds the instruction that a user names, or says which ones they may have meant."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.flow import is_nested
from hlo_lsp.module.graph import Computation, Instruction
from hlo_lsp.syntax.statements import Anonymous
from hlo_lsp.text.wording import listing, shorten

_MOST_CANDIDATES = 10
_MOST_COMPARED = 20_000


class Address(NamedTuple):
    """An instruction's name. The computation settles which is meant, where several have that name."""

    name: str
    computation: str = ""

    @classmethod
    def parse(cls, written: str) -> "Address":
        """Reads `name` or `computation/name`, with or without `%`."""
        computation, _, name = written.rpartition("/")
        return cls(name.removeprefix("%"), computation.removeprefix("%"))

    def __str__(self) -> str:
        return f"{self.computation}/{self.name}" if self.computation else self.name


def named(document: Document, written: str) -> tuple[LiveRegion, Instruction]:
    """Returns the instruction that `name`, `computation/name` or `:line` stands for."""
    if written.startswith(":") and written[1:].isdecimal():
        return on_line(document, int(written[1:10]) - 1)
    name, home = address = Address.parse(written)
    found = [
        (region, instruction)
        for region, computation in _computations(document)
        if (instruction := computation.named(name)) and home in ("", computation.name)
    ]
    if len(found) == 1:
        return found[0]
    if found:
        raise ambiguous(address, [_candidate(*pair) for pair in found])
    for region, computation in _computations(document):
        if computation.name == name and (root := computation.root()):
            raise NoAnswer(f"{name} is a computation, not an instruction; its root is {_candidate(region, root)}")
    everything = ((name, c.name) for _, c in _computations(document) for name in c.names())
    raise unknown(address, (Address(*pair) for pair in everything if not isinstance(pair[0], Anonymous)))


def on_line(document: Document, line: int) -> tuple[LiveRegion, Instruction]:
    for region in document.regions:
        if line >= region.first_line:
            for node in region.nodes(line, line + 1):
                if isinstance(node, Instruction) and not is_nested(node):
                    return region, node
    raise NoAnswer(f"there is no instruction on line {line + 1}")


def _computations(document: Document) -> Iterator[tuple[LiveRegion, Computation]]:
    return ((r, computation) for r in document.regions for computation in r.module.all_computations())


def _candidate(region: LiveRegion, instruction: Instruction) -> str:
    home = "" if isinstance(name := instruction.computation.name, Anonymous) else name
    return f"{Address(instruction.name, home)} (:{region.range_of(instruction).start.line + 1})"


def ambiguous(address: Address, candidates: list[str]) -> NoAnswer:
    shown = candidates[:_MOST_CANDIDATES]
    if len(candidates) > _MOST_CANDIDATES:
        shown.append(f"{len(candidates) - _MOST_CANDIDATES} more")
    choices = listing(shown, "or")
    return NoAnswer(f"{len(candidates)} instructions are called {address.name}; name one of {choices}")


def unknown(address: Address, known: Iterable[Address]) -> NoAnswer:
    everything = list(known)
    names = sorted({other.name for other in everything}, key=lambda name: (name[:3] != address.name[:3], name))
    guesses = [str(other) for other in everything if other.name == address.name][:_MOST_CANDIDATES]
    guesses = guesses or get_close_matches(address.name[:100], names[:_MOST_COMPARED], n=5)
    hint = f"; did you mean {listing(guesses, 'or')}?" if guesses else ""
    hint = hint or (f"; among the names are {listing(names[:_MOST_CANDIDATES])}" if names else "")
    return NoAnswer(f"there is no instruction {shorten(str(address))}{hint}")
