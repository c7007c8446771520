"""The one writer: keeps a module's graph in step with its text, and records what each edit has changed."""

import heapq
from dataclasses import dataclass, field
from itertools import count, takewhile
from operator import attrgetter

from hlo_lsp.module import indexing
from hlo_lsp.module.graph import Computation, Instruction, Module, Node, answers_to, by_order
from hlo_lsp.module.inference import inferred_shape, inferred_signature
from hlo_lsp.module.rows import Progress, Rows, Splice
from hlo_lsp.module.tracking import ANYTHING, BUFFERS, COMPUTATIONS, HEADER, TABLES
from hlo_lsp.ops.catalog import declaration_of
from hlo_lsp.syntax.statements import Anonymous, ComputationHeader, Elision, ModuleHeader, TableRow, TableTitle
from hlo_lsp.text.lines import LineEdit

_Definitions = dict[tuple[Computation, str], Instruction]
_shape_of = attrgetter("_shape")


@dataclass
class Changes:
    stale: set[Node] = field(default_factory=set)
    """A node is stale if it is new, or if a name, an operand's shape or a callee's signature is now another."""
    removed: list[Node] = field(default_factory=list)
    computations: set[Computation] = field(default_factory=set)
    """These computations have changed in any way, or are gone."""
    topics: set[object] = field(default_factory=set)
    """The topics are all that a question may have noted and whose answer may now differ."""


