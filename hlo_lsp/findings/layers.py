"""Finds the layers of a model in its residuals: which code runs in turn, and when."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from statistics import median_high
from typing import NamedTuple, TypeVar

from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.analysis.provenance.sources import Frame, is_in_library
from hlo_lsp.analysis.provenance.wording import scope_text
from hlo_lsp.findings.residuals import Residual, bytes_of, large_among
from hlo_lsp.frameworks.labels import Scope
from hlo_lsp.syntax.lookup import metadata
from hlo_lsp.text.wording import listing

T = TypeVar("T", bound=Hashable)

_NUMBER = re.compile(r"\d+")
_NEARLY_ALL = 0.9
_ANOTHER_LOOP = 0.25
_LONGEST_NAME = 200


class Layers(NamedTuple):
    words: str
    """The words tell the user which they are, as in `each layer net/block_*`."""
    residuals: Sequence[Residual]
    moments: Sequence[int]
    """Each layer makes its first residual at one of these, in order."""


def layers_of(residuals: Sequence[Residual]) -> Layers | None:
    """Returns the layers that hold most of the residuals, or None unless there are several."""
    found = (find(residuals) for find in (_numbered, _repeated, _called_in_turn, _side_by_side))
    if not (layers := next((layers for layers in found if layers and layers.moments[1:]), None)):
        return None
    # What XLA has added on the way, such as a transposed copy, has no source.
    last = max(each.start for each in layers.residuals)
    nameless = (each for each in residuals if not each.owner.source and layers.moments[0] <= each.start <= last)
    return layers._replace(residuals=list(dict.fromkeys([*layers.residuals, *nameless])))


def _numbered(residuals: Sequence[Residual]) -> Layers | None:
    """Returns the outermost scopes whose names differ only in a number."""
    layers = {each: scope for each in residuals if (scope := _up_to_a_number(_scope(each)))}
    patterns = grouped(layers, lambda each: _NUMBER.sub("*", "/".join(layers[each])))
    repeating = {name: group for name, group in patterns.items() if len({layers[each] for each in group}) > 1}
    inside = [each for group in repeating.values() for each in group]
    if 2 * bytes_of(inside) <= bytes_of(residuals):
        return None
    return Layers(f"each layer {_text(listing(repeating))}", inside, _moments(inside, layers.__getitem__))


def _repeated(residuals: Sequence[Residual]) -> Layers | None:
    """Returns the runs of code that a loop in Python has unrolled."""
    groups = ((group, _moments(group, lambda each: each.taken_up)) for group in grouped(residuals, _code_of).values())
    repeating = sorted(((group, starts) for group, starts in groups if starts[1:]), key=lambda each: -bytes_of(each[0]))
    inside, loops = [each for group, _ in repeating for each in group], list[list[int]]()
    for group, starts in repeating:
        same = next((each for each in loops if starts[0] <= each[-1] and each[0] <= starts[-1]), None)
        if same is None and bytes_of(group) >= _ANOTHER_LOOP * bytes_of(repeating[0][0]):
            loops.append(starts)
        elif same and len(starts) - len(same) in (0, 1) and starts[0] < same[0] and starts[-1] <= same[-1]:
            same[:] = starts  # This code comes earlier in the same layer, or shows one layer more.
    moments = sorted(moment for starts in loops for moment in starts)
    if 2 * bytes_of(inside) <= bytes_of(residuals):
        return None
    functions = {each: tuple(frame.function for frame in _frames(each)) for each in inside}
    if not (path := _around_nearly_all(functions)):
        return Layers("each layer", inside, moments)
    inside = [each for each, own in functions.items() if own[: len(path)] == path or not own]
    return Layers(f"each layer (the code that repeats in {_name(path[-1])})", inside, moments)


def _called_in_turn(residuals: Sequence[Residual]) -> Layers | None:
    """Returns the calls of the user's own functions that one function makes, each from a line of its own."""
    stacks = {each: _frames(each) for each in residuals}
    outer = _around_nearly_all(stacks)
    calls = {
        each: stack[len(outer)]
        for each, stack in stacks.items()
        if stack[: len(outer)] == outer and stack[len(outer) + 1 :]
    }
    if 2 * bytes_of(calls) <= bytes_of(residuals):
        return None
    callees = listing(dict.fromkeys(_name(stacks[each][len(outer) + 1].function) for each in calls))
    caller = _name(next(iter(calls.values())).function)
    words = f"each layer (the calls of {_text(callees)} in {caller})"
    return Layers(words, list(calls), _moments(list(calls), calls.__getitem__))


def _side_by_side(residuals: Sequence[Residual]) -> Layers | None:
    """Returns the scopes, each run once, that lie in the one around them."""
    scopes = {each: _scope(each) for each in residuals}
    outer = _around_nearly_all(scopes)
    inside = [each for each, scope in scopes.items() if scope[: len(outer)] == outer and scope[len(outer) :]]
    if 2 * bytes_of(inside) <= bytes_of(residuals):
        return None
    words = f"each layer in {_text('/'.join(outer))}" if outer else "each outermost layer"
    return Layers(words, inside, _moments(inside, lambda each: scopes[each][len(outer)]))


def _scope(residual: Residual) -> Scope:
    """Returns its scope without a library's innermost layer, such as `Dense_0`, which keeps little but its input."""
    stack = source.stack if (source := residual.owner.source) else ()
    return residual.scope[:-1] if stack and is_in_library(stack[0].file) else residual.scope


def _up_to_a_number(scope: Scope) -> Scope:
    return scope[: next((depth for depth, name in enumerate(scope, 1) if _NUMBER.search(name)), 0)]


def _code_of(residual: Residual) -> Hashable:
    # Unlike a line, the number of a frame tells two calls on one line apart.
    written, source = metadata(residual.owner.instruction.statement), residual.owner.source
    return written and written.stack_frame_id, source and source[:2], residual.buffer.element


def _frames(residual: Residual) -> tuple[Frame, ...]:
    """Returns the user's frames, the outermost first."""
    stack = source.stack if (source := residual.owner.source) else ()
    return tuple(frame for frame in reversed(stack) if frame.function and not is_in_library(frame.file))


def _around_nearly_all(paths: Mapping[Residual, tuple[T, ...]]) -> tuple[T, ...]:
    """Returns the longest start that the paths of nearly all the bytes share. Those without a path have no say."""
    weights = Counter[tuple[T, ...]]()
    for path, alike in grouped(paths, paths.__getitem__).items():
        for depth in range(len(path) + 1) if path else ():
            weights[path[:depth]] += bytes_of(alike)
    return max((path for path, weight in weights.items() if weight >= _NEARLY_ALL * weights[()]), key=len, default=())


def _moments(residuals: Sequence[Residual], key: Callable[[Residual], Hashable]) -> list[int]:
    """Returns when the residuals of each key begin, without those that XLA makes far ahead, as a CPU's does."""
    groups = (sorted(each.start for each in large_among(group)) for group in grouped(residuals, key).values())
    starts = sorted(groups, key=median_high)
    middles = [median_high(each) for each in starts]
    earlier = [2 * middles[0] - middles[1] if middles[1:] else -1, *middles]
    return sorted(
        {next((start for start in own if start > last), own[-1]) for own, last in zip(starts, earlier, strict=False)}
    )


def _name(function: str) -> str:
    return _text(function.rpartition("<locals>.")[2])


def _text(name: str) -> str:
    return scope_text(name, _LONGEST_NAME)
