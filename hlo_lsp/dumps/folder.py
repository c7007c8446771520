"""A dump folder: its files, grouped by module and ordered by pass."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.document.files import UnreadableFile
from hlo_lsp.errors import NoAnswer
from hlo_lsp.text.dump_names import DumpName, dump_name

Reader = Callable[[Path], str]
"""Gives a file's text. It is also where a caller shows progress, or raises to stop the work."""

HOW_TO_DUMP = 'compile with XLA_FLAGS="--xla_dump_to=DIR --xla_dump_hlo_as_text --xla_dump_hlo_pass_re=.*"'

_NUMBERED = re.compile(r"(?:.*?\.)??module_\d+")


class Dump(NamedTuple):
    path: Path
    name: DumpName


def modules_in(folder: Path) -> dict[str, list[Dump]]:
    try:
        dumps = [Dump(path, name) for path in folder.iterdir() if (name := dump_name(path.name)) and path.is_file()]
    except OSError as error:
        raise UnreadableFile(folder, error.strerror or error) from error
    modules: dict[str, list[Dump]] = {}
    for dump in dumps:
        modules.setdefault(dump.name.module, []).append(dump)
    # XLA leaves the module's name out of a file name that would be too long.
    for nameless in list(filter(_NUMBERED.fullmatch, modules)):
        if len(named := [module for module in modules if module.startswith(f"{nameless}.")]) == 1:
            modules[named[0]] += modules.pop(nameless)
    return {module: sorted(modules[module], key=lambda dump: dump.name.order) for module in sorted(modules)}


def has_passes(dumps: list[Dump]) -> bool:
    return any(dump.name.step is not None for dump in dumps)


def series_of(path: Path) -> tuple[list[Dump], int]:
    """The dumps of the same module as this file, and its place among them."""
    if not dump_name(path.name):
        raise NoAnswer(f"{path.name} is not named like one of XLA's dumps; {HOW_TO_DUMP}")
    for dumps in modules_in(path.parent).values():
        if path in (paths := [dump.path for dump in dumps]):
            return dumps, paths.index(path)
    raise NoAnswer(f"there is no file {path}")
