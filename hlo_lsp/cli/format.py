"""`hlo-lsp format`."""

import argparse
import codecs
import re
import sys
from collections import defaultdict, deque
from itertools import pairwise
from pathlib import Path

from hlo_lsp.cli.options import CLEAN, COULD_NOT_RUN, STDIN
from hlo_lsp.cli.output import complain
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import UnreadableFile, decode, read_bytes, replace_file, stdin_bytes
from hlo_lsp.document.formatting import rewrites
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.text.positions import position_at
from hlo_lsp.text.safety import printable, printable_lines

WOULD_CHANGE = 1

_LINE_END = re.compile(r"\r\n?|\n")
_METADATA = re.compile(r"metadata=\{|source_file=|FileNames\s+\d")


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a file, or - for standard input")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--in-place", action="store_true", help="rewrite the files, rather than print them")
    mode.add_argument("--check", action="store_true", help="list the files that would change, and exit 1 if any would")
    parser.add_argument("--strip-metadata", action="store_true", help="drop metadata and the stack frame tables")


def run(options: argparse.Namespace) -> int:
    if options.in_place and "-" in options.files:
        raise NoAnswer("--in-place cannot rewrite standard input")
    return max([_format_file(path, options) for path in options.files])


def _format_file(path: str, options: argparse.Namespace) -> int:
    name = STDIN if path == "-" else path
    try:
        old = stdin_bytes() if path == "-" else read_bytes(Path(path))
        new = _formatted(old, name, options.strip_metadata)
        if options.in_place and new != old:
            replace_file(Path(path), new)
    except (NoAnswer, UnreadableFile) as error:
        complain(str(error))
        return COULD_NOT_RUN
    if options.check and new != old:
        print(printable(name))
        return WOULD_CHANGE
    if options.check or options.in_place:
        return CLEAN
    if sys.stdout.isatty():
        print(printable_lines(_LINE_END.sub("\n", decode(new, name))), end="")
    else:
        sys.stdout.buffer.write(new)
    return CLEAN


def _formatted(data: bytes, name: str, strip_metadata: bool) -> bytes:
    """Returns the formatted file, with its byte order mark, line ends and bytes that are not UTF-8 as they were."""
    text = decode(data, name, errors="surrogateescape")
    document = Document(text, name, Settings(verify=False))
    if not document.regions and (reasons := document.diagnostics()):
        raise NoAnswer(f"{name}: {reasons[0].message}")
    lines, ends = list(document.lines), [*_LINE_END.findall(text), ""]
    for start, stop, new in reversed(list(rewrites(document, strip_metadata=strip_metadata))):
        if len(new) != stop - start:
            usual = ends[stop - 1] or ends[start - 1] or document.newline
            ends[start:stop] = _line_ends(lines[start:stop], ends[start:stop], new, usual)
        lines[start:stop] = new
    ends[-1] = ""
    text = "".join(map(str.__add__, lines, ends))

    broken = [(region, node) for region in document.regions for node in region.nodes() if node.statement.fault]
    for region, node in broken:
        if not region.is_piece:
            where = f"{name}:{region.range_of(node).start.line + 1}"
            complain(f"{where}: what does not parse is left as it is; hlo-lsp check says why")
            break
    if strip_metadata and (line := _line_with_metadata(text, name, may_have_rows=bool(broken))) is not None:
        complain(f"{name}: metadata remains on line {line + 1} of the result, in text that is left as it is")
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    return mark + text.encode(errors="surrogateescape")


def _line_ends(old: list[str], ends: list[str], new: list[str], usual: str) -> list[str]:
    """Returns an end for each new line. A break that stays, known by its neighbours, keeps its end, which in a string
    or in raw braces is data.
    """
    written: dict[tuple[str, str], deque[str]] = defaultdict(deque)
    for (above, below), end in zip(pairwise(old), ends, strict=False):
        written[above[-1:], below[:1]].append(end)
    breaks = (written[above[-1:], below[:1]] for above, below in pairwise(new))
    return [*(kept.popleft() if kept else usual for kept in breaks), usual][: len(new)]


def _line_with_metadata(text: str, name: str, *, may_have_rows: bool) -> int | None:
    if left := _METADATA.search(text):
        return position_at(text, left.start()).line
    regions = Document(text, name, Settings(verify=False)).regions if may_have_rows else []
    return next((region.range_of(node).start.line for region in regions for node in region.module.tables()), None)
