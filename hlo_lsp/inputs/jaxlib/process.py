"""The child process that has jaxlib. XLA aborts on some input, and its jaxlib may belong to another Python."""

import json
import math
import os
import re
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from hlo_lsp.cancellation import checkpoint
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.jaxlib import child
from hlo_lsp.text.wording import shorten

if TYPE_CHECKING:
    from subprocess import Popen

VARIABLE = "HLO_LSP_JAX_PYTHON"
_LEAST_JAXLIB = "0.10.2"
_REMEDY = f"name a Python that has it in {VARIABLE} or the editor's setting hlo.jaxPython"
_IN_AN_ENVIRONMENT = ("bin/python", "Scripts/python.exe", "python.exe")
_SECONDS_BETWEEN_LOOKS = 0.005
_LONGEST_COMPLAINT = 600
_FATAL = re.compile(r"(?m)^(?:(?:F\d{4} |[\d\- :.]+: F )[^\]\n]*\] |(?=LLVM ERROR))(.*)")


class Complaint(Exception):
    """XLA did not do a task. The message is XLA's own."""


class Crash(Complaint):
    """The child ended during a task."""

    def __init__(self, status: int, log: str) -> None:
        self.status = status
        fatal = _FATAL.search(log)
        self.last_words = fatal[1] if fatal else "" if status < 0 else one_line(log[-_LONGEST_COMPLAINT:])
        super().__init__(f"the process {ending(status)}: {self.last_words or 'it gave no reason'}")


def ending(status: int) -> str:
    """Returns the words for how a process ended, to follow its name. A negative status is a signal."""
    if status >= 0:
        return f"ended with code {status}"
    with suppress(ValueError):
        return f"was stopped by {signal.Signals(-status).name}"
    return f"was stopped by signal {-status}"


def one_line(message: object) -> str:
    return shorten(" ".join(str(message).split()), _LONGEST_COMPLAINT)


class Jaxlib:
    """One child does many tasks. It starts when it is needed, and so again after a crash."""

    def __init__(self, purpose: str, settings: Settings | None, environment: Mapping[str, str]) -> None:
        """`purpose` starts a message, as in "converting step.mlir needs jaxlib"."""
        self._purpose, self._environment = purpose, environment
        self._python = (settings and settings.jax_python) or os.environ.get(VARIABLE) or sys.executable
        self._process: Popen[bytes] | None = None

    def __enter__(self) -> Self:
        # In a folder of its own, nothing is imported from the user's, and no core dump is left there.
        self._folder = Path(tempfile.mkdtemp(prefix="hlo-lsp-"))
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        shutil.rmtree(self._folder, ignore_errors=True)

    def do(self, task: child.Task, data: bytes, *options: str, deadline: float = math.inf) -> bytes:
        """Returns the task's result. Raises `Complaint`, or `TimeoutError` at the deadline, by `time.monotonic`."""
        process = self._process = self._process or self._start()
        (self._folder / child.INPUT).write_bytes(data)
        log, result, complaint = (self._folder / name for name in ("log", child.RESULT, child.COMPLAINT))
        earlier_log = log.stat().st_size
        try:
            with suppress(OSError):  # The child has ended, which the loop finds out.
                assert process.stdin
                process.stdin.write(json.dumps([task.__name__, *options]).encode() + b"\n")
            while not (result.exists() or complaint.exists()):
                if (status := process.poll()) is not None:
                    raise self._why_ended(status, log.read_bytes()[earlier_log:].decode(errors="replace"))
                if time.monotonic() > deadline:
                    raise TimeoutError
                checkpoint()
                time.sleep(_SECONDS_BETWEEN_LOOKS)
        except BaseException:
            self._stop()
            raise
        try:
            if complaint.exists():
                raise Complaint(complaint.read_bytes().decode(errors="replace"))
            return result.read_bytes()
        finally:
            self._drop_answers()

    def _start(self) -> "Popen[bytes]":
        import subprocess  # A command on HLO text starts sooner without it.

        if not (program := _program(self._python)):
            raise NoAnswer(f"{self._purpose} needs jaxlib, but there is no program {self._python}; {_REMEDY}")
        self._drop_answers()
        with (self._folder / "log").open("wb") as log:
            try:
                return subprocess.Popen(
                    [os.path.abspath(program), os.path.abspath(child.__file__)],
                    bufsize=0,
                    cwd=self._folder,
                    env=self._environment,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                )
            except OSError as error:
                reason = f"{self._python} cannot be run: {error.strerror}"
                raise NoAnswer(f"{self._purpose} needs jaxlib, but {reason}") from error

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with process:
                process.kill()

    def _drop_answers(self) -> None:
        for name in (child.RESULT, child.COMPLAINT):
            (self._folder / name).unlink(missing_ok=True)

    def _why_ended(self, status: int, log: str) -> Exception:
        needs, python = f"{self._purpose} needs jaxlib", self._python
        if status == child.NO_JAXLIB:
            return NoAnswer(f"{needs}, which {python} lacks: pip install jaxlib, or {_REMEDY}")
        if status == child.OTHER_JAXLIB:
            reason = one_line(log.rstrip().rpartition("\n")[2])
            return NoAnswer(f"{needs} {_LEAST_JAXLIB} or later, and that of {python} does not serve: {reason}")
        return Crash(status, log)


def _program(python: str) -> str | None:
    """Returns the interpreter that a command's name, a path or an environment's folder stands for."""
    path = os.path.expanduser(python)
    programs = (path, *(os.path.join(path, inner) for inner in _IN_AN_ENVIRONMENT))
    return next(filter(None, map(shutil.which, programs)), None)
