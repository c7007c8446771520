"""From a line of Python to the instructions that it made: the way back of `sources.py`."""

import filecmp
import os
import re
from collections.abc import Callable, Collection
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.analysis.provenance.sources import Source, fewest_telling_parts, source_of
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.flow import runs_of
from hlo_lsp.module.graph import Computation, Instruction, Module
from hlo_lsp.ops.traits import Runs


class LineInstruction(NamedTuple):
    instruction: Instruction
    is_direct: bool
    """The reports charge it to this very line. If not, it was made in a function that the line calls."""
    fusion: Instruction | None
    """The fusion that holds it, and that as a whole comes from another line."""


def instructions_of_line(module: Module, file: str, line: int) -> list[LineInstruction]:
    """Returns the instructions of a line, with the direct ones first. `file` is as the module names it."""

    def is_on_line(source: Source | None) -> bool:
        return source is not None and any(frame.line == line and frame.file == file for frame in source.stack)

    sources, found = _sources(module), []
    for instruction, source in sources.items():
        checkpoint()
        if source.frame and is_on_line(source):
            fusion = next((caller for caller in instruction.computation.callers() if caller.is_fusion), None)
            if not (fusion and is_on_line(sources.get(fusion))):
                found.append(LineInstruction(instruction, source.frame[:2] == (file, line), fusion))
    return sorted(found, key=lambda each: (not each.is_direct, each.fusion is not None))


def name_in(module: Module, file: Path, find: Callable[[str], Path | None]) -> str | None:
    """Returns the module's name for a file of this machine. `find` leads from a name to a file, as links do."""
    names = {frame.file for source in _sources(module).values() for frame in source.stack}
    linked = [name for name in names if find(name) == file]
    if len(linked) == 1:
        return linked[0]
    elsewhere = {name for name in names if find(name) == Path(name) and not is_copy(file, Path(name))}
    return _closest_path(file, names - elsewhere)


def is_copy(file: Path, original: Path) -> bool:
    """Tells whether both are files, and hold the same bytes."""
    try:
        return filecmp.cmp(file, original, shallow=False)
    except (OSError, ValueError):
        return False


def _closest_path(file: Path, names: Collection[str]) -> str | None:
    """Returns the name whose path has the longest end in common with the file's."""
    own = _parts(str(file))
    shared = {name: len(list(takewhile(bool, map(eq, own, _parts(name))))) for name in names}
    longest = max(shared.values(), default=0)
    best = [name for name in names if shared[name] == longest]
    whole = [name for name in best if len(_parts(name)) == longest]
    if not longest or len(whole or best) > 1:
        return None
    if whole:
        return whole[0]
    return None if _is_another_file(file, best[0], longest) else best[0]


def _is_another_file(file: Path, name: str, shared: int) -> bool:
    """Tells whether the name is that of a library's file, or of one in another folder of this project."""
    if shared < fewest_telling_parts(name):
        return True
    longer_end = Path(*reversed(_parts(name)[: shared + 1]))
    return any(os.path.isfile(folder / longer_end) for folder in file.parents)


def _parts(path: str) -> list[str]:
    """Returns the parts of a path of any system, from the file's name outwards."""
    return [part for part in reversed(re.split(r"[/\\]", path)) if part not in ("", ".", "..") and ":" not in part]


@cached_until_edit
def _sources(module: Module) -> dict[Instruction, Source]:
    found = {}
    for computation in module.all_computations():
        if not _is_applied_to_elements(computation):
            for instruction in computation.instructions():
                checkpoint()
                if instruction.opcode != "parameter" and (source := source_of(instruction)):
                    found[instruction] = source
    return found


def _is_applied_to_elements(computation: Computation) -> bool:
    """Tells whether it runs for each element, like a reducer, and so only repeats the line of its caller."""
    return any(runs_of(caller) is Runs.PER_ELEMENT for caller in computation.calls()[:1])
