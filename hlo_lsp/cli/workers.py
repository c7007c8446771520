"""Spreads the work on many files over all cores, and shows how far it has come."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from hlo_lsp.document import collector
from hlo_lsp.errors import NoAnswer

T = TypeVar("T")
R = TypeVar("R")

Work = Callable[[Sequence[T]], Iterator[R]]
"""Gives one result for each file of a run. It must survive pickling."""

_WORTH_A_PROCESS = 1_000_000
_BYTES_FOR_OPENING = 1000
_RUNS_FOR_EACH_CORE = 4
_MOST_WORKERS = 60  # Windows takes no more.


def each_result(work: Work[T, R], files: Sequence[T], sizes: Sequence[int]) -> Iterator[R]:
    """In the order of the files. While the caller has a result, the terminal is free of the progress line."""
    is_shown = len(files) > 1 and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    results = _results(work, files, [size + _BYTES_FOR_OPENING for size in sizes])
    for done in range(len(files)):
        if is_shown:
            print(f"\rChecking file {done + 1} of {len(files)}", end="", file=sys.stderr, flush=True)
        try:
            result = next(results)
        finally:
            if is_shown:
                print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        yield result
    next(results, None)  # Lets the workers end.


def _results(work: Work[T, R], files: Sequence[T], costs: Sequence[int]) -> Iterator[R]:
    workers = min(_cores(), len(files), sum(costs) // _WORTH_A_PROCESS, _MOST_WORKERS)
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
        for future in [pool.submit(_finish, work, run) for run in _runs(files, costs, workers * _RUNS_FOR_EACH_CORE)]:
            yield from future.result()
    except BrokenProcessPool:
        raise NoAnswer("a worker process was killed, perhaps for lack of memory; try fewer files at once") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _finish(work: Work[T, R], run: Sequence[T]) -> list[R]:
    return list(work(run))


def _runs(files: Sequence[T], costs: Sequence[int], count: int) -> Iterator[Sequence[T]]:
    """About `count` runs of neighbours, since a dump is quickest to load after the one before."""
    start, cost, share = 0, 0, sum(costs) / count
    for stop, more in enumerate(costs, 1):
        if (cost := cost + more) >= share or stop == len(files):
            yield files[start:stop]
            start, cost = stop, 0


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
