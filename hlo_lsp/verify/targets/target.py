"""What a target is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from hlo_lsp.module.graph import Module
from hlo_lsp.ops.options import Options
from hlo_lsp.verify.ruleset import RuleSet

_SAMPLED_LINES = 40
_SAMPLED_COLUMNS = 1000


class Clues(NamedTuple):
    """What a target may go by. It is asked after every edit, so it should look at little of the module."""

    file_name: str
    module: Module

    def mentions(self, *marks: str) -> bool:
        """Tells whether one of the marks is in the header, or near the start or the end of the text."""
        lines, header = self.module.lines(), self.module.header()
        ends = [*lines[:_SAMPLED_LINES], *lines[max(_SAMPLED_LINES, len(lines) - _SAMPLED_LINES) :]]
        samples = ("\n".join([line[:_SAMPLED_COLUMNS] for line in ends]), header.statement.text if header else "")
        return any(mark in sample for sample in samples for mark in marks)


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    rules: RuleSet = field(default_factory=RuleSet)
    """A target's rules run after the generic ones."""
    recognises: Callable[[Clues], bool] = lambda _: False
    defaults: Callable[[Clues], Options] = lambda _: Options()
    """The defaults are the options that hold where no setting says otherwise."""
