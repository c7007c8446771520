"""Which module of a folder is meant."""

import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from hlo_lsp.cancellation import cancellable
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import UnreadableFile, read_text, size_of
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.dumps.allocations import allocation_beside
from hlo_lsp.inputs.dumps.compilations import Run
from hlo_lsp.inputs.dumps.failed import Candidates, failed_modules, size_of_no_module
from hlo_lsp.inputs.dumps.first_invalid import has_errors
from hlo_lsp.inputs.dumps.folder import Dump, modules_in
from hlo_lsp.inputs.dumps.run_record import RunRecord, record_in
from hlo_lsp.inputs.folders import inputs_in
from hlo_lsp.inputs.messages.outcome import Outcome, outcome_in
from hlo_lsp.inputs.subject import Subject, choice_in_words, with_name
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.syntax.fast_route.shapes import shape_of
from hlo_lsp.text.dump_names import dump_name, untimed
from hlo_lsp.text.wording import byte_size

_ARRAY = re.compile(r"\b[a-z]\w*+\[[\d,<=]*+\](?:\{[^}]*+\})?+")
_MOST_BYTES_TO_CHECK = 1 << 20
"""So much is checked in search of an invalid module. Beyond that, it is a job for `check`."""
_NO_DUMPS = (
    "There are no dumps: the program had compiled nothing with XLA when it ended, or the dump flags did not reach "
    "XLA, as when a script changes XLA_FLAGS or starts a container."
)
_STRAY = (
    "No module allocates the {} that failed, so this one need not be at fault. The request may have come from outside "
    "any module, as when an array is copied to the device."
)


def files_by_module(folder: Path, on_error: Callable[[UnreadableFile], None]) -> dict[str, Path]:
    """Returns the last dump of each module; or in a folder without dumps, each file that holds HLO."""
    files = {module: dumps[-1].path for module, dumps in modules_in(folder).items()}
    for file in () if files else inputs_in(str(folder), on_error):
        try:
            if file.read() is not None:
                files[os.path.relpath(file.path, folder)] = Path(file.path)
        except UnreadableFile as error:
            on_error(error)
    if not files:
        raise NoAnswer(f"there is no module in {folder}; XLA writes them with XLA_FLAGS=--xla_dump_to=DIR")
    return files


def _give_up(error: UnreadableFile) -> None:
    """Raises the error, since the file that cannot be read may be the largest."""
    raise error


@dataclass(frozen=True, kw_only=True)
class FolderSubject(Subject):
    folder: "Folder"
    outcome: Outcome | None
    """The module was chosen by this outcome."""
    name: str = ""
    """`--module` takes this name for the module."""
    alternatives: Sequence[str] = ()
    """The folder's other modules are here by name, however this one was chosen."""
    is_beside_the_error: bool = False
    """Memory ran out, but not for anything that a module allocates."""


def choose_in_folder(folder: Path, settings: Settings | None, name: str) -> Subject:
    return Folder(folder, settings, name, record_in(folder)).choose(outcome_in(folder))


