"""A process beside the program, which copies its messages and witnesses the signals that its process group gets.

It lives until the last writer has closed the channel, which may be long after `run` has ended. It blocks every signal,
and imports nothing of hlo-lsp's so as to start quickly. Questions come on standard input, and answers go to standard
output.
"""

import ast
import os
import select
import signal
import sys
import termios
import threading
import time
from contextlib import suppress
from typing import Any

STDERR = 2
MOST_KEPT = 1 << 20
NO_CHANNEL = -1
FLUSH, FINISH = 254, 255
"""A question is one byte. Any other than these two asks whether the signal of that number has come."""

_MOST_BUFFERED = 1 << 17
"""This is more than a pseudo-terminal holds. A pipe of any size is emptied by one read."""
_SECONDS_BETWEEN_TARGETS = 0.05
"""A job scheduler signals the processes of a job one after another."""
_SECONDS_FOR_OTHER_READERS = 0.02


class Terminal:
    """Makes the real terminal and the program's pseudo-terminal act as one: in size, in modes, and for keys."""

    def __init__(self, pseudo: int, first_modes: list[Any]) -> None:
        self._pseudo = pseudo
        self._first_modes = self._modes = first_modes
        self._real_modes = termios.tcgetattr(STDERR)

    @property
    def is_taken(self) -> bool:
        """Tells whether a program has changed the modes, as a pager does before it reads keys."""
        return self._modes != self._first_modes

    def synchronize(self) -> None:
        with suppress(OSError, termios.error):
            if (size := termios.tcgetwinsize(STDERR)) != termios.tcgetwinsize(self._pseudo):
                termios.tcsetwinsize(self._pseudo, size)
                os.killpg(0, signal.SIGWINCH)  # The terminal's own signal came before the new size could be read.
            if (modes := termios.tcgetattr(self._pseudo)) != self._modes and _is_foreground():
                if not self.is_taken:
                    self._real_modes = termios.tcgetattr(STDERR)
                self._modes = modes
                translating = [modes[0], modes[1] | termios.OPOST, *modes[2:]]
                termios.tcsetattr(STDERR, termios.TCSANOW, translating if self.is_taken else self._real_modes)

    def wait_for_output(self) -> None:
        """Passes keys on meanwhile. It returns early, since nothing announces a change of modes."""
        if not (self.is_taken and _is_foreground()):
            select.select([self._pseudo], [], [], 0.1)
        elif select.select([self._pseudo, STDERR], [], [], 0.001)[0] == [STDERR]:
            time.sleep(_SECONDS_FOR_OTHER_READERS)  # Curses sets the modes of its output, but reads standard input.
            with suppress(OSError), open(os.ctermid(), "rb", buffering=0) as keyboard:
                os.set_blocking(keyboard.fileno(), False)
                os.write(self._pseudo, keyboard.read(1024) or b"")


class Copier:
    def __init__(self, channel: int, terminal: Terminal | None) -> None:
        self.tail = bytearray()
        self._channel, self._terminal = channel, terminal
        self._is_open = channel != NO_CHANNEL
        self._turn = threading.Lock()
        self._no_flush = threading.Event()
        self._no_flush.set()

    def copy_all(self) -> None:
        while self._is_open:
            if self._terminal:
                self._terminal.wait_for_output()
            else:
                select.select([self._channel], [], [])
            self._no_flush.wait()  # A lock is not fair, and a worker may write without a pause.
            with self._turn:
                self._copy_some()
        if self._channel != NO_CHANNEL:
            os.close(self._channel)  # If our reader has gone, the program now finds that its own has.

    def flush(self) -> None:
        """Copies all that has been written so far."""
        self._no_flush.clear()
        with self._turn:
            copied = 0
            while copied < _MOST_BUFFERED and (size := self._copy_some()):
                copied += size
        self._no_flush.set()

    def _copy_some(self) -> int:
        if not self._is_open:
            return 0
        has_output = select.select([self._channel], [], [], 0)[0]
        if self._terminal:
            self._terminal.synchronize()
        if not has_output:
            return 0
        try:
            chunk = os.read(self._channel, MOST_KEPT)
            self.tail += chunk
            del self.tail[:-MOST_KEPT]
            _write_all(chunk)
        except OSError:  # Our reader has gone; or the last writer of a terminal has, which is an error too.
            chunk = b""
        self._is_open = bool(chunk)
        return len(chunk)


def take_pending(number: int) -> bool:
    """Takes a blocked signal if it has come, and tells whether it had."""
    return number in signal.sigpending() and signal.sigwait([number]) == number


def _is_foreground() -> bool:
    with suppress(OSError):
        return os.tcgetpgrp(STDERR) == os.getpgrp()
    return False


def _write_all(chunk: bytes) -> None:
    while chunk:
        try:
            chunk = chunk[os.write(STDERR, chunk) :]
        except BlockingIOError:
            select.select([], [STDERR], [])


def _has_come(number: int) -> bool:
    if number not in signal.sigpending():
        time.sleep(_SECONDS_BETWEEN_TARGETS)
    return take_pending(number)


def _answer(copier: Copier, program: int) -> None:
    with suppress(OSError), open(0, "rb", buffering=0) as questions, open(1, "wb") as answers:
        while question := questions.read(1):
            if question[0] in (FLUSH, FINISH):
                copier.flush()
            if question[0] == FINISH:
                answers.write(bytes(copier.tail))
                return
            os.write(answers.fileno(), bytes([question[0] == FLUSH or _has_come(question[0])]))
        os.kill(program, signal.SIGKILL)  # That is the one fatal signal which `run` cannot pass on itself.


def _main(channel: int, program: int, first_modes: list[Any] | None) -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    copier = Copier(channel, Terminal(channel, first_modes) if first_modes else None)
    threading.Thread(target=copier.copy_all).start()
    _answer(copier, program)


if __name__ == "__main__":
    _main(*ast.literal_eval(sys.argv[1]))
