"""The one choice of module, for the command line, the server and the Python API."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hlo_lsp.conversion.formats import format_of
from hlo_lsp.conversion.xla import Convertible
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import Content, decode, read_bytes
from hlo_lsp.document.settings import Settings
from hlo_lsp.dumps.allocations import dump_behind
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.converted import converted, largest_converted
from hlo_lsp.inputs.dump_folders import choose_in_folder
from hlo_lsp.inputs.folders import convertibles_in
from hlo_lsp.inputs.profiles import choose_in_profile, profile_at
from hlo_lsp.inputs.subject import Subject, with_name
from hlo_lsp.module.rows import Progress

Given = Document | Content | str | os.PathLike[str]


def choose(
    given: Given,
    settings: Settings | None = None,
    *,
    name: str = "",
    line: int | None = None,
    progress: Progress | None = None,
) -> Subject:
    """From a document, or the path of a file, a folder or a profile: the module of that name, or on that line.

    Without either, it is the first whole module of a text, of a folder the one that failed, or else the largest, and of
    a profile the one with the most time. XLA converts StableHLO and protos.
    """
    if isinstance(given, Document):
        foreign = None if given.regions else Content("\n".join(given.lines).encode(errors="replace"), given.path)
        return (foreign and _converted(foreign, given.settings, name)) or _in_document(given, name, line)
    if isinstance(given, Content):
        subject = _converted(given, settings, name)
        return subject or _in_document(Document(decode(*given), given.path, settings, progress), name, line)
    path = Path(given)
    if profile := profile_at(path):
        return choose_in_profile(profile, settings, name)
    if os.path.isdir(given):
        files = convertibles_in(str(path))
        return largest_converted(files, settings, name) if files else choose_in_folder(path, settings, name)
    if dump := dump_behind(path):
        remark = f"This is about {dump.name}, the module that XLA's report is on."
        return replace(choose(dump, settings, name=name, progress=progress), remarks=[remark])
    content = Content(read_bytes(path, unless=format_of), os.fspath(given))
    return choose(content, settings, name=name, line=line, progress=progress)


def choose_namesake(given: Given, settings: Settings | None, other: Subject) -> Subject:
    """For a comparison. Of a folder it is the namesake of the other module, even if a third has grown larger."""
    if isinstance(given, str | os.PathLike) and os.path.isdir(given) and (name := other.module.name):
        with suppress(NoAnswer):
            return choose(given, settings, name=name)
    return choose(given, settings)


def _converted(content: Content, settings: Settings | None, name: str) -> Subject | None:
    if not (kind := format_of(*content)):
        return None
    subject = converted(Convertible(content.path, content.data, kind), settings)
    return replace(subject, named=_in_document(subject.document, name, None).named)


def _in_document(document: Document, name: str, line: int | None) -> Subject:
    if name:
        document.require_hlo()
        by_name = {region.module.name: region for region in reversed(document.regions) if region.module.name}
        return Subject(document, min(with_name(by_name, name).values(), key=lambda region: region.first_line))
    there = (each for each in document.regions if line is not None and 0 <= line - each.first_line < len(each.lines))
    return Subject(document, next(there, None))
