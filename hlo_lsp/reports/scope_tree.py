"""All the scopes of a module with their sums, for an editor to draw."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.frameworks.labels import Scope
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.graph import Instruction
from hlo_lsp.reports.rows import InstructionRow, instruction_row


@dataclass(frozen=True)
class ScopeNode:
    name: str
    """The name is empty for the root, whose own part is all that has no scope."""
    amount: float
    own: float
    """This much of the amount is in none of the scopes inside it."""
    at: InstructionRow | None
    """This instruction has the most of its own part, or where it has none, of its largest inner scope."""
    inner: list["ScopeNode"]
    """The largest comes first."""


class Scoped(NamedTuple):
    scope: Scope
    amount: float
    instruction: Instruction | None


def scope_tree(subject: Subject, items: Iterable[Scoped], name: str = "", depth: int = 0) -> ScopeNode:
    branches = grouped((item for item in items if item.amount), lambda item: item.scope[depth : depth + 1])
    own = branches.pop((), [])
    inner = [scope_tree(subject, members, key[0], depth + 1) for key, members in branches.items()]
    inner.sort(key=lambda node: -node.amount)
    largest = max(own, key=lambda item: item.amount).instruction if own else None
    at = instruction_row(subject, largest) if largest else inner[0].at if inner else None
    own_amount = sum(item.amount for item in own)
    return ScopeNode(name, own_amount + sum(node.amount for node in inner), own_amount, at, inner)
