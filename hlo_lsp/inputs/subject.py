"""What a question is about."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from hlo_lsp.codes import Severity
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.document.settings import Settings
from hlo_lsp.dumps.folder import Dump, series_of
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.graph import Module
from hlo_lsp.profiles.profile import Profile
from hlo_lsp.profiles.timing import Timing, timing_of
from hlo_lsp.text.wording import count, listing, shorten

T = TypeVar("T")

_MOST_NAMED = 3
BESIDE_THE_FIGURES = frozenset(
    {
        "illegal-name",
        "inconsistent-sharding",
        "invalid-sharding",
        "invalid-table",
        "sharding-devices",
        "sharding-mismatch",
    }
)
"""Errors in what no figure is counted from."""


@dataclass(frozen=True)
class Subject:
    """A text, and the module in it that is meant. One of XLA's messages may hold none."""

    document: Document
    named: LiveRegion | None = None
    """The module that the user has singled out, by its name or with the cursor."""
    dumps: Sequence[Dump] = ()
    """For a module that was chosen from a dump folder: all its dumps, in order."""
    others: Sequence[str] = ()
    """The modules of that folder or profile that were passed over, by name. The largest or slowest come first."""
    remarks: Sequence[str] = ()
    """Sentences on how the text was come by, for every report."""
    profile: Profile | None = None
    """Where the times are to come from."""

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

    @property
    def timing(self) -> Timing | None:
        """None without a profile. Raises `NoAnswer` where that is of another module."""
        return timing_of(self.module, self.profile) if self.profile else None

    @cached_property
    def before_optimizations(self) -> Module | None:
        """From the dump of that name beside this one. It still has the sharding constraints and the axes' names."""
        with suppress(NoAnswer, UnreadableFile):
            dumps, place = series_of(Path(self.path))
            if dumps[0].name.is_input:
                first, settings = dumps[0].path, Settings(verify=False)
                return Subject(Document(read_text(first), str(first), settings)).module if place else self.module
        return None

    @property
    def errors_affect_figures(self) -> bool:
        """With a wrong shape or a wrong operand, a figure may be too high as well as too low."""
        errors = (finding.code.name for finding, severity in self.region.graded() if severity is Severity.ERROR)
        return not BESIDE_THE_FIGURES.issuperset(errors)

    def notes(self) -> Iterator[str]:
        """What the reader of any report has to know of it."""
        yield from self.remarks
        if any(severity is Severity.ERROR for _, severity in self.region.graded()):
            yield "The module has errors, so a figure may be wrong; hlo-lsp check lists them."
        if len(regions := self.document.regions) > 1:
            which = f"number {regions.index(self.region) + 1}, from line {self.region.first_line + 1}"
            yield f"The text holds {len(regions)} modules or excerpts; this is about {which}."
        if others := self.others:
            most = "slowest" if self.profile and self.profile.path == self.path else "largest"
            yield f"This is the {most} of {count(len(others) + 1, 'module')}; {other_modules(others)}."


def other_modules(names: Sequence[str]) -> str:
    return f"--module names another, such as {listing((shorten(name, 60) for name in names[:_MOST_NAMED]), 'or')}"


def with_name(modules: Mapping[str, T], name: str) -> dict[str, T]:
    """Those that are called so, as `module_0007.jit_step` is called `jit_step`; or else those with it in their name."""
    found = {key: module for key, module in modules.items() if name in (key, *key.split("."))}
    found = found or {key: module for key, module in modules.items() if name in key}
    if not found:
        raise NoAnswer(f"no module has {name} in its name; there are {shorten(listing(modules), 500)}")
    return found
