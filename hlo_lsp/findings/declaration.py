"""How a kind of finding is declared, and what its check gives."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from hlo_lsp.analysis.memory.allocation import Changes
from hlo_lsp.codes import Code, Severity
from hlo_lsp.findings.measures import Measurements, Weight
from hlo_lsp.module.graph import Instruction


class Found(NamedTuple):
    """Like instructions that waste together."""

    instruction: Instruction | None
    """This one wastes the most. It is None where optimization has left no trace of it."""
    weight: Weight
    fact: str
    """The fact is what was measured, as a sentence without its full stop."""
    remedy: str
    """The remedy is empty where the framework has none, and then the finding is not given."""
    source: Instruction | None
    """The finding names this one's line of Python. It may be of the module before optimization, as `cause` may."""
    cause: Instruction | None = None
    claims: Collection[Instruction] = ()
    """No later finding may count the buffers of these."""
    changes: Changes | None = None
    """A finding about memory says what its remedy does to the blocks, and its saving follows from that."""
    risks: Changes | None = None
    """XLA may also make these changes for the worse, once the remedy is combined with another."""


class Evidence(Enum):
    """The form of a module in which a kind of waste shows."""

    ANY = auto()
    OPTIMIZED = auto()
    UNOPTIMIZED = auto()
    SHARDINGS = auto()
    """The arguments' shardings are needed, which a recent partitioner drops."""


def finding_code(name: str, why: str) -> Code:
    """Declares a code that is silenced and graded as any other is."""
    return Code(name, why, severity=Severity.INFORMATION, basic=True)


@dataclass(frozen=True)
class FindingKind:
    code: Code
    finds: str
    remedies: str
    """The manual says here which remedy is given when."""
    example: str
    """The example is a module that has this waste and no other."""
    check: Callable[[Measurements], Iterable[Found]]
    evidence: Evidence = Evidence.ANY
    cause_is: str = ""
    """These words lead to the cause's line of Python."""
