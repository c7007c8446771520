"""Memory or work added up by a key: the options `by` and `depth`, the tables, and the tree of scopes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, get_args

from hlo_lsp.analysis.provenance.grouping import Attributed, By, Key, key_for
from hlo_lsp.analysis.provenance.scopes import CLOSED_OVER
from hlo_lsp.analysis.provenance.sources import Frame, is_in_library
from hlo_lsp.analysis.provenance.wording import frame_text, scope_text
from hlo_lsp.frameworks.labels import LATE, Phase
from hlo_lsp.reports.report import Report
from hlo_lsp.reports.terminal import Style
from hlo_lsp.text.wording import listing

ByOption = Annotated[By | None, "add up by line of Python, scope, phase of training, opcode or element type"]
DepthOption = Annotated[int | None, "the most levels of a scope"]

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
    """The weight is its own, or that of a heavier row below it."""
    below: Sequence["_Row"] = ()


@dataclass(frozen=True, repr=False, kw_only=True)
class GroupedReport(Report):
    """A subclass adds `groups`, which are those of `by`."""

    by: By | None = None
    _tables: Mapping[By, Sequence[Group]] = field(default_factory=dict)

    def table(self, by: By) -> Sequence[Group]:
        """Returns the groups that the text shows by this key, which may be none."""
        return self._tables.get(by, ())

    def text(self, top: int | None = None, *, colour: bool = False) -> str:
        return super().text(top or (_TOP_WHEN_ASKED if self.by else None), colour=colour)

    def group_tables(self, style: Style, columns: Columns) -> Iterator[str]:
        for by, groups in self._tables.items():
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
        yield row._replace(name=indent + scope_text(row.name))
        yield from _flattened(row.below, indent + "  ")


def checked_key(by: By | None, depth: int | None) -> Key | None:
    """Returns the key that the options ask for. Raises `ValueError` for an option that makes no sense."""
    if by is not None and by not in get_args(By):
        raise ValueError(f"by takes {listing(get_args(By), 'or')}, not {by!r}")
    if depth is not None and (type(depth) is not int or depth < 1):
        raise ValueError(f"depth takes a whole number from 1 up, not {depth!r}")
    return key_for(by, depth) if by else None


def tables_for(
    by: By | None, depth: int | None, groups_by: Callable[[Key], Sequence[Group]]
) -> dict[By, Sequence[Group]]:
    """Returns the table of `by`, or else those that say something of this module."""
    names = _LineNames()
    if by:
        return {by: groups_by(names.name if by == "line" else key_for(by, depth))}
    tables: dict[By, Sequence[Group]] = {}
    lines, phases = groups_by(names.name), groups_by(key_for("phase"))
    if any(not (names.has_scopes and is_in_library(frame.file)) for frame in names.frames):
        tables["line"] = lines
    if names.has_scopes:
        tables["scope"] = groups_by(key_for("scope", depth))
    if any(group.key in LATE for group in phases):
        tables["phase"] = phases
    return tables


class _LineNames:
    """Names the rows of the table by line, and notes which tables would have something to say."""

    def __init__(self) -> None:
        self.frames: dict[Frame, str] = {}
        self.has_scopes = False

    def name(self, item: Attributed) -> str | None:
        """Returns the user's line; or else what says the most: the argument, the scope, or a library's line."""
        frame, (scope, phase) = item.site.frame, item.site.context.label
        if phase is Phase.ARGUMENT:
            self.has_scopes |= len(scope) > 1
            if scope == (CLOSED_OVER,):
                return f"{CLOSED_OVER}, used at {frame_text(frame)}" if frame else CLOSED_OVER
            return f"the argument {scope[0]}" if scope else "arguments"
        self.has_scopes |= bool(scope)
        if scope and (not frame or is_in_library(frame.file)):
            return f"in {'/'.join(scope)}"
        return frame and (self.frames.get(frame) or self.frames.setdefault(frame, frame_text(frame)))
