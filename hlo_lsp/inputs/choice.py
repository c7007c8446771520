"""The one choice of module, for the command line, the server and the Python API."""

import os
from dataclasses import replace
from pathlib import Path

from hlo_lsp.document.document import Document
from hlo_lsp.document.files import read_text
from hlo_lsp.document.settings import Settings
from hlo_lsp.dumps.allocations import dump_behind
from hlo_lsp.inputs.dump_folders import choose_in_folder
from hlo_lsp.inputs.subject import Subject, with_name
from hlo_lsp.module.rows import Progress


def choose(
    given: Document | str | os.PathLike[str],
    settings: Settings | None = None,
    *,
    name: str = "",
    line: int | None = None,
    progress: Progress | None = None,
) -> Subject:
    """From a document, or the path of a file or a folder: the module of that name, or on that line.

    Without either, it is the first whole module of a text, and of a folder the one that failed, or else the largest.
    """
    if isinstance(given, Document):
        return _in_document(given, name, line)
    if os.path.isdir(given):
        return choose_in_folder(Path(given), settings, name)
    if dump := dump_behind(Path(given)):
        remark = f"This is about {dump.name}, the module that XLA's report is on."
        return replace(choose(dump, settings, name=name, progress=progress), remarks=[remark])
    return _in_document(Document(read_text(Path(given)), os.fspath(given), settings, progress), name, line)


def _in_document(document: Document, name: str, line: int | None) -> Subject:
    if name:
        document.require_hlo()
        by_name = {region.module.name: region for region in reversed(document.regions) if region.module.name}
        return Subject(document, min(with_name(by_name, name).values(), key=lambda region: region.first_line))
    there = (each for each in document.regions if line is not None and 0 <= line - each.first_line < len(each.lines))
    return Subject(document, next(there, None))
