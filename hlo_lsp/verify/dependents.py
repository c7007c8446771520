"""Runs the rules that look beyond one instruction, and again whenever something that they read changes."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from hlo_lsp.codes import INTERNAL_ERROR
from hlo_lsp.module.graph import Computation, Instruction, Module, Node
from hlo_lsp.module.live import Changes
from hlo_lsp.ops.catalog import canonical_name
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.outline import NAME
from hlo_lsp.verify.ruleset import RuleSet
from hlo_lsp.verify.violations import Violation

Subject = Node | Computation | Module
Task = tuple[Callable[[Any, Options], Iterable[Violation]], Subject]


class DependentRules:
    def __init__(self, module: Module, rules: RuleSet, options: Options) -> None:
        self.violations: dict[Task, list[Violation]] = {}
        self.runs = 0
        self._module, self._rules, self._options = module, rules, options
        self._reads: dict[Task, tuple[object, ...]] = {}
        self._readers: dict[object, set[Task]] = {}

    def run_all(self) -> None:
        for written, instructions in self._module.by_opcode():
            for rule in self._rules.instruction_rules.get(canonical_name(written), ()):
                for instruction in instructions:
                    if not instruction.statement.fault:
                        self._run((rule, instruction))
        subjects: list[Subject] = [*self._module.computations(), self._module]
        for subject in subjects:
            for task in self._tasks_of(subject):
                self._run(task)

    def update(self, changes: Changes) -> None:
        due = {task for topic in changes.topics for task in self._readers.get(topic, ())}
        changed: list[Subject] = [*changes.stale, *changes.computations]
        changed += (topic for topic in changes.topics if isinstance(topic, Instruction))
        due.update(task for subject in changed for task in self._tasks_of(subject))
        gone: list[Subject] = [*changes.removed, *(c for c in changes.computations if c.header is None)]
        obsolete = {task for subject in gone for task in self._tasks_of(subject)}
        for task in due | obsolete:
            self._forget(task)
        for task in due - obsolete:
            self._run(task)

    def _tasks_of(self, subject: Subject) -> Iterator[Task]:
        if isinstance(subject, Instruction) and not subject.statement.fault:
            yield from ((rule, subject) for rule in self._rules.instruction_rules.get(subject.opcode, ()))
        elif isinstance(subject, Computation):
            yield from ((rule, subject) for rule in self._rules.computation_rules)
        elif isinstance(subject, Module):
            yield from ((rule, subject) for rule in self._rules.module_rules)

    def _run(self, task: Task) -> None:
        rule, subject = task
        tracker = self._module.tracker
        reads: set[object] = set()
        tracker.reads = reads
        self.runs += 1
        violations: list[Violation] = []
        try:
            violations.extend(rule(subject, self._options))
        except Exception as error:
            violations.append(self._failure(task, error))
        tracker.reads = None
        if violations:
            self.violations[task] = violations
        reads.discard(None)
        reads.discard(subject)  # Its change reruns the task anyway, and most tasks read nothing else.
        if reads:
            self._reads[task] = tuple(reads)
            readers = self._readers
            for topic in reads:
                if topic in readers:
                    readers[topic].add(task)
                else:
                    readers[topic] = {task}

    def _failure(self, task: Task, error: Exception) -> Violation:
        rule, subject = task
        name = getattr(rule, "__name__", "a rule")
        return Violation(
            INTERNAL_ERROR, f"{name} failed, so this is not fully checked: {error!r}", node_of(subject), NAME
        )

    def _forget(self, task: Task) -> None:
        self.violations.pop(task, None)
        for topic in self._reads.pop(task, ()):
            readers = self._readers[topic]
            readers.discard(task)
            if not readers:
                del self._readers[topic]


def node_of(subject: Subject) -> Node:
    """Returns the node on which to report a fault of the subject as a whole."""
    if isinstance(subject, Node):
        return subject
    if isinstance(subject, Computation):
        return subject.header or node_of(subject.module)
    return subject.first_node()
