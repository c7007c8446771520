"""Which computations call which. An inline computation counts as part of the one that it is written in."""

from collections.abc import Iterable, Iterator

from hlo_lsp.document.region import Place
from hlo_lsp.features.common.mentions import Mention, is_named, mentions
from hlo_lsp.features.navigation import target_at
from hlo_lsp.module.graph import Computation

Call = tuple[Computation, Mention]
"""The computation at the other end, and the callee's name in the calling instruction."""


def computation_at(place: Place) -> Computation | None:
    """The one that the cursor names, or else the one that it is in."""
    target = target_at(place)
    return target if isinstance(target, Computation) else _named_owner(place.node.computation)


def incoming_calls(callee: Computation) -> Iterator[Call]:
    for instruction in callee.callers():
        if caller := _named_owner(instruction.computation):
            yield from ((caller, mention) for mention in mentions(instruction) if mention.target is callee)


def outgoing_calls(caller: Computation) -> Iterator[Call]:
    bodies = [caller]
    for body in bodies:
        for instruction in body.instructions():
            if instruction.statement.callees:
                yield from ((m.target, m) for m in mentions(instruction) if isinstance(m.target, Computation))
                bodies += (c for c in instruction.callees() if c and c.name and not is_named(c))


def grouped(calls: Iterable[Call]) -> dict[Computation, list[Mention]]:
    groups: dict[Computation, list[Mention]] = {}
    for computation, mention in calls:
        groups.setdefault(computation, []).append(mention)
    return groups


def _named_owner(computation: Computation) -> Computation | None:
    while not is_named(computation):
        if not (computation.name and (callers := computation.callers())):
            return None
        computation = callers[0].computation
    return computation
