"""Which module of a folder is meant."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hlo_lsp.analysis.memory.usage import memory_of
from hlo_lsp.cancellation import cancellable
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import UnreadableFile, read_text, size_of
from hlo_lsp.document.settings import Settings
from hlo_lsp.dumps.allocations import allocation_beside
from hlo_lsp.dumps.failed import Candidates, failed_modules
from hlo_lsp.dumps.first_invalid import has_errors
from hlo_lsp.dumps.folder import modules_in
from hlo_lsp.dumps.outcome import Outcome, outcome_in
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.folders import inputs_in
from hlo_lsp.inputs.subject import Subject, other_modules, with_name
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.syntax.fast_route.shapes import shape_of
from hlo_lsp.text.dump_names import dump_name
from hlo_lsp.text.patterns import regex

_ARRAY = regex(r"\b[a-z]\w*+\[[\d,<=]*+\](?:\{[^}]*+\})?+")
_MOST_BYTES_TO_CHECK = 1 << 20
"""In search of an invalid module. Beyond that, it is a job for `check`."""
_NO_DUMPS = (
    "There are no dumps: the program compiled nothing with XLA, or it replaced XLA_FLAGS where it should add to them."
)


def files_by_module(folder: Path, on_error: Callable[[UnreadableFile], None]) -> dict[str, Path]:
    """The last dump of each module; or in a folder without dumps, each file that holds HLO."""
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
    """The file that cannot be read may be the largest."""
    raise error


@dataclass(frozen=True, kw_only=True)
class FolderSubject(Subject):
    folder: "Folder"
    outcome: Outcome | None
    """What it was chosen by."""


def choose_in_folder(folder: Path, settings: Settings | None, name: str) -> Subject:
    return Folder(folder, settings, name).choose(outcome_in(folder))


@dataclass
class Folder:
    """Its modules, or those with that name. One is parsed only if the choice depends on it."""

    path: Path
    settings: Settings | None
    name: str
    _parsed: dict[Path, Subject] = field(default_factory=dict)

    def choose(self, outcome: Outcome | None) -> FolderSubject:
        """The module that failed, or else the largest."""
        dumps = modules_in(self.path)
        if not dumps and outcome and outcome.status is not None:
            return self._without_modules(outcome)
        files = {module: each[-1].path for module, each in dumps.items()} or files_by_module(self.path, _give_up)
        files = with_name(files, self.name) if self.name else files
        bounds = {module: _most_bytes(path) if len(files) > 1 else 0 for module, path in cancellable(files.items())}
        files = dict(sorted(files.items(), key=lambda item: -bounds[item[0]]))
        failed = None
        if len(files) > 1:
            failed = failed_modules({each: dumps[each] for each in files if each in dumps}, outcome)
            failed = failed or self._invalid({each: path for each, path in files.items() if not _is_final(path)})
        # Before fusion a peak is far too high, so it cannot compete.
        candidates = failed.modules if failed else [each for each, path in files.items() if _is_final(path)] or files
        chosen = self._largest({each: files[each] for each in candidates}, bounds)
        self._parsed = {files[chosen]: self._parse(files[chosen])}
        others, remarks = [module for module in files if module != chosen], []
        if failed:
            remarks = [f"Of {len(files):,} modules, this is {failed.reason}; {other_modules(others)}."]
        return FolderSubject(
            self._parse(files[chosen]).document,
            dumps=dumps.get(chosen, ()),
            others=() if failed else others,
            remarks=remarks,
            folder=self,
            outcome=outcome,
        )

    def _without_modules(self, outcome: Outcome) -> FolderSubject:
        """XLA's message may still tell something."""
        if not outcome.xla_text:
            raise NoAnswer(" ".join(filter(None, (outcome.ending(), _NO_DUMPS))))
        document = Document(outcome.message, outcome.path, self.settings)
        return FolderSubject(document, remarks=[_NO_DUMPS], folder=self, outcome=outcome)

    def _invalid(self, files: Mapping[str, Path]) -> Candidates | None:
        if sum(map(size_of, files.values())) > _MOST_BYTES_TO_CHECK:
            return None
        invalid = [module for module, path in files.items() if has_errors(self._parse(path).document)]
        return Candidates(invalid, "the largest that is invalid") if invalid else None

    def _largest(self, files: Mapping[str, Path], bounds: Mapping[str, int]) -> str:
        """By peak and constants. Only a module whose bound is above the largest so far has to be parsed."""
        largest, *rest = files
        most = bytes_needed(self._parse(files[largest])) if rest else 0
        # Each process of a program dumps the same modules.
        seen = {(bounds[largest], size_of(files[largest]))}
        for module in rest:
            if bounds[module] > most and (key := (bounds[module], size_of(files[module]))) not in seen:
                seen.add(key)
                if (needed := bytes_needed(self._parse(files[module]))) > most:
                    largest, most = module, needed
        return largest

    def _parse(self, path: Path) -> Subject:
        if path not in self._parsed:
            self._parsed[path] = Subject(Document(read_text(path), str(path), self.settings))
        return self._parsed[path]


def _is_final(path: Path) -> bool:
    """XLA has then verified the module itself."""
    return bool((name := dump_name(path.name)) and name.is_final)


def bytes_needed(subject: Subject) -> int:
    try:
        memory = memory_of(subject.module)
    except NoAnswer:
        return -1
    return (memory.peak.bytes if memory.peak else 0) + (memory.constant_bytes or 0)


def _most_bytes(path: Path) -> int:
    """No more is live than XLA allocated, nor than all the arrays in the text together."""
    if allocation := allocation_beside(path):
        return allocation.bytes
    arrays = Counter(_ARRAY.findall(read_text(path)))
    return sum(times * (stored_bytes(shape) or 0) for text, times in arrays.items() if (shape := shape_of[text]))
