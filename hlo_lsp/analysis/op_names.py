"""Reads an `op_name`: the user's scopes in it, and what the framework's own words between them say of its phase."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

Scope = tuple[str, ...]
"""From the outermost name inwards."""

_DEEPEST_SCOPE = 100
_LONGEST_NAME = 20_000
_MARKS = re.compile(r"[()\[\]{}/;:]")
_TRANSFORMED = re.compile(r"((?:(?:jvp|transpose|vmap)\()+)(.*)", re.DOTALL)
_CONTROL_FLOW = re.compile(r"while/(?:body|cond|body_pred)|cond/branch_\d+_fun")
_CALL = re.compile(
    r"checkpoint|rematted_computation|(?:closed|core)_call|shard_map|custom_(?:jvp|vjp)_call\w*"
    r"|(?:p?jit|[px]map|remat|custom_jvp|custom_vjp)\(.*\)"
)
_WORDS_OF_A_CHECKPOINT = ("checkpoint", "remat2", "optimization_barrier", "add_any")
_NO_SCOPE = re.compile(
    r"""
    | .*<locals>.*                # A function that JAX made while it lowered.
    | [\w .,]*->[\w .]* | [A-Za-z .]*(?:,[A-Za-z .]*)+  # The formula of an einsum.
    | (?:aten|prim|xla)__.*       # An operation of PyTorch.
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


_INNERMOST_FIRST = (Phase.RECOMPUTED, Phase.BACKWARD, Phase.FORWARD)


class Label(NamedTuple):
    scope: Scope = ()
    phase: Phase = Phase.OTHER

    def within(self, outer: "Label") -> "Label":
        phase = next((each for each in _INNERMOST_FIRST if each in (self.phase, outer.phase)), Phase.OTHER)
        return Label((outer.scope + self.scope)[:_DEEPEST_SCOPE], phase)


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
    return tuple(name for key in keys for name in key.split("/") if name)[:_DEEPEST_SCOPE]


class _Part(NamedTuple):
    """`transpose(jvp(model))` is the name `model` under two transformations."""

    name: str
    transforms: tuple[str, ...] = ()

    @staticmethod
    def of(text: str) -> "_Part":
        if not (found := _TRANSFORMED.match(text)):
            return _Part(text)
        transforms = tuple(found[1].split("(")[:-1])
        return _Part(found[2].removesuffix(")" * len(transforms)), transforms)


def _read(texts: list[str]) -> Label:
    """The last part is the operation, unless it is under a transformation."""
    parts = [_Part.of(text) for text in texts[-_DEEPEST_SCOPE:]]
    words = {word for part in parts for word in part.transforms}
    if any(part.name == "rematted_computation" for part in parts):
        phase = Phase.RECOMPUTED
    elif "transpose" in words or _TENSORFLOW_GRADIENT.search("/".join(texts)):
        phase = Phase.BACKWARD
    else:
        phase = Phase.FORWARD if "jvp" in words else Phase.OTHER
    scope: list[str] = []
    for run, end in _runs(parts):
        may_be_doubled = phase is not Phase.FORWARD and end in _WORDS_OF_A_CHECKPOINT
        for part in run[_repeated(run, may_be_doubled=may_be_doubled) :]:
            scope += [] if _NO_SCOPE.fullmatch(part.name) else part.name.partition(":{")[0].split("/")
    return Label(tuple(scope[:_DEEPEST_SCOPE]), phase)


def _runs(parts: list[_Part]) -> Iterator[tuple[list[_Part], str]]:
    """The parts between the words that start a nested function, each run with the word that ends it."""
    run: list[_Part] = []
    for before, part in pairwise([_Part(""), *parts]):
        # Only as a pair are these JAX's words: a layer may well be called `body`.
        if _CONTROL_FLOW.fullmatch(f"{before.name}/{part.name}"):
            yield run[:-1], before.name
            run = []
        elif _CALL.fullmatch(part.name) or (part is parts[-1] and not part.transforms):
            yield run, part.name
            run = []
        else:
            run.append(part)
    yield run, ""


def _repeated(run: list[_Part], *, may_be_doubled: bool) -> int:
    """How many parts at the start come again at once: going backward, a checkpoint or a custom rule names them anew."""
    names = [part.name for part in run]
    is_backward = any("transpose" in part.transforms for part in run)
    for length in range(len(run) // 2, 0, -1):
        if names[:length] == names[length : 2 * length]:
            marks = (("jvp" in part.transforms, "transpose" in part.transforms) for part in run[length : 2 * length])
            if (is_backward and any(jvp != transpose for jvp, transpose in marks)) or (
                may_be_doubled and 2 * length == len(run)
            ):
                return length + _repeated(run[length:], may_be_doubled=False)
    return 0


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
