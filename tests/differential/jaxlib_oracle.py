"""The second judge: the XLA in jaxlib, which is newer than TensorFlow's and decides where the two differ."""

import json
import subprocess
from pathlib import Path

from tests.differential.oracle import Answer, OracleUnavailable

WORKER = Path(__file__).with_name("jaxlib_worker.py")
_TOUCHSTONES = {
    "allow-mixed-precision": "a = f32[] parameter(0) b = bf16[] negate(a)",
    "allow-unbounded-dynamism": "a = f32[?] parameter(0)",
    "layout-sensitive": "a = f32[2] parameter(0) b = f32[3] bitcast(a)",
    "cpu": "a = f32[2]{0:E(32)} parameter(0)",
}
"""For each flag, instructions whose verdict it turns."""


class Jaxlib:
    """Is asked like `Oracle`."""

    def __init__(self, python):
        pipe, command = subprocess.PIPE, [python, "-P", WORKER]
        try:
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
        except OSError as error:
            raise OracleUnavailable(f"cannot run {python}: {error.strerror}") from error
        self.version = self._process.stdout.readline().strip()
        if not self.version:
            raise OracleUnavailable(
                f"the second judge needs jaxlib and nm; to see what fails, run {python} -P {WORKER}"
            )
        for flag, body in _TOUCHSTONES.items():
            if {self.ask(f"ENTRY e {{ {body} }}", flags).verdict for flags in ([], [flag])} != {"ok", "verify-error"}:
                raise OracleUnavailable(f"the offsets in {WORKER.name} do not fit jaxlib {self.version}: see {flag}")

    def ask(self, text, flags=()):
        print(json.dumps([text.encode(errors="replace").decode(), flags]), file=self._process.stdin, flush=True)
        return Answer(*json.loads(self._process.stdout.readline()))


class Judges:
    """Asks both, and counts the modules on which they differ."""

    def __init__(self, older, newer):
        self.older, self.newer, self.differences = older, newer, 0

    def ask(self, text, flags=()):
        answer = self.newer.ask(text, flags)
        self.differences += (answer.verdict == "ok") != (self.older.ask(text, flags).verdict == "ok")
        return answer

    def __str__(self):
        return f"jaxlib {self.newer.version} overruled TensorFlow on {self.differences} modules"
