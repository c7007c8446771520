"""The read-only graph of a module, which rules, analyses, features, plug-ins and the Python API share.

Every answer that an edit can change comes from a method or property, which notes what it depends on; a plain
attribute never changes. The private fields are the indexes, and only this package touches them.
"""

from __future__ import annotations

import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import zip_longest
from operator import attrgetter
from typing import Any, TypeVar

from hlo_lsp.ir.attributes import NO_ATTRIBUTES, Attributes, Signature
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.tracking import ANYTHING, BUFFERS, COMPUTATIONS, HEADER, TABLES, Tracker
from hlo_lsp.module.views import ListView
from hlo_lsp.ops.catalog import OPCODES, Opcode, canonical_name, declaration_of, find_opcode
from hlo_lsp.ops.traits import Runs
from hlo_lsp.syntax.statements import (
    Anonymous,
    ComputationEnd,
    ComputationHeader,
    Elision,
    InstructionStatement,
    ModuleHeader,
    Statement,
    TableTitle,
    Unreadable,
    display,
)
from hlo_lsp.text.wording import closest, did_you_mean

MAIN_THREAD = "main"

by_order = attrgetter("order")
N = TypeVar("N", bound="Node")
T = TypeVar("T")

_NO_NAME = Anonymous("this excerpt")


class Node:
    """A statement in a module. An edit replaces the nodes that it touches."""

    __slots__ = ("computation", "order", "statement")

    computation: Computation
    """A node belongs to the nearest computation whose header is above it."""
    order: int
    """The order is only for comparing. It grows along the text, with gaps, so that new lines move nothing."""

    def __init__(self, statement: Statement) -> None:
        self.statement = statement


class Instruction(Node):
    __slots__ = ("_shape",)

    statement: InstructionStatement

    def __init__(self, statement: InstructionStatement) -> None:
        self.statement = statement
        self._shape: Shape | None = statement.shape

    def __str__(self) -> str:
        return display(self.name)

    def __repr__(self) -> str:
        return f"<{self} = {self._shape or '?'} {self.statement.opcode}>"

    @property
    def name(self) -> str:
        return self.statement.name

    @property
    def opcode(self) -> str:
        """Returns the canonical opcode, such as `async-start` for `call-start`.

        `statement.opcode` is what was written.
        """
        return canonical_name(self.statement.opcode)

    @property
    def declaration(self) -> Opcode:
        """Returns the declaration of the opcode, with its traits."""
        return declaration_of(self.statement.opcode)

    @property
    def attributes(self) -> Attributes:
        return self.statement.attributes

    @property
    def shape(self) -> Shape | None:
        """Returns the shape that users see, declared or else inferred, or None where it is unknown."""
        if (reads := self.computation.module.tracker.reads) is not None:
            reads.add(self)
        return self._shape

    @property
    def is_root(self) -> bool:
        return self.computation.root() is self

    @property
    def is_fusion(self) -> bool:
        """Tells whether this is a `fusion` or a `fusion-start`."""
        declaration = self.declaration
        return declaration.operation.runs is Runs.FUSED and declaration.runs is not Runs.NEVER

    def operand(self, number: int) -> Instruction | None:
        operands = self.statement.operands
        return self.resolve(operands[number]) if 0 <= number < len(operands) else None

    def operands(self) -> list[Instruction | None]:
        """Returns the operands, with None for each that is not defined above this instruction."""
        computation, order = self.computation, self.order
        found = list(map(computation._names.get, self.statement.operands))
        if (reads := computation.module.tracker.reads) is not None:
            reads.update(found, (self,))
        for operand in found:
            if operand and operand.order >= order:
                return [each if each and each.order < order else None for each in found]
        return found

    def resolve(self, name: str) -> Instruction | None:
        """Returns the operand or control predecessor of this name, if it is defined above this instruction."""
        found = self.definition(name)
        return found if found and found.order < self.order else None

    def definition(self, name: str) -> Instruction | None:
        """Returns the operand or control predecessor of this name, even if it is defined too late."""
        found = self.computation._names.get(name)
        self.computation.module.tracker.note(self, found)
        return found

    def users(self) -> list[Instruction]:
        """Returns the instructions that take this one as an operand, each once, in order."""
        name = self.name
        return in_order(u for u in self.mentions() if not u.statement.predecessors or name in u.statement.operands)

    def mentions(self) -> Sequence[Instruction]:
        """Returns a user for each use as an operand or control predecessor, in no order; none for a duplicate."""
        computation, name = self.computation, self.name
        found = computation._mentions_by_name().get(name, ()) if computation._names.get(name) is self else ()
        computation.module.tracker.note(self, *found)
        return ListView(found)

    def callee(self, attribute: str) -> Computation | None:
        return next(iter(self.callees(attribute)), None)

    def callees(self, attribute: str | None = None) -> list[Computation | None]:
        """Returns all callees or one attribute's, with None for each that is not defined above this instruction."""
        module = self.computation.module
        found = [module._first_named(name) for key, name in self.statement.callees if attribute in (None, key)]
        module.tracker.note(self, *found)
        return [callee if callee and callee.ends_before(self) else None for callee in found]


