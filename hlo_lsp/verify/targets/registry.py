"""The known targets, and which one a module is for."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeVar

from hlo_lsp.codes import INTERNAL_ERROR, Code, Severity
from hlo_lsp.ops.options import Options
from hlo_lsp.text.wording import listing, shorten
from hlo_lsp.verify.targets.builtin import BUILT_IN_TARGETS, GENERIC_TARGET
from hlo_lsp.verify.targets.plugins import load_plugins
from hlo_lsp.verify.targets.target import Clues, Target

__all__ = ["AUTO", "Choice", "Clues", "Registry", "Target", "choose_target", "installed"]

AUTO = "auto"
T = TypeVar("T")

UNKNOWN_TARGET = Code(
    "unknown-target",
    "Nothing is registered under this target's name, so only the generic rules run. Its plug-in may be missing.",
    "// hlo-lsp: target=npu\na = f32[] parameter(0)",
    severity=Severity.INFORMATION,
    basic=True,
)


class Choice(NamedTuple):
    target: Target
    defaults: Options
    remarks: tuple[tuple[Code, str], ...] = ()
    """The user is told each remark once, such as that the target's name is unknown."""


class Registry:
    def __init__(self, plugins: Iterable[Target] = (), complaints: Iterable[str] = ()) -> None:
        """A plug-in's target whose name is taken adds its rules to the one that has the name."""
        self.targets = {target.name: target for target in BUILT_IN_TARGETS}
        for target in plugins:
            known = self.targets.get(target.name)
            self.targets[target.name] = replace(known, rules=known.rules | target.rules) if known else target
        built_in = {target.name for target in BUILT_IN_TARGETS}
        self._plugins_first = sorted(self.targets.values(), key=lambda target: target.name in built_in)
        self._complaints = tuple(complaints)

    def choose(self, name: str, clues: Clues) -> Choice:
        remarks = [(INTERNAL_ERROR, complaint) for complaint in self._complaints]

        def ask(target: Target, question: Callable[[Clues], T], fallback: T) -> T:
            try:
                return question(clues)
            except (Exception, SystemExit) as error:
                remarks.append((INTERNAL_ERROR, f"the target {target.name} failed: {shorten(repr(error), 200)}"))
                return fallback

        generic = self.targets[GENERIC_TARGET.name]
        if name == AUTO:
            target = next((t for t in self._plugins_first if ask(t, t.recognises, False)), generic)
        elif (target := self.targets.get(name, generic)).name != name:
            known = listing([AUTO, *sorted(self.targets)])
            message = f"there is no target {shorten(name, 40)}, so only the generic rules run; there are {known}"
            remarks.append((UNKNOWN_TARGET, message))
        # Copying the answer makes it fail here, and not later, if it is no `Options`.
        defaults = ask(target, lambda clues: Options(**vars(target.defaults(clues))), Options())
        return Choice(target, defaults, tuple(remarks))


@lru_cache(maxsize=1)
def installed() -> Registry:
    return Registry(*load_plugins())


def choose_target(name: str, clues: Clues) -> Choice:
    """Returns the target of this name with its defaults.

    The name `auto` asks each target whether it knows the module.
    """
    return installed().choose(name, clues)
