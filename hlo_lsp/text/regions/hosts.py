"""HLO inside other languages: C++ raw strings, Python strings and Markdown fences."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from hlo_lsp.text.regions.blanking import HostDirective, Region, apart, keeping
from hlo_lsp.text.regions.line_kinds import OPERATION, Kind, is_misspelt_header, kind_of, significant
from hlo_lsp.text.regions.pieces import has_placeholders, is_whole_module
from hlo_lsp.text.regions.plain import landmarks, split_modules
from hlo_lsp.text.regions.prose import regions_in_prose

Host = Callable[[list[str]], Iterator[Region]]

_CPP_TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?(?:\*/|\Z) | '(?:[^'\\\n]|\\.[^'\n]{0,8})'
    | R"(?P<tag>[^\s()\\]{0,16})\((?P<body>.*?)(?:\)(?P=tag)"|\Z) | "(?:[^"\\\n]|\\.)*+"?""",
    re.VERBOSE | re.DOTALL,
)
_PYTHON_TOKEN = re.compile(
    r"""\#[^\n]* | (?P<quote>(?P<long>"{3}|'{3})|["'])
    (?P<body>(?:[^"'\\\n]++|\\.|(?!(?P=quote))["']|(?(long)\n|(?!)))*+)(?P=quote)?""",
    re.VERBOSE | re.DOTALL,
)
_FENCE = re.compile(r"(?P<margin>[ \t\ufeff>]*+(?:[-*+] +|\d+\. +)?)(?P<fence>`{3,}+|~{3,}+)[ \t]*(?P<label>[^`]*)")
_DIRECTIVE = re.compile(r"(?://|#|<!--)\s*hlo-lsp:(.*?)(?:-->)?\s*$")

_CONTEXT = 400
_COMPOSED_BEFORE = re.compile(r"(?:\+=?|(?:Substitute|StrFormat|StrReplaceAll|StrCat|StrAppend|Template)\(|\")\s*$")
_REPLACEMENT = re.compile(r"""(?:StrReplaceAll\([^;"]*|\.replace\()["']([^"'\n]+)["']""")
_COMPOSED_AFTER = re.compile(r"""\s*(?:[+%]|\)?\.(?:format|replace)\(|[Rrf]?["'])""")


class _String(NamedTuple):
    line: int
    column: int
    body: str
    is_composed: bool
    """The program formats it, or joins it to another."""
    prefix: str


def host_of(path: str, language: str = "") -> Host | None:
    """By the path's suffix, or else by an editor's name for the language."""
    return _BY_NAME.get(PurePath(path.removesuffix(".gz")).suffix[1:].lower()) or _BY_NAME.get(language.lower())


def regions_in_host(host: Host, lines: list[str]) -> list[Region]:
    return apart(host(lines))


def may_hold_hlo(text: str) -> bool:
    return "HloModule " in text or "ENTRY " in text or OPERATION.search(text) is not None


def _cpp(lines: list[str]) -> Iterator[Region]:
    for string in _strings(lines, _CPP_TOKEN):
        yield from _regions_in_string(lines, string)


def _python(lines: list[str]) -> Iterator[Region]:
    for string in _strings(lines, _PYTHON_TOKEN):
        body, is_composed = string.body, string.is_composed or "f" in string.prefix
        if "r" not in string.prefix:
            body = body.replace("\\\n", " \n")
            # With escapes, what XLA gets is not what stands here.
            is_composed |= "\\" in body
            body = body.replace("\\n", "  ")
        yield from _regions_in_string(lines, string._replace(body=body, is_composed=is_composed))


