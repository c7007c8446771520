"""Statements in their place: instructions and computations, and the questions that one can ask of them.

Each question notes what its answer depends on (see `Module.reads`), so the verifier knows which rules to run
again after an edit. Plain attributes note nothing; rules should keep to the methods and properties, and to
an instruction's `statement`, `shape` and `computation`.
"""

from __future__ import annotations

from collections.abc import Iterable
from operator import attrgetter
from typing import TYPE_CHECKING, TypeVar

from hlo_lsp.ir.attributes import Attributes, Signature
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ops.catalog import canonical_name, find_opcode
from hlo_lsp.syntax.statements import (
    Anonymous,
    ComputationEnd,
    ComputationHeader,
    Elision,
    InstructionStatement,
    Statement,
    Unreadable,
    display,
)

if TYPE_CHECKING:
    from hlo_lsp.module.module import Module

MAIN_THREAD = "main"
FUSIONS = ("fusion", "fusion-start")

by_order = attrgetter("order")
N = TypeVar("N", bound="Node")


class Node:
    """A statement in a module. An edit replaces the nodes that it touches."""

    __slots__ = ("computation", "order", "statement")

    computation: Computation
    """The nearest one whose header is above."""
    order: int
    """Grows along the text, with gaps, so that new lines move nothing."""

    def __init__(self, statement: Statement) -> None:
        self.statement = statement


class Instruction(Node):
    __slots__ = ("shape",)

    statement: InstructionStatement

    def __init__(self, statement: InstructionStatement) -> None:
        self.statement = statement
        self.shape: Shape | None = statement.shape
        """As its users see it: declared, or inferred by the verifier. None where unknown."""

    def __str__(self) -> str:
        return display(self.name)

    @property
    def name(self) -> str:
        return self.statement.name

    @property
    def opcode(self) -> str:
        """`async-start` for `call-start`; `statement.opcode` is what was written."""
        return canonical_name(self.statement.opcode)

    @property
    def attributes(self) -> Attributes:
        return self.statement.attributes

    @property
    def is_root(self) -> bool:
        return self.computation.root() is self

    def operand(self, number: int) -> Instruction | None:
        return self.resolve(self.statement.operands[number]) if number < len(self.statement.operands) else None

    def operands(self) -> list[Instruction | None]:
        """None for each that is not defined above this instruction."""
        found = list(map(self.computation.names.get, self.statement.operands))
        self.computation.module.note(self, *found)
        return [operand if operand and operand.order < self.order else None for operand in found]

    def resolve(self, name: str) -> Instruction | None:
        """One of its operands or control predecessors, by name."""
        found = self.computation.names.get(name)
        self.computation.module.note(self, found)
        return found if found and found.order < self.order else None

    def users(self) -> list[Instruction]:
        """Those that take it as an operand, each once, in order."""
        computation, name = self.computation, self.name
        mentions = computation.mentions.get(name, ()) if computation.names.get(name) is self else ()
        computation.module.note(self, *mentions)
        return in_order(u for u in mentions if not u.statement.predecessors or name in u.statement.operands)

    def callee(self, attribute: str) -> Computation | None:
        return next(iter(self.callees(attribute)), None)

    def callees(self, attribute: str | None = None) -> list[Computation | None]:
        """None for each that is not defined above this instruction."""
        module = self.computation.module
        found = [module.computation_named(name) for key, name in self.statement.callees if attribute in (None, key)]
        module.note(self, *found)
        return [callee if callee and callee.ends_before(self) else None for callee in found]


