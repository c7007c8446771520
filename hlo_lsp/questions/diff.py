"""What changed? The differences between two modules, or between the modules of two texts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from hlo_lsp.analysis.cost.collectives import collectives_of
from hlo_lsp.analysis.cost.counting import cost_of
from hlo_lsp.analysis.cost.shares import Tally, WorkShare, shares_of, tallies
from hlo_lsp.analysis.cost.work import UNKNOWN_WORK
from hlo_lsp.analysis.grouping import Key
from hlo_lsp.analysis.matching import changes
from hlo_lsp.analysis.matching.changes import Difference
from hlo_lsp.analysis.matching.signature import signature_changes
from hlo_lsp.analysis.memory.shares import MemoryShare, bytes_by, memory_shares
from hlo_lsp.analysis.memory.usage import memory_of
from hlo_lsp.analysis.sources import source_of
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.graph import Instruction, Module, Node
from hlo_lsp.questions.groups import ByOption, DepthOption, breakdown
from hlo_lsp.questions.places import located
from hlo_lsp.reports.amounts import collectives_phrase, flops_phrase, memory_phrase
from hlo_lsp.reports.cost import CostTotals
from hlo_lsp.reports.diff import Change, DiffGroup, DiffReport, GroupSide, LikeChanges, OpcodeStep, Side, size_of_change
from hlo_lsp.reports.report import Rows
from hlo_lsp.reports.values import relative_path
from hlo_lsp.text.wording import count


class Comparison(NamedTuple):
    old: Subject
    new: Subject
    difference: Difference


class _Found(NamedTuple):
    change: changes.Change
    old: Subject
    new: Subject

    def row(self) -> Change:
        old, new, _ = self.change
        sides = located(self.old, old) if old else None, located(self.new, new) if new else None
        return Change(self.change.kind, *sides, str(self.change))


class _Shares(NamedTuple):
    """Of one module. What cannot be counted is None."""

    memory: list[MemoryShare] | None
    work: list[WorkShare] | None

    @staticmethod
    def of(module: Module) -> "_Shares":
        live = work = None
        with suppress(NoAnswer):
            if peak := (memory := memory_of(module)).peak:
                live = memory_shares(memory.live_at(peak.moment))
        with suppress(NoAnswer):
            work = shares_of(module, False)
        return _Shares(live, work)


def diff_report(old: Subject, new: Subject, *, by: ByOption = None, depth: DepthOption = None) -> DiffReport:
    """What differs, whatever the names, the order and the metadata. Raises `NoAnswer` where a text holds no HLO."""
    pairs = list(_pairs(old, new))
    compared = [Comparison(a, b, Difference.between(a.module, b.module)) for a, b in pairs if a and b]
    found = [_Found(change, a, b) for a, b, difference in compared for change in difference.changes]
    found += [_Found(changes.Change(_top(a), _top(b)), a or old, b or new) for a, b in pairs if not (a and b)]
    shown = next((each for each in compared if each.difference.changes), compared[0])
    modules = shown.old.module, shown.new.module
    has_groups = by or (found and any("op_name=" in line for module in modules for line in module.lines()))
    before, after = (_Shares.of(module) if has_groups else _Shares([], []) for module in modules)
    totals = _groups(before, after, lambda _: None)
    wholes = [max(pair) for each in totals for pair in zip(each.old.figures, each.new.figures, strict=True)]

    def ranked(key: Key) -> list[DiffGroup]:
        return sorted(_groups(before, after, key), key=lambda group: size_of_change(wholes, [group]), reverse=True)

    return DiffReport(
        **breakdown(by, depth, ranked),
        changes=Rows(found, _Found.row),
        unchanged=sum(each.difference.unchanged for each in compared),
        old=_side(shown.old),
        new=_side(shown.new),
        signature=signature_changes(shown.difference),
        opcodes=opcode_steps(*modules),
        not_compared=list(_not_compared(compared)),
        notes=list(_notes(shown, len(pairs))),
        wholes=wholes,
        kinds=Counter(each.change.kind for each in found),
        like_changes=Rows(_grouped(found), lambda like: LikeChanges(like[0].row(), len(like))),
    )


def _groups(old: _Shares, new: _Shares, key: Key) -> list[DiffGroup]:
    sums = [(each, bytes_by(each.memory or (), key), tallies(each.work or (), key)) for each in (old, new)]

    def sides(name: str | None) -> Iterator[GroupSide]:
        for shares, sizes, works in sums:
            work = CostTotals.of(Tally(UNKNOWN_WORK) if shares.work is None else works.get(name, Tally()))
            yield GroupSide(**vars(work), bytes=None if shares.memory is None else sizes.get(name, 0))

    names = dict.fromkeys(name for _, sizes, works in sums for name in (*sizes, *works))
    return [DiffGroup(name, *sides(name)) for name in names]


def _pairs(old: Subject, new: Subject) -> Iterator[tuple[Subject | None, Subject | None]]:
    """The modules of two texts: those of one name first, and the rest in order. A module may have no partner."""
    olds, news = ([replace(side, named=region) for region in side.candidates] for side in (old, new))
    unpaired = []
    for each in olds:
        namesake = next((other for other in news if other.module.name == each.module.name), None)
        if namesake:
            news.remove(namesake)
            yield each, namesake
        else:
            unpaired.append(each)
    yield from zip_longest(unpaired, news)


def _top(subject: Subject | None) -> Node | None:
    return (subject.module.header() or subject.module.first_node()) if subject else None


def _notes(shown: Comparison, pairs: int) -> Iterator[str]:
    if pairs > 1:
        yield f"All {pairs} modules are compared, each with its namesake or else in order; the totals are of one."
    yield from (f"{relative_path(side.path)}: {note}" for side in (shown.old, shown.new) for note in side.notes())


def _not_compared(compared: Sequence[Comparison]) -> Iterator[str]:
    if elided := sum(each.difference.elided_constants for each in compared):
        yield f"the values of {count(elided, 'constant')} printed as {{...}} are not compared"
    for old, new, difference in compared:
        if difference.is_reordered:
            before, after = _side(old).peak_phrase, _side(new).peak_phrase
            yield f"they run in another order, which is not compared: the peak was {before} and is {after}"


def _side(subject: Subject) -> Side:
    module, memory, work, collectives = subject.module, None, None, None
    with suppress(NoAnswer):
        memory = memory_of(module)
    with suppress(NoAnswer):
        work, collectives = cost_of(module, False).work, collectives_of(module, False)
    return Side(
        path=subject.path,
        module=module.name,
        instructions=_opcodes(module).total(),
        peak_bytes=memory.peak.bytes if memory and memory.peak else None,
        is_scheduled=bool(memory and memory.is_scheduled),
        flops=work.flops if work else None,
        collectives=None if collectives is None else len(collectives),
        collective_bytes=None if collectives is None else sum(each.total_bytes for each in collectives),
        is_complete=bool(
            memory and work and not memory.gaps and not work.lacks_flops and not subject.errors_affect_figures
        ),
        peak_phrase=memory_phrase(memory) if memory else "unknown",
        flops_phrase=flops_phrase(work) if work else "unknown",
        collectives_phrase="unknown" if collectives is None else collectives_phrase(collectives),
    )


def opcode_steps(old: Module, new: Module) -> list[OpcodeStep]:
    """Those of which there are more or fewer, by the size of the step."""
    before, after = _opcodes(old), _opcodes(new)
    steps = [OpcodeStep(name, before[name], after[name]) for name in before | after if before[name] != after[name]]
    return sorted(steps, key=lambda step: (-abs(step.new - step.old), step.opcode))


def _opcodes(module: Module) -> Counter[str]:
    return Counter({opcode: len(instructions) for opcode, instructions in module.by_opcode()})


def change_rows(comparison: Comparison) -> list[Change]:
    return [_Found(change, comparison.old, comparison.new).row() for change in comparison.difference.changes]


def _grouped(found: Sequence[_Found]) -> list[list[_Found]]:
    """The same change in each layer is one group. The signature comes first, and what has no source last."""
    groups: dict[tuple[object, ...], list[_Found]] = {}
    for each in sorted(found, key=lambda each: (not _is_in_signature(each.change), not _source(each.change))):
        change, node = each.change, each.change.node
        aspects = (aspect.subject if aspect.is_about_names else aspect for aspect in change.aspects)
        what = (node.opcode, None if change.aspects else node.shape) if isinstance(node, Instruction) else node
        groups.setdefault((change.kind, what, *aspects, _source(change)), []).append(each)
    return list(groups.values())


def _is_in_signature(change: changes.Change) -> bool:
    node = change.node
    return not isinstance(node, Instruction) or (node.opcode == "parameter" and node.computation.is_entry)


def _source(change: changes.Change) -> str:
    sources = (source_of(node) for node in (change.new, change.old) if isinstance(node, Instruction))
    return next((str(source.frame) for source in sources if source and source.frame), "")
