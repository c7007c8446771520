"""Runs a program as if the user had, and keeps the end of what it writes to standard error."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

_STDERR = 2
_MOST_KEPT = 1 << 20
_SECONDS_FOR_THE_REST = 2
"""A process that the program has left behind may hold its standard error open for ever."""

_FROM_KEYS = ("SIGINT", "SIGQUIT")
_RELAYED = (*_FROM_KEYS, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGWINCH")


def run_child(command: Sequence[str], environment: Mapping[str, str]) -> tuple[int, bytes]:
    """Its status, negative for a signal, and its last messages. Raises `OSError` where it cannot start."""
    ours, theirs = _channel()
    try:
        child = subprocess.Popen(command, env=environment, stderr=theirs, close_fds=False)
    except OSError:
        os.close(ours)
        raise
    finally:
        os.close(theirs)
    kept = bytearray()
    copier = threading.Thread(target=_copy, args=(ours, kept), daemon=True)
    with _signals_relayed(child, ours):
        copier.start()
        status = child.wait()
    copier.join(_SECONDS_FOR_THE_REST)
    return status, bytes(kept[-_MOST_KEPT:])


def _channel() -> tuple[int, int]:
    """A terminal where ours is one, since progress bars and colours ask for that."""
    if sys.platform != "win32" and os.isatty(_STDERR):
        import tty

        with suppress(OSError):
            ours, theirs = os.openpty()
            tty.setraw(theirs)  # The real terminal translates line ends.
            _pass_size_to(ours)
            return ours, theirs
    return os.pipe()


def _pass_size_to(channel: int) -> None:
    if sys.platform != "win32" and os.isatty(channel):
        import termios

        with suppress(termios.error):
            termios.tcsetwinsize(channel, termios.tcgetwinsize(_STDERR))


def _copy(channel: int, kept: bytearray) -> None:
    # A terminal ends with an error, not with an empty read.
    with suppress(OSError), open(channel, "rb", buffering=0) as source:
        while chunk := source.read(1 << 16):
            kept += chunk
            del kept[:-_MOST_KEPT]
            with suppress(OSError):  # The program goes on without a reader.
                while chunk:
                    chunk = chunk[os.write(_STDERR, chunk) :]


@contextmanager
def _signals_relayed(child: subprocess.Popen[bytes], channel: int) -> Iterator[None]:
    def relay(number: int, _: object) -> None:
        name = signal.Signals(number).name
        if name == "SIGWINCH":
            _pass_size_to(channel)
        if not (name in _FROM_KEYS and _gets_keys()):  # A second Ctrl-C would cut its clean-up short.
            child.send_signal(number)

    numbers = [getattr(signal, name) for name in _RELAYED if hasattr(signal, name)]
    earlier = {number: signal.signal(number, relay) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _gets_keys() -> bool:
    """Whether we are a terminal's foreground job. The terminal then signals the program too."""
    if sys.platform == "win32":
        return True
    with suppress(OSError), open(os.ctermid(), "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
