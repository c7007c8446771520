"""The live module: an index of names and uses that follows the text through edits."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from itertools import takewhile, zip_longest
from typing import Any, TypeVar

from hlo_lsp.ir.attributes import NO_ATTRIBUTES, Attributes
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.changes import BUFFERS, COMPUTATIONS, HEADER, TABLES, Changes
from hlo_lsp.module.nodes import Computation, Instruction, Node, by_order, in_order
from hlo_lsp.module.rows import Progress, Rows, Splice
from hlo_lsp.ops.catalog import canonical_name
from hlo_lsp.syntax.statements import (
    Anonymous,
    ComputationEnd,
    ComputationHeader,
    Elision,
    ModuleHeader,
    TableRow,
    TableTitle,
)
from hlo_lsp.text.lines import LineEdit

Ordered = TypeVar("Ordered", bound=Node | Computation)


class Module:
    def __init__(self, lines: list[str], progress: Progress | None = None) -> None:
        self.rows = Rows(lines)
        self.preamble = Computation(self)
        """Holds what comes before the first computation."""
        self.members: list[Computation] = []
        self.named: dict[str, list[Computation]] = {}
        self.entries: list[Computation] = []
        self.calls: dict[str, list[Instruction]] = {}
        """For each computation's name, defined or not, the instructions that name it."""
        self.header_nodes: list[Node] = []
        self.table_nodes: list[Node] = []
        self.table_titles: list[Node] = []
        self._by_opcode: dict[str, set[Instruction]] = {}
        self._with_buffers: set[Instruction] = set()
        self._sorted: dict[str | tuple[str, ...], list[Instruction]] = {}
        """The answers of `callers_of` and `with_opcode` since the last edit: each of thousands may ask the same."""

        self.reads: set[object] | None = None
        """While it is a set, every question adds the topics that its answer depends on."""
        self.changes = Changes()

        splice = self.rows.load(progress)
        self.rows.apply(splice)
        self._add(splice.new, self.preamble, None)

    # Questions

    def note(self, *topics: object) -> None:
        if self.reads is not None:
            self.reads.update(topics)

    def header(self) -> Node | None:
        self.note(HEADER)
        return self.header_nodes[0] if self.header_nodes else None

    def attributes(self) -> Attributes:
        header = self.header()
        return header.statement.attributes if header and isinstance(header.statement, ModuleHeader) else NO_ATTRIBUTES

    def tables(self) -> list[Node]:
        """The titles and rows of the stack frame tables."""
        self.note(TABLES)
        return self.table_nodes

    def table_row(self, title: str, number: int) -> Node | None:
        """Rows count from 1 by their place, as in XLA, which ignores the number that is written."""
        nodes, titles = self.tables(), self.table_titles
        for node, following in zip_longest(titles, titles[1:]):
            if isinstance(node.statement, TableTitle) and node.statement.title == title:
                start = bisect_left(nodes, node.order, key=by_order)
                stop = bisect_left(nodes, following.order, key=by_order) if following else len(nodes)
                return nodes[start + number] if 0 < number < stop - start else None
        return None

    def computations(self) -> list[Computation]:
        self.note(COMPUTATIONS)
        return self.members

    def computation_named(self, name: str) -> Computation | None:
        found = self.named.get(name)
        return found[0] if found else None

    def entry(self) -> Computation | None:
        """The one marked `ENTRY`, or else the last, unless the text is cut off."""
        self.note(COMPUTATIONS)
        if self.entries:
            return self.entries[0]
        last = next((c for c in reversed(self.members) if not isinstance(c.name, Anonymous)), None)
        return last if last and last.is_closed else None

    @property
    def is_excerpt(self) -> bool:
        self.note(HEADER, COMPUTATIONS)
        return not (self.header_nodes or self.entries)

    def with_opcode(self, *opcodes: str) -> list[Instruction]:
        """In order; short async forms count as what they stand for."""
        self.note(*(("opcode", opcode) for opcode in opcodes))
        if opcodes not in self._sorted:
            groups = (group for written, group in self._by_opcode.items() if canonical_name(written) in opcodes)
            self._sorted[opcodes] = in_order(instruction for group in groups for instruction in group)
        return self._sorted[opcodes]

    def callers_of(self, name: str) -> list[Instruction]:
        """Those that name a computation, each once, in order."""
        self.note(("callers", name))
        callers = self.calls.get(name, [])
        if len(callers) < 2:
            return callers.copy()
        if name not in self._sorted:
            self._sorted[name] = in_order(callers)
        return self._sorted[name]

    def with_buffers(self) -> list[Instruction]:
        """Those whose declared shape holds a buffer, in order."""
        self.note(BUFFERS)
        return in_order(self._with_buffers)

    def opcode_groups(self) -> Iterable[tuple[str, set[Instruction]]]:
        """The instructions by their written opcode."""
        return self._by_opcode.items()

    # Edits

    def edit(self, edit: LineEdit) -> None:
        for splice in self.rows.edit(edit):
            self._splice(splice)

    def reshape(self, instruction: Instruction, shape: Shape | None) -> list[Instruction]:
        """Gives an instruction the shape that the verifier found, and returns those that mention it."""
        instruction.shape = shape
        self._touch([instruction])
        return instruction.computation.mentions.get(instruction.name, [])

    def _splice(self, splice: Splice) -> None:
        self._sorted.clear()
        rows = self.rows.rows
        before = rows[splice.start - 1][-1].computation if splice.start else self.preamble
        after = splice.old[-1].computation
        old, new = splice.old, splice.new
        # What follows stays in its computation if that keeps a header, however edited. Else it has to move.
        last_header = next(filter(_is_header, reversed(new)), None)
        keeps_header = last_header is not None and after is not before
        moved = []
        if not keeps_header and (last_header or after is not before):
            following = self.rows.nodes(splice.stop)
            moved = list(takewhile(lambda node: not _is_header(node), following))

        definitions = self._first_definitions(old + moved)
        self._touch(old + moved)
        self._remove(reversed(old + moved))
        self.rows.apply(splice)
        self._add(new + moved, before, (last_header, after) if keeps_header and last_header else None)
        self._touch(new + moved)
        self.changes.removed += old
        self.changes.stale.update(new, moved)
        self._compare_definitions(definitions, self._first_definitions(new + moved))

    def _first_definitions(self, nodes: list[Node]) -> dict[tuple[Computation, str], Instruction]:
        return {
            (node.computation, node.name): node
            for node in nodes
            if isinstance(node, Instruction) and node.computation.names.get(node.name) is node
        }

    def _compare_definitions(
        self, old: dict[tuple[Computation, str], Instruction], new: dict[tuple[Computation, str], Instruction]
    ) -> None:
        """A redefined name starts with its old shape: its users are checked only if that then changes."""
        for key in old.keys() | new.keys():
            computation, name = key
            mentions = computation.mentions.get(name, ())
            self.changes.topics.update(mentions)
            if key in old and key in new:
                new[key].shape = old[key].shape
            else:
                self.changes.stale.update(mentions)
                self.changes.topics.update(node for node in computation.duplicates if node.name == name)
                self.changes.topics.add(computation.names.get(name))

    def _touch(self, nodes: list[Node]) -> None:
        """Notes the topics that these nodes bear on, as they leave or arrive."""
        changes, topics = self.changes, self.changes.topics
        for node in nodes:
            computation, statement = node.computation, node.statement
            changes.computations.add(computation)
            topics.update((node, ("body", computation)))
            if isinstance(node, Instruction):
                instruction = node.statement
                topics.add(("opcode", node.opcode))
                if instruction.shape and instruction.shape.has_buffer:
                    topics.add(BUFFERS)
                topics.update(map(computation.names.get, instruction.operands))
                topics.update(("callers", name) for _, name in instruction.callees)
                changes.computations.update(c for _, name in instruction.callees for c in self.named.get(name, ()))
                if instruction.opcode == "parameter" or instruction.is_root or not computation.roots:
                    topics.add(computation)
                continue
            topics.add(computation)
            if isinstance(statement, ComputationHeader):
                topics.add(COMPUTATIONS)
                changes.stale.update(self.calls.get(statement.name, ()))
                topics.update(self.calls.get(statement.name, ()), self.named.get(statement.name, ()))
                changes.computations.update(self.named.get(statement.name, ()))
            elif isinstance(statement, ModuleHeader):
                topics.add(HEADER)
            elif isinstance(statement, TableTitle | TableRow):
                topics.add(TABLES)
            elif isinstance(statement, Elision):
                # Only an excerpt may have instructions without a name.
                changes.stale.update(member for member in computation.members if member.statement.is_unnamed)

    # The index

    def _add(self, nodes: list[Node], computation: Computation, heir: tuple[Node, Computation] | None) -> None:
        """`heir` is a header that takes over an existing computation."""
        enclosing: list[Computation] = []
        by_opcode = self._by_opcode
        for node in nodes:
            if not isinstance(node, Instruction):
                statement = node.statement
                if isinstance(statement, ComputationHeader):
                    if isinstance(statement.name, Anonymous):
                        enclosing.append(computation)
                    computation = heir[1] if heir and heir[0] is node else Computation(self)
                    computation.header, computation.name = node, statement.name
                node.computation = computation
                for index, item in self._indexes_of(node):
                    _insert(index, item)
                if isinstance(statement, ComputationEnd) and statement.is_inline:
                    computation = enclosing.pop()
                continue

            # Every line of a dump passes here, so this is written out flat.
            node.computation = computation
            instruction, members, mentions = node.statement, computation.members, computation.mentions
            if members and members[-1].order > node.order:
                insort(members, node, key=by_order)
            else:
                members.append(node)
            if computation.names.setdefault(instruction.name, node) is not node:
                first, second = in_order((node, computation.names[instruction.name]))
                computation.names[instruction.name] = first
                _insert(computation.duplicates, second)
            for name in instruction.operands + instruction.predecessors:
                if name in mentions:
                    mentions[name].append(node)
                else:
                    mentions[name] = [node]
            if instruction.opcode in by_opcode:
                by_opcode[instruction.opcode].add(node)
            else:
                by_opcode[instruction.opcode] = {node}
            if instruction.shape and instruction.shape.has_buffer:
                self._with_buffers.add(node)
            if instruction.opcode == "parameter":
                _insert(computation.parameter_members, node)
            if instruction.is_root:
                _insert(computation.roots, node)
            if instruction.fault:
                _insert(computation.flawed, node)
            for _, name in instruction.callees:
                self.calls.setdefault(name, []).append(node)

    def _remove(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            computation = node.computation
            if not isinstance(node, Instruction):
                for index, item in self._indexes_of(node):
                    _delete(index, item)
                if computation.header is node:
                    if not self.named[computation.name]:
                        del self.named[computation.name]
                    computation.header = None
                continue
            instruction = node.statement
            for group in (
                computation.members,
                computation.parameter_members,
                computation.roots,
                computation.duplicates,
            ):
                _delete(group, node)
            _delete(computation.flawed, node)
            self._with_buffers.discard(node)
            if computation.names[instruction.name] is node:
                del computation.names[instruction.name]
                if successor := next((d for d in computation.duplicates if d.name == instruction.name), None):
                    computation.names[instruction.name] = successor
                    _delete(computation.duplicates, successor)
            for name in instruction.operands + instruction.predecessors:
                _unlist(computation.mentions, name, node)
            for _, name in instruction.callees:
                _unlist(self.calls, name, node)
            self._by_opcode[instruction.opcode].remove(node)
            if not self._by_opcode[instruction.opcode]:
                del self._by_opcode[instruction.opcode]

    def _indexes_of(self, node: Node) -> list[tuple[list[Any], Node | Computation]]:
        """The ordered lists that a node other than an instruction belongs in, each with what it puts there."""
        statement, computation = node.statement, node.computation
        indexes: list[tuple[list[Any], Node | Computation]] = []
        if isinstance(statement, ComputationHeader):
            indexes += [(self.members, computation), (self.named.setdefault(statement.name, []), computation)]
            indexes += [(self.entries, computation)] * statement.is_entry
        elif isinstance(statement, ComputationEnd):
            indexes.append((computation.ends, node))
        elif isinstance(statement, ModuleHeader):
            indexes.append((self.header_nodes, node))
        elif isinstance(statement, TableTitle | TableRow):
            indexes.append((self.table_nodes, node))
            indexes += [(self.table_titles, node)] * isinstance(statement, TableTitle)
        if statement.fault or isinstance(statement, Elision):
            indexes.append((computation.flawed, node))
        return indexes


def _is_header(node: Node) -> bool:
    return isinstance(node.statement, ComputationHeader) and not isinstance(node.statement.name, Anonymous)


def _insert(ordered: list[Ordered], item: Ordered) -> None:
    if ordered and ordered[-1].order > item.order:
        insort(ordered, item, key=by_order)
    else:
        ordered.append(item)


def _delete(ordered: list[Ordered], item: Ordered) -> None:
    place = bisect_left(ordered, item.order, key=by_order)
    if place < len(ordered) and ordered[place] is item:
        del ordered[place]


def _unlist(index: dict[str, list[Instruction]], name: str, node: Instruction) -> None:
    nodes = index[name]
    if nodes[-1] is node:
        nodes.pop()
    else:
        nodes.remove(node)
    if not nodes:
        del index[name]
