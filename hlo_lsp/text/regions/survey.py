"""Where HLO sits in a document."""

import re
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from hlo_lsp.text.dump_names import dump_name
from hlo_lsp.text.lines import split_lines
from hlo_lsp.text.regions.blanking import Region
from hlo_lsp.text.regions.foreign import Foreign, foreign_format, is_escaped
from hlo_lsp.text.regions.hosts import host_of, may_hold_hlo, regions_in_host
from hlo_lsp.text.regions.line_kinds import is_prose, significant
from hlo_lsp.text.regions.plain import (
    depends_on_comments,
    has_outsiders,
    landmarks,
    opens_as_hlo,
    split_modules,
    without_comments,
)
from hlo_lsp.text.regions.prose import regions_in_prose

__all__ = ["Region", "Survey", "find_regions", "is_worth_reading", "looks_like_hlo", "stays_one_module"]

_HLO_SUFFIXES = (".hlo", ".hlotxt")
_TEXT_NAME = re.compile(r"[^.]*|.*\.(?:txt|log|out|err|hlo|INFO|WARNING|ERROR)(?:\.[\d.\-]+)?")
_BESIDE_DUMPS = re.compile(r"(?:.*\.)?module_\d+\.")
_MODULE_START = re.compile(r"HloModule %?[\w.\-]+(?:,|:?\s*$)|ENTRY %?[\w.\-]+ [({]", re.MULTILINE)
_HEAD = 1 << 16


class Survey(NamedTuple):
    regions: list[Region]
    """In order, and apart."""
    foreign: Foreign | None = None
    """What the text is, if it is only taken for HLO."""
    is_one_module: bool = False
    """The one region is all the text, and `stays_one_module` can tell whether an edit changes that."""


def find_regions(lines: list[str], path: str = "", language: str = "", embedded: bool = True) -> Survey:
    """`language` is an editor's name for the kind of file. Without `embedded`, host files have no regions."""
    if host := host_of(path, language):
        return Survey(regions_in_host(host, lines) if embedded else [])
    marks = landmarks(lines)
    is_log = has_outsiders(marks.values()) or PurePath(path).suffix == ".log" or language == "log"
    if not is_log and _is_plain(lines):
        modules = split_modules(lines, marks)
        return Survey(modules, is_one_module=len(modules) == 1 and not depends_on_comments(marks.values()))
    regions = [] if is_escaped(lines) else regions_in_prose(lines)
    if not is_log and _is_lone_typo(lines):
        regions = []
    if regions or is_log:
        return Survey(regions)
    foreign = foreign_format(lines)
    # What is nothing else is broken HLO, and the parser says what is wrong with it.
    return Survey([] if foreign else split_modules(lines, marks), foreign)


def stays_one_module(lines: list[str], removed: list[str], added: list[str]) -> bool:
    """For a survey that `is_one_module`, after an edit to `lines`. The cost does not grow with their number."""
    before, after = (without_comments(landmarks(side).values()) for side in (removed, added))
    return before == after and _is_plain(lines)


def is_worth_reading(path: str) -> bool:
    """By its name alone, whether `looks_like_hlo` could be true of a file."""
    name = PurePath(path).name
    return bool(name.endswith(_HLO_SUFFIXES) or host_of(path) or _TEXT_NAME.fullmatch(name))


def looks_like_hlo(path: str, text: str) -> bool:
    """Whether a file that was met in a folder is one to check. The reports that lie beside dumps are not."""
    name = PurePath(path).name
    if name.endswith(_HLO_SUFFIXES):
        return True
    if host := host_of(path):
        return may_hold_hlo(text) and bool(regions_in_host(host, split_lines(text)))
    if not _TEXT_NAME.fullmatch(name):
        return False
    head = split_lines(text[:_HEAD])
    if _BESIDE_DUMPS.match(name):
        return _is_plain(head) and bool(dump_name(name) or _MODULE_START.search(text, 0, _HEAD))
    if not _MODULE_START.search(text):
        return False
    return _is_plain(head) or (not is_escaped(head) and bool(regions_in_prose(split_lines(text))))


def _is_plain(lines: list[str]) -> bool:
    return opens_as_hlo(lines) and not is_escaped(lines)


def _is_lone_typo(lines: list[str]) -> bool:
    """A lone statement after a stray word is a typo, not a message that quotes it."""
    written = [line for _, line in islice(significant(lines), 2)]
    return len(written) < 2 and not any(map(is_prose, written))
