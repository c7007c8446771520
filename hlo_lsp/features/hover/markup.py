"""Formatted text, written out as Markdown or plain. Whatever it holds stays text: only a `Link` gives a link."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import shorten

MOST_ITEMS = 6

_MARKUP = re.compile(r"[\\`*_\[\]<>&~|$#@]|(?<=\w):(?=\S)|(?<=www)\.", re.I)
_LONGEST_QUOTE = 300


@dataclass(frozen=True)
class Quote:
    """Code within a line. Everything that comes from the document goes in one."""

    value: object

    def __str__(self) -> str:
        return printable(shorten(str(self.value), _LONGEST_QUOTE))


@dataclass(frozen=True)
class Link:
    label: str | Quote
    url: str
    """Ours, or percent-encoded."""


Inline = str | Quote | Link


class Line:
    def __init__(self, *parts: Inline) -> None:
        self.parts = parts


class Item(Line):
    """A line with a bullet."""


class Hlo(Line):
    """A line of HLO, set apart and coloured."""


def joined(parts: Iterable[Inline], separator: str = ", ") -> list[Inline]:
    return [piece for part in parts for piece in (separator, part)][1:]


def first_few(items: Iterable[Line], total: int) -> Iterator[Line]:
    """Cuts a list short, and says how many of the `total` are left out."""
    yield from islice(items, MOST_ITEMS)
    if total > MOST_ITEMS:
        yield Item(f"… and {total - MOST_ITEMS:,} more")


def render(lines: Iterable[Line], *, as_markdown: bool) -> str:
    write = _markdown if as_markdown else _plain
    text, previous = "", None
    for line in lines:
        is_close = isinstance(line, Item) and (isinstance(previous, Item) or not as_markdown)
        text += ("" if previous is None else "\n" if is_close else "\n\n") + write(line)
        previous = line
    return text


def _plain(line: Line) -> str:
    words = (f"{part.label}{_address(part)}" if isinstance(part, Link) else str(part) for part in line.parts)
    return _bullet(line) + printable("".join(words))


def _bullet(line: Line) -> str:
    return "- " if isinstance(line, Item) else ""


def _address(link: Link) -> str:
    """A quoted label is a file's name, which says enough."""
    return f": {link.url}" if isinstance(link.label, str) else ""


def _markdown(line: Line) -> str:
    if isinstance(line, Hlo):
        text = _plain(line)
        fence = _fence(text, 3)
        return f"{fence}hlo\n{text}\n{fence}"
    return _bullet(line) + "".join(map(_inline, line.parts))


def _inline(part: Inline) -> str:
    if isinstance(part, Link):
        return f"[{_inline(part.label)}]({part.url})"
    if isinstance(part, str):
        return _MARKUP.sub(r"\\\g<0>", printable(part))
    text = str(part) or " "
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"{fence}{text}{fence}"


def _fence(text: str, shortest: int) -> str:
    """More backticks than any run in the text, which therefore cannot close it."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
