"""Tries the cuts from the coarsest to the finest, and starts again after each gain, until none is left."""

import hashlib
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from hlo_lsp.analysis.extraction.extract import faults_in
from hlo_lsp.analysis.reduction.cuts import bypassed, cut_out, hollowed, members_of
from hlo_lsp.analysis.reduction.search import enough_to_fail
from hlo_lsp.cancellation import Cancelled, checkpoint
from hlo_lsp.document import collector
from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.graph import Computation
from hlo_lsp.syntax.statements import Anonymous

Test = Callable[[str], bool]
"""Tells whether a module's text fails as the original does."""


class Candidate(NamedTuple):
    text: str
    region: LiveRegion
    instructions: int

    @staticmethod
    def of(text: str, region: LiveRegion) -> "Candidate":
        return Candidate(text, region, sum(len(each.instructions()) for each in region.module.all_computations()))

    @property
    def size(self) -> tuple[int, int]:
        return self.instructions, len(self.text)


class Reduction(NamedTuple):
    original: Candidate
    smallest: Candidate
    runs: int = 0
    """How often the test has run."""
    stopped_by: str | None = None
    """Why it ended before all cuts were tried."""

    @property
    def fraction_done(self) -> float:
        """Returns a figure for a progress bar, in which each halving counts the same."""
        return 1 - math.log(self.smallest.instructions + 1) / math.log(self.original.instructions + 2)


def text_of(region: LiveRegion) -> str:
    return "\n".join(region.lines).strip("\n") + "\n"


def reduce(region: LiveRegion, fails: Test, watch: Callable[[Reduction], None] = lambda _: None) -> Reduction:
    """Returns the smallest failing module that was found, even after Ctrl-C, a cancellation or a test that breaks.

    The caller has seen the original fail. No candidate is tested twice, nor one with an error that the original lacks.
    """
    reducer = _Reducer(Candidate.of(text_of(region), region), fails, watch)
    try:
        while reducer.shrinks():
            pass
    except (KeyboardInterrupt, Cancelled):
        return reducer.state._replace(stopped_by="it was interrupted")
    except NoAnswer as error:
        return reducer.state._replace(stopped_by=str(error))
    return reducer.state


class _Reducer:
    def __init__(self, original: Candidate, test: Test, watch: Callable[[Reduction], None]) -> None:
        self.state = Reduction(original, original)
        self._test, self._watch = test, watch
        self._known_faults = faults_in([original.region])
        self._verdicts: dict[bytes, bool] = {}

    def shrinks(self) -> bool:
        before = self.state.smallest
        for step in self._steps(before.region):
            step()
            if self.state.smallest is not before:
                return True
        return False

    def _steps(self, region: LiveRegion) -> Iterator[Callable[[], object]]:
        module = region.module
        entry = module.entry() or module.preamble
        others = [each for each in module.computations() if each is not entry and not isinstance(each.name, Anonymous)]
        others.sort(key=lambda each: -len(each.instructions()))
        yield partial(self._cut_entry, region, entry)
        # The body of a loop, call or fusion may fail by itself, and so may a computation that nothing calls.
        for body in others:
            if all(caller.computation is entry for caller in body.callers()):
                yield partial(self._fails_alone, region, body)
        for computation in others if entry.header else ():
            yield partial(self._hollow, region, entry, computation)
        for computation in (entry, *others) if entry.header else ():
            for instruction in members_of(computation):
                yield partial(self._fails, bypassed(region, entry, instruction))

    def _cut_entry(self, region: LiveRegion, entry: Computation) -> None:
        found = enough_to_fail(members_of(entry), lambda kept: bool(kept) and self._fails(cut_out(region, kept)))
        if found is None and entry.header:  # The failure needs the header's layouts or aliases.
            self._hollow(region, entry, entry)

    def _fails_alone(self, region: LiveRegion, body: Computation) -> bool:
        return bool(members := members_of(body)) and self._fails(cut_out(region, members))

    def _hollow(self, region: LiveRegion, entry: Computation, computation: Computation) -> None:
        members = [each for each in members_of(computation) if each.opcode != "parameter"]
        enough_to_fail(members, lambda kept: self._fails(hollowed(region, entry, computation, kept)))

    def _fails(self, text: str | None) -> bool:
        checkpoint()
        if text is None:
            return False
        key = hashlib.sha256(text.encode(errors="replace")).digest()
        if key not in self._verdicts:
            self._verdicts[key] = self._tried(text)
        return self._verdicts[key]

    def _tried(self, text: str) -> bool:
        with collector.paused(is_large=False):
            regions = Document(text).regions
        if len(regions) != 1 or not faults_in(regions) <= self._known_faults:
            return False
        fails, candidate = self._test(text), Candidate.of(text, regions[0])
        is_smallest = fails and candidate.size < self.state.smallest.size
        self.state = self.state._replace(
            smallest=candidate if is_smallest else self.state.smallest, runs=self.state.runs + 1
        )
        self._watch(self.state)
        return fails
