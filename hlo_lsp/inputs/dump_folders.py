"""Which module of a folder is meant."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hlo_lsp.analysis.memory.usage import memory_of
from hlo_lsp.cancellation import cancellable
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import UnreadableFile, read_text, size_of
from hlo_lsp.document.settings import Settings
from hlo_lsp.dumps.allocations import allocation_beside
from hlo_lsp.dumps.folder import modules_in
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.folders import inputs_in
from hlo_lsp.inputs.subject import Subject, with_name
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.syntax.fast_route.shapes import shape_of
from hlo_lsp.text.patterns import lazy_pattern

_ARRAY = lazy_pattern(r"\b[a-z]\w*+\[[\d,<=]*+\](?:\{[^}]*+\})?+")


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


def choose_in_folder(folder: Path, settings: Settings | None, name: str) -> Subject:
    files = files_by_module(folder, _give_up)
    files = with_name(files, name) if name else files
    bounds = {module: _most_bytes(path) if len(files) > 1 else 0 for module, path in cancellable(files.items())}
    ranked = sorted(files, key=lambda module: -bounds[module])
    largest, subject = _largest(ranked, files, bounds, settings)
    others = [module for module in ranked if module != largest]
    return replace(subject, dumps=modules_in(folder).get(largest, ()), others=others)


def _largest(
    ranked: Sequence[str], files: Mapping[str, Path], bounds: Mapping[str, int], settings: Settings | None
) -> tuple[str, Subject]:
    """By peak and constants. Only a module whose bound is above the largest so far has to be parsed."""
    largest, chosen = ranked[0], _loaded(files[ranked[0]], settings)
    most = _bytes_needed(chosen) if ranked[1:] else 0
    # Each process of a program dumps the same modules.
    seen = {(bounds[largest], size_of(files[largest]))}
    for module in ranked[1:]:
        if bounds[module] > most and (key := (bounds[module], size_of(files[module]))) not in seen:
            seen.add(key)
            if (needed := _bytes_needed(subject := _loaded(files[module], settings))) > most:
                largest, chosen, most = module, subject, needed
    return largest, chosen


def _loaded(path: Path, settings: Settings | None) -> Subject:
    return Subject(Document(read_text(path), str(path), settings))


def _bytes_needed(subject: Subject) -> int:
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
