"""What differs between two modules. A change is reported where it is: not again on users, nor on callers."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from hlo_lsp.analysis.matching.aspects import Aspect, header_aspects, own_aspects
from hlo_lsp.analysis.matching.forms import is_elided, words_of
from hlo_lsp.analysis.matching.matching import Matching
from hlo_lsp.analysis.matching.network import Body, Network
from hlo_lsp.analysis.matching.wiring import Wiring
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.module.graph import Instruction, Module, Node
from hlo_lsp.syntax.statements import Anonymous, InstructionStatement, ModuleHeader, Statement
from hlo_lsp.text.wording import shorten

Kind = Literal["added", "removed", "changed"]


class Change(NamedTuple):
    """A change to an instruction, to the module's header, or to text that does not parse."""

    old: Node | None
    new: Node | None
    aspects: tuple[Aspect, ...] = ()

    @property
    def kind(self) -> Kind:
        return "changed" if self.old and self.new else "added" if self.new else "removed"

    @property
    def node(self) -> Node:
        node = self.new or self.old
        assert node
        return node

    def __str__(self) -> str:
        if self.aspects:
            return "; ".join(map(str, self.aspects))
        return f"{self.kind} {summary_of(self.node.statement)}"


class Difference:
    def __init__(self, old: Network, new: Network) -> None:
        self.matching = Matching(old, new)
        self.unchanged = 0
        self.changes = [*self._of_header(), *self._of_instructions(), *self._of_unreadable()]
        """The changes that have a new side come first, in the new module's order."""

    @classmethod
    def between(cls, old: Module, new: Module) -> "Difference":
        return cls(Network(old), Network(new))

    @cached_property
    def elided_constants(self) -> int:
        """Returns how many pairs of constants were not compared, since XLA printed one or both as `{...}`."""
        partners = self.matching.pairs.vertices
        pairs = ((partners[new], new) for new in self.matching.new.vertices if new in partners)
        constants = (pair for pair in pairs if pair[0].opcode == pair[1].opcode == "constant")
        return sum(is_elided(old.marks.form) or is_elided(new.marks.form) for old, new in constants)

    @cached_property
    def is_reordered(self) -> bool:
        """Tells whether both modules are scheduled, and the instructions that both have run in another order."""
        old, new = self.matching.old, self.matching.new
        is_scheduled = all(each.module.is_scheduled for each in (old, new))
        return is_scheduled and any(map(self._is_reordered, new.bodies.values()))

    def _is_reordered(self, body: Body) -> bool:
        """Tells whether the body runs in another order.

        A fusion runs as one, and parameters and constants do not run.
        """
        if body.computation.is_fused:
            return False
        pairs = self.matching.pairs
        partners = (pairs.vertices.get(new) for new in body.vertices if new.opcode not in ("parameter", "constant"))
        places = (old.number for old in partners if old and old.home is pairs.bodies.get(body))
        return any(first > second for first, second in pairwise(places))

    def _of_header(self) -> Iterator[Change]:
        old, new = self.matching.old.module, self.matching.new.module
        if aspects := tuple(header_aspects(old, new)):
            yield Change(old.header() or old.first_node(), new.header() or new.first_node(), aspects)

    def _of_instructions(self) -> Iterator[Change]:
        matching = self.matching
        partners, wiring = matching.pairs.vertices, Wiring(matching.pairs)
        for body in _in_order(matching.new):
            checkpoint()
            for new in body.vertices:
                if not (old := partners.get(new)):
                    yield Change(None, new.instruction)
                elif aspects := own_aspects(old, new) + wiring.aspects(old, new):
                    yield Change(old.instruction, new.instruction, tuple(aspects))
                else:
                    self.unchanged += 1
        for body in _in_order(matching.old):
            yield from (Change(old.instruction, None) for old in body.vertices if old not in partners)

    def _of_unreadable(self) -> Iterator[Change]:
        olds, news = _unreadable(self.matching.old.module), _unreadable(self.matching.new.module)
        yield from (Change(None, node) for node in _surplus(news, olds))
        yield from (Change(node, None) for node in _surplus(olds, news))


def summary_of(statement: Statement) -> str:
    """Returns a short form of the statement, such as `f32[2] add(%a, %b)`."""
    if isinstance(statement, ModuleHeader):
        return f"module {shorten(statement.name)}"
    if not isinstance(statement, InstructionStatement):
        return f"text that does not parse: {shorten(' '.join(statement.text[statement.start : statement.end].split()))}"
    names = ("…" if isinstance(name, Anonymous) else f"%{name}" for name in statement.operands[:30])
    inside = ", ".join(names) if statement.argument is None else str(statement.argument)[:200]
    call = f"{statement.opcode}({shorten(' '.join(inside.split()), 60)})"
    return f"{statement.shape} {call}" if statement.shape else call


def _in_order(network: Network) -> list[Body]:
    return sorted(network.bodies.values(), key=lambda body: body.computation.order)


def _unreadable(module: Module) -> dict[Node, tuple[str, ...]]:
    flaws = (flaw for each in module.all_computations() for flaw in each.flaws() if not isinstance(flaw, Instruction))
    return {flaw: words_of(flaw.statement, flaw.statement.start) for flaw in flaws if flaw.statement.fault}


def _surplus(these: dict[Node, tuple[str, ...]], those: dict[Node, tuple[str, ...]]) -> Iterator[Node]:
    left = Counter(those.values())
    for node, words in these.items():
        left[words] -= 1
        if left[words] < 0:
            yield node
