"""HLO inside other languages: C++ raw strings, Python strings and Markdown fences.

A host file is a row of sections, each of which can be read by itself, so that an edit costs only its own.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import PurePath
from typing import NamedTuple

from hlo_lsp.text.lines import LineEdit
from hlo_lsp.text.regions.line_kinds import OPERATION, LineKind, is_misspelt_header, kind_of, significant
from hlo_lsp.text.regions.passages import Passages
from hlo_lsp.text.regions.pieces import has_placeholders, is_whole_module
from hlo_lsp.text.regions.region import HostDirective, Nature, Redrawn, Region, keeping


class Host(NamedTuple):
    borders: Callable[[list[str]], Iterator[int]]
    """This function yields the lines at which a section starts. What follows one has no bearing on what is above it."""
    regions: Callable[[list[str]], Iterator[Region]]
    """This function yields the regions of one section."""


_CPP_TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?(?:\*/|\Z) | '(?:[^'\\\n]|\\.[^'\n]{0,8})'
    | R"(?P<tag>[^\s()\\]{0,16})\((?P<body>.*?)(?:\)(?P=tag)"|\Z) | "(?:[^"\\\n]|\\.)*+"?
    | \n(?P<border>\}[^\n"/]*+(?=\n))""",
    re.VERBOSE | re.DOTALL,
)
_PYTHON_TOKEN = re.compile(
    r"""\#[^\n]* | (?P<quote>(?P<long>"{3}|'{3})|["'])
    (?P<body>(?:[^"'\\\n]++|\\.|(?!(?P=quote))["']|(?(long)\n|(?!)))*+)(?P=quote)?
    | \n(?P<border>)(?=\n(?:def|class|@))""",
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(r"(?://|#|<!--)\s*hlo-lsp:(.*?)(?:-->)?\s*$")

_CONTEXT = 400
_COMPOSED_BEFORE = re.compile(r"(?:\+=?|(?:Substitute|StrFormat|StrReplaceAll|StrCat|StrAppend|Template)\(|\")\s*$")
_REPLACEMENT = re.compile(r"""(?:StrReplaceAll\([^;"]*|\.replace\()["']([^"'\n]+)["']""")
_COMPOSED_AFTER = re.compile(r"""\s*(?:[+%]|\)?\.(?:format|replace)\(|[Rrf]?["'])""")
_TEST = re.compile(r"\bTEST(?:_[FP])?\(")
_PARSER = re.compile(r"ParseAndReturn(Unverified|Verified)Module|RunAnd\w+\(")


class _String(NamedTuple):
    line: int
    column: int
    body: str
    prefix: str
    nature: Nature


class Sections:
    def __init__(self, lines: list[str], host: Host, nature: Nature = Nature.PLAIN) -> None:
        """`lines` is the document's own list. Call `edit` after each change to it."""
        self._lines, self._host, self._nature = lines, host, nature
        self._lengths = [stop - start for start, stop in pairwise([0, *host.borders(lines), len(lines)])]

    def regions(self) -> list[Region]:
        return self._regions(list(accumulate(self._lengths, initial=0)))

    def edit(self, edit: LineEdit) -> Redrawn:
        growth, starts = len(edit.lines) - (edit.stop - edit.start), list(accumulate(self._lengths, initial=0))
        # Whether a line is a border depends on the line above it too.
        first, last = max(0, bisect_right(starts, edit.start - 1) - 1), bisect_right(starts, edit.stop)
        last = min(last, len(self._lengths))
        start, stop = starts[first], starts[last] + growth
        borders = [start + line for line in self._host.borders(self._lines[start : stop + 1])]
        if stop < len(self._lines) and stop not in borders:
            last, stop = len(self._lengths), len(self._lines)
            borders = [start + line for line in self._host.borders(self._lines[start:])]
        borders = [start, *(border for border in borders if border < stop), stop]
        self._lengths[first:last] = [end - border for border, end in pairwise(borders)]
        return Redrawn(start, stop - growth, self._regions(borders))

    def _regions(self, borders: list[int]) -> list[Region]:
        """Returns the regions between the borders. A line belongs to one at most: to the one that starts first."""
        kept: list[Region] = []
        for start, stop in pairwise(borders):
            for found in self._host.regions(self._lines[start:stop]):
                if not kept or kept[-1].stop <= start + found.first_line:
                    kept.append(replace(found.moved(start), nature=found.nature | self._nature))
        return kept


def host_of(path: str, language: str = "") -> Host | None:
    """Returns the host language that the path's suffix names, or else the one that an editor names."""
    return _BY_NAME.get(PurePath(path.removesuffix(".gz")).suffix[1:].lower()) or _BY_NAME.get(language.lower())


def may_hold_hlo(text: str) -> bool:
    return "HloModule " in text or "ENTRY " in text or OPERATION.search(text) is not None


def _borders_by(token: re.Pattern[str]) -> Callable[[list[str]], Iterator[int]]:
    def borders(lines: list[str]) -> Iterator[int]:
        text, line, counted = "\n".join(lines), 0, 0
        for found in token.finditer(text):
            if found["border"] is not None:
                line, counted = line + text.count("\n", counted, found.end()), found.end()
                yield line + 1

    return borders


def _cpp(lines: list[str]) -> Iterator[Region]:
    for string in _strings(lines, _CPP_TOKEN):
        yield from _regions_in_string(lines, string)


def _python(lines: list[str]) -> Iterator[Region]:
    for string in _strings(lines, _PYTHON_TOKEN):
        body, is_composed = string.body, "f" in string.prefix
        if "r" not in string.prefix:
            body = body.replace("\\\n", " \n")
            # With escapes, what XLA gets is not what stands here.
            is_composed |= "\\" in body
            body = body.replace("\\n", "  ")
        nature = string.nature | Nature.PIECE if is_composed else string.nature
        yield from _regions_in_string(lines, string._replace(body=body, nature=nature))


def _markdown(lines: list[str]) -> Iterator[Region]:
    for fence in _fences(lines):
        if not may_hold_hlo("\n".join(fence.body)):
            continue
        host = None if _is_hlo(fence.body) else host_of("", fence.label)
        if host and host is not _MARKDOWN:
            regions = Sections(fence.body, host).regions()
        else:
            regions = Passages(fence.body, is_log=not _is_hlo(fence.body)).regions()
        for region in regions:
            is_template = not region.nature & Nature.QUOTE and has_placeholders("\n".join(region.lines))
            nature = region.nature | Nature.PIECE if is_template else region.nature
            directive = region.directive or _directive_above(lines, fence.line, fence.line + 1 + region.first_line)
            yield replace(region.moved(fence.line + 1), nature=nature, directive=directive)


class _Fence(NamedTuple):
    line: int
    label: str
    body: list[str]
    """The body lacks the marks of a block quote."""
    ends_section: bool


def _fences(lines: list[str]) -> Iterator[_Fence]:
    if not any("```" in line or "~~~" in line for line in lines):
        return
    from markdown_it import MarkdownIt

    # People put a fence right under `<details>`, and mean it as one.
    written = ["" if line.lstrip().startswith(("<details", "<summary", "<p>")) else line for line in lines]
    for token in MarkdownIt().disable("inline").parse("\n".join(written).removeprefix("\ufeff") + "\n"):
        if token.type == "fence" and token.map:
            first, stop = token.map
            content = token.content.split("\n")[:-1]
            pairs = zip(lines[first + 1 : stop], content, strict=False)
            body = [keeping(line, len(line) - len(code.lstrip())) if token.level else line for line, code in pairs]
            is_closed = first + len(content) + 2 == stop
            yield _Fence(first, "".join(token.info.split()[:1]), body, is_closed and not token.level)


def _after_fences(lines: list[str]) -> Iterator[int]:
    ends = (fence.line + len(fence.body) + 2 for fence in _fences(lines) if fence.ends_section)
    return (end for end in ends if end < len(lines))


CPP = Host(_borders_by(_CPP_TOKEN), _cpp)
_MARKDOWN = Host(_after_fences, _markdown)
_BY_NAME: dict[str, Host] = {
    **dict.fromkeys(("cc", "cpp", "cxx", "c++", "c", "h", "hh", "hpp", "inc", "cu", "cuh", "cuda", "cuda-cpp"), CPP),
    **dict.fromkeys(("py", "pyi", "python"), Host(_borders_by(_PYTHON_TOKEN), _python)),
    **dict.fromkeys(("md", "markdown"), _MARKDOWN),
}


def _strings(lines: list[str], token: re.Pattern[str]) -> Iterator[_String]:
    """Yields the string literals that may hold HLO."""
    text = "\n".join(lines)
    line = counted = 0
    for found in token.finditer(text) if may_hold_hlo(text) else ():
        if (body := found["body"]) and may_hold_hlo(body):
            start = found.start("body")
            line, counted = line + text.count("\n", counted, start), start
            before = text[max(0, found.start() - _CONTEXT) : found.start()]
            rest = before.rstrip("rRbBfFuU")
            is_composed = bool(_COMPOSED_BEFORE.search(rest) or _COMPOSED_AFTER.match(text, found.end()))
            is_composed |= any(word in body for word in _REPLACEMENT.findall(text, found.end(), found.end() + _CONTEXT))
            nature = Nature.PIECE if is_composed else _use_in_test(text, found, rest)
            yield _String(line, start - text.rfind("\n", 0, start) - 1, body, before[len(rest) :].lower(), nature)


def _use_in_test(section: str, string: re.Match[str], before: str) -> Nature:
    """Returns how a test uses the string. The parser that takes it is the one around it, or else the next below."""
    parser = _PARSER.search(before.rpartition(";")[2]) or _PARSER.search(section, string.end())
    nature = Nature.IN_TEST if _TEST.search(section, 0, string.start()) else Nature.PLAIN
    return nature | Nature.UNVERIFIED if parser and parser[1] == "Unverified" else nature


def _regions_in_string(lines: list[str], string: _String) -> Iterator[Region]:
    is_template = Nature.PIECE in string.nature or has_placeholders(string.body)
    body = (" " * string.column + (_unescaped(string.body) if is_template else string.body)).split("\n")
    starts_well = _is_hlo(body)
    if starts_well or any(kind_of(line) is LineKind.ENTRY and line.endswith("{") for line in body):
        for region in Passages(body).regions():
            is_piece = is_template or not starts_well or not is_whole_module("\n".join(region.lines))
            nature = string.nature | Nature.PIECE if is_piece else string.nature
            directive = _directive_above(lines, string.line, string.line + region.first_line)
            yield replace(region.moved(string.line), nature=nature, directive=directive)


def _unescaped(template: str) -> str:
    """Undoes the doubling of `%` and of braces, so that names and computations can be found."""
    if re.search(r"\{\{[ \t]*$", template, re.MULTILINE):
        template = template.replace("{{", "{ ").replace("}}", " }")
    return template.replace("%%", " %")


def _is_hlo(lines: list[str]) -> bool:
    """Tells whether the lines start as HLO does, but for a typo in the first. Other languages have `name {` too."""
    first, second = ([line for (_, line), _ in zip(significant(lines), range(2), strict=False)] + ["", ""])[:2]
    kind, next_kind = kind_of(first), kind_of(second)
    if kind is LineKind.HEADER:
        return len(first.partition(",")[0].split()) <= 2 or "{" in first or next_kind not in (None, LineKind.BLANK)
    if kind is LineKind.ENTRY:
        return "{" in first + second or next_kind is LineKind.INSTRUCTION
    if kind in (LineKind.INSTRUCTION, LineKind.COMPUTATION):
        return any(OPERATION.search(line) or " parameter(" in line for line in lines)
    return is_misspelt_header(first) or (first.endswith(" {") and next_kind is LineKind.INSTRUCTION)


def _directive_above(lines: list[str], opening: int, first_line: int) -> HostDirective | None:
    """Returns the `hlo-lsp:` comment above a string, or above a statement that is broken before its string."""
    above = opening - 1
    while above > 0 and lines[above].endswith(("=", "(")):
        above -= 1
    found = _DIRECTIVE.search(lines[above]) if above >= 0 else None
    return found and HostDirective(first_line - above, found.start(), len(lines[above]), found[1])
