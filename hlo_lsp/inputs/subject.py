"""What a question is about."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from hlo_lsp.analysis.memory.usage import memory_of
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.dumps.allocations import Allocation, allocation_beside
from hlo_lsp.inputs.dumps.folder import Dump, series_of
from hlo_lsp.inputs.dumps.run_record import RunRecord, record_in
from hlo_lsp.inputs.messages.outcome import OUTCOME_FILE
from hlo_lsp.inputs.profiles.profile import Profile
from hlo_lsp.inputs.profiles.timing import Timing, timing_of
from hlo_lsp.module.graph import Module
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
"""These errors are in parts of a module that no figure is counted from."""


@dataclass(frozen=True)
class Subject:
    """A text, and the module in it that is meant. One of XLA's messages may hold none."""

    document: Document
    named: LiveRegion | None = None
    """The module that the user has singled out, by its name or with the cursor."""
    dumps: Sequence[Dump] = ()
    """A module that was chosen from a dump folder has all its dumps here, in order."""
    others: Sequence[str] = ()
    """The modules of that folder or profile that were passed over, by name. The likeliest come first."""
    preferred_as: str = ""
    """These words complete "this is", where it was not simply the largest or the slowest that was taken."""
    remarks: Sequence[str] = ()
    """Sentences on how the text was come by, for every report."""
    profile: Profile | None = None
    """The times are to come from this profile."""
    compiled_allocation: Allocation | None = None
    python_expression: str = ""
    """A caller of the Python API knows the subject by this, such as `compiled`. It is empty in the other shells."""

    @property
    def path(self) -> str:
        return self.document.path

    @cached_property
    def candidates(self) -> list[LiveRegion]:
        """Returns the whole modules of the text, or else its excerpts. Raises `NoAnswer` where it holds no HLO."""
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
        """Returns None without a profile. Raises `NoAnswer` where that is of another module."""
        return timing_of(self.module, self.profile) if self.profile else None

    @cached_property
    def earlier_dumps(self) -> list[Dump]:
        """Returns the dumps of its module up to its own, which are none for a text that is no dump."""
        with suppress(NoAnswer, UnreadableFile):
            dumps, place = series_of(Path(self.path))
            return dumps[: place + 1]
        return []

    @property
    def first_dump(self) -> Path | None:
        """Returns the dump from before optimization, if that is beside this one."""
        return next((dump.path for dump in self.earlier_dumps[:1] if dump.name.is_input), None)

    @cached_property
    def unoptimized(self) -> "Subject | None":
        """Returns the first dump as a subject, without the cost of verifying it."""
        if (first := self.first_dump) is None:
            return None
        if len(self.earlier_dumps) == 1:
            return self
        with suppress(UnreadableFile):
            return Subject(Document(read_text(first), str(first), Settings(verify=False)))
        return None

    @property
    def before_optimizations(self) -> Module | None:
        """Returns the module of the first dump, which still has the sharding constraints and the axes' names."""
        with suppress(NoAnswer):
            return self.unoptimized.module if self.unoptimized else None
        return None

    @cached_property
    def allocation(self) -> Allocation | None:
        """Returns what XLA says that it allocates: in JAX's `Compiled`, or in its report beside a dump."""
        return self.compiled_allocation or allocation_beside(Path(self.path))

    @property
    def needed_bytes(self) -> int | None:
        """Returns XLA's own total where that is at hand, or else an estimate. Raises `NoAnswer` without an entry."""
        return self.allocation.device_bytes if self.allocation else memory_of(self.module).estimated_need

    @cached_property
    def record(self) -> RunRecord | None:
        """Returns what `run` noted of the run that left this dump or message."""
        return record_in(Path(self.path).parent) if self.earlier_dumps or self.path.endswith(OUTCOME_FILE) else None

    @property
    def errors_affect_figures(self) -> bool:
        """With a wrong shape or a wrong operand, a figure may be too high as well as too low."""
        return any(error.code.name not in BESIDE_THE_FIGURES for error in self.region.errors())

    def notes(self) -> Iterator[str]:
        """Yields what the reader of any report has to know of it."""
        yield from self.remarks
        if self.region.errors():
            lister = f"hlo_lsp.load({self.python_expression}).errors" if self.python_expression else "hlo-lsp check"
            yield f"The module has errors, so a figure may be wrong; {lister} lists them."
        if len(regions := self.document.regions) > 1:
            which = f"number {regions.index(self.region) + 1}, from line {self.region.first_line + 1}"
            yield f"The text holds {len(regions)} modules or excerpts; this is about {which}."
        if (others := self.others) and self.preferred_as:
            yield choice_in_words(self.preferred_as, others)
        elif others:
            most = "slowest" if self.profile and self.profile.path == self.path else "largest"
            yield f"This is the {most} of {count(len(others) + 1, 'module')}; {_other_modules(others)}."


def choice_in_words(reason: str, others: Sequence[str]) -> str:
    return f"Of {len(others) + 1:,} modules, this is {reason}; {_other_modules(others)}."


def _other_modules(names: Sequence[str]) -> str:
    return f"--module names another, such as {listing((shorten(name, 60) for name in names[:_MOST_NAMED]), 'or')}"


def with_name(modules: Mapping[str, T], name: str) -> dict[str, T]:
    """Returns the modules of that name, as `module_0007.jit_step` is `jit_step`, or else those that contain it."""
    found = {key: module for key, module in modules.items() if name in (key, *key.split("."))}
    found = found or {key: module for key, module in modules.items() if name in key}
    if not found:
        raise NoAnswer(f"no module has {name} in its name; there are {shorten(listing(modules), 500)}")
    return found
