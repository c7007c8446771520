"""A dump folder: its files, grouped by module and ordered by pass."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from hlo_lsp.document.files import UnreadableFile
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.dumps.sequence import Dump as Dump
from hlo_lsp.inputs.dumps.sequence import as_written
from hlo_lsp.text.dump_names import dump_name, untimed

Reader = Callable[[Path], str]
"""A reader gives a file's text. It is also where a caller shows progress."""

HOW_TO_DUMP = 'compile with XLA_FLAGS="--xla_dump_to=DIR --xla_dump_hlo_as_text --xla_dump_hlo_pass_re=.*"'

_NUMBERED = re.compile(r"(?:.*?\.)??module_\d+")
_NUMBER = re.compile(r"module_(\d{1,9})")
_SUBFOLDER_LEVELS = 2
"""`--xla_dump_hlo_to_subfolder` writes to MODULE/HOST_PID/."""


def modules_in(folder: Path) -> dict[str, list[Dump]]:
    """Returns the dumps of each module, also from subfolders.

    Where several processes have dumped a module of one number and name, each keeps its subfolder and its time.
    """
    found = {
        place.relative_to(folder) / module: dumps
        for place in _folders(folder)
        for module, dumps in modules_directly_in(place).items()
    }
    counts = Counter(untimed(path.name) for path in found)
    modules = {
        untimed(path.name) if counts[untimed(path.name)] == 1 else path.as_posix(): dumps
        for path, dumps in found.items()
    }
    return dict(sorted(modules.items(), key=lambda item: (item[1][0].name.time, item[0])))


def _folders(folder: Path, levels: int = _SUBFOLDER_LEVELS) -> Iterator[Path]:
    yield folder
    if levels:
        for entry in _entries(folder):
            if entry.is_dir(follow_symlinks=False) and not entry.name.startswith(".") and os.access(entry, os.R_OK):
                yield from _folders(folder / entry.name, levels - 1)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError as error:
        raise UnreadableFile(folder, error.strerror or error) from error


def modules_directly_in(folder: Path) -> dict[str, list[Dump]]:
    files = {entry.name for entry in _entries(folder) if os.path.isfile(entry)}
    modules: dict[str, list[Dump]] = {}
    for file in files - {f"{unpacked}.gz" for unpacked in files}:
        if name := dump_name(file):
            modules.setdefault(name.module, []).append(Dump(folder / file, name))
    # XLA leaves the module's name out of a file name that would be too long.
    for nameless in list(filter(_NUMBERED.fullmatch, modules)):
        if len(named := [module for module in modules if module.startswith(f"{nameless}.")]) == 1:
            modules[named[0]] += modules.pop(nameless)
    return {module: as_written(dumps) for module, dumps in modules.items()}


def module_number(module: str) -> int:
    return int(_NUMBER.findall(module)[-1])


def has_passes(dumps: list[Dump]) -> bool:
    return any(dump.name.step is not None for dump in dumps)


def series_of(path: Path) -> tuple[list[Dump], int]:
    """Returns the dumps of the same module as this file, and its place among them."""
    if not dump_name(path.name):
        raise NoAnswer(f"{path.name} is not named like one of XLA's dumps; {HOW_TO_DUMP}")
    for dumps in modules_directly_in(path.parent).values():
        if path in (paths := [dump.path for dump in dumps]):
            return dumps, paths.index(path)
    raise NoAnswer(f"there is no file {path}")
