"""Which modules of a dump folder may be the one that failed. No module is parsed for this."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hlo_lsp.document.files import read_text
from hlo_lsp.dumps.allocations import allocation_beside
from hlo_lsp.dumps.folder import Dump
from hlo_lsp.dumps.messages import best_fits, quotes_in
from hlo_lsp.dumps.outcome import Outcome
from hlo_lsp.text.patterns import regex

_NAMED = regex(r"(?:loading program '|executable_name='|HLO module: )([\w\-<>]+)")
_NUMBER = regex(r"module_(\d{1,9})")
_ROUNDING = 1 / 200
"""Of a size in a message."""


class Candidates(NamedTuple):
    modules: list[str]
    reason: str
    """It follows "this is"."""


def failed_modules(modules: Mapping[str, list[Dump]], outcome: Outcome | None) -> Candidates | None:
    if not modules or (outcome and (outcome.status == 0 or (outcome.error and not outcome.error.is_xlas))):
        return None
    return next((failed for failed in _candidates(modules, outcome) if failed.modules), None)


def _candidates(modules: Mapping[str, list[Dump]], outcome: Outcome | None) -> Iterator[Candidates]:
    """The surest first."""
    text, oom = (outcome.xla_text, outcome.oom) if outcome else ("", None)
    if named := _NAMED.search(text):
        yield Candidates(
            _latest([name for name in modules if named[1] in name.split(".")]), "the one that the error names"
        )

    latest = _latest(list(modules))
    # A TPU's compiler drops some modules after a few passes, and starts them again under a new number.
    last_tries = {_NUMBER.sub("", name): name for name in sorted(modules, key=_number)}
    unfinished = [name for name in last_tries.values() if not modules[name][-1].name.is_final]
    if len(unfinished) == len(last_tries) and not (outcome and (outcome.error or outcome.status)):
        unfinished = []  # Someone has kept only the early dumps.
    stopped = "the one whose dumps stop short, so its compilation seems not to have ended"
    yield Candidates([name for name in latest if name in unfinished], stopped)

    if oom and not oom.is_on_chip:
        sizes = [size for size in (oom.needed, oom.request) if size]
        for size in sizes:
            fitting = [name for name, dumps in modules.items() if _allocates(dumps[-1], size)]
            yield Candidates(fitting, "the one that allocates the size in the error")
    elif quotes := quotes_in(text):
        fits = [
            (fit, name)
            for by_module in best_fits(quotes, modules, read_text).values()
            for name, (fit, *_) in by_module.items()
        ]
        best = max(fits, default=(0, ""))[0]
        yield Candidates(
            _latest([name for fit, name in fits if fit == best]), "the one with the instruction in the error"
        )

    yield Candidates(_latest(unfinished), stopped)
    if outcome and outcome.failure:
        yield Candidates(latest, "the last that XLA compiled, and so probably the one that failed")


def _latest(names: list[str]) -> list[str]:
    """Several where several processes have dumped it."""
    highest = max(map(_number, names), default=0)
    return [name for name in names if _number(name) == highest]


def _number(module: str) -> int:
    return int(_NUMBER.findall(module)[-1])


def _allocates(dump: Dump, size: int) -> bool:
    allocation = allocation_beside(dump.path)
    return any(
        abs(own - size) <= size * _ROUNDING for own in ((allocation.bytes, *allocation.sizes) if allocation else ())
    )
