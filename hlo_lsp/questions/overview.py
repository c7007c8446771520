"""The reports on memory and work in a few sentences each: the total, the top layers and the top lines."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.grouping import By
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.questions.oom_conclusions import PARTS
from hlo_lsp.reports.amounts import work_phrase
from hlo_lsp.reports.cost import CostReport
from hlo_lsp.reports.explain import Topic
from hlo_lsp.reports.groups import GroupedReport
from hlo_lsp.reports.memory import MemoryReport
from hlo_lsp.reports.times import duration
from hlo_lsp.text.wording import byte_size, count, shorten

_MUCH_MORE = 1.1
_MOST_NAMED = 3
_FUNCTION = re.compile(r"(?<=\d) in .*")
_LEAST_SHARE = 1 / 50
_NOUNS: dict[By, str] = {"scope": "layer", "line": "line"}


def topics_of(memory: MemoryReport, cost: CostReport) -> list[Topic]:
    exchanged = f"; {cost.collectives_phrase}" if cost.collectives else ""
    work = f"A run has {work_phrase(cost.work)}{exchanged}."
    # The paths of arguments are scopes too, but alone they make no layers.
    held = Topic("Memory", [_peak(memory), *_heaviest(memory, lambda group: group.bytes, "By", "scope" in cost.tables)])
    if not cost.profile:
        return [held, Topic("Work", [work, *_heaviest(cost, lambda group: group.flops, "FLOPs by")])]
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
        slowest = (each for each in cost.most_time[:_MOST_NAMED] if each.seconds)
        yield f"By instruction: {', '.join(f'{(each.seconds or 0) / total:.0%} {each.label}' for each in slowest)}."


def _peak(memory: MemoryReport) -> str:
    kinds = sorted(memory.bytes_by_kind.items(), key=lambda item: -item[1])
    parts = [f"{byte_size(size)} of {PARTS[kind].noun}" for kind, size in kinds if size]
    total = [f"The peak is {memory.peak_phrase}{': ' * bool(parts)}{', '.join(parts)}."]
    if (constants := memory.constant_bytes or 0) > _LEAST_SHARE * (memory.peak_bytes or 0):
        total.append(f"Constants add {byte_size(constants)}.")
    if (allocated := memory.allocated_bytes or 0) > _MUCH_MORE * ((memory.peak_bytes or 0) + constants):
        total.append(f"XLA's report gives {byte_size(allocated)}.")
    return " ".join(total)


def caveats(subject: Subject, memory: MemoryReport, cost: CostReport) -> Iterator[str]:
    """What the figures count, in short. The two reports say it in full."""
    unfused = "" if memory.is_scheduled else " The module is not compiled yet, and fusion will lower its bytes."
    yield f"Bytes and FLOPs are counted from the text, for {devices_of(subject.module)}.{unfused}"
    if cost.profile and (unmatched := cost.profile.unmatched_seconds):
        yield f"A further {duration(unmatched)} matched no instruction."
    if cost.unknown:
        first = cost.unknown[0]
        others = f" and {count(len(cost.unknown) - 1, 'other')}" * (len(cost.unknown) > 1)
        yield f"The work of {first.label or f'line {first.line}'}{others} is not fully known."


def _heaviest(report: GroupedReport, weight: Callable[[Any], float], lead: str, layered: bool = True) -> Iterator[str]:
    for by, noun in _NOUNS.items():
        groups = report.tables.get(by, ()) if layered or by != "scope" else ()
        total, weights = sum(map(weight, groups)), {group.key: weight(group) for group in groups if group.key}
        parts = top_layers(weights, total) if by == "scope" else weights
        ranked = sorted(parts, key=lambda key: -parts[key])[:_MOST_NAMED]
        if named := [key for key in ranked if parts[key] > total * _LEAST_SHARE]:
            listed = ", ".join(f"{parts[key] / total:.0%} {_name(key, named)}" for key in named)
            nameless = 1 - sum(weights.values()) / total
            yield f"{lead} {noun}: {listed}{f'; {nameless:.0%} has none' if nameless > 1 / 2 else ''}."


def _name(key: str, named: list[str]) -> str:
    is_rest = any(other.startswith(f"{key}/") for other in named)
    return "the rest of " * is_rest + shorten(_FUNCTION.sub("", key))


def top_layers(weights: Mapping[str, float], total: float, depth: int = 1) -> dict[str, float]:
    """The outermost scopes; but one with most of the total says too little, and gives way to those inside it."""
    branches = defaultdict[str, dict[str, float]](dict)
    for scope, weight in weights.items():
        branches["/".join(scope.split("/")[:depth])][scope] = weight
    layers: dict[str, float] = {}
    for outer, members in branches.items():
        weight = sum(members.values())
        inside = top_layers(members, total, depth + 1) if len(members) > 1 else members
        layers |= inside if len(inside) == 1 or 2 * weight > total else {outer: weight}
    return layers
