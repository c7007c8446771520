"""What an `op_name` says, whichever framework wrote it: the user's layer, and the phase of a training step."""

from collections.abc import Iterable
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

Scope = tuple[str, ...]
"""The names of a layer, from the outermost inwards."""

DEEPEST_SCOPE = 100


class Phase(StrEnum):
    FORWARD = "forward"
    BACKWARD = "backward"
    RECOMPUTED = "recomputed"
    ARGUMENT = "argument"
    OTHER = "other"


LATE = frozenset({Phase.BACKWARD, Phase.RECOMPUTED})
"""These phases run after the forward pass, in code that the user has not written."""
DIFFERENTIATED = (Phase.RECOMPUTED, Phase.BACKWARD, Phase.FORWARD)
"""These are the phases under a gradient, the innermost first."""


class Label(NamedTuple):
    scope: Scope = ()
    phase: Phase = Phase.OTHER

    def within(self, outer: "Label") -> "Label":
        phase = next((each for each in DIFFERENTIATED if each in (self.phase, outer.phase)), Phase.OTHER)
        return Label((outer.scope + self.scope)[:DEEPEST_SCOPE], phase)


def common_label(labels: Iterable[Label]) -> Label:
    """Returns the outer scope and the phase that all the labels have."""
    scopes, phases = zip(*labels, strict=True)
    shared = takewhile(lambda names: len(set(names)) == 1, zip(*scopes, strict=False))
    return Label(tuple(names[0] for names in shared), phases[0] if len(set(phases)) == 1 else Phase.OTHER)
