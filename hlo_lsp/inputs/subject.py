"""What a question is about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from hlo_lsp.codes import Severity
from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.dumps.folder import Dump
from hlo_lsp.module.graph import Module
from hlo_lsp.text.wording import count, listing, shorten

_MOST_NAMED = 3


@dataclass(frozen=True)
class Subject:
    """A text, and the module in it that is meant. One of XLA's messages may hold none."""

    document: Document
    named: LiveRegion | None = None
    """The module that the user has singled out, by its name or with the cursor."""
    dumps: Sequence[Dump] = ()
    """For a module that was chosen from a dump folder: all its dumps, in order."""
    others: Sequence[str] = ()
    """The modules of that folder that were passed over, by name. Those that may be the largest come first."""

    @property
    def path(self) -> str:
        return self.document.path

    @cached_property
    def candidates(self) -> list[LiveRegion]:
        """The whole modules of the text, or else its excerpts. Raises `NoAnswer` where it holds no HLO."""
        if self.named:
            return [self.named]
        self.document.require_hlo()
        return [region for region in self.document.regions if not region.module.is_excerpt] or self.document.regions

    @property
    def region(self) -> LiveRegion:
        return self.candidates[0]

    @property
    def module(self) -> Module:
        return self.region.module

    def notes(self) -> Iterator[str]:
        """What the reader of any report has to know of it."""
        if any(severity is Severity.ERROR for _, severity in self.region.graded()):
            yield "The module has errors, so a figure may be wrong; hlo-lsp check lists them."
        if len(regions := self.document.regions) > 1:
            which = f"number {regions.index(self.region) + 1}, from line {self.region.first_line + 1}"
            yield f"The text holds {len(regions)} modules or excerpts; this is about {which}."
        if others := self.others:
            names = [shorten(name, 60) for name in others[:_MOST_NAMED]]
            such_as = f"{'such as ' if len(others) > _MOST_NAMED else ''}{listing(names, 'or')}"
            yield f"This is the largest of {count(len(others) + 1, 'module')}; --module names another: {such_as}."
