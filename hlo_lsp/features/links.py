"""Links from metadata and the stack frame tables to Python files."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from hlo_lsp.analysis.provenance.line_instructions import is_copy
from hlo_lsp.analysis.provenance.sources import Frame, fewest_telling_parts, row_stack, stack
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.features.common.extents import statement_span
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.syntax.lookup import metadata, value_span
from hlo_lsp.syntax.statements import TableRow
from hlo_lsp.syntax.token_stream import Token, scan, without_comments
from hlo_lsp.text.positions import Range, Span

MOST_LINKS = 10_000
"""Editors ask after every edit. Hover links to the source of any instruction."""

_DEEPEST_TAIL = 8


class SourceLink(NamedTuple):
    range: Range
    frame: Frame
    url: str


class SourceFiles:
    """Finds on this machine the files that a module names. Make one for each request, since files come and go."""

    def __init__(
        self, document_path: str = "", workspace: Iterable[str] = (), source_map: Mapping[str, str] | None = None
    ) -> None:
        self._source_map = sorted(
            ((PureWindowsPath(there), here) for there, here in (source_map or {}).items()), reverse=True
        )
        self._workspace = list(map(Path, workspace))
        folders = (Path(document_path).parent, *self._workspace)
        self._folders = [folder for folder in dict.fromkeys(folders) if folder.is_absolute()]
        self.find = lru_cache(maxsize=1024)(self._search)

    def url(self, frame: Frame) -> str | None:
        """Returns None unless the file exists, so a name in a document can lead to nothing but a file."""
        found = self.find(frame.file)
        return found.as_uri() + (f"#L{frame.line}" if frame.line else "") if found else None

    def _search(self, name: str) -> Path | None:
        """Returns the user's own copy, known by the longest end of the path under a folder, or else the file itself."""
        theirs = PureWindowsPath(name)  # Which splits at either kind of slash.
        for there, here in self._source_map:
            if theirs.is_relative_to(there):
                name = os.path.join(here, *theirs.relative_to(there).parts)
                break
        if name.replace("\\", "/").startswith("//"):  # Even a look at a network share would contact its host.
            return None
        path, parts = Path(name), PureWindowsPath(name).parts
        sizes = range(min(len(parts) - 1, _DEEPEST_TAIL), fewest_telling_parts(name) - 1, -1)
        copies = [folder.joinpath(*parts[-size:]) for size in sizes for folder in self._folders]
        if not path.is_absolute():
            candidates = [*(folder / path for folder in self._folders), *copies]
        elif not os.path.isfile(path):
            candidates = copies
        elif any(map(path.is_relative_to, self._workspace)):
            candidates = [path]
        else:
            candidates = [*(copy for copy in copies if is_copy(copy, path)), path]
        return next(filter(os.path.isfile, candidates), None)


def links(region: LiveRegion, nodes: Iterable[Node], files: SourceFiles) -> Iterator[SourceLink]:
    """Yields the links of the region's `nodes`, which the caller may watch go by."""

    @lru_cache(maxsize=4096)
    def innermost(frame_id: int) -> Frame | None:
        return next(iter(stack(region.module, frame_id)), None)

    for node in nodes:
        places: list[tuple[Span, Frame | None]] = []
        frame: Frame | None
        if isinstance(node.statement, TableRow):
            places.append((_row_value(node), next(row_stack(node), None)))
        elif isinstance(node, Instruction) and (record := metadata(node.statement)):
            if (
                record.source_file
                and (frame := Frame(record.source_file, max(0, record.source_line)))
                and files.url(frame)
            ):
                places.append((_field(node, "source_file=")[1].span, frame))
            if (frame := innermost(record.stack_frame_id)) and files.url(frame):
                key, value = _field(node, "stack_frame_id=")
                places.append((Span(key.start, value.end), frame))
        for span, frame in places:
            if frame and (url := files.url(frame)):
                yield SourceLink(region.range_of(node, span), frame, url)


def _row_value(row: Node) -> Span:
    start, end = statement_span(row)
    return Span(end - len(row.statement.text[start:end].lstrip("0123456789 \t\n")), end)


def _field(instruction: Instruction, key: str) -> tuple[Token, Token]:
    """Returns the key and the value of a field that the instruction's metadata has."""
    statement = instruction.statement
    tokens = without_comments(scan(statement.text, *value_span(statement, "metadata") or (0, 0)))
    return [pair for pair in pairwise(tokens) if pair[0].text == key][-1]
