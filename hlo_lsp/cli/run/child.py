"""Runs a program as if the user had, and keeps the end of what it writes to standard error."""

import os
import resource
import signal
import stat
import subprocess
import sys
import termios
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import Any

from hlo_lsp.cli.run import relay
from hlo_lsp.cli.run.relay import FINISH, FLUSH, MOST_KEPT, NO_CHANNEL, STDERR, take_pending

_STDOUT = 1
_AWAITED = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, signal.SIGTTIN, signal.SIGTTOU, signal.SIGPIPE}


def run_child(command: Sequence[str], environment: Mapping[str, str]) -> tuple[int, bytes]:
    """Returns the status, negative for a signal, and the last messages. Raises `OSError` if it cannot start."""
    with ExitStack() as stack:
        if log := _log_file():
            stack.enter_context(log).seek(0, os.SEEK_END)
        with _signals_held() as earlier_mask:
            program, witness = _start(command, environment, earlier_mask, needs_channel=not log)
            program.returncode = _wait(program.pid, witness)
        tail = witness.finish()
        return program.returncode, _added_to(log) if log else tail


def die_of(number: int) -> None:
    """Ends this process by that signal, from which a shell learns that it should stop its loop or script."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Our core would replace the program's.
    with suppress(OSError):  # SIGKILL has no handler to take away.
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    signal.raise_signal(number)


class _Relay:
    """Starts the process of `relay.py`, and puts questions to it."""

    def __init__(self, channel: int, program: int, modes: list[Any] | None, command: Sequence[str]) -> None:
        # Its command line has the program's words and none of ours. So whoever picks processes by name, as `pkill -f`
        # does, signals the witness just when they signal the program.
        script = Path(relay.__file__)
        self._process = subprocess.Popen(
            [os.path.realpath(sys.executable), "-I", "-S", script.name, repr((channel, program, modes)), *command],
            cwd=script.parent,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=STDERR,
            pass_fds=[] if channel == NO_CHANNEL else [channel],
        )

    def has_witnessed(self, number: int) -> bool:
        return self._ask(number, 1) == b"\1"

    def flush(self) -> None:
        self._ask(FLUSH, 1)

    def finish(self) -> bytes:
        """Returns the last messages, once all that the program wrote has been passed on."""
        return self._ask(FINISH, -1)

    def _ask(self, question: int, answer_size: int) -> bytes:
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):  # Someone has killed it.
            self._process.stdin.write(bytes([question]))
        return self._process.stdout.read(answer_size)


def _log_file() -> BufferedReader | None:
    """Opens standard error for reading, where it is a regular file that allows it."""
    with suppress(OSError):
        if stat.S_ISREG(os.fstat(STDERR).st_mode):
            return open(f"/dev/fd/{STDERR}", "rb")
    return None


def _added_to(log: BufferedReader) -> bytes:
    start, end = log.tell(), log.seek(0, os.SEEK_END)
    log.seek(max(start if start <= end else 0, end - MOST_KEPT))
    return log.read(MOST_KEPT)


@contextmanager
def _signals_held() -> Iterator[set[int]]:
    """Blocks signals for `sigwait`, and yields the earlier mask. What is ignored stays so for the program."""
    earlier_handler = signal.signal(signal.SIGCHLD, lambda *_: None)  # Some systems drop it without a handler.
    earlier_mask = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    try:
        yield set(earlier_mask)
    finally:
        for number in signal.sigpending():  # These were meant for the program.
            take_pending(number)
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier_mask)
        signal.signal(signal.SIGCHLD, earlier_handler)


def _start(
    command: Sequence[str], environment: Mapping[str, str], mask: set[int], needs_channel: bool
) -> tuple[subprocess.Popen[bytes], _Relay]:
    with ExitStack() as stack:
        ours, theirs, modes = _channel() if needs_channel else (NO_CHANNEL, None, None)
        if theirs is not None:
            stack.callback(os.close, ours)
            stack.callback(os.close, theirs)
        program = subprocess.Popen(
            command,
            env=environment,
            stdout=theirs if _streams_are_one() else None,
            stderr=theirs,
            close_fds=False,
            preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_SETMASK, mask),
        )
        try:
            return program, _Relay(ours, program.pid, modes, command)
        except OSError:
            program.kill()
            raise


def _streams_are_one() -> bool:
    """Tells whether output and errors have one reader, for whom only one channel can keep their order."""
    return os.path.sameopenfile(_STDOUT, STDERR) and not os.path.samestat(os.fstat(STDERR), os.stat(os.devnull))


def _channel() -> tuple[int, int, list[Any] | None]:
    """Returns both ends of a pipe; or, since progress bars and colours ask for one, of a terminal, with its modes."""
    with suppress(OSError, termios.error):
        modes = termios.tcgetattr(STDERR)
        modes[1] &= ~termios.OPOST  # The real terminal translates line ends.
        ours, theirs = os.openpty()
        termios.tcsetattr(theirs, termios.TCSANOW, modes)
        termios.tcsetwinsize(theirs, termios.tcgetwinsize(STDERR))
        return ours, theirs, termios.tcgetattr(theirs)
    return *os.pipe(), None


def _wait(program: int, witness: _Relay) -> int:
    """Returns the program's status. Until then it passes signals on, and stops when Ctrl-Z has stopped the program."""
    is_stopped = should_stop = False
    while True:
        if (number := signal.sigwait(_AWAITED)) != signal.SIGCHLD:
            _pass_on(number, program, witness)
            should_stop = number == signal.SIGTSTP or (should_stop and number != signal.SIGCONT)
        changed, status = os.waitpid(program, os.WNOHANG | os.WUNTRACED | os.WCONTINUED)
        if changed and (os.WIFEXITED(status) or os.WIFSIGNALED(status)):
            return os.waitstatus_to_exitcode(status)
        is_stopped = os.WIFSTOPPED(status) if changed else is_stopped
        if is_stopped and should_stop:
            _stop(witness)
            should_stop = False


def _pass_on(number: int, program: int, witness: _Relay) -> None:
    """Signals the program, unless the signal went to a whole process group with the program in it."""
    with suppress(OSError):
        if witness.has_witnessed(number):
            take_pending(number)  # The witness counts two in quick succession as one.
            if os.getpgid(program) == os.getpgrp():
                return
        os.kill(program, number)


def _stop(witness: _Relay) -> None:
    if os.isatty(STDERR):  # The shell's prompt has to come last. The reader of a pipe may have been stopped too.
        witness.flush()
    signal.raise_signal(signal.SIGTSTP)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTSTP])
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTSTP])