class Computation:
    """Everything from one header to the next. Where its `}` stands is for the verifier to judge."""

    __slots__ = (
        "_signature", "duplicates", "ends", "flawed", "header", "members", "mentions", "module", "name", "names",
        "parameter_members", "roots",
    )  # fmt: skip

    def __init__(self, module: Module) -> None:
        self.module = module
        self.header: Node | None = None
        """None for what comes before the first header, as in an excerpt."""
        self.name: str = _NO_NAME
        self.members: list[Instruction] = []
        self.parameter_members: list[Instruction] = []
        self.roots: list[Instruction] = []
        self.ends: list[Node] = []
        self.flawed: list[Node] = []
        """Its broken statements and elisions."""
        self.names: dict[str, Instruction] = {}
        """The first definition of each name; `duplicates` has the others."""
        self.duplicates: list[Instruction] = []
        self.mentions: dict[str, list[Instruction]] = {}
        """For each name, defined or not, who has it as an operand or control predecessor."""
        self._signature: Signature | None = None

    def __str__(self) -> str:
        self.module.note(self)
        return display(self.name)

    @property
    def declaration(self) -> ComputationHeader | None:
        self.module.note(self)
        return self.header.statement if self.header and isinstance(self.header.statement, ComputationHeader) else None

    @property
    def order(self) -> int:
        return self.header.order if self.header else -1

    @property
    def last_order(self) -> int:
        return self.members[-1].order if self.members else self.order

    @property
    def signature(self) -> Signature | None:
        """From its parameters and root, not from its header. None where a fault leaves it in doubt."""
        self.module.note(self)
        return self._signature

    @property
    def thread(self) -> str | None:
        """None where a fault leaves it in doubt."""
        self.module.note(self)
        end = self.ends[-1].statement if self.ends else None
        if not isinstance(end, ComputationEnd) or end.fault:
            return None
        return end.attributes.get("execution_thread", str) if "execution_thread" in end.attributes else MAIN_THREAD

    @property
    def is_entry(self) -> bool:
        return self.module.entry() is self

    @property
    def is_fused(self) -> bool:
        return any(caller.statement.opcode in FUSIONS for caller in self.callers())

    @property
    def is_excerpt(self) -> bool:
        """Someone left a part out, so that a name may be defined elsewhere."""
        self.module.note(self)
        return self.header is None or any(isinstance(node.statement, Elision) for node in self.flawed)

    @property
    def is_closed(self) -> bool:
        self.module.note(self)
        return bool(self.ends)

    @property
    def runs_on(self) -> bool:
        """Instructions follow its `}`, so it may be two computations with a header missing."""
        self.module.note(("body", self))
        return bool(self.ends) and self.ends[0].order < self.last_order

    def ends_before(self, node: Node) -> bool:
        return self.last_order < node.order

    def root(self) -> Instruction | None:
        self.module.note(self)
        return self.roots[0] if self.roots else self.members[-1] if self.members else None

    def parameters(self) -> list[Instruction]:
        """By number."""
        self.module.note(self)
        return sorted(self.parameter_members, key=parameter_number)

    def instructions(self) -> list[Instruction]:
        """In order. A rule that asks for this runs again after any edit in the computation."""
        self.module.note(("body", self))
        return self.members

    def unused(self) -> list[Instruction]:
        """The instructions that nothing takes as an operand, the root included."""
        self.module.note(("body", self))
        used = {name for member in self.members for name in member.statement.operands}
        return [member for name, member in self.names.items() if name not in used]

    def callers(self) -> list[Instruction]:
        module = self.module
        module.note(self)
        return module.callers_of(self.name) if module.computation_named(self.name) is self else []

    def any_caller(self, opcode: str) -> Instruction | None:
        """One of its sound callers with this written opcode, the same for all who ask. Cheap however many there are."""
        self.module.note(self, ("callers", self.name))
        callers = self.module.calls.get(self.name, ()) if self.module.computation_named(self.name) is self else ()
        sound = (caller for caller in callers if not caller.statement.fault and self.ends_before(caller))
        return next((caller for caller in sound if caller.statement.opcode == opcode), None)

    def refresh_signature(self) -> bool:
        """Tells whether it changed."""
        old, self._signature = self._signature, self._find_signature()
        return old != self._signature

    def _find_signature(self) -> Signature | None:
        if self.flawed and any(map(_may_be_parameter, self.flawed)):
            return None
        if self.header is None or not self.members or self.runs_on or len(self.roots) > 1:
            return None
        result = (self.roots or self.members)[-1].shape
        if result is None or not (self.ends or self.roots):
            return None
        shapes = []
        for number, parameter in enumerate(sorted(self.parameter_members, key=parameter_number)):
            if parameter.statement.argument != number or parameter.shape is None:
                return None
            shapes.append(parameter.shape)
        return Signature(tuple(shapes), result)

    @property
    def may_lack_parameters(self) -> bool:
        return not self.ends or self.runs_on or any(map(_may_be_parameter, self.flawed))


_NO_NAME = Anonymous("this excerpt")


def parameter_number(parameter: Instruction) -> int:
    return number if isinstance(number := parameter.statement.argument, int) else -1


def in_order(nodes: Iterable[N]) -> list[N]:
    return sorted(set(nodes), key=by_order)


def _may_be_parameter(node: Node) -> bool:
    statement = node.statement
    if isinstance(statement, InstructionStatement):
        return statement.opcode == "parameter" or not find_opcode(statement.opcode)
    return isinstance(statement, Unreadable | Elision)