class Computation:
    """Everything from one header to the next. Where its `}` stands is for the verifier to judge."""

    __slots__ = (
        "_duplicates", "_ends", "_flaws", "_header", "_members", "_mentions", "_name", "_names", "_parameters",
        "_roots", "_signature", "module",
    )  # fmt: skip

    def __init__(self, module: Module) -> None:
        self.module = module
        self._header: Node | None = None
        self._name: str = _NO_NAME
        self._members: list[Instruction] = []
        self._parameters: list[Instruction] = []
        self._roots: list[Instruction] = []
        self._ends: list[Node] = []
        self._flaws: list[Node] = []
        self._names: dict[str, Instruction] = {}
        self._duplicates: list[Instruction] = []
        self._mentions: dict[str, list[Instruction]] | None = None
        self._signature: Signature | None = None

    def __str__(self) -> str:
        return display(self.name)

    def __repr__(self) -> str:
        return f"<computation {self}>"

    def _noted(self, answer: T) -> T:
        """Returns the answer, noting that it depends only on the header, ends, flaws, parameters and root."""
        if (reads := self.module.tracker.reads) is not None:
            reads.add(self)
        return answer

    def _noted_with_body(self, answer: T) -> T:
        self.module.tracker.note(("body", self))
        return answer

    def _mentions_by_name(self) -> dict[str, list[Instruction]]:
        """Returns the index of uses. It is built on demand, since of most computations in a dump nobody asks."""
        if self._mentions is None:
            self._mentions = {}
            for member in self._members:
                for name in member.statement.operands + member.statement.predecessors:
                    self._mentions.setdefault(name, []).append(member)
        return self._mentions

    @property
    def name(self) -> str:
        return self._noted(self._name)

    @property
    def header(self) -> Node | None:
        """Returns the header, or None for what comes before the first header, as in an excerpt."""
        return self._noted(self._header)

    @property
    def declaration(self) -> ComputationHeader | None:
        header = self.header
        return header.statement if header and isinstance(header.statement, ComputationHeader) else None

    @property
    def order(self) -> int:
        return self._header.order if self._header else -1

    @property
    def last_order(self) -> int:
        return self._members[-1].order if self._members else self.order

    @property
    def signature(self) -> Signature | None:
        """Returns the shapes of the parameters and root, whatever the header says, or None if a fault hides them."""
        return self._noted(self._signature)

    @property
    def thread(self) -> str | None:
        """Returns the thread written after the `}`, or else the main one; None if a fault leaves it in doubt."""
        end = ends[-1].statement if (ends := self._noted(self._ends)) else None
        if not isinstance(end, ComputationEnd) or end.fault:
            return None
        return end.attributes.get("execution_thread", str) if "execution_thread" in end.attributes else MAIN_THREAD

    @property
    def is_entry(self) -> bool:
        return self.module.entry() is self

    @property
    def is_fused(self) -> bool:
        return any(caller.is_fusion for caller in self.callers())

    @property
    def is_excerpt(self) -> bool:
        """Tells whether someone left a part out, so that a name may be defined elsewhere."""
        return self.header is None or any(isinstance(node.statement, Elision) for node in self._flaws)

    @property
    def is_closed(self) -> bool:
        return bool(self._noted(self._ends))

    @property
    def continues_after_end(self) -> bool:
        """Tells whether instructions follow its `}`, so that it may be two computations with a header missing."""
        return self._noted_with_body(bool(self._ends) and self._ends[0].order < self.last_order)

    @property
    def is_well_formed(self) -> bool:
        """Tells whether nothing in it, apart from its instructions, calls for a closer look."""
        header, ends, signature = self.declaration, self._ends, self._noted_with_body(self._signature)
        if not (header and signature and len(ends) == 1) or self._flaws or self._duplicates:
            return False
        end = ends[0].statement
        return header.signature in (None, signature) and isinstance(end, ComputationEnd) and not end.attributes.values

    @property
    def may_lack_parameters(self) -> bool:
        return not self.is_closed or self.continues_after_end or any(map(may_be_parameter, self._flaws))

    def ends_before(self, node: Node) -> bool:
        return self.last_order < node.order

    def root(self) -> Instruction | None:
        """Returns the instruction that is marked `ROOT`, or else the last."""
        return self._noted(self._roots[0] if self._roots else self._members[-1] if self._members else None)

    def marked_roots(self) -> Sequence[Instruction]:
        return self._noted(ListView(self._roots))

    def parameters(self) -> list[Instruction]:
        """Returns the parameters in the order of their numbers."""
        return sorted(self._noted(self._parameters), key=parameter_number)

    def instructions(self) -> list[Instruction]:
        """Returns the instructions in order. A rule that asks for them runs again after any edit in the computation."""
        return self._noted_with_body(self._members.copy())

    def named(self, name: str) -> Instruction | None:
        """Returns the first definition of a name, which is written without its `%`."""
        return self._noted_with_body(self._names.get(name))

    def names(self) -> Collection[str]:
        return self._noted_with_body(self._names.keys())

    def is_mentioned(self, name: str) -> bool:
        return self._noted_with_body(name in self._mentions_by_name())

    def duplicates(self) -> Sequence[Instruction]:
        """Returns the definitions of a name after its first."""
        return self._noted_with_body(ListView(self._duplicates))

    def unused(self) -> list[Instruction]:
        """Returns the instructions that nothing takes as an operand, the root included."""
        unused = self._names.copy()
        for member in self.instructions():
            for name in member.statement.operands:
                unused.pop(name, None)
        return list(unused.values())

    def ends(self) -> Sequence[Node]:
        """Returns each `}` below the header."""
        return self._noted(ListView(self._ends))

    def flaws(self) -> Sequence[Node]:
        """Returns the broken statements and the elisions."""
        return self._noted_with_body(ListView(self._flaws))

    def callers(self) -> list[Instruction]:
        """Returns the instructions that call this computation, each once, in order."""
        calls, cache = self._calls(), self.module._cache
        if len(calls) < 2:
            return list(calls)
        if self not in cache:  # Each of a thousand callers may ask.
            cache[self] = in_order(calls)
        return list(cache[self])

    def calls(self) -> Sequence[Instruction]:
        """Returns a caller for each time that it is named, in no order. This is cheap however many there are."""
        return ListView(self._calls())

    def _calls(self) -> Sequence[Instruction]:
        module, name = self.module, self._name
        module.tracker.note(self, ("callers", name))
        return module._calls.get(name, ()) if module._first_named(name) is self else ()


