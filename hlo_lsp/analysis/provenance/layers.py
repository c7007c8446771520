"""The layers that a stack names, as `Block.__call__` does, for the frameworks whose `op_name` has none."""

from collections import defaultdict
from itertools import count, takewhile, zip_longest

from hlo_lsp.analysis.provenance.sources import Frame, is_in_library, stack
from hlo_lsp.frameworks.catalog import framework_of
from hlo_lsp.frameworks.labels import Scope
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.graph import Module

_Call = tuple[Frame | None, str]
"""A layer, with the frame that calls it."""


def layers_in(module: Module, frames: tuple[Frame, ...]) -> Scope:
    """Returns the layers from the outermost inwards."""
    if not (calls := _calls(module, frames)):
        return ()
    caller = calls[0][0]
    around = _layers_around(module).get(calls[0], ()) if caller and is_in_library(caller.file) else ()
    return nested(around, tuple(layer for _, layer in calls))


def nested(outer: Scope, inner: Scope) -> Scope:
    """Returns each layer once, since XLA repeats the outer frames of a call that it inlines."""
    return tuple(dict.fromkeys(outer + inner))


def _calls(module: Module, frames: tuple[Frame, ...]) -> list[_Call]:
    """Returns the outermost first. A library's class around the user's code, such as a test runner, is no layer."""
    layer_in = framework_of(module).layer_in
    calls, has_met_users = [], False
    for frame, caller in zip_longest(frames, frames[1:]):
        is_users = not is_in_library(frame.file)
        if (is_users or not has_met_users) and (layer := layer_in(frame.file, frame.function)):
            calls.append((caller, layer))
        has_met_users |= is_users
    return calls[::-1]


@cached_until_edit
def _layers_around(module: Module) -> dict[_Call, Scope]:
    """Returns the layers around each call, where all stacks agree. Some stacks under a checkpoint start at it."""
    seen: dict[_Call, set[Scope]] = defaultdict(set)
    for number in takewhile(lambda number: module.table_row("StackFrames", number), count(1)):
        frames = stack(module, number)
        if frames and framework_of(module).layer_in(frames[0].file, frames[0].function):
            calls = _calls(module, frames)
            layers = nested((), tuple(layer for _, layer in calls))
            if around := layers[: layers.index(calls[-1][1])]:
                seen[calls[-1]].add(around)
    return {call: scopes.pop() for call, scopes in seen.items() if len(scopes) == 1}
