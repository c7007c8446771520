"""Loads the targets of other packages, and keeps their exceptions from costing more than a warning."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

from hlo_lsp.codes import INTERNAL_ERROR
from hlo_lsp.ops.checking import OperationRule
from hlo_lsp.ops.operation import Operation, RuleFailed, Unknown
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.outline import NAME
from hlo_lsp.text.wording import shorten
from hlo_lsp.verify.dependents import Subject, node_of
from hlo_lsp.verify.ruleset import RuleSet
from hlo_lsp.verify.targets.target import Target
from hlo_lsp.verify.violations import Violation

GROUP = "hlo_lsp.targets"

GraphRule = Callable[[Any, Options], Iterable[Violation]]


def load_plugins() -> tuple[list[Target], list[str]]:
    """Returns the plug-ins' targets, and a complaint for each plug-in that could not be loaded."""
    if not any(map(_may_hold_plugin, sys.path)):
        return [], []
    from importlib.metadata import entry_points

    targets, complaints = [], []
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        try:
            with redirect_stdout(sys.stderr):  # Standard output may be the line to the editor.
                target = entry.load()
            if not isinstance(target, Target):
                raise TypeError(f"{entry.value} is not a Target")
            targets.append(replace(target, rules=_Guard(entry.name).rules(target.rules)))
        except (Exception, SystemExit) as error:
            complaints.append(f"the plug-in {entry.name} could not be loaded: {shorten(repr(error), 200)}")
    return targets, complaints


def _may_hold_plugin(place: str) -> bool:
    """Tells by a quick look whether a plug-in may lie there. Importing `importlib.metadata` takes longer than checking
    a small module.
    """
    folder = Path(place)
    try:
        lists = (folder / name / "entry_points.txt" for name in os.listdir(folder) if name.lower().endswith("-info"))
        return any(file.exists() and GROUP.encode() in file.read_bytes() for file in lists)
    except OSError as error:  # It may be an archive.
        return not isinstance(error, FileNotFoundError)


class _Guard:
    """Turns the exceptions of one plug-in's rules into violations that share a code, of which only the first shows."""

    def __init__(self, plugin: str) -> None:
        self._plugin, self._code = plugin, replace(INTERNAL_ERROR, once=True)

    def rules(self, rules: RuleSet) -> RuleSet:
        return RuleSet(
            [self._operation_rule(rule) for rule in rules.operation_rules],
            {opcode: [self._graph_rule(rule) for rule in group] for opcode, group in rules.instruction_rules.items()},
            [self._graph_rule(rule) for rule in rules.computation_rules],
            [self._graph_rule(rule) for rule in rules.module_rules],
        )

    def _operation_rule(self, rule: OperationRule) -> OperationRule:
        def guarded(op: Operation) -> None:
            try:
                rule(op)
            except (RuleFailed, Unknown):
                raise
            except (Exception, SystemExit) as error:
                op.fail(self._code, self._complaint(rule, error))

        return guarded

    def _graph_rule(self, rule: GraphRule) -> GraphRule:
        def guarded(subject: Subject, options: Options) -> Iterator[Violation]:
            try:
                for violation in rule(subject, options):
                    if not isinstance(violation, Violation):
                        raise TypeError(f"a rule yields violations, not {type(violation).__name__}")
                    yield violation
            except (Exception, SystemExit) as error:
                yield Violation(self._code, self._complaint(rule, error), node_of(subject), NAME)

        return guarded

    def _complaint(self, rule: object, error: BaseException) -> str:
        culprit = f"{getattr(rule, '__name__', 'a rule')} of the plug-in {self._plugin}"
        return f"{culprit} failed, so the module is not fully checked: {shorten(repr(error), 200)}"
