"""Shows on standard error how far long work has come, whatever the format of the results."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

_SECONDS_BETWEEN_LOG_LINES = 10
_BAR_WIDTH = 30


def _is_wanted() -> bool:
    return os.environ.get("TERM") != "dumb"


def can_redraw() -> bool:
    return _is_wanted() and sys.stderr.isatty()


class ProgressLog:
    """Prints a line only now and then, for a reader that keeps every line."""

    def __init__(self) -> None:
        self._last_logged = time.monotonic()

    def offer(self, text: str) -> None:
        if _is_wanted() and time.monotonic() - self._last_logged > _SECONDS_BETWEEN_LOG_LINES:
            self._last_logged = time.monotonic()
            print(text, file=sys.stderr, flush=True)


class ProgressLine:
    """A terminal gets one line, with a bar if the work is long. A log gets a new line now and then."""

    def __init__(self, verb: str, total: int, *, is_long: bool) -> None:
        self._verb, self._total, self._is_long = verb, total, is_long
        self._is_drawn = total > 1 and can_redraw()
        self._log = ProgressLog()

    @contextmanager
    def at(self, done: int) -> Iterator[None]:
        """Shows the progress while the block runs, and then wipes the line, so that results never mix with it."""
        text = f"{self._verb} file {done + 1} of {self._total}"
        if not self._is_drawn:
            self._log.offer(text)
            yield
            return
        if self._is_long:
            text = f"{_bar(_BAR_WIDTH * done // self._total)} {text}"
        print(f"\r{text}", end="", file=sys.stderr, flush=True)
        try:
            yield
        finally:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


@cache
def _bar(filled: int) -> str:
    from rich.console import Console
    from rich.progress_bar import ProgressBar

    console = Console(stderr=True)
    with console.capture() as drawn:
        console.print(ProgressBar(_BAR_WIDTH, filled, _BAR_WIDTH), end="")
    return drawn.get()