@dataclass
class Folder:
    """A folder's modules, or those with that name. One is parsed only if the choice depends on it."""

    path: Path
    settings: Settings | None
    name: str
    record: RunRecord | None
    _parsed: dict[Path, Subject] = field(default_factory=dict)

    @property
    def caveats(self) -> list[str]:
        return self.record.caveats if self.record else []

    @cached_property
    def _dumps(self) -> dict[str, list[Dump]]:
        return modules_in(self.path)

    @cached_property
    def run(self) -> Run:
        """Returns all that was compiled, whichever module is named."""
        return Run.of(self._dumps)

    def choose(self, outcome: Outcome | None, *, by_size: bool = False) -> FolderSubject:
        """Returns the module that failed, or else the user's largest; or `by_size`, the largest of all."""
        dumps = self._dumps
        if not dumps and outcome and outcome.status is not None:
            return self._without_modules(outcome)
        files = {module: each[-1].path for module, each in dumps.items()} or files_by_module(self.path, _give_up)
        files = self._named(files, dumps) if self.name else files
        bounds = {module: _most_bytes(path) if len(files) > 1 else 0 for module, path in cancellable(files.items())}
        users = set() if by_size or len(files) == 1 else self.run.users_modules & files.keys()
        files = dict(sorted(files.items(), key=lambda item: (item[0] not in users, -bounds[item[0]])))
        failed = None if by_size or len(files) == 1 else self._failed(files, outcome)
        candidates = failed.modules if failed else [each for each in files if each in users or not users]
        if not (failed or by_size):  # Before fusion a peak is far too high, so it cannot compete.
            candidates = [each for each in candidates if _is_final(files[each])] or candidates
        chosen = self._largest({each: files[each] for each in candidates}, bounds)
        self._parsed = {files[chosen]: self.parse(files[chosen])}
        others = [module for module in files if module != chosen]
        remarks = [choice_in_words(failed.reason, others)] if failed else []
        stray_bytes = None if failed or by_size or self.caveats else size_of_no_module(dumps, outcome)
        if stray_bytes:
            remarks.append(_STRAY.format(byte_size(stray_bytes)))
        return FolderSubject(
            self.parse(files[chosen]).document,
            dumps=dumps.get(chosen, ()),
            others=() if failed else others,
            preferred_as="the largest function of yours" if 0 < len(users) < len(files) else "",
            remarks=remarks + self.caveats,
            folder=self,
            outcome=outcome,
            name=chosen,
            alternatives=others + [module for module in dumps if module not in files],
            is_beside_the_error=bool(stray_bytes),
        )

    def _failed(self, files: Mapping[str, Path], outcome: Outcome | None) -> Candidates | None:
        dumps = {module: self._dumps[module] for module in files if module in self._dumps}
        failed = failed_modules(dumps, self.run, outcome, not self.caveats)
        return failed or self._invalid({module: path for module, path in files.items() if not _is_final(path)})

    def _named(self, files: Mapping[str, Path], dumps: Mapping[str, list[Dump]]) -> dict[str, Path]:
        """Returns the modules with the wanted name, which may have the time in front or leave it out."""
        stems = {module: each[-1].name.module for module, each in dumps.items()}
        exact = {module: files[module] for module, stem in stems.items() if self.name in (stem, untimed(stem))}
        return exact or with_name(files, self.name)

    def _without_modules(self, outcome: Outcome) -> FolderSubject:
        """Returns XLA's message as the subject, since that may still tell something."""
        why = " ".join(["There are no dumps.", *self.caveats]) if self.caveats else _NO_DUMPS
        if not outcome.xla_text:
            raise NoAnswer(" ".join(filter(None, (outcome.ending(), why))))
        document = Document(outcome.message, outcome.path, self.settings)
        return FolderSubject(document, remarks=[why], folder=self, outcome=outcome)

    def _invalid(self, files: Mapping[str, Path]) -> Candidates | None:
        if sum(map(size_of, files.values())) > _MOST_BYTES_TO_CHECK:
            return None
        invalid = [module for module, path in files.items() if has_errors(self.parse(path).document)]
        return Candidates(invalid, "the largest that is invalid") if invalid else None

    def _largest(self, files: Mapping[str, Path], bounds: Mapping[str, int]) -> str:
        """Returns the one that needs most. It parses only those whose bound is above the largest so far."""
        largest, *rest = files
        most = bytes_needed(self.parse(files[largest])) if rest else 0
        # Each process of a program dumps the same modules.
        seen = {(bounds[largest], size_of(files[largest]))}
        for module in rest:
            if bounds[module] > most and (key := (bounds[module], size_of(files[module]))) not in seen:
                seen.add(key)
                if (needed := bytes_needed(self.parse(files[module]))) > most:
                    largest, most = module, needed
        return largest

    def parse(self, path: Path) -> Subject:
        if path not in self._parsed:
            self._parsed[path] = Subject(Document(read_text(path), str(path), self.settings))
        return self._parsed[path]


def _is_final(path: Path) -> bool:
    """Tells whether the passes have all run, in which case XLA has verified the module itself."""
    return bool((name := dump_name(path.name)) and name.is_final)


def bytes_needed(subject: Subject) -> int:
    try:
        return subject.needed_bytes or 0
    except NoAnswer:
        return -1


def _most_bytes(path: Path) -> int:
    """Returns a bound on the peak: what XLA allocated, or else all the arrays in the text together."""
    if allocation := allocation_beside(path):
        return allocation.bytes
    arrays = Counter(_ARRAY.findall(read_text(path)))
    return sum(times * (stored_bytes(shape) or 0) for text, times in arrays.items() if (shape := shape_of[text]))