class Module:
    def __init__(self, lines: Sequence[str], rows: Sequence[Sequence[Node]]) -> None:
        self.tracker = Tracker()
        self.preamble = Computation(self)
        """The preamble holds what comes before the first computation."""
        self._lines, self._rows = lines, rows
        self._members: list[Computation] = []
        self._named: dict[str, list[Computation]] = {}
        self._entries: list[Computation] = []
        self._calls: dict[str, list[Instruction]] = {}
        self._headers: list[Node] = []
        self._elisions: list[Node] = []
        self._table_nodes: list[Node] = []
        self._table_titles: list[Node] = []
        self._by_opcode: dict[str, list[Instruction]] = {}
        self._with_buffers: list[Instruction] = []
        self._cache: dict[Hashable, Any] = {}
        """The next edit empties the cache."""

    def _noted(self, topic: object, answer: T) -> T:
        self.tracker.note(topic)
        return answer

    def _first_named(self, name: str) -> Computation | None:
        found = self._named.get(name)
        return found[0] if found else None

    def lines(self) -> Sequence[str]:
        return self._noted(ANYTHING, ListView(self._lines))

    def first_node(self) -> Node:
        return self._noted(ANYTHING, self._rows[0][0])

    def header(self) -> Node | None:
        return next(iter(self._noted(HEADER, self._headers)), None)

    def headers(self) -> Sequence[Node]:
        """Returns each `HloModule` statement."""
        return self._noted(HEADER, ListView(self._headers))

    @property
    def name(self) -> str | None:
        header = self.header()
        return header.statement.name if header and isinstance(header.statement, ModuleHeader) else None

    def attributes(self) -> Attributes:
        header = self.header()
        return header.statement.attributes if header and isinstance(header.statement, ModuleHeader) else NO_ATTRIBUTES

    @property
    def is_scheduled(self) -> bool:
        return bool(self.attributes().get("is_scheduled", bool))

    def elisions(self) -> Sequence[Node]:
        """Returns each `...` line."""
        return self._noted(ANYTHING, ListView(self._elisions))

    def tables(self) -> Sequence[Node]:
        """Returns the titles and rows of the stack frame tables."""
        return self._noted(TABLES, ListView(self._table_nodes))

    def table_row(self, title: str, number: int) -> Node | None:
        """Returns a table's row. Rows count from 1 by their place, as in XLA, which ignores the written number."""
        nodes, titles = self._noted(TABLES, self._table_nodes), self._table_titles
        for node, following in zip_longest(titles, titles[1:]):
            if isinstance(node.statement, TableTitle) and node.statement.title == title:
                start = bisect_left(nodes, node.order, key=by_order)
                stop = bisect_left(nodes, following.order, key=by_order) if following else len(nodes)
                return nodes[start + number] if 0 < number < stop - start else None
        return None

    def table_of(self, row: Node) -> tuple[str, int]:
        """Returns the title above a row, which is empty if there is none, and the row's number."""
        above = bisect_right(self._table_titles, row.order, key=by_order)
        title = self._table_titles[above - 1] if above else row
        first, own = (bisect_right(self.tables(), node.order, key=by_order) for node in (title, row))
        return title.statement.title if isinstance(title.statement, TableTitle) else "", own - first

    def computations(self) -> list[Computation]:
        return self._noted(COMPUTATIONS, self._members.copy())

    def all_computations(self) -> list[Computation]:
        """Returns the preamble, where an excerpt's bare instructions are, and then the computations."""
        return [self.preamble, *self.computations()]

    def computation_named(self, name: str) -> Computation | None:
        """Returns the first computation that has the name."""
        return self._noted(COMPUTATIONS, self._first_named(name))

    def computation_names(self) -> Collection[str]:
        return self._noted(COMPUTATIONS, self._named.keys())

    def marked_entries(self) -> Sequence[Computation]:
        return self._noted(COMPUTATIONS, ListView(self._entries))

    def entry(self) -> Computation | None:
        """Returns the computation that is marked `ENTRY`, or else the last, unless the text is cut off."""
        if marked := self._noted(COMPUTATIONS, self._entries):
            return marked[0]
        last = next((c for c in reversed(self._members) if not isinstance(c._name, Anonymous)), None)
        return last if last and last.is_closed else None

    @property
    def is_excerpt(self) -> bool:
        self.tracker.note(HEADER, COMPUTATIONS)
        return not (self._headers or self._entries)

    def with_opcode(self, *opcodes: str) -> list[Instruction]:
        """Returns the instructions of these opcodes, in order. `all-reduce` also finds each `all-reduce-start`, and
        `async-start` its short forms.
        """
        return instructions_with(opcodes, [self])

    def _with_opcodes(self, opcodes: frozenset[str]) -> list[Instruction]:
        self.tracker.note(*(("opcode", opcode) for opcode in opcodes))
        if opcodes not in self._cache:
            groups = (group for name, group in self._by_opcode.items() if not answers_to(name).isdisjoint(opcodes))
            self._cache[opcodes] = in_order(instruction for group in groups for instruction in group)
        found: list[Instruction] = self._cache[opcodes]
        return found

    def by_opcode(self) -> Iterable[tuple[str, Sequence[Instruction]]]:
        """Returns each opcode as it is written, with its instructions in order."""
        return self._noted(ANYTHING, [(opcode, ListView(group)) for opcode, group in self._by_opcode.items()])

    def with_buffers(self) -> Sequence[Instruction]:
        """Returns the instructions whose declared shape holds a buffer, in order."""
        return self._noted(BUFFERS, ListView(self._with_buffers))


