"""What changed? The differences between two modules, or between the modules of two texts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest

from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.matching import changes
from hlo_lsp.analysis.matching.changes import Difference
from hlo_lsp.analysis.matching.signature import signature_changes
from hlo_lsp.analysis.memory.usage import memory_of
from hlo_lsp.analysis.provenance.grouping import Key
from hlo_lsp.analysis.provenance.wording import relative_path
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.graph import Module, Node
from hlo_lsp.reports.amounts import peak_phrase
from hlo_lsp.reports.diff.changes import (
    MOST_IN_SUMMARY,
    Change,
    Comparison,
    LikeChanges,
    OpcodeStep,
    PlacedChange,
    first_few,
    like_changes,
    opcode_steps,
    opcode_steps_text,
    tally,
)
from hlo_lsp.reports.diff.figures import (
    Attribution,
    DiffGroup,
    Side,
    attribution_of,
    groups_of,
    side_of,
    size_of_change,
    step_cells,
    steps_between,
    steps_of,
)
from hlo_lsp.reports.groups import ByOption, Columns, DepthOption, GroupedReport, checked_key, group_table, tables_for
from hlo_lsp.reports.report import LazyList
from hlo_lsp.reports.terminal import Style, paragraph
from hlo_lsp.text.wording import count


@dataclass(frozen=True, repr=False, kw_only=True)
class DiffReport(GroupedReport):
    USUAL_TOP = 30

    changes: LazyList[Change]
    added: int
    removed: int
    changed: int
    unchanged: int
    old: Side
    new: Side
    signature: list[str]
    opcodes: list[OpcodeStep]
    groups: LazyList[DiffGroup]
    not_compared: list[str]
    """The sentences say what may differ, though it is in no change."""
    notes: list[str]
    _wholes: Sequence[int]
    """Each figure of a group is weighed against this one of the larger module."""
    _like_changes: LazyList[LikeChanges]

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
        yield from paragraph(
            [f"{tally(self.added, self.removed, self.changed)}; {unchanged} unchanged{but}", *self.notes]
        )
        yield from paragraph(self._totals())
        yield from self._moved(style if self.by else style._replace(top=min(style.top, MOST_IN_SUMMARY)))
        if not self.by:
            yield from self._changes(style)

    def _moved(self, style: Style) -> Iterator[str]:
        columns = Columns(
            ("Peak", "FLOPs", "Accessed", "Collectives"), step_cells, partial(size_of_change, self._wholes)
        )
        for by, groups in self._tables.items():
            moved = [each for each in groups if isinstance(each, DiffGroup) and any(steps_of([each]))]
            if self.by and not moved:
                yield f"No figure has moved from one {by} to another."
            elif self.by or by != "line":  # An edit moves all the lines below it.
                yield from group_table(style, by, moved, columns)

    def _changes(self, style: Style) -> Iterator[str]:
        listed = [line for group in self._like_changes[: style.top] for line in group.lines(style)]
        if (more := len(self._like_changes) - style.top) > 0:
            listed.append(f"{count(more, 'more kind')} of change left out; --top lists more")
        yield "\n".join(listed)

    def _totals(self) -> Iterator[str]:
        yield from steps_between(self.old, self.new)
        for number, line in enumerate(first_few(self.signature) or ["the same"]):
            yield f"{'' if number else 'Signature':<13}{line}"
        yield f"Opcodes      {opcode_steps_text(self.opcodes) or 'the same'}"


def diff_report(old: Subject, new: Subject, *, by: ByOption = None, depth: DepthOption = None) -> DiffReport:
    """Says what differs, whatever the names, the order and the metadata. Raises `NoAnswer` for a text without HLO."""
    key = checked_key(by, depth)
    pairs = list(_pairs(old, new))
    compared = [Comparison(a, b, Difference.between(a.module, b.module)) for a, b in pairs if a and b]
    found = [PlacedChange(change, a, b) for a, b, difference in compared for change in difference.changes]
    found += [PlacedChange(changes.Change(_top(a), _top(b)), a or old, b or new) for a, b in pairs if not (a and b)]
    shown = next((each for each in compared if each.difference.changes), compared[0])
    modules = shown.old.module, shown.new.module
    has_groups = by or (found and any("op_name=" in line for module in modules for line in module.lines()))
    before, after = (attribution_of(module) if has_groups else Attribution([], []) for module in modules)
    totals = groups_of(before, after, lambda _: None)
    wholes = [max(pair) for each in totals for pair in zip(each.old.figures, each.new.figures, strict=True)]

    def ranked(key: Key) -> list[DiffGroup]:
        return sorted(groups_of(before, after, key), key=lambda group: size_of_change(wholes, [group]), reverse=True)

    kinds = Counter(each.change.kind for each in found)
    return DiffReport(
        by=by,
        groups=LazyList(ranked(key) if key else []),
        added=kinds["added"],
        removed=kinds["removed"],
        changed=kinds["changed"],
        changes=LazyList(found, PlacedChange.row),
        unchanged=sum(each.difference.unchanged for each in compared),
        old=side_of(shown.old),
        new=side_of(shown.new),
        signature=signature_changes(shown.difference, *(_with_shardings(side) for side in (shown.old, shown.new))),
        opcodes=opcode_steps(*modules),
        not_compared=list(_not_compared(compared)),
        notes=list(_notes(shown, len(pairs))),
        _wholes=wholes,
        _tables=tables_for(by, depth, ranked),
        _like_changes=LazyList(like_changes(found), lambda like: LikeChanges(like[0].row(), len(like))),
    )


def _pairs(old: Subject, new: Subject) -> Iterator[tuple[Subject | None, Subject | None]]:
    """Pairs the modules of two texts: those of one name first, and the rest in order. One may have no partner."""
    olds, news = ([replace(side, named=region) for region in side.candidates] for side in (old, new))
    unpaired = []
    for each in olds:
        same_named = next((other for other in news if other.module.name == each.module.name), None)
        if same_named:
            news.remove(same_named)
            yield each, same_named
        else:
            unpaired.append(each)
    yield from zip_longest(unpaired, news)


def _with_shardings(subject: Subject) -> Module | None:
    return subject.before_optimizations if devices_of(subject.module).number > 1 else None


def _top(subject: Subject | None) -> Node | None:
    return (subject.module.header() or subject.module.first_node()) if subject else None


def _notes(shown: Comparison, pairs: int) -> Iterator[str]:
    if pairs > 1:
        yield f"All {pairs} modules are compared, by name or else in order; the totals are of one."
    yield from (f"{relative_path(side.path)}: {note}" for side in (shown.old, shown.new) for note in side.notes())


def _not_compared(compared: Sequence[Comparison]) -> Iterator[str]:
    if elided := sum(each.difference.elided_constants for each in compared):
        yield f"the values of {count(elided, 'constant')} printed as {{...}} are not compared"
    for old, new, difference in compared:
        if difference.is_reordered:
            before, after = (peak_phrase(memory_of(side.module)) for side in (old, new))
            yield f"they run in another order, which is not compared: the peak was {before} and is {after}"
