"""Caches the result of an analysis with its module, until the next edit."""

from collections.abc import Callable
from functools import wraps
from inspect import signature, unwrap
from typing import Concatenate, ParamSpec, TypeVar

from hlo_lsp.module.graph import Module
from hlo_lsp.module.tracking import ANYTHING

P = ParamSpec("P")
T = TypeVar("T")


def cached_until_edit(analysis: Callable[Concatenate[Module, P], T]) -> Callable[Concatenate[Module, P], T]:
    """Caches an analysis's result for each list of arguments. One that is left out is the same as its default."""
    defaults = tuple(parameter.default for parameter in signature(analysis).parameters.values())[1:]

    @wraps(analysis)
    def recall(module: Module, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        key = (analysis, arguments + defaults[len(arguments) :], *keywords.items())
        if key not in module._cache:
            module._cache[key] = analysis(module, *arguments, **keywords)
        result: T = module._noted(ANYTHING, module._cache[key])
        return result

    return recall


def cached_results(module: Module) -> list[object]:
    """Returns all that is cached with the module, for a caller who wants to choose when it is freed."""
    return list(module._cache.values())


def is_cached(module: Module, analysis: Callable[[Module], object]) -> bool:
    """Tells whether a cached analysis would answer at once."""
    return (unwrap(analysis), ()) in module._cache
