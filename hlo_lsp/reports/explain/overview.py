"""The reports on memory and work in a few sentences each: the total, the top layers and the top lines."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.provenance.grouping import By
from hlo_lsp.analysis.provenance.wording import scope_text
from hlo_lsp.findings.declaration import Evidence, FindingKind
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.amounts import work_phrase
from hlo_lsp.reports.cost.report import CostReport
from hlo_lsp.reports.cost.times import duration, profile_remarks
from hlo_lsp.reports.groups import GroupedReport
from hlo_lsp.reports.memory.report import MemoryReport
from hlo_lsp.reports.memory.totals import optimized_form
from hlo_lsp.text.wording import byte_size, listing, sentences

_MOST_NAMED, _LONGEST_NAME = 3, 60
_FUNCTION = re.compile(r"(?<=\d) in .*")
_LEAST_SHARE = 1 / 50
_NOUNS: dict[By, str] = {"scope": "layer", "line": "line"}


@dataclass(frozen=True)
class Topic:
    """Memory, work or time: a sentence with the total, and then where most of it comes from."""

    title: str
    sentences: list[str]


def topics_of(memory: MemoryReport, cost: CostReport) -> list[Topic]:
    exchanged = f"; {cost.collectives_phrase()}" if cost.collectives else ""
    work = f"A run has {work_phrase(cost.work._replace(transcendentals=0))}{exchanged}."
    # The paths of arguments are scopes too, but alone they make no layers.
    held = Topic(
        "Memory", [_peak(memory), *_heaviest(memory, lambda group: group.bytes, "By", bool(cost.table("scope")))]
    )
    if not cost.profile:
        return [held, Topic("Work", [work, *cost.doubts, *_heaviest(cost, lambda group: group.flops, "FLOPs by")])]
    time = f"It took {cost.profile.phrase(cost.seconds or 0)}."
    reached = f" It reached {rates}." if (rates := cost.rates_phrase()) else ""
    return [
        Topic("Time", [time, *_heaviest(cost, lambda group: group.seconds or 0, "By"), *_slowest(cost)]),
        Topic("Work", [work + reached]),
        held,
    ]


def _slowest(cost: CostReport) -> Iterator[str]:
    """What XLA has made itself, such as a copy, has neither a layer nor a line."""
    if total := cost.seconds:
        slowest = (each for each in cost.instructions[:_MOST_NAMED] if each.seconds)
        yield f"By instruction: {', '.join(f'{(each.seconds or 0) / total:.0%} {each.label}' for each in slowest)}."


def _peak(memory: MemoryReport) -> str:
    kinds = f": {', '.join(memory.kinds_in_words())}" if memory.kinds else ""
    is_much = (memory.constant_bytes or 0) > _LEAST_SHARE * (memory.peak_bytes or 0)
    constants = f"Constants add {byte_size(memory.constant_bytes or 0)}." if is_much else ""
    return sentences(f"The peak is {memory.peak_phrase}{kinds}.", constants)


def caveats(subject: Subject, unexamined: Sequence[FindingKind]) -> Iterator[str]:
    """Yields what the figures and the findings leave out, where that is anything unusual."""
    if (devices := devices_of(subject.module)).number > 1 or devices.are_together:
        yield f"The figures are for {devices}."
    if timing := subject.timing:
        if timing.unmatched_seconds:
            yield f"A further {duration(timing.unmatched_seconds)} matched no instruction."
        yield from profile_remarks(timing)
    if codes := [kind.code.name for kind in unexamined if kind.evidence is Evidence.OPTIMIZED]:
        yield f"Not looked for: {listing(codes)}. Those show only after optimization, in {optimized_form(subject)}."
    if codes := [kind.code.name for kind in unexamined if kind.evidence is Evidence.UNOPTIMIZED]:
        is_compiled = subject.python_expression == "compiled"
        form = "hlo_lsp.explain(lowered)" if is_compiled else "the dump named *before_optimizations.txt"
        shows = "Those show" if codes[1:] else "That shows"
        yield f"Not looked for: {listing(codes)}. {shows} only before optimization, in {form}."
    if codes := [kind.code.name for kind in unexamined if kind.evidence is Evidence.SHARDINGS]:
        yield (
            f"Not looked for: {listing(codes)}. That needs the arguments' shardings, from the dump named "
            "*before_optimizations.txt in the folder that `hlo-lsp run` leaves."
        )


def _heaviest(report: GroupedReport, weight: Callable[[Any], float], lead: str, layered: bool = True) -> Iterator[str]:
    for by, noun in _NOUNS.items():
        groups = report.table(by) if layered or by != "scope" else ()
        total, weights = sum(map(weight, groups)), defaultdict[str, float](float)
        for group in groups:
            if group.key:  # One line may be in several functions, as where it has a lambda.
                weights[_FUNCTION.sub("", group.key) if by == "line" else group.key] += weight(group)
        parts = top_layers(weights, total) if by == "scope" else weights
        ranked = sorted(parts, key=lambda key: -parts[key])[:_MOST_NAMED]
        if named := [key for key in ranked if parts[key] > total * _LEAST_SHARE]:
            listed = ", ".join(f"{parts[key] / total:.0%} {_name(key, named)}" for key in named)
            rest = _rest([parts[key] / total for key in parts if key not in named], 1 - sum(parts.values()) / total)
            yield f"{lead} {noun}: {listed}{rest}."


def _rest(others: Sequence[float], nameless: float) -> str:
    """Says where most of the total is, if that is not in those that are named."""
    if sum(others) > 1 / 2:
        return f"; {sum(others):.0%} is in {len(others):,} others"
    return f"; {nameless:.0%} has none" if nameless > 1 / 2 else ""


def _name(key: str, named: list[str]) -> str:
    name = scope_text(key, _LONGEST_NAME)
    return f"the rest of {name}" if any(other.startswith(f"{key}/") for other in named) else name


def top_layers(weights: Mapping[str, float], total: float, depth: int = 1) -> dict[str, float]:
    """Returns the outermost scopes; but one with most of the total says too little, and gives way to those in it."""
    branches = defaultdict[str, dict[str, float]](dict)
    for scope, weight in weights.items():
        branches["/".join(scope.split("/")[:depth])][scope] = weight
    layers: dict[str, float] = {}
    for outer, members in branches.items():
        weight = sum(members.values())
        inside = top_layers(members, total, depth + 1) if len(members) > 1 else members
        layers |= inside if len(inside) == 1 or 2 * weight > total else {outer: weight}
    return layers
