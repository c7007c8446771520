"""Which modules of a dump folder may be the one that failed. No module is parsed for this."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hlo_lsp.document.files import read_text
from hlo_lsp.inputs.dumps.allocations import Allocation, allocation_beside
from hlo_lsp.inputs.dumps.compilations import Run
from hlo_lsp.inputs.dumps.folder import Dump, module_number
from hlo_lsp.inputs.dumps.quotes import best_fits, quotes_in
from hlo_lsp.inputs.dumps.skimming import signature_in
from hlo_lsp.inputs.messages.outcome import Outcome
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.syntax.fast_route.shapes import shape_of
from hlo_lsp.text.dump_names import untimed

_NAMED = re.compile(r"(?:loading program '|executable_name='|HLO module: )([\w\-<>]+)")
_NUMBER = re.compile(r"module_\d+")
_ARRAY = re.compile(r"\w+\[[\d,]*\]")
_HANDED_ON = "Error dispatching computation"
"""XLA puts these words before an error that a module has only inherited from one of its arguments."""
_ROUNDING = 1 / 200
"""A message rounds a size by up to this share."""


class Candidates(NamedTuple):
    modules: list[str]
    reason: str
    """These words complete "this is"."""


def failed_modules(
    modules: Mapping[str, list[Dump]], run: Run, outcome: Outcome | None, are_all: bool
) -> Candidates | None:
    """Returns the likeliest modules. `are_all` tells whether XLA has dumped every module that it compiled."""
    if not modules or (outcome and (outcome.status == 0 or (outcome.error and not outcome.error.is_xlas))):
        return None
    return next((failed for failed in _candidates(modules, run, outcome, are_all) if failed.modules), None)


def size_of_no_module(modules: Mapping[str, list[Dump]], outcome: Outcome | None) -> int | None:
    """Returns the size that could not be allocated, if XLA's reports show that no module asks for it."""
    sizes = _failed_sizes(outcome)
    if not sizes or not all(dumps[-1].name.is_final for dumps in modules.values()):
        return None
    allocations = [allocation_beside(dumps[-1].path) for dumps in modules.values()]
    if not all(allocations) or not any(each and each.sizes for each in allocations):
        return None
    return None if any(_has_size(each, size) for each in allocations for size in sizes) else sizes[-1]


def _failed_sizes(outcome: Outcome | None) -> list[int]:
    oom = outcome and outcome.oom
    return [size for size in (oom.needed, oom.request) if size] if oom and not oom.is_on_chip else []


def _candidates(
    modules: Mapping[str, list[Dump]], run: Run, outcome: Outcome | None, are_all: bool
) -> Iterator[Candidates]:
    """Yields the surest candidates first."""

    def latest(names: Collection[str]) -> list[str]:
        """Returns the last compiled: several, where processes have dumped it without a time."""
        moments = {name: (modules[name][0].name.time, module_number(name)) for name in names}
        last = max(moments.values(), default=None)
        return [name for name in names if moments[name] == last]

    text, oom = (outcome.xla_text, outcome.oom) if outcome else ("", None)
    sizes = _failed_sizes(outcome)
    if named := _NAMED.search(text):
        # A function is compiled for each shape and in each process, always under one name.
        same_named = [name for name in modules if named[1] in name.split(".")]
        fitting = [name for name in same_named if any(_allocates(modules[name][-1], size) for size in sizes)]
        yield Candidates(latest(fitting or same_named), "the one that the error names")

    last_tries = _last_tries(modules)
    unfinished = [name for name in last_tries if not modules[name][-1].name.is_final]
    if len(unfinished) == len(last_tries) and not (outcome and (outcome.error or outcome.status)):
        unfinished = []  # Someone has kept only the early dumps.
    stopped = "the one whose dumps stop short, so its compilation seems not to have ended"
    yield Candidates([name for name in latest(modules) if name in unfinished], stopped)

    if oom and not oom.is_on_chip:
        for size in sizes:
            fitting = [name for name, dumps in modules.items() if _allocates(dumps[-1], size)]
            makers = [each.module for each in run.compilations if each.module in fitting and _makes(each.dumps, size)]
            users = [name for name in makers if name in run.users_modules]
            # Eager operations run ahead of an error, so the later ones were compiled for arrays that never existed.
            if makers and makers[0] in run.helpers and (_HANDED_ON in text or not users):
                yield Candidates(makers[:1], "the first that makes an array of the size in the error")
            yield Candidates(users or makers or fitting, "the one that allocates the size in the error")
    elif quotes := quotes_in(text):
        fits = [
            (fit, name)
            for by_module in best_fits(quotes, modules, read_text).values()
            for name, (fit, *_) in by_module.items()
        ]
        best = max(fits, default=(0, ""))[0]
        yield Candidates(
            latest([name for fit, name in fits if fit == best]), "the one with the instruction in the error"
        )

    yield Candidates(latest(unfinished), stopped)
    if are_all and outcome and outcome.failure:
        yield Candidates(latest(modules), "the last that XLA compiled, and so probably the one that failed")


def _last_tries(names: Collection[str]) -> list[str]:
    """Leaves out the modules that were started again under a new number, as a TPU's compiler may do."""
    functions = {name: _NUMBER.sub("", untimed(name)) for name in names}
    highest = {functions[name]: module_number(name) for name in sorted(names, key=module_number)}
    return [name for name in names if module_number(name) == highest[functions[name]]]


def _allocates(dump: Dump, size: int) -> bool:
    return _has_size(allocation_beside(dump.path), size)


def _has_size(allocation: Allocation | None, size: int) -> bool:
    return bool(allocation and _how_many((allocation.bytes, *allocation.sizes), size))


def _makes(dumps: Sequence[Dump], size: int) -> bool:
    """Tells whether the module has an allocation of that size which is not one of its arguments."""
    allocation = allocation_beside(dumps[-1].path)
    parameters = _ARRAY.findall(signature_in(read_text(dumps[-1].path)).partition("->")[0])
    arguments = _how_many((stored_bytes(shape) or 0 for text in parameters if (shape := shape_of[text])), size)
    return not (allocation and arguments) or _how_many(allocation.sizes, size) > arguments


def _how_many(sizes: Iterable[int], size: int) -> int:
    return sum(abs(own - size) <= size * _ROUNDING for own in sizes)
