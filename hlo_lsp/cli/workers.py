"""Spreads the work on many files over all cores, and shows how far it has come."""

import hashlib
import os
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

from hlo_lsp.cli.progress import ProgressLine
from hlo_lsp.document import collector
from hlo_lsp.document.files import size_of
from hlo_lsp.errors import NoAnswer

T = TypeVar("T")
R = TypeVar("R")

Work = Callable[[Sequence[T]], Iterator[R]]
"""The work yields one result for each file of a run. It must survive pickling."""

_WORTH_A_PROCESS = 1_000_000
_BYTES_FOR_OPENING = 1000
_RUNS_FOR_EACH_CORE = 4
_LONGEST_RUN = 200  # Progress moves only when a run ends.
_MOST_WORKERS = 60  # Windows takes no more.


class Failure(NamedTuple):
    """Stands in place of one file's result, so that the work on the others goes on."""

    reason: str


def each_result(work: Work[T, R], files: Sequence[T], paths: Sequence[str | Path] | None = None) -> Iterator[R]:
    """Yields the results in the order of the files. While the caller has one, the progress line is off the terminal.

    Equal files are worked on one after another, so that a `Loader` checks their text once. Without their `paths`,
    each file is taken to be long work.
    """
    sizes = [_WORTH_A_PROCESS // 4] * len(files) if paths is None else [size_of(path) for path in paths]
    is_long = sum(sizes) + _BYTES_FOR_OPENING * len(files) > _WORTH_A_PROCESS
    groups = [[place] for place in range(len(files))]
    if paths is not None:
        groups = _equal_files(paths, sizes, ProgressLine("Comparing", len(files), is_long=is_long))
    costs = [sizes[group[0]] + _BYTES_FOR_OPENING * len(group) for group in groups]
    results = _results(work, [[files[place] for place in group] for group in groups], costs)
    progress, due = ProgressLine("Checking", len(files), is_long=is_long), 0
    early: dict[int, R] = {}
    for done, place in enumerate(chain.from_iterable(groups)):
        with progress.at(done):
            early[place] = next(results)
        while due in early:
            yield early.pop(due)
            due += 1
    next(results, None)  # Lets the workers end.


def _equal_files(paths: Sequence[str | Path], sizes: Sequence[int], progress: ProgressLine) -> list[list[int]]:
    """Returns the places of the files, grouped by their bytes. A file is read only if another has the same size."""
    counts = Counter(sizes)
    groups: dict[bytes | int, list[int]] = {}
    for place, (path, size) in enumerate(zip(paths, sizes, strict=True)):
        key: bytes | int = place
        if size and counts[size] > 1 and os.path.isfile(path):  # A pipe can be read only once.
            with progress.at(place), suppress(OSError), open(path, "rb") as file:
                key = hashlib.file_digest(file, "sha1").digest()
        groups.setdefault(key, []).append(place)
    return list(groups.values())


def _results(work: Work[T, R], groups: Sequence[Sequence[T]], costs: Sequence[int]) -> Iterator[R]:
    files = list(chain.from_iterable(groups))
    workers = min(_cores(), len(groups), sum(costs) // _WORTH_A_PROCESS, _MOST_WORKERS)
    if workers < 2:
        yield from work(files)
        return
    # Only here, since they add a tenth to the start-up.
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    collector.settle()
    # A forked worker has the grammar compiled already.
    context = get_context("fork" if sys.platform == "linux" else "spawn")
    try:
        pool = ProcessPoolExecutor(workers, context, signal.signal, (signal.SIGINT, signal.SIG_DFL))
    except (OSError, NotImplementedError):  # Some sandboxes have no semaphores.
        yield from work(files)
        return
    try:
        for future in [pool.submit(_finish, work, run) for run in _runs(groups, costs, workers * _RUNS_FOR_EACH_CORE)]:
            yield from future.result()
    except BrokenProcessPool:
        raise NoAnswer("a worker process was killed, perhaps for lack of memory; try fewer files at once") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _finish(work: Work[T, R], run: Sequence[T]) -> list[R]:
    return list(work(run))


def _runs(groups: Sequence[Sequence[T]], costs: Sequence[int], count: int) -> Iterator[Sequence[T]]:
    """Yields about `count` or more runs of neighbours, since a dump is quickest to load after the one before."""
    run: list[T] = []
    cost, quota = 0, sum(costs) / count
    for group, more in zip(groups, costs, strict=True):
        run += group
        cost += more
        if cost >= quota or len(run) >= _LONGEST_RUN:
            yield run
            run, cost = [], 0
    yield run


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
