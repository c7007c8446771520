"""LSP's framing over standard input and output."""

import logging
import os
import threading
from collections.abc import Iterator
from typing import BinaryIO

log = logging.getLogger(__name__)


class Output:
    """Any thread may write a message."""

    def __init__(self) -> None:
        self._stream = os.fdopen(os.dup(1), "wb")
        self._lock = threading.Lock()
        os.dup2(2, 1)  # A plug-in's stray print() would otherwise corrupt the stream.

    def write(self, data: bytes) -> None:
        with self._lock:
            try:
                self._stream.write(data)
                self._stream.flush()
            except OSError as error:  # Nobody can hear the server any more.
                if not isinstance(error, BrokenPipeError):
                    log.error("cannot write the output: %s", error.strerror)
                os._exit(1)

    def close(self) -> None:
        with self._lock:
            self._stream.close()


def frames(stream: BinaryIO) -> Iterator[bytes]:
    """The body of each message. After a wrong length, reading picks up again at the next header."""
    length = None
    for line in stream:
        _, is_length, digits = line.lower().rpartition(b"content-length:")
        if is_length:
            length = int(digits) if digits.strip().isdigit() and len(digits) < 14 else None
        elif length is not None and not line.strip():
            yield stream.read(length)
            length = None
