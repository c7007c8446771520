"""XLA's own verdict on HLO text.

The first use installs the tensorflow-cpu wheel under ~/.cache/xla-oracle and compiles oracle.cc against it
(Linux on x86-64, g++, about a minute).
"""

import argparse
import hashlib
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

TENSORFLOW = "2.22.0"
FLAGS = ("layout-sensitive", "allow-mixed-precision", "allow-unbounded-dynamism", "cpu", "gpu")
QUESTIONS = ("print", "fingerprint", "cost", "memory", "schedule")
"""Flags that choose the message for a valid module. `memory` needs a schedule, which `schedule` has XLA make first."""
SOURCE = Path(__file__).with_name("oracle.cc")
CACHE = Path.home() / ".cache" / "xla-oracle" / TENSORFLOW
EXTERNAL_HEADERS = (
    "highwayhash",
    "farmhash_archive/src",
    "llvm-project/llvm/include",
    "llvm-project/mlir/include",
    "com_googlesource_code_re2",
)


class OracleUnavailable(Exception):
    pass


class Answer(NamedTuple):
    verdict: str
    """ok, parse-error, verify-error, analysis-error or crash."""
    message: str
    """XLA's first error; or for a valid module, the answer to one of the `QUESTIONS`."""
    parse_seconds: float = 0
    verify_seconds: float = 0


def build():
    """The oracle's executable, built if this version of the source has none."""
    binary = CACHE / f"oracle-{hashlib.sha256(SOURCE.read_bytes()).hexdigest()[:12]}"
    if binary.exists():
        return binary
    print("building the XLA oracle...", file=sys.stderr)
    wheel = CACHE / "tensorflow"
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile", "--target", CACHE]
    includes = [wheel / "include", *(wheel / "include/external" / name for name in EXTERNAL_HEADERS)]
    compiler = ["g++", "-std=c++17", "-O1", "-DNDEBUG", "-w", *(f"-I{path}" for path in includes)]
    libraries = [f"-L{wheel}", "-l:libtensorflow_cc.so.2", "-l:libtensorflow_framework.so.2", f"-Wl,-rpath,{wheel}"]
    try:
        if not wheel.exists():
            subprocess.run([*install, f"tensorflow-cpu=={TENSORFLOW}"], check=True)
        subprocess.run([*compiler, SOURCE, "-o", binary, *libraries], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise OracleUnavailable(f"the oracle needs Linux on x86-64, pip and g++: {error}") from error
    return binary


class Oracle:
    """One long-lived XLA process: `Oracle().ask(text, ["layout-sensitive"]).verdict`."""

    def __init__(self):
        pipe = subprocess.PIPE
        self._process = subprocess.Popen([build()], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)

    def ask(self, text, flags=()):
        data = text.encode(errors="replace")
        self._process.stdin.write(f"{len(data)} {' '.join(flags)}\n".encode() + data)
        self._process.stdin.flush()
        verdict, parse, verify, size = self._process.stdout.readline().split()
        message = self._process.stdout.read(int(size)).decode(errors="replace")
        return Answer(verdict.decode(), message, float(parse), float(verify))


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential.oracle", description=__doc__)
    parser.add_argument("--flag", action="append", default=[], choices=FLAGS + QUESTIONS)
    parser.add_argument("files", nargs="+", type=argparse.FileType(encoding="utf-8"), help="- reads standard input")
    arguments = parser.parse_args()
    try:
        oracle = Oracle()
    except OracleUnavailable as error:
        parser.exit(2, f"{error}\n")
    for file in arguments.files:
        answer = oracle.ask(file.read(), arguments.flag)
        print(
            f"{file.name}: {answer.verdict} (parse {answer.parse_seconds:.3f} s, verify {answer.verify_seconds:.3f} s)"
        )
        if answer.message:
            print(answer.message)


if __name__ == "__main__":
    main()
