"""What `child` does, for a system without process groups and pseudo-terminals."""

import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

_MOST_KEPT = 1 << 20


def run_child(command: Sequence[str], environment: Mapping[str, str]) -> tuple[int, bytes]:
    """Returns the program's status and its last messages, once the last writer has closed its standard error."""
    tail = b""
    earlier_handler = signal.signal(signal.SIGINT, lambda *_: None)  # The console tells the program itself.
    try:
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, bufsize=0) as program:
            while program.stderr and (chunk := program.stderr.read(_MOST_KEPT)):
                tail = (tail + chunk)[-_MOST_KEPT:]
                with suppress(OSError):
                    sys.stderr.buffer.write(chunk)
                    sys.stderr.buffer.flush()
    finally:
        signal.signal(signal.SIGINT, earlier_handler)
    return program.returncode, tail


def die_of(number: int) -> None:
    """Returns at once, since an exit code is all that a parent can see here."""
