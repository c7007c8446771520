"""Memory or work added up by a key, as a table; and for scopes, as a tree."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hlo_lsp.analysis.grouping import By
from hlo_lsp.reports.report import Report, TextOnly
from hlo_lsp.reports.terminal import Style
from hlo_lsp.text.wording import shorten

_TOP_WHEN_ASKED = 30
_WORDS: dict[By, tuple[str, str, str]] = {
    "line": ("By line of Python", "Source", "(no source)"),
    "scope": ("By scope", "Scope", "(no scope)"),
    "phase": ("By phase", "Phase", ""),
    "opcode": ("By opcode", "Opcode", "(none)"),
    "type": ("By element type", "Type", "(none)"),
}


@dataclass(frozen=True)
class Group:
    key: str | None


class Columns(NamedTuple):
    """A row stands for one group, or in a tree for all those in a scope."""

    heading: Sequence[str]
    cells: Callable[[Sequence[Any]], Sequence[str]]
    weight: Callable[[Sequence[Any]], tuple[float, ...]]
    """The heaviest rows are shown, and come first."""


class _Row(NamedTuple):
    name: str
    groups: Sequence[Group]
    weight: tuple[float, ...]
    """Its own, or that of a heavier row below it."""
    below: Sequence["_Row"] = ()


@dataclass(frozen=True, repr=False)
class GroupedReport(Report):
    """A subclass adds `groups`, which are those of `by`."""

    by: By | None
    tables: TextOnly[Mapping[By, Sequence[Group]]]
    """That of `by`, or else those that say something of this module."""

    def text(self, top: int | None = None, *, colour: bool = False) -> str:
        return super().text(top or (_TOP_WHEN_ASKED if self.by else None), colour=colour)

    def group_tables(self, style: Style, columns: Columns) -> Iterator[str]:
        for by, groups in self.tables.items():
            yield from group_table(style, by, groups, columns)


def group_table(style: Style, by: By, groups: Sequence[Group], columns: Columns) -> Iterator[str]:
    title, subject, nameless = _WORDS[by]
    paths = [
        (group.key.split("/") if group.key and by == "scope" else [group.key or nameless], group) for group in groups
    ]
    rows = list(_flattened(_tree(paths, columns), ""))
    # No row is heavier than the one above it, so the heaviest make a tree too.
    ranked = sorted(range(len(rows)), key=lambda number: rows[number].weight, reverse=True)
    shown = [rows[number] for number in sorted(ranked[: style.top]) + ranked[style.top :]]
    heading = (*columns.heading, subject)
    return style.listing(title, heading, len(heading) - 1, shown, lambda row: (*columns.cells(row.groups), row.name))


def _tree(paths: Sequence[tuple[Sequence[str], Group]], columns: Columns) -> list[_Row]:
    """A scope that holds nothing but one other shares its row."""
    branches = defaultdict(list)
    for path, group in paths:
        if path:
            branches[path[0]].append((path[1:], group))
    rows = []
    for name, members in branches.items():
        groups, below = [group for _, group in members], _tree(members, columns)
        if len(below) == 1 and len(below[0].groups) == len(groups):
            rows.append(below[0]._replace(name=f"{name}/{below[0].name}"))
        else:
            rows.append(_Row(name, groups, max([columns.weight(groups), *(row.weight for row in below)]), below))
    return sorted(rows, key=lambda row: row.weight, reverse=True)


def _flattened(rows: Sequence[_Row], indent: str) -> Iterator[_Row]:
    for row in rows:
        yield row._replace(name=indent + shorten(row.name, 300))
        yield from _flattened(row.below, indent + "  ")
