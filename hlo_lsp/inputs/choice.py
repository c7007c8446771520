"""The one choice of module, for the command line, the server and the Python API."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from hlo_lsp.analysis.memory.usage import memory_of
from hlo_lsp.cancellation import cancellable
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import UnreadableFile, read_text, size_of
from hlo_lsp.document.settings import Settings
from hlo_lsp.dumps.allocations import allocation_beside
from hlo_lsp.dumps.folder import modules_in
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.folders import inputs_in
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.module.rows import Progress
from hlo_lsp.syntax.fast_route.shapes import shape_of
from hlo_lsp.text.patterns import lazy_pattern
from hlo_lsp.text.wording import listing, shorten

T = TypeVar("T")

_ARRAY = lazy_pattern(r"\b[a-z]\w*+\[[\d,<=]*+\](?:\{[^}]*+\})?+")


def choose(
    given: Document | str | os.PathLike[str],
    settings: Settings | None = None,
    *,
    name: str = "",
    line: int | None = None,
    progress: Progress | None = None,
) -> Subject:
    """From a document, or the path of a file or a folder: the module of that name, or on that line.

    Without either, it is the first whole module of a text, and the largest of a folder.
    """
    if isinstance(given, Document):
        return _in_document(given, name, line)
    if os.path.isdir(given):
        return _in_folder(Path(given), settings, name)
    return _in_document(Document(read_text(Path(given)), os.fspath(given), settings, progress), name, line)


def with_name(modules: Mapping[str, T], name: str) -> dict[str, T]:
    """Those that are called so, as `module_0007.jit_step` is called `jit_step`; or else those with it in their name."""
    found = {key: module for key, module in modules.items() if name in (key, *key.split("."))}
    found = found or {key: module for key, module in modules.items() if name in key}
    if not found:
        raise NoAnswer(f"no module has {name} in its name; there are {shorten(listing(modules), 500)}")
    return found


def _in_document(document: Document, name: str, line: int | None) -> Subject:
    if name:
        document.require_hlo()
        by_name = {region.module.name: region for region in reversed(document.regions) if region.module.name}
        return Subject(document, min(with_name(by_name, name).values(), key=lambda region: region.first_line))
    there = (each for each in document.regions if line is not None and 0 <= line - each.first_line < len(each.lines))
    return Subject(document, next(there, None))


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


def _in_folder(folder: Path, settings: Settings | None, name: str) -> Subject:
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
    largest, chosen = ranked[0], choose(files[ranked[0]], settings)
    most = _bytes_needed(chosen) if ranked[1:] else 0
    # Each process of a program dumps the same modules.
    seen = {(bounds[largest], size_of(files[largest]))}
    for module in ranked[1:]:
        if bounds[module] > most and (key := (bounds[module], size_of(files[module]))) not in seen:
            seen.add(key)
            if (needed := _bytes_needed(subject := choose(files[module], settings))) > most:
                largest, chosen, most = module, subject, needed
    return largest, chosen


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
