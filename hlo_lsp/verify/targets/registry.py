"""The known targets, and which one a module is for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from hlo_lsp.codes import Code
from hlo_lsp.module.module import Module
from hlo_lsp.ops.options import Options
from hlo_lsp.verify.ruleset import RuleSet


class Clues(NamedTuple):
    """What a target may go by. It is asked after every edit, so it should look at little of the module."""

    file_name: str
    module: Module


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    rules: RuleSet = field(default_factory=RuleSet)
    """They run after the generic ones."""
    recognises: Callable[[Clues], bool] = lambda _: False
    defaults: Callable[[Clues], Options] = lambda _: Options()
    """The options that hold where no setting says otherwise."""


class Choice(NamedTuple):
    target: Target
    defaults: Options
    remarks: tuple[tuple[Code, str], ...] = ()
    """What the user should be told once, such as that the name is unknown."""


GENERIC_TARGET = Target("generic")


def choose_target(name: str, clues: Clues) -> Choice:
    """The dispatcher's first half: `auto` asks each target in turn."""
    return Choice(GENERIC_TARGET, Options())
