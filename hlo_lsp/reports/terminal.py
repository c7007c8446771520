"""Tables and colour for a terminal. What is in them comes from a document, and stays text."""

import io
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from hlo_lsp.text.safety import printable

T = TypeVar("T")

_NO_WRAPPING = 100_000
_PROSE_WIDTH = 118


class Style(NamedTuple):
    top: int = sys.maxsize
    """A list shows at most this many rows."""
    colour: bool = False

    def paint(self, text: str, style: str) -> str:
        """Returns the text in one of rich's styles, such as `bold red`, if colour is on."""
        if not self.colour:
            return printable(text)
        # Imported here, so that the server and `check` never load rich.
        import rich.style

        return rich.style.Style.parse(style).render(printable(text))

    def heading(self, answer: str, notes: Iterable[str]) -> str:
        return "\n".join([self.paint(answer, "bold"), *map(printable, notes)])

    def table(self, heading: Sequence[str], rows: Iterable[Sequence[str]], figures: int = 0) -> str:
        """Returns a table with the first `figures` columns aligned right. One that says nothing is left out."""
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        grid = Table(box=None, pad_edge=False, header_style="bold")
        rows = list(rows)
        kept = [n for n in range(len(heading)) if not rows or any(row[n] not in ("", "-") for row in rows)]
        for n in kept:
            grid.add_column(Text(heading[n]), justify="right" if n < figures else "left", style="" if n else "cyan")
        for row in rows:
            grid.add_row(*(Text(printable(row[n])) for n in kept))
        out = io.StringIO()
        console = Console(
            file=out, width=_NO_WRAPPING, color_system="standard" if self.colour else None, force_jupyter=False
        )
        console.print(grid)
        return "\n".join(line.rstrip() for line in out.getvalue().splitlines())

    def listing(
        self, title: str, heading: Sequence[str], figures: int, rows: Sequence[T], cells: Callable[[T], Sequence[str]]
    ) -> Iterator[str]:
        """Yields the first rows under a title, or nothing where there are none."""
        if rows:
            part = f" ({self.top:,} of {len(rows):,}; --top lists more)" if len(rows) > self.top else ""
            yield f"{title}{part}\n" + self.table(heading, map(cells, rows[: self.top]), figures)


def wrapped(text: str, indent: int = 0) -> list[str]:
    """Returns the text as indented lines. A path stays in one piece, so that a terminal can make a link of it."""
    lines = textwrap.wrap(printable(text), _PROSE_WIDTH - indent, break_long_words=False, break_on_hyphens=False)
    return [" " * indent + line for line in lines]


def paragraph(lines: Iterable[str]) -> Iterator[str]:
    """Yields one section, or nothing where there are no lines."""
    if text := "\n".join(map(printable, lines)):
        yield text


def percent(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if part and whole else "-"
