"""The report of `hlo-lsp diff`, for a terminal."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from hlo_lsp.analysis.matching.changes import Change
from hlo_lsp.analysis.sources import source_of
from hlo_lsp.module.graph import Instruction
from hlo_lsp.reports.amounts import collectives_phrase, flops_phrase, peak_phrase, rounded
from hlo_lsp.reports.diff import DiffReport, Side
from hlo_lsp.reports.tables import painted
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import byte_size, count, shorten

USUAL_TOP = 30

_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}
_MOST_IN_SUMMARY = 8


def tally(changes: Sequence[Change]) -> str:
    """`3 added, 1 changed`."""
    kinds = Counter(change.kind for change in changes)
    return ", ".join(f"{kinds[kind]:,} {kind}" for kind in ("added", "removed", "changed") if kinds[kind])


def opcode_steps(report: DiffReport) -> str:
    steps = [f"{new - old:+,} {opcode}" for opcode, old, new in report.opcodes()]
    return ", ".join(_first(steps))


def diff_as_text(report: DiffReport, top: int | None = None, *, colour: bool = False) -> str:
    changes, unchanged = report.difference.changes, count(report.difference.unchanged, "instruction")
    if not changes:
        return "\n".join(map(printable, [f"No difference in {unchanged}.", *report.notes()]))
    summary = [f"{tally(changes)}; {unchanged} unchanged", *report.notes(), "", *_summary(report)]
    groups, top = _grouped(changes), top or USUAL_TOP
    listed = [line for group in groups[:top] for line in _entry(report, group, colour)]
    more = (
        [f"{count(len(groups) - top, 'more kind')} of change left out; --top lists more"] if len(groups) > top else []
    )
    return "\n".join([*map(printable, summary), "", *listed, *more])


def _summary(report: DiffReport) -> Iterator[str]:
    for number, line in enumerate(_first(report.signature()) or ["the same"]):
        yield f"{'' if number else 'Signature':<13}{line}"
    yield f"Opcodes      {opcode_steps(report) or 'the same'}"
    yield "Peak memory  " + _figure(report, _peak, byte_size)
    yield "Work         " + _figure(report, _flops, rounded)
    yield "Collectives  " + _figure(report, _collectives, byte_size)


def _first(items: list[str]) -> list[str]:
    more = len(items) - _MOST_IN_SUMMARY
    return [*items[:_MOST_IN_SUMMARY], f"and {more:,} more"] if more > 1 else items


def _figure(report: DiffReport, of: Callable[[Side], tuple[int | None, str]], unit: Callable[[int], str]) -> str:
    (old, before), (new, after) = of(report.old), of(report.new)
    if old == new and before == after:
        return before if old is None else f"{before}, the same"
    if old is None or new is None or old == new:
        return f"{before} to {after}"
    return f"{before} to {after} ({'+' if new > old else '-'}{unit(abs(new - old))})"


def _peak(side: Side) -> tuple[int | None, str]:
    memory = side.memory
    return (memory.peak.bytes, peak_phrase(memory)) if memory and memory.peak else (None, "unknown")


def _flops(side: Side) -> tuple[int | None, str]:
    return (side.work.flops, flops_phrase(side.work)) if side.work else (None, "unknown")


def _collectives(side: Side) -> tuple[int | None, str]:
    found = side.collectives
    return (None, "unknown") if found is None else (sum(each.total_bytes for each in found), collectives_phrase(found))


def _grouped(changes: Sequence[Change]) -> list[list[Change]]:
    """The same change in each layer is one group. The signature comes first, and what has no source last."""
    groups: dict[tuple[object, ...], list[Change]] = {}
    for change in sorted(changes, key=lambda change: (not _is_in_signature(change), not _source(change))):
        node, aspects = change.node, (each.subject if each.is_about_names else each for each in change.aspects)
        what = (node.opcode, None if change.aspects else node.shape) if isinstance(node, Instruction) else node
        groups.setdefault((change.kind, what, *aspects, _source(change)), []).append(change)
    return list(groups.values())


def _is_in_signature(change: Change) -> bool:
    node = change.node
    return not isinstance(node, Instruction) or (node.opcode == "parameter" and node.computation.is_entry)


def _source(change: Change) -> str:
    sources = (source_of(node) for node in (change.new, change.old) if isinstance(node, Instruction))
    return next((str(source.frame) for source in sources if source and source.frame), "")


def _entry(report: DiffReport, group: list[Change], colour: bool) -> Iterator[str]:
    change, (sign, style) = group[0], _SIGNS[group[0].kind]
    node, side = change.node, report.new if change.new else report.old
    name = f"{shorten(str(node), 60)}: " if isinstance(node, Instruction) else ""
    times = f", and {len(group) - 1:,} more like it" if len(group) > 1 else ""
    yield painted(f"{sign} {name}", style, colour) + printable(shorten(str(change), 300) + times)
    source = f"  from {shorten(_source(change), 300)}" if _source(change) else ""
    yield printable(f"    {side.document.path}:{side.region.range_of(node).start.line + 1}{source}")
