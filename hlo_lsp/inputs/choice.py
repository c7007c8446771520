"""The one choice of module, for the command line, the server and the Python API."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hlo_lsp.document.document import Document
from hlo_lsp.document.files import Content, decode, read_bytes
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.frameworks.catalog import framework_of
from hlo_lsp.inputs.converted import converted, largest_converted
from hlo_lsp.inputs.dump_folders import choose_in_folder
from hlo_lsp.inputs.dumps.allocations import dump_behind
from hlo_lsp.inputs.folders import convertibles_in
from hlo_lsp.inputs.jaxlib.formats import format_of
from hlo_lsp.inputs.jaxlib.xla import Convertible
from hlo_lsp.inputs.profile_choice import choose_in_profile, profile_at
from hlo_lsp.inputs.subject import Subject, with_name
from hlo_lsp.module.rows import Progress
from hlo_lsp.text.wording import count

Given = Document | Content | str | os.PathLike[str]

_NUMBERED = re.compile(r"(.+):(\d{1,9})")


def choose(
    given: Given,
    settings: Settings | None = None,
    *,
    name: str = "",
    line: int | None = None,
    progress: Progress | None = None,
) -> Subject:
    """Returns the module of that name, or on that line, in a document, a file, a folder or a profile.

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


def choose_counterpart(given: Given, settings: Settings | None, other: Subject) -> Subject:
    """Returns the module to compare with. In a folder it is the one of the other's name, even if a third is larger."""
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
        subject = _by_name(document, name)
    else:
        there = (
            each for each in document.regions if line is not None and 0 <= line - each.first_line < len(each.lines)
        )
        subject = Subject(document, next(there, None))
    caveat = document.regions and framework_of((subject.named or document.regions[0]).module).caveat
    return replace(subject, remarks=[*subject.remarks, caveat]) if caveat else subject


def _by_name(document: Document, choice: str) -> Subject:
    """Returns the first module of that name, or for `NAME:2` the second."""
    document.require_hlo()
    name, place = (found[1], int(found[2])) if (found := _NUMBERED.fullmatch(choice)) else (choice, 1)
    by_name = {region.module.name: region for region in reversed(document.regions) if region.module.name}
    first = min(with_name(by_name, name).values(), key=lambda region: region.first_line)
    name, same_named = first.module.name or "", _with_its_name(document, first)
    if not 1 <= place <= len(same_named):
        raise NoAnswer(f"there is no {choice}: the text has {count(len(same_named), 'module')} named {name}")
    remark = f"{len(same_named):,} modules have that name, and this is the first; --module {name}:2 names the next."
    return Subject(document, same_named[place - 1], remarks=[remark] if same_named[1:] and not found else [])


def choice_of(subject: Subject) -> str | None:
    """Returns what `choose` takes as a name for the subject's module."""
    name, same_named = subject.module.name, _with_its_name(subject.document, subject.region)
    return f"{name}:{same_named.index(subject.region) + 1}" if name and same_named[1:] else name


def _with_its_name(document: Document, region: LiveRegion) -> list[LiveRegion]:
    return [each for each in document.regions if each.module.name == region.module.name]
