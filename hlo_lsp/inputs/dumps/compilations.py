"""What a run has compiled: the user's functions, each with its modules, and the framework's helpers."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.analysis.provenance.sources import Frame
from hlo_lsp.cancellation import cancellable
from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.inputs.dumps.folder import Dump, module_number
from hlo_lsp.inputs.dumps.skimming import Call, Skimmed, skim

_NUMBERED = re.compile(r".*?module_\d+")
_SHORTEST = 0.1
"""Fewer seconds than these may only be the time that it took to copy the files."""


class Compilation(NamedTuple):
    module: str
    dumps: Sequence[Dump]
    skimmed: Skimmed

    @property
    def number(self) -> int:
        return module_number(self.module)


class Function(NamedTuple):
    name: str
    compilations: Sequence[Compilation]
    """The compilations are in the order of the run."""

    @property
    def stack(self) -> list[Frame]:
        """Returns the stack of the call that had it compiled most often."""
        return stack_of(Counter(tuple(each.skimmed.calls) for each in self.compilations).most_common(1)[0][0])


def stack_of(calls: Sequence[Call]) -> list[Frame]:
    return [call.frame for call in reversed(calls)]


@dataclass(frozen=True)
class Run:
    compilations: Sequence[Compilation]

    @staticmethod
    def of(modules: Mapping[str, Sequence[Dump]]) -> "Run":
        return Run([Compilation(name, dumps, _skimmed(dumps[0].path)) for name, dumps in cancellable(modules.items())])

    @cached_property
    def functions(self) -> list[Function]:
        """Returns the user's functions, the most often compiled first."""
        users = (each for each in self.compilations if each.skimmed.function is not None)
        alike = grouped(users, lambda each: each.skimmed.function)
        functions = (Function(each[0].skimmed.name, _last_tries(each)) for each in alike.values())
        return sorted(functions, key=lambda function: -len(function.compilations))

    @cached_property
    def users_modules(self) -> set[str]:
        return {each.module for each in self.compilations if each.skimmed.function is not None}

    @cached_property
    def helpers(self) -> set[str]:
        """Returns the modules of eager operations. Some have no stack, and count where the others show that."""
        known = {each.module for each in self.compilations if each.skimmed.is_helper}
        return known and {each.module for each in self.compilations if each.skimmed.name} - self.users_modules

    @cached_property
    def processes(self) -> int:
        """Returns how many processes have left dumps, each of which numbers its modules from 0."""
        return max(Counter(each.number for each in self.compilations).values(), default=1)

    def seconds(self, compilations: Iterable[Compilation]) -> float | None:
        """Returns the time from each module's first dump to its last file, which is less than compiling took."""
        spans = [self._span(each.dumps[0].path) for each in compilations if each.dumps[0].name.is_input]
        total = sum(span or 0 for span in spans)
        return round(total, 2) if total >= _SHORTEST and None not in spans else None

    def _span(self, first: Path) -> float | None:
        """Returns None where the times are out of order, as in a folder that was copied."""
        with suppress(OSError):
            times = {entry.name: entry.stat().st_mtime for entry in self._files[_stem(first)]}
            start = times[first.name]
            if all(time >= start for name, time in times.items() if "after_" in name):
                return max(times.values()) - start
        return None

    @cached_property
    def _files(self) -> dict[tuple[Path, str], list[os.DirEntry[str]]]:
        files = defaultdict(list)
        for folder in {each.dumps[0].path.parent for each in self.compilations}:
            for entry in os.scandir(folder):
                if numbered := _NUMBERED.match(entry.name):
                    files[folder, numbered[0]].append(entry)
        return files


def _stem(dump: Path) -> tuple[Path, str]:
    return dump.parent, _NUMBERED.findall(dump.name)[0]


def _skimmed(path: Path) -> Skimmed:
    with suppress(UnreadableFile):
        return skim(read_text(path))
    return Skimmed()


def _last_tries(compilations: list[Compilation]) -> list[Compilation]:
    """Leaves out the compilations that stop short before one that ended, since a TPU's compiler may start again."""
    ended = [place for place, each in enumerate(compilations) if each.dumps[-1].name.is_final]
    return [compilations[place] for place in ended] + compilations[ended[-1] + 1 :] if ended else compilations