def _markdown(lines: list[str]) -> Iterator[Region]:
    for opening, label, body in _fences(lines):
        if not may_hold_hlo("\n".join(body)):
            continue
        if _is_hlo(body):
            regions = split_modules(body, landmarks(body))
        elif (host := host_of("", label)) and host is not _markdown:
            regions = regions_in_host(host, body)
        else:
            regions = regions_in_prose(body)
        for region in regions:
            is_piece = region.is_piece or has_placeholders("\n".join(region.lines))
            directive = region.directive or _directive_above(lines, opening, opening + 1 + region.first_line)
            yield replace(region.moved(opening + 1), is_piece=is_piece, directive=directive)


_BY_NAME: dict[str, Host] = {
    **dict.fromkeys(("cc", "cpp", "cxx", "c++", "c", "h", "hh", "hpp", "inc", "cu", "cuh", "cuda", "cuda-cpp"), _cpp),
    **dict.fromkeys(("py", "pyi", "python"), _python),
    **dict.fromkeys(("md", "markdown"), _markdown),
}


def _strings(lines: list[str], token: re.Pattern[str]) -> Iterator[_String]:
    """Those that may hold HLO."""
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
            yield _String(line, start - text.rfind("\n", 0, start) - 1, body, is_composed, before[len(rest) :].lower())


def _regions_in_string(lines: list[str], string: _String) -> Iterator[Region]:
    is_template = string.is_composed or has_placeholders(string.body)
    body = (" " * string.column + (_unescaped(string.body) if is_template else string.body)).split("\n")
    starts_well = _is_hlo(body)
    if starts_well or any(kind_of(line) is Kind.ENTRY and line.endswith("{") for line in body):
        for region in split_modules(body, landmarks(body)):
            is_piece = is_template or not starts_well or not is_whole_module("\n".join(region.lines))
            directive = _directive_above(lines, string.line, string.line + region.first_line)
            yield replace(region.moved(string.line), is_piece=is_piece, directive=directive)


def _unescaped(template: str) -> str:
    """Undoes the doubling of `%` and of braces, so that names and computations can be found."""
    if re.search(r"\{\{[ \t]*$", template, re.MULTILINE):
        template = template.replace("{{", "{ ").replace("}}", " }")
    return template.replace("%%", " %")


def _is_hlo(lines: list[str]) -> bool:
    """Whether it starts as HLO does, but for a typo in its first line. Other languages have `name {` too."""
    first, second = ([line for (_, line), _ in zip(significant(lines), range(2), strict=False)] + ["", ""])[:2]
    kind, next_kind = kind_of(first), kind_of(second)
    if kind is Kind.HEADER:
        return len(first.partition(",")[0].split()) <= 2 or "{" in first or next_kind is not None
    if kind is Kind.ENTRY:
        return "{" in first + second or next_kind is Kind.INSTRUCTION
    if kind in (Kind.INSTRUCTION, Kind.COMPUTATION):
        return any(OPERATION.search(line) or " parameter(" in line for line in lines)
    return is_misspelt_header(first) or (first.endswith(" {") and next_kind is Kind.INSTRUCTION)


def _fences(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """The line of each opening fence, its label, and the lines inside, without the marks of a block quote."""
    marks = [(number, _FENCE.fullmatch(line)) for number, line in enumerate(lines) if "```" in line or "~~~" in line]
    fences = ((number, found) for number, found in marks if found)
    for opening, found in fences:
        closings = (number for number, end in fences if end["fence"].startswith(found["fence"]) and not end["label"])
        body = lines[opening + 1 : next(closings, len(lines))]
        if ">" in found["margin"]:
            body = [keeping(line, len(line) - len(line.lstrip("> "))) for line in body]
        yield opening, "".join(found["label"].split()[:1]), body


def _directive_above(lines: list[str], opening: int, first_line: int) -> HostDirective | None:
    """It may also stand above a statement that is broken before its string."""
    above = opening - 1
    while above > 0 and lines[above].endswith(("=", "(")):
        above -= 1
    found = _DIRECTIVE.search(lines[above]) if above >= 0 else None
    return found and HostDirective(first_line - above, found.start(), len(lines[above]), found[1])
