"""Links from metadata and the stack frame tables to Python files."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.analysis.sources import Frame, row_stack, stack
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.features.common.extents import statement_span
from hlo_lsp.features.common.mentions import is_named
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.syntax.outline import outline
from hlo_lsp.syntax.parser import pattern, read_piece
from hlo_lsp.syntax.statements import Anonymous, TableRow
from hlo_lsp.text.positions import Range, Span

MOST_LINKS = 10_000
"""Editors ask after every edit. Hover links to the source of any instruction."""

_STRING = pattern("STRING")
_METADATA = re.compile(rf"metadata=(\{{(?:[^\"'{{}}]++|{_STRING}|\{{[^{{}}]*+\}})*+\}})")
_FIELD = re.compile(rf"(\w++)=\s*+({_STRING}|\d{{1,9}}+)", re.ASCII)
_DEEPEST_TAIL = 8


class SourceLink(NamedTuple):
    range: Range
    frame: Frame
    url: str


class SourceFiles:
    """Finds on this machine the files that a module names. Make one for each request, since files come and go."""

    def __init__(self, document_path: str = "", workspace: Iterable[str] = ()) -> None:
        folders = (Path(document_path).parent, *map(Path, workspace))
        self._folders = [folder for folder in dict.fromkeys(folders) if folder.is_absolute()]
        self._find = lru_cache(maxsize=1024)(self._search)

    def url(self, frame: Frame) -> str | None:
        """None unless the file exists, so a name in a document can lead to nothing but a file."""
        found = self._find(frame.file)
        return found and found + f"#L{frame.line}" * bool(frame.line)

    def _search(self, name: str) -> str | None:
        """A path from another machine is known by its last parts: the file's name and at least one folder."""
        if name.replace("\\", "/").startswith("//"):  # Even a look at a network share would contact its host.
            return None
        path = Path(name)
        tails = [Path(*path.parts[-size:]) for size in range(min(len(path.parts) - 1, _DEEPEST_TAIL), 1, -1)]
        candidates = (folder / tail for tail in (path, *tails) for folder in self._folders)
        files = filter(os.path.isfile, (*[path] * path.is_absolute(), *candidates))
        return next((file.as_uri() for file in files), None)


def links(region: LiveRegion, nodes: Iterable[Node], files: SourceFiles) -> Iterator[SourceLink]:
    """`nodes` are the region's; the caller may watch them go by."""

    @lru_cache(maxsize=4096)
    def innermost(frame_id: int) -> Frame | None:
        return next(stack(region.module, frame_id), None)

    for node in nodes:
        places: list[tuple[Span, Frame | None]] = []
        if isinstance(node.statement, TableRow):
            places.append((_row_value(node), next(row_stack(node), None)))
        elif isinstance(node, Instruction):
            fields = _metadata_fields(node)
            if file := fields.get("source_file"):
                places.append((Span(*file.span(2)), Frame(_string(file[2]), _number(fields.get("source_line")))))
            if frame_id := fields.get("stack_frame_id"):
                places.append((Span(*frame_id.span()), innermost(_number(frame_id))))
        for span, frame in places:
            if frame and (url := files.url(frame)):
                yield SourceLink(region.range_of(node, span), frame, url)


def _row_value(row: Node) -> Span:
    start, end = statement_span(row)
    return Span(end - len(row.statement.text[start:end].lstrip("0123456789 \t\n")), end)


def _metadata_fields(instruction: Instruction) -> dict[str, re.Match[str]]:
    """By a scan, since parsing the metadata of every instruction would take seconds."""
    statement = instruction.statement
    text, start, end = statement.text, statement.start, statement.end
    if text.find("source_file=", start, end) < 0 and text.find("stack_frame_id=", start, end) < 0:
        return {}
    holds_others = any(isinstance(callee.name, Anonymous) for callee in statement.callees)
    if holds_others or not is_named(instruction) or text.count("metadata=", start, end) > 1:
        own = outline(statement).attribute("metadata")
        start = own.key.start if own else end
    found = _METADATA.search(text, max(start, text.find("metadata=", start, end)), end)
    return {field[1]: field for field in _FIELD.finditer(text, *found.span(1))} if found else {}


def _number(field: re.Match[str] | None) -> int:
    return int(field[2]) if field and field[2].isdigit() else 0


@lru_cache(maxsize=256)
def _string(quoted: str) -> str:
    pair = read_piece(f"source_file={quoted}", "attribute")
    return pair[1] if pair and isinstance(pair[1], str) else ""
