"""The three bars: the time to open a module, its memory, and the start of a command."""

import statistics
import time

from tests.benchmark.checking import start_up, xla_seconds
from tests.benchmark.editing import URI, Editor, p95
from tests.differential.oracle import Oracle
from tests.support.wire import Wire

_TRIES = 5


def measure(modules):
    """Each time is the best of five, with XLA and the server in turn so that both meet the same noise."""
    oracle, ratios, shares = Oracle(), [], []
    for name, text in modules:
        tries = [(xla_seconds(oracle, text), *_open(text)) for _ in range(_TRIES)]
        xla, opening, from_start = (min(times) for times in zip(*tries, strict=True))
        keystroke, megabytes = _typing(text)
        ratios.append(opening / xla)
        shares.append(megabytes / (60 + len(text) / 1e5))
        yield (
            f"{name}, {len(text) / 1e6:.1f} MB",
            f"XLA {xla * 1000:.0f} ms, open {opening * 1000:.0f} ms ({ratios[-1]:.2f} x), "
            f"from start {from_start * 1000:.0f} ms, keystroke {keystroke * 1000:.1f} ms, {megabytes:.0f} MB",
        )
    yield "opening / XLA, geometric mean (bar 1.2)", f"{statistics.geometric_mean(ratios):.2f}"
    yield "memory / (60 MB + 10 x size), highest (bar 1)", f"{max(shares):.2f}"
    (_, check), (_, lark) = start_up()
    yield "check on six lines / import lark (bar 3)", f"{check / lark:.2f} ({check * 1000:.0f} ms)"


def _open(text):
    """To the first diagnostics: from `didOpen`, and from the start of the process."""
    started = time.perf_counter()
    with Wire(timeout=600) as wire:
        wire.initialize()
        sent = time.perf_counter()
        wire.open(URI, text)
        wire.diagnostics(URI, 1)
        return time.perf_counter() - sent, time.perf_counter() - started


def _typing(text):
    """A keystroke's 95th percentile, and the peak memory, after the findings have been looked for."""
    with Wire(timeout=600) as wire:
        wire.initialize()
        wire.open(URI, text)
        wire.diagnostics(URI, 1)
        time.sleep(1 + len(text) / 3e6)
        editor = Editor(wire, text)
        return p95([each for use in editor.uses for each in editor.there_and_back(*use, "", "Q")]), wire.megabytes()
