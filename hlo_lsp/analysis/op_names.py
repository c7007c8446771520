"""Reads an `op_name`: the user's scopes in it, and what the framework's own words between them say of its phase."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

Scope = tuple[str, ...]
"""From the outermost name inwards."""

_LONGEST_NAME = 20_000
_MARKS = re.compile(r"[()\[\]{}/;:]")
_TRANSFORMED = re.compile(r"((?:(?:jvp|transpose|vmap)\()+)(.*)", re.DOTALL)
_CONTROL_FLOW = re.compile(r"while/(?:body|cond|body_pred)|cond/branch_\d+_fun")
_NO_SCOPE = re.compile(
    r"""
    | checkpoint | rematted_computation | closed_call | core_call | shard_map | custom_(?:jvp|vjp)_call\w*
    | (?:jit|pjit|pmap|xmap|remat|custom_jvp|custom_vjp)\(.*\)
    | .*<locals>.*                                   # A function that JAX made while it lowered.
    | [\w .]*(?:(?:,[\w .]*)+|(?:,[\w .]*)*->[\w .]*)  # The formula of an einsum.
    | (?:aten|prim|xla)__.*                          # An operation of PyTorch.
    """,
    re.VERBOSE,
)
_TENSORFLOW_GRADIENT = re.compile(r"(?:^|/)(?:gradient_tape/|gradients(?:_\d+)?/.*_grad/)")
_PYTREE_KEY = re.compile(r"""\[(?:'([^']*)'|"([^"]*)"|<flat index (\d+)>|([^\]]*))\]|([^.\[]+)""")


class Phase(StrEnum):
    """The part of a training step."""

    FORWARD = "forward"
    BACKWARD = "backward"
    RECOMPUTED = "recomputed"
    ARGUMENT = "argument"
    OTHER = "other"


_INNERMOST_FIRST = (Phase.RECOMPUTED, Phase.BACKWARD, Phase.FORWARD, Phase.OTHER)
_PHASE_WORDS = {"rematted_computation": Phase.RECOMPUTED, "transpose": Phase.BACKWARD, "jvp": Phase.FORWARD}


class Label(NamedTuple):
    scope: Scope = ()
    phase: Phase = Phase.OTHER

    def within(self, outer: "Label") -> "Label":
        return Label(outer.scope + self.scope, _innermost([outer.phase, self.phase]))


def common_label(labels: Iterable[Label]) -> Label:
    """What holds of them all."""
    scopes, phases = zip(*labels, strict=True)
    shared = takewhile(lambda names: len(set(names)) == 1, zip(*scopes, strict=False))
    return Label(tuple(names[0] for names in shared), phases[0] if len(set(phases)) == 1 else Phase.OTHER)


@lru_cache(maxsize=16_384)
def read_op_name(op_name: str) -> Label:
    """Where XLA has made one instruction of several, it writes `a;b`, or `shared/(a:b)`."""
    *path, last = _split(_split(op_name[:_LONGEST_NAME], ";")[0], "/")
    if last.startswith("(") and last.endswith(")"):
        return common_label(_read([*path, *_split(each, "/")]) for each in _split(last[1:-1], ":"))
    return _read([*path, last])


def pytree_path(op_name: str) -> Scope:
    """Of an argument, whose name is such as `opt[0].mu['head']`."""
    keys = ("".join(key) for key in _PYTREE_KEY.findall(op_name[:_LONGEST_NAME]))
    return tuple(name for key in keys for name in key.split("/") if name)


def _read(parts: list[str]) -> Label:
    scope: list[str] = []
    phases = [Phase.BACKWARD if _TENSORFLOW_GRADIENT.search("/".join(parts)) else Phase.OTHER]
    restarts = []
    if not _TRANSFORMED.match(parts[-1]):
        parts[-1] = "" if _CONTROL_FLOW.fullmatch("/".join(parts[-2:])) is None else parts[-1]
    for part in _without_control_flow(parts):
        transforms, name = _unwrapped(part)
        if transforms and Phase.BACKWARD in phases:
            restarts.append(len(scope))
        phases += [_PHASE_WORDS[word] for word in transforms if word in _PHASE_WORDS]
        if name == "rematted_computation":
            phases.append(Phase.RECOMPUTED)
        if not _NO_SCOPE.fullmatch(name):
            scope += name.partition(":{")[0].split("/")
    for start in reversed(restarts):
        if repeated := next(
            (n for n in range(start, 0, -1) if scope[start - n : start] == scope[start : start + n]), 0
        ):
            del scope[start : start + repeated]
    return Label(tuple(scope), _innermost(phases))


def _without_control_flow(parts: list[str]) -> Iterator[str]:
    """Only as a pair are they JAX's words: a layer may well be called `body`."""
    number = 0
    while number < len(parts):
        if _CONTROL_FLOW.fullmatch("/".join(parts[number : number + 2])):
            number += 2
        else:
            yield parts[number]
            number += 1


def _unwrapped(part: str) -> tuple[list[str], str]:
    """`transpose(jvp(model))` is the scope `model` under two transformations."""
    if not (found := _TRANSFORMED.match(part)):
        return [], part
    transforms = found[1].split("(")[:-1]
    return transforms, found[2].removesuffix(")" * len(transforms))


def _innermost(phases: list[Phase]) -> Phase:
    return next((phase for phase in _INNERMOST_FIRST if phase in phases), Phase.OTHER)


def _split(text: str, separator: str) -> list[str]:
    """Outside brackets."""
    parts, start, depth = [], 0, 0
    for mark in _MARKS.finditer(text):
        if mark[0] in "([{":
            depth += 1
        elif mark[0] in ")]}":
            depth = max(0, depth - 1)
        elif mark[0] == separator and not depth:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [*parts, text[start:]]
