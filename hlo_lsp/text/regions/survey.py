"""Where HLO sits in a document, and which files are worth a look."""

import re
from pathlib import PurePath

from hlo_lsp.text.dump_names import dump_name
from hlo_lsp.text.lines import split_lines
from hlo_lsp.text.regions.hosts import CPP, Host, Sections, host_of, may_hold_hlo
from hlo_lsp.text.regions.passages import Passages
from hlo_lsp.text.regions.region import Nature

Survey = Passages | Sections

_HLO_SUFFIXES = (".hlo", ".hlotxt")
_TEXT_NAME = re.compile(r"[^.]*|.*\.(?:txt|log|out|err|hlo|INFO|WARNING|ERROR)(?:\.[\d.\-]+)?")
_BESIDE_DUMPS = re.compile(r"(?:.*\.)?module_\d+\.")
_MODULE_START = re.compile(r"(?m)HloModule %?[\w.\-]+(?:,|:?\s*$)|ENTRY %?[\w.\-]+ [({]")
_HEAD = 1 << 16
_UNREAD = Host(lambda _: iter(()), lambda _: iter(()))


def survey(lines: list[str], path: str = "", language: str = "", embedded: bool = True) -> Survey:
    """Returns what finds a document's regions. `language` is an editor's name for the kind of file, and without
    `embedded`, host files have no regions.
    """
    if host := host_of(path, language):
        is_test = host is CPP and PurePath(path).stem.endswith("_test")
        return Sections(lines, host if embedded else _UNREAD, Nature.IN_TEST if is_test else Nature.PLAIN)
    return Passages(lines, is_log=PurePath(path).suffix == ".log" or language == "log")


def is_worth_reading(path: str) -> bool:
    """Tells by a file's name alone whether `looks_like_hlo` could be true of it."""
    name = PurePath(path).name
    return bool(name.endswith(_HLO_SUFFIXES) or host_of(path) or _TEXT_NAME.fullmatch(name))


def looks_like_hlo(path: str, text: str) -> bool:
    """Tells whether a file that was met in a folder is one to check. The reports that lie beside dumps are not."""
    name = PurePath(path).name
    if name.endswith(_HLO_SUFFIXES):
        return True
    if host_of(path):
        return may_hold_hlo(text) and bool(survey(split_lines(text), path).regions())
    if not (_TEXT_NAME.fullmatch(name) and (dump_name(name) or _MODULE_START.search(text))):
        return False
    head = Passages(split_lines(text[:_HEAD]))
    if head.is_plain and head.has_hlo:
        return True
    return not _BESIDE_DUMPS.match(name) and bool(Passages(split_lines(text), is_log=True).regions())
