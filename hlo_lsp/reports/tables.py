"""Tables and colour for a terminal. What is in them comes from a document, and stays text."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from hlo_lsp.text.safety import printable

T = TypeVar("T")

_NO_WRAPPING = 100_000


def table(heading: Sequence[str], rows: Iterable[Sequence[str]], right_aligned: int = 0, colour: bool = False) -> str:
    """The first few columns may be aligned to the right."""
    # Imported here, so that the server and `check` never load rich.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False, header_style="bold")
    for number, title in enumerate(heading):
        is_figure = number < right_aligned
        grid.add_column(Text(title), justify="right" if is_figure else "left", style="cyan" if number == 0 else "")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    out = io.StringIO()
    Console(file=out, width=_NO_WRAPPING, color_system="standard" if colour else None, force_jupyter=False).print(grid)
    return "\n".join(line.rstrip() for line in out.getvalue().splitlines())


def painted(text: str, style: str, colour: bool) -> str:
    """`style` is one of rich's, such as `bold red`."""
    if not colour:
        return printable(text)
    from rich.style import Style

    return Style.parse(style).render(printable(text))


def listing_of(
    title: str,
    heading: Sequence[str],
    figures: int,
    rows: Sequence[T],
    cells: Callable[[T], Sequence[str]],
    top: int,
    colour: bool,
) -> Iterator[str]:
    """The first rows under a title, or nothing where there are none. The first few columns are `figures`."""
    if rows:
        part = f" ({top:,} of {len(rows):,}; --top lists more)" if len(rows) > top else ""
        yield f"{title}{part}\n" + table(heading, map(cells, rows[:top]), figures, colour)


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if part and whole else "-"