def instructions_in(module: Module) -> Iterator[Instruction]:
    """Yields the instructions of its computations, in order."""
    return (each for computation in module.computations() for each in computation.instructions())


def instructions_with(opcodes: Iterable[str], modules: Sequence[Module]) -> list[Instruction]:
    """Returns the instructions of these opcodes, spelt as in HLO or in JAX. A name that is no opcode gets a warning, as
    it would pass any test for absence.
    """
    wanted = set()
    for opcode in opcodes:
        name = opcode.replace("_", "-")
        if not (find_opcode(name) or any(module._by_opcode.keys() & {opcode, name} for module in modules)):
            warnings.warn(f"HLO has no opcode {opcode!r}{did_you_mean(closest(name, OPCODES))}", stacklevel=3)
        wanted |= {name, "dot" if opcode == "dot_general" else opcode}
    return [instruction for module in modules for instruction in module._with_opcodes(frozenset(wanted))]


def answers_to(written: str) -> set[str]:
    """Returns the names under which `with_opcode` finds an opcode."""
    declaration = declaration_of(written)
    return {written, canonical_name(written), declaration.operation.name if written.endswith("-start") else written}


def parameter_number(parameter: Instruction) -> int:
    return number if isinstance(number := parameter.statement.argument, int) else -1


def in_order(nodes: Iterable[N]) -> list[N]:
    return sorted(set(nodes), key=by_order)


def may_be_parameter(flaw: Node) -> bool:
    statement = flaw.statement
    if isinstance(statement, InstructionStatement):
        return statement.opcode == "parameter" or not find_opcode(statement.opcode)
    return isinstance(statement, Unreadable | Elision)
