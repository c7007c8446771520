"""The report of `hlo-lsp diff`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from hlo_lsp.reports.amounts import rounded
from hlo_lsp.reports.cost import CostTotals
from hlo_lsp.reports.groups import Columns, Group, GroupedReport, group_table
from hlo_lsp.reports.report import Rows, TextOnly
from hlo_lsp.reports.terminal import Style, paragraph
from hlo_lsp.reports.values import Located, relative_path
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import byte_size, count, shorten

_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}
_MOST_IN_SUMMARY = 8


@dataclass(frozen=True)
class Change:
    kind: Literal["added", "removed", "changed"]
    old: Located | None
    new: Located | None
    change: str


@dataclass(frozen=True)
class LikeChanges:
    """The same change in each layer."""

    first: Change
    number: int


@dataclass(frozen=True)
class Side:
    """One of the two modules. A figure that cannot be counted is None."""

    path: str
    module: str | None
    instructions: int
    peak_bytes: int | None
    is_scheduled: bool
    flops: int | None
    collectives: int | None
    collective_bytes: int | None
    is_complete: bool
    peak_phrase: TextOnly[str]
    flops_phrase: TextOnly[str]
    collectives_phrase: TextOnly[str]


@dataclass(frozen=True)
class OpcodeStep:
    opcode: str
    old: int
    new: int


@dataclass(frozen=True)
class GroupSide(CostTotals):
    bytes: int | None
    """Live at the peak. None where the module has no peak."""

    @property
    def figures(self) -> tuple[int, int, int, int]:
        return self.bytes or 0, self.flops, self.bytes_accessed, self.collective_bytes


@dataclass(frozen=True)
class DiffGroup(Group):
    old: GroupSide
    new: GroupSide


def steps_of(groups: Sequence[DiffGroup]) -> list[int]:
    """By how much each figure has grown."""
    olds, news = (
        zip(*side, strict=True)
        for side in ([each.old.figures for each in groups], [each.new.figures for each in groups])
    )
    return [sum(new) - sum(old) for old, new in zip(olds, news, strict=True)]


def size_of_change(wholes: Sequence[int], groups: Sequence[DiffGroup]) -> tuple[float]:
    """Bytes and FLOPs compare only as shares of their wholes."""
    return (sum(abs(step) / whole for step, whole in zip(steps_of(groups), wholes, strict=True) if whole),)


@dataclass(frozen=True, repr=False)
class DiffReport(GroupedReport):
    USUAL_TOP = 30

    changes: Rows[Change]
    unchanged: int
    old: Side
    new: Side
    signature: list[str]
    opcodes: list[OpcodeStep]
    groups: Rows[DiffGroup]
    not_compared: list[str]
    """What may differ, though it is in no change."""
    notes: list[str]
    wholes: TextOnly[Sequence[int]]
    """Each figure of a `GroupSide` for a whole module, the larger of the two."""
    kinds: TextOnly[Mapping[str, int]]
    like_changes: TextOnly[Rows[LikeChanges]]

    @property
    def has_failed(self) -> bool:
        return bool(self.changes)

    def sections(self, style: Style) -> Iterator[str]:
        unchanged = count(self.unchanged, "instruction")
        but = "".join(f"; {each}" for each in self.not_compared)
        if not self.changes:
            answer = f"{unchanged} unchanged{but}" if but else f"No difference in {unchanged}"
            yield from paragraph([f"{answer}.", *self.notes])
            yield from self._moved(style)
            return
        yield from paragraph([f"{tally(self.kinds)}; {unchanged} unchanged{but}", *self.notes])
        yield from paragraph(self._totals())
        yield from self._moved(style if self.by else style._replace(top=min(style.top, _MOST_IN_SUMMARY)))
        if not self.by:
            yield from self._changes(style)

    def _moved(self, style: Style) -> Iterator[str]:
        columns = Columns(
            ("Peak", "FLOPs", "Accessed", "Collectives"), _step_cells, partial(size_of_change, self.wholes)
        )
        for by, groups in self.tables.items():
            moved = [each for each in groups if isinstance(each, DiffGroup) and any(steps_of([each]))]
            if self.by and not moved:
                yield f"No figure has moved from one {by} to another."
            elif self.by or by != "line":  # An edit moves all the lines below it.
                yield from group_table(style, by, moved, columns)

    def _changes(self, style: Style) -> Iterator[str]:
        listed = [line for group in self.like_changes[: style.top] for line in _entry(group, style)]
        if (more := len(self.like_changes) - style.top) > 0:
            listed.append(f"{count(more, 'more kind')} of change left out; --top lists more")
        yield "\n".join(listed)

    def _totals(self) -> Iterator[str]:
        old, new = self.old, self.new
        yield "Peak memory  " + _step(old.peak_bytes, new.peak_bytes, old.peak_phrase, new.peak_phrase, byte_size)
        yield "Work         " + _step(old.flops, new.flops, old.flops_phrase, new.flops_phrase, rounded)
        phrases = old.collectives_phrase, new.collectives_phrase
        yield "Collectives  " + _step(old.collective_bytes, new.collective_bytes, *phrases, byte_size)
        for number, line in enumerate(_first(self.signature) or ["the same"]):
            yield f"{'' if number else 'Signature':<13}{line}"
        yield f"Opcodes      {opcode_steps(self.opcodes) or 'the same'}"


def tally(kinds: Mapping[str, int]) -> str:
    """`3 added, 1 changed`."""
    return ", ".join(f"{kinds[kind]:,} {kind}" for kind in _SIGNS if kinds.get(kind))


def opcode_steps(steps: Sequence[OpcodeStep]) -> str:
    return ", ".join(_first([f"{step.new - step.old:+,} {step.opcode}" for step in steps]))


def _first(items: list[str]) -> list[str]:
    more = len(items) - _MOST_IN_SUMMARY
    return [*items[:_MOST_IN_SUMMARY], f"and {more:,} more"] if more > 1 else items


def _step(old: int | None, new: int | None, before: str, after: str, unit: Callable[[int], str]) -> str:
    if old == new and before == after:
        return before if old is None else f"{before}, the same"
    if old is None or new is None or old == new:
        return f"{before} to {after}"
    return f"{before} to {after} ({_signed(new - old, unit)})"


def _step_cells(groups: Sequence[DiffGroup]) -> list[str]:
    return list(map(_signed, steps_of(groups), (byte_size, rounded, byte_size, byte_size)))


def _signed(step: int, unit: Callable[[int], str]) -> str:
    return f"{'+' if step > 0 else '-'}{unit(abs(step))}" if step else "-"


def _entry(group: LikeChanges, style: Style) -> Iterator[str]:
    change, (sign, colour) = group.first, _SIGNS[group.first.kind]
    if place := change.new or change.old:
        name = f"{place.label}: " if place.label else ""
        times = f", and {group.number - 1:,} more like it" if group.number > 1 else ""
        yield style.paint(f"{sign} {name}", colour) + printable(shorten(change.change, 300) + times)
        sources = (side.source for side in (change.new, change.old) if side)
        source = next((f"  from {each}" for each in sources if each and (each.stack or each.scope)), "")
        yield printable(f"    {relative_path(place.path)}:{place.line}{source}")
