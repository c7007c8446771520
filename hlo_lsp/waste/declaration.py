"""How a kind of waste is declared, and what its check gives."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from hlo_lsp.module.graph import Instruction
from hlo_lsp.waste.measures import Measurements, Weight


class Found(NamedTuple):
    """Like instructions that waste together."""

    instruction: Instruction | None
    """The weightiest. None where optimization has left no trace of it."""
    weight: Weight
    fact: str
    """What was measured, as a sentence without its full stop."""
    source: Instruction | None
    """The one whose line of Python and scope to name. It may be of the module before optimization, as `cause` may."""
    cause: Instruction | None = None
    claims: Collection[Instruction] = ()
    """Those whose buffers no later finding may count."""


@dataclass(frozen=True)
class Waste:
    """Its code is public and never changes."""

    code: str
    finds: str
    why: str
    remedy: str
    example: str
    """A module that has this waste and no other."""
    check: Callable[[Measurements], Iterable[Found]]
    source_is: str
    """The words that lead to the line of Python, such as `It is made at`."""
    cause_is: str = ""
