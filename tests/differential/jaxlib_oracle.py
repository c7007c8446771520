"""The second judge: the XLA in jaxlib, which is newer than TensorFlow's and decides where the two differ."""

import json
import subprocess
from pathlib import Path

from tests.differential.oracle import Answer, OracleUnavailable

WORKER = Path(__file__).with_name("jaxlib_worker.py")
FLAGS = ("cpu", "allow-mixed-precision")
"""The only mode in which jaxlib's verifier can be reached."""


class Jaxlib:
    def __init__(self, python):
        self._python = python
        self._start()

    def _start(self):
        pipe, command = subprocess.PIPE, [self._python, "-P", WORKER]
        try:
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
        except OSError as error:
            raise OracleUnavailable(f"cannot run {self._python}: {error.strerror}") from error
        self.version = self._process.stdout.readline().strip()
        if not self.version:
            raise OracleUnavailable(f"{self._python} needs jax 0.12.1 or newer")

    def ask(self, step, text):
        """The step is parse or verify. XLA aborts on some modules, and is then started again."""
        print(json.dumps([step, text]), file=self._process.stdin, flush=True)
        if reply := self._process.stdout.readline():
            return Answer(*json.loads(reply))
        self._process.communicate()
        self._start()
        return Answer("crash", "")


def decide(case, oracle, jaxlib):
    """The case to score, and XLA's answer on it.

    TensorFlow's answer stands unless jaxlib's differs on the same text in the same mode. Then that text is scored.
    """
    answer = oracle.ask(case.text, case.flags)
    if jaxlib is None:
        return case, answer
    parsed = jaxlib.ask("parse", case.text)
    if parsed.verdict != "ok":
        return case, parsed
    wrapped = case._replace(text=parsed.message, flags=FLAGS)
    newer, older = jaxlib.ask("verify", wrapped.text), oracle.ask(wrapped.text, FLAGS)
    is_judged = newer.verdict in ("ok", "verify-error")
    differs = answer.verdict == "parse-error" or (newer.verdict == "ok") != (older.verdict == "ok")
    return (wrapped, newer) if is_judged and differs else (case, answer)
