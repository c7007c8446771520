"""Go to origin: follows a value through everything that only passes it on, to the instructions that compute it."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from hlo_lsp.cancellation import checkpoint
from hlo_lsp.document.region import Place
from hlo_lsp.features.common.mentions import defining_node, mention_at
from hlo_lsp.module.flow import Hop, Slot, sources, walk
from hlo_lsp.module.graph import Computation, Instruction, Node, in_order
from hlo_lsp.syntax.parser import MAX_NESTING

_MOST_STEPS = 500_000
"""Nested calls can make the ways to a value exponentially many."""


@dataclass(eq=False)
class _Context:
    """The call through which the search entered a computation, and through which alone it may leave."""

    call: Instruction | None = None
    outer: _Context | None = None
    inner: dict[Instruction, _Context] = field(default_factory=dict)

    def after(self, hop: Hop) -> _Context:
        context = (self.outer or self) if hop.leaves else self
        return context.inner.setdefault(hop.enters, _Context(hop.enters, context)) if hop.enters else context


class _Value(NamedTuple):
    slot: Slot
    context: _Context


def origins(place: Place) -> list[Node]:
    """Of the name at the cursor, or else of the instruction there."""
    mention = mention_at(place)
    start = mention.target if mention else place.node
    if isinstance(start, Computation):
        return list(filter(None, [defining_node(start)]))
    if not isinstance(start, Instruction):
        return []
    found: list[Node] = []

    def step(value: _Value) -> list[_Value]:
        checkpoint()
        slot, context = value
        hops = sources(slot, [context.call] if context.call else None) if len(slot.element) <= MAX_NESTING else ()
        earlier = [_Value(hop.to, context.after(hop)) for hop in hops if hop.to]
        if not earlier:
            found.append(slot.instruction)
        return earlier

    *_, last = islice(walk(_Value(Slot(start), _Context()), step), _MOST_STEPS)
    return in_order(found or [last.slot.instruction])
