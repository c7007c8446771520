"""Lets an analysis keep its result with the module, until the next edit."""

from collections.abc import Callable
from functools import wraps
from inspect import unwrap
from typing import Concatenate, ParamSpec, TypeVar

from hlo_lsp.module.graph import Module
from hlo_lsp.module.tracking import ANYTHING

P = ParamSpec("P")
T = TypeVar("T")


def kept(analysis: Callable[Concatenate[Module, P], T]) -> Callable[Concatenate[Module, P], T]:
    """Keeps an analysis's result for each list of arguments, until the module is edited."""

    @wraps(analysis)
    def recall(module: Module, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        key = (analysis, arguments, *keywords.items())
        if key not in module._answers:
            module._answers[key] = analysis(module, *arguments, **keywords)
        result: T = module._noted(ANYTHING, module._answers[key])
        return result

    return recall


def is_kept(module: Module, analysis: Callable[[Module], object]) -> bool:
    """Whether a `kept` analysis would answer at once."""
    return (unwrap(analysis), ()) in module._answers
