"""Keeps a live module's findings current, checking only what an edit can have changed."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count
from operator import attrgetter

from hlo_lsp.declarations import declare_all
from hlo_lsp.ir.elements import ELEMENT_TYPES
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.changes import Changes
from hlo_lsp.module.module import Module
from hlo_lsp.module.nodes import Computation, Instruction, Node
from hlo_lsp.module.rows import Progress
from hlo_lsp.ops.options import Options
from hlo_lsp.verify import rules as generic_rules
from hlo_lsp.verify.dependents import DependentRules
from hlo_lsp.verify.findings import Finding
from hlo_lsp.verify.repeats import without_repeats
from hlo_lsp.verify.ruleset import BASIC, RuleSet
from hlo_lsp.verify.statements import check_instruction, check_statement
from hlo_lsp.verify.structure import check_structure

_REMEMBERED = 500_000
"""In parts of keys: a tuple may have thousands of operands."""
_LONGEST_REMEMBERED_LITERAL = 200
_PROGRESS_STEP = 8192

declare_all(generic_rules)


class Verifier:
    def __init__(self, module: Module, options: Options, rules: RuleSet, progress: Progress | None = None) -> None:
        self.module = module
        self.checked = 0
        """How many instructions have been checked. A check of everything starts the count afresh."""
        self._switches, self._rules = options, BASIC | rules
        self._check_everything(progress)

    def update(self) -> None:
        """Catches up with the module's edits."""
        if self._current_options() != self.options:
            self._check_everything(None)
            return
        changes = self.module.changes
        changes.stale.difference_update(changes.removed)
        for node in changes.removed:
            self._findings.pop(node, None)
        # A finding relates other nodes, which may have been replaced by equivalent ones.
        changes.stale.update(node for node in changes.topics & self._findings.keys() if isinstance(node, Node))
        changes.stale.update(self._judged_as_excerpt(changes))
        self._was_excerpt = self.module.is_excerpt
        self._check_in_order(changes)
        self._dependents.update(changes)
        self.module.changes = Changes()

    def findings(self) -> Iterator[Finding]:
        """In no particular order."""
        everything = list(chain(*self._findings.values(), *self._dependents.findings.values()))
        unsound = {finding.node.computation for finding in everything if finding.code.basic}
        for finding in without_repeats(everything):
            whole = finding.needs_whole
            if not (whole and (whole in unsound or whole.is_excerpt or not whole.ends)):
                yield finding

    def _judged_as_excerpt(self, changes: Changes) -> list[Instruction]:
        """What else is said of an undefined name depends on whether the module is an excerpt, and where it stops."""
        has_flipped = self.module.is_excerpt != self._was_excerpt
        if not (has_flipped or self._was_excerpt):
            return []
        faulty = (node for node in self._findings if isinstance(node, Instruction))
        return [node for node in faulty if has_flipped or node.computation in changes.computations]

    def _current_options(self) -> Options:
        attributes = self.module.attributes()
        counts = {name: attributes.get(name, int) for name in ("replica_count", "num_partitions")}
        return replace(self._switches, **{name: number for name, number in counts.items() if number is not None})  # type: ignore[arg-type]

    def _check_everything(self, progress: Progress | None) -> None:
        module = self.module
        self.options = self._current_options()
        self._findings: dict[Node | Computation, list[Finding]] = {}
        self._passed: dict[tuple[object, ...], Shape] = {}
        self._remembered = 0
        self._fused: set[Computation] = set()
        self._was_excerpt = module.is_excerpt
        total, self.checked = len(module.rows.lines), 0
        for computation in sorted([module.preamble, *module.members], key=attrgetter("last_order")):
            self._update_fused(computation)
            for instruction in computation.members:
                instruction.shape = self._check(instruction)
                if progress and not self.checked % _PROGRESS_STEP:
                    progress(min(self.checked / total, 1))
            for node in (computation.header, *computation.ends, *computation.flawed):
                if node and not isinstance(node, Instruction) and (findings := check_statement(node)):
                    self._findings[node] = findings
            computation.refresh_signature()
            self._record(computation, check_structure(computation))
        for node in module.header_nodes:
            self._record(node, check_statement(node))
        self._dependents = DependentRules(module, self._rules, self.options)
        self._dependents.run_all()
        module.changes = Changes()

    def _check_in_order(self, changes: Changes) -> None:
        """Goes down the text, so that each shape and signature is settled before whatever depends on it."""
        module, tiebreak = self.module, count()
        queue: list[tuple[int, bool, int, Node | Computation]] = []
        queued: set[Node | Computation] = set()

        def enqueue(subject: Node | Computation) -> None:
            if subject not in queued:
                queued.add(subject)
                place = (subject.order, False) if isinstance(subject, Node) else (subject.last_order, True)
                heapq.heappush(queue, (*place, next(tiebreak), subject))

        for computation in changes.computations:
            if computation.header is None and computation is not module.preamble:
                self._findings.pop(computation, None)
                self._fused.discard(computation)
                continue
            enqueue(computation)
            if self._update_fused(computation):
                changes.stale.update(computation.members)
        for node in changes.stale:
            enqueue(node)

        while queue:
            subject = heapq.heappop(queue)[-1]
            queued.remove(subject)
            if isinstance(subject, Instruction):
                if (shape := self._check(subject)) is not subject.shape:
                    for user in module.reshape(subject, shape):
                        if user.order > subject.order:
                            enqueue(user)
                    enqueue(subject.computation)
            elif isinstance(subject, Node):
                self._record(subject, check_statement(subject))
            else:
                if subject.refresh_signature():
                    changes.topics.add(subject)
                    for caller in filter(subject.ends_before, subject.callers()):
                        enqueue(caller)
                self._record(subject, check_structure(subject))

    def _update_fused(self, computation: Computation) -> bool:
        """Tells whether its instructions must be checked again."""
        is_fused = self.options.layout_sensitive and computation.is_fused
        if is_fused == (computation in self._fused):
            return False
        self._fused ^= {computation}
        return True

    def _check(self, instruction: Instruction) -> Shape | None:
        """Returns the shape that its users see. An instruction that looks like one that passed passes too."""
        self.checked += 1
        key = self._appearance(instruction)
        if key and (shape := self._passed.get(key)):
            if self._findings:
                self._findings.pop(instruction, None)
            return shape
        shape, findings = check_instruction(instruction, self.options, self._rules.operation_rules)
        self._record(instruction, findings)
        if key and shape and not findings:
            self._remembered += len(key)
            if self._remembered > _REMEMBERED:
                self._passed, self._remembered = {}, len(key)
            self._passed[key] = shape
        return shape

    def _appearance(self, instruction: Instruction) -> tuple[object, ...] | None:
        """All that its verdict depends on. None where a name may be at fault, or the key would be bulky."""
        statement, computation, order = instruction.statement, instruction.computation, instruction.order
        name, names = statement.name, computation.names
        if statement.fault or statement.is_unnamed or name in ELEMENT_TYPES or name[:2] == "__":
            return None
        attributes = statement.attributes
        key: list[object] = [statement.opcode, statement.shape, attributes.twin or attributes, statement.operand_shapes]
        for name in statement.operands:
            operand = names.get(name)
            if operand is None or operand.order >= order:
                return None
            key.append(operand.shape)
        if self._fused:
            key.append(computation in self._fused)
        if statement.opcode == "constant":
            if len(literal := str(statement.argument)) > _LONGEST_REMEMBERED_LITERAL:
                return None
            key.append(literal)
        for _, name in statement.callees:
            callees = self.module.named.get(name)
            if not callees or callees[0].last_order >= order:
                return None
            key.append(callees[0].signature)
        for name in statement.predecessors:
            if name not in names or names[name].order >= order:
                return None
        return tuple(key)

    def _record(self, subject: Node | Computation, findings: list[Finding]) -> None:
        if findings:
            self._findings[subject] = findings
        else:
            self._findings.pop(subject, None)
