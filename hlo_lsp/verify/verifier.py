"""Keeps a module's violations current, checking only what an edit can have changed."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from hlo_lsp.cancellation import checkpoint
from hlo_lsp.declarations import declare_all
from hlo_lsp.module.graph import Computation, Instruction, Module, Node
from hlo_lsp.module.live import Changes
from hlo_lsp.module.lookalikes import Appearance, unfamiliar
from hlo_lsp.module.rows import Progress
from hlo_lsp.ops.options import Options
from hlo_lsp.verify import rules as generic_rules
from hlo_lsp.verify.dependents import DependentRules
from hlo_lsp.verify.restatements import without_restatements
from hlo_lsp.verify.ruleset import BASIC, RuleSet
from hlo_lsp.verify.statements import check_instruction, check_statement
from hlo_lsp.verify.structure import check_structure
from hlo_lsp.verify.violations import Violation

declare_all(generic_rules)


class Verifier:
    def __init__(self, module: Module, options: Options, rules: RuleSet, progress: Progress | None = None) -> None:
        self.module = module
        self.checked = 0
        """This counts the instructions that have been checked. A check of everything starts the count afresh."""
        self._switches, self._rules = options, BASIC | rules
        self._check_everything(progress)

    def update(self, changes: Changes) -> None:
        if self._current_options() != self.options:
            self._check_everything(None)
            return
        for node in changes.removed:
            self._violations.pop(node, None)
        # A violation relates other nodes, which may have been replaced by equivalent ones.
        changes.stale.update(node for node in changes.topics & self._violations.keys() if isinstance(node, Node))
        changes.stale.update(self._judged_as_excerpt(changes))
        self._was_excerpt = self.module.is_excerpt
        for computation in changes.computations:
            if computation.header is None and computation is not self.module.preamble:
                self._violations.pop(computation, None)
                self._fused.discard(computation)
                continue
            self._record(computation, check_structure(computation))
            if self._counts_as_fused(computation) != (computation in self._fused):
                self._fused ^= {computation}
                changes.stale.update(computation.instructions())
        for node in changes.stale:
            if isinstance(node, Instruction):
                self.checked += 1
                self._record(node, check_instruction(node, self.options, self._rules.operation_rules))
            else:
                self._record(node, check_statement(node))
        self._dependents.update(changes)

    def violations(self) -> Iterator[Violation]:
        """Yields the module's violations, in no particular order."""
        everything = list(chain(*self._violations.values(), *self._dependents.violations.values()))
        unsound = {violation.node.computation for violation in everything if violation.code.basic}
        for violation in without_restatements(everything):
            whole = violation.needs_whole
            if not (whole and (whole in unsound or whole.is_excerpt or not whole.is_closed)):
                yield violation

    def _judged_as_excerpt(self, changes: Changes) -> list[Instruction]:
        """Returns the faulty instructions to check again, since what is said of an undefined name depends on whether
        the module is an excerpt, and where it stops.
        """
        has_flipped = self.module.is_excerpt != self._was_excerpt
        if not (has_flipped or self._was_excerpt):
            return []
        faulty = (node for node in self._violations if isinstance(node, Instruction))
        return [node for node in faulty if has_flipped or node.computation in changes.computations]

    def _current_options(self) -> Options:
        attributes = self.module.attributes()
        counts = {name: attributes.get(name, int) for name in ("replica_count", "num_partitions")}
        return replace(self._switches, **{name: number for name, number in counts.items() if number is not None})  # type: ignore[arg-type]

    def _check_everything(self, progress: Progress | None) -> None:
        module = self.module
        self.options = self._current_options()
        self._violations: dict[Node | Computation, list[Violation]] = {}
        self._fused = set(filter(self._counts_as_fused, module.all_computations()))
        self._was_excerpt, self.checked = module.is_excerpt, 0
        passed_outside_fusions, passed_in_fusions = set[Appearance](), set[Appearance]()
        total, rules = len(module.lines()), self._rules.operation_rules
        for computation in module.all_computations():
            passed = passed_in_fusions if computation in self._fused else passed_outside_fusions
            for instruction, appearance in unfamiliar(computation, passed):
                if violations := check_instruction(instruction, self.options, rules, has_sound_names=bool(appearance)):
                    self._violations[instruction] = violations
                elif appearance:
                    passed.add(appearance)
                checkpoint()
                if progress:
                    progress(min(self.checked / total, 1))
            self.checked += len(computation.instructions())
            if not computation.is_well_formed:
                self._check_frame(computation)
        for node in module.headers():
            self._record(node, check_statement(node))
        self._dependents = DependentRules(module, self._rules, self.options)
        self._dependents.run_all()

    def _check_frame(self, computation: Computation) -> None:
        for node in (computation.header, *computation.ends(), *computation.flaws()):
            if node and not isinstance(node, Instruction):
                self._record(node, check_statement(node))
        self._record(computation, check_structure(computation))

    def _counts_as_fused(self, computation: Computation) -> bool:
        return self.options.layout_sensitive and computation.is_fused

    def _record(self, subject: Node | Computation, violations: list[Violation]) -> None:
        if violations:
            self._violations[subject] = violations
        else:
            self._violations.pop(subject, None)