class LiveModule:
    def __init__(self, lines: list[str], progress: Progress | None = None) -> None:
        self.rows = Rows(lines)
        self.graph = Module(lines, self.rows.rows)
        self._changes = Changes()
        splice = self.rows.load(progress)
        self.rows.apply(splice)
        indexing.add(splice.new, self.graph.preamble, {})
        self._infer_everything()

    def edit(self, edit: LineEdit) -> None:
        """Applies an edit. Call `settle` after the last of several, before the graph is read."""
        for splice in self.rows.edit(edit):
            self._splice(splice)

    def settle(self) -> Changes:
        """Brings shapes and signatures up to date, and hands over what has changed since the last call."""
        self._changes.stale.difference_update(self._changes.removed)
        self._infer_changed()
        changes, self._changes = self._changes, Changes()
        return changes

    # Nodes

    def _splice(self, splice: Splice) -> None:
        self.graph._cache.clear()
        before = self.rows.rows[splice.start - 1][-1].computation if splice.start else self.graph.preamble
        after = splice.old[-1].computation
        # What follows stays in its computation if that keeps a header, however edited. Else it has to move.
        last_header = next(filter(_is_header, reversed(splice.new)), None)
        reused = {last_header: after} if last_header and after is not before else {}
        moved = []
        if not reused and (last_header or after is not before):
            moved = list(takewhile(lambda node: not _is_header(node), self.rows.nodes(splice.stop)))
        leaving, arriving = splice.old + moved, splice.new + moved

        definitions = _first_definitions(leaving)
        self._touch(leaving)
        for node in reversed(leaving):
            indexing.remove(node)
        self.rows.apply(splice)
        indexing.add(arriving, before, reused)
        self._touch(arriving)
        self._changes.removed += splice.old
        self._changes.stale.update(arriving)
        self._compare_definitions(definitions, _first_definitions(arriving))

    def _compare_definitions(self, old: _Definitions, new: _Definitions) -> None:
        """Notes which names came and went. A redefined one keeps its old shape, so its users are checked only if
        inference then changes that.
        """
        changes = self._changes
        for key in old.keys() | new.keys():
            computation, name = key
            mentions = computation._mentions_by_name().get(name, ())
            changes.topics.update(mentions)
            if key in old and key in new:
                new[key]._shape = old[key]._shape
            else:
                changes.stale.update(mentions)
                changes.topics.update(node for node in computation._duplicates if node.name == name)
                changes.topics.add(computation._names.get(name))

    def _touch(self, nodes: list[Node]) -> None:
        """Notes the topics that these nodes bear on, as they leave or arrive."""
        for node in nodes:
            self._changes.computations.add(node.computation)
            self._changes.topics.update((node, ("body", node.computation), ANYTHING))
            if isinstance(node, Instruction):
                self._touch_instruction(node)
            else:
                self._touch_statement(node)

    def _touch_instruction(self, node: Instruction) -> None:
        statement, computation, topics = node.statement, node.computation, self._changes.topics
        topics.update(("opcode", name) for name in answers_to(statement.opcode))
        if statement.shape and statement.shape.has_buffer:
            topics.add(BUFFERS)
        topics.update(map(computation._names.get, statement.operands + statement.predecessors))
        for _, name in statement.callees:
            topics.add(("callers", name))
            self._changes.computations.update(self.graph._named.get(name, ()))
        if statement.opcode == "parameter" or statement.is_root or not computation._roots:
            topics.add(computation)

    def _touch_statement(self, node: Node) -> None:
        statement, changes, topics = node.statement, self._changes, self._changes.topics
        topics.add(node.computation)
        if isinstance(statement, ComputationHeader):
            callers, same_named = self.graph._calls.get(statement.name, ()), self.graph._named.get(statement.name, ())
            changes.stale.update(callers)
            changes.computations.update(same_named)
            topics.update([COMPUTATIONS], callers, same_named)
        elif isinstance(statement, ModuleHeader):
            topics.add(HEADER)
        elif isinstance(statement, TableTitle | TableRow):
            topics.add(TABLES)
        elif isinstance(statement, Elision):
            # Only an excerpt may have instructions without a name.
            changes.stale.update(member for member in node.computation._members if member.statement.is_unnamed)

    # Shapes

    def _infer_everything(self) -> None:
        undeclared: dict[Computation, list[Instruction]] = {}
        for opcode, instructions in self.graph._by_opcode.items():
            is_derived = declaration_of(opcode).derives_shape
            if is_derived or not all(shape and shape.is_readable for shape in set(map(_shape_of, instructions))):
                for found in [i for i in instructions if is_derived or not (i._shape and i._shape.is_readable)]:
                    undeclared.setdefault(found.computation, []).append(found)
        for computation in sorted(self.graph.all_computations(), key=attrgetter("last_order")):
            for instruction in sorted(undeclared.get(computation, ()), key=by_order):
                instruction._shape = inferred_shape(instruction)
            computation._signature = inferred_signature(computation)

    def _infer_changed(self) -> None:
        """Infers down the text, so that each shape and signature is settled before whatever depends on it."""
        changes, tiebreak = self._changes, count()
        queue: list[tuple[int, bool, int, Instruction | Computation]] = []
        queued: set[Instruction | Computation] = set()

        def enqueue(subject: Instruction | Computation) -> None:
            if subject not in queued:
                queued.add(subject)
                place = (subject.order, False) if isinstance(subject, Instruction) else (subject.last_order, True)
                heapq.heappush(queue, (*place, next(tiebreak), subject))

        for subject in (*changes.stale, *changes.computations):
            if isinstance(subject, Instruction | Computation):
                enqueue(subject)
        while queue:
            subject = heapq.heappop(queue)[-1]
            queued.remove(subject)
            dependents: list[Instruction] = []
            if isinstance(subject, Computation):
                if (signature := inferred_signature(subject)) != subject._signature:
                    subject._signature = signature
                    changes.topics.add(subject)
                    dependents += filter(subject.ends_before, subject.calls())
            elif (shape := inferred_shape(subject)) is not subject._shape:
                subject._shape = shape
                self._touch([subject])
                enqueue(subject.computation)
                dependents += (user for user in subject.mentions() if user.order > subject.order)
            changes.stale.update(dependents)
            for dependent in dependents:
                enqueue(dependent)


def _first_definitions(nodes: list[Node]) -> _Definitions:
    return {
        (node.computation, node.name): node
        for node in nodes
        if isinstance(node, Instruction) and node.computation._names.get(node.name) is node
    }


def _is_header(node: Node) -> bool:
    return isinstance(node.statement, ComputationHeader) and not isinstance(node.statement.name, Anonymous)
