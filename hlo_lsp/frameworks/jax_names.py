"""Reads JAX's `op_name`: the user's scopes in it, and what JAX's own words between them say of its phase."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from hlo_lsp.frameworks.labels import DEEPEST_SCOPE, Label, Phase, Scope, common_label

_LONGEST_NAME = 20_000
_MARKS = re.compile(r"[()\[\]{}/;:]")
_TRANSFORMED = re.compile(r"((?:(?:jvp|transpose|vmap)\()+)(.*)", re.DOTALL)
_CONTROL_FLOW = re.compile(r"while/(?:body|cond|body_pred)|cond/branch_\d+_fun")
_CALL = re.compile(
    r"checkpoint|rematted_computation|(?:closed|core)_call|shard_map|platform|call_exported|custom_(?:jvp|vjp)_call\w*"
    r"|(?:p?jit|[px]map|remat|custom_jvp|custom_vjp)\(.*\)"
)
_WORDS_OF_A_CHECKPOINT = ("checkpoint", "remat2", "optimization_barrier", "add_any")
_NO_SCOPE = re.compile(
    r"""
    | .*<locals>.*                # A function that JAX made while it lowered.
    | [\w .,]*->[\w .]* | [A-Za-z .]*(?:,[A-Za-z .]*)+  # The formula of an einsum.
    | [ijk]{2,} | \w*\.\.\.\w*     # The same with one operand, as far as it can be told from a name.
    """,
    re.VERBOSE,
)
_CALLED_CLASS = re.compile(r"(\w+)\.__call__\b")
_TRANSFORMATIONS = re.compile(
    r"(?:^|[/\\])(?:jax[/\\]_src|flax[/\\](?:core|linen|nnx(?![/\\]nn[/\\]))|equinox[/\\](?:_|internal))"
)
_PYTREE_KEY = re.compile(r"""\[(?:'([^']*)'|"([^"]*)"|<flat index (\d+)>|([^\]]*))\]|([^.\[]+)""")


@lru_cache(maxsize=16_384)
def read_op_name(op_name: str) -> Label:
    """Returns the scope and phase. Where XLA has made one instruction of several, it writes `a;b` or `shared/(a:b)`."""
    *path, last = _split(_split(op_name[:_LONGEST_NAME], ";")[0], "/")
    if last.startswith("(") and last.endswith(")"):
        return common_label(_read([*path, *_split(each, "/")]) for each in _split(last[1:-1], ":"))
    return _read([*path, last])


def pytree_path(op_name: str) -> Scope:
    """Returns the keys in an argument's name, such as `opt[0].mu['head']`."""
    keys = ("".join(key) for key in _PYTREE_KEY.findall(op_name[:_LONGEST_NAME]))
    return tuple(name for key in keys for name in key.split("/") if name)[:DEEPEST_SCOPE]


@lru_cache(maxsize=4096)
def called_class(file: str, function: str) -> str:
    """Returns `Block` for `Block.__call__` and the functions in it, unless the class only wraps a transformation."""
    found = _CALLED_CLASS.search(function)
    return found[1] if found and not _TRANSFORMATIONS.search(file) else ""


class _Part(NamedTuple):
    """`transpose(jvp(model))` is the name `model` under two transformations."""

    name: str
    transforms: tuple[str, ...] = ()

    @staticmethod
    @lru_cache(maxsize=4096)
    def of(text: str) -> "_Part":
        if not (found := _TRANSFORMED.match(text)):
            return _Part(text)
        transforms = tuple(found[1].split("(")[:-1])
        return _Part(found[2].removesuffix(")" * len(transforms)), transforms)


def _read(texts: list[str]) -> Label:
    """Reads a path whose last part is the operation, unless that is under a transformation."""
    parts = [_Part.of(text) for text in texts[-DEEPEST_SCOPE:]]
    words = {word for part in parts for word in part.transforms}
    if any(part.name == "rematted_computation" for part in parts):
        phase = Phase.RECOMPUTED
    elif "transpose" in words:
        phase = Phase.BACKWARD
    else:
        phase = Phase.FORWARD if "jvp" in words else Phase.OTHER
    scope: list[str] = []
    for run, end in _runs(parts):
        may_be_doubled = phase is not Phase.FORWARD and end in _WORDS_OF_A_CHECKPOINT
        for part in run[_repeated(run, may_be_doubled=may_be_doubled) :]:
            scope += _scope_in(part.name)
    return Label(tuple(scope[:DEEPEST_SCOPE]), phase)


@lru_cache(maxsize=4096)
def _scope_in(name: str) -> Scope:
    return () if _NO_SCOPE.fullmatch(name) else tuple(name.partition(":{")[0].split("/"))


def _runs(parts: list[_Part]) -> Iterator[tuple[list[_Part], str]]:
    """Yields the parts between the words that start a nested function, each run with the word that ends it."""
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
    """Counts the first parts that come again at once, as a checkpoint or a custom rule names them going backward."""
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
    """Splits at each separator that stands outside brackets."""
    if separator not in text:
        return [text]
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
