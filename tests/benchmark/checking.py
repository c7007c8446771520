"""`hlo-lsp check` from disk, and XLA on the same text."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from hlo_lsp.text.dump_names import dump_name
from tests.benchmark.editing import timed
from tests.differential.oracle import Oracle
from tests.support import generated


def _check(path):
    """Its seconds and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "hlo_lsp", "check", path], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def xla_seconds(oracle, text):
    answer = oracle.ask(text)
    return answer.parse_seconds + answer.verify_seconds


def one_file(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "module.hlo"
        path.write_text(text, "utf-8")
        seconds, megabytes = _check(path)
    yield "check, with start-up", seconds
    yield "peak memory", f"{megabytes:.0f} MB"


def start_up():
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "six.hlo").write_text(generated.chain(3))
        yield "check on six lines, best of ten", min(_check(path)[0] for _ in range(10))
    yield (
        'python -c "import lark"',
        min(timed(subprocess.run, [sys.executable, "-c", "import lark"]) for _ in range(10)),
    )


def xla(text):
    oracle = Oracle()
    yield "XLA's parse and verify, best of three", min(xla_seconds(oracle, text) for _ in range(3))


def folder(path, with_xla):
    dumps = [file for file in path.rglob("*.txt") if dump_name(file.name)]
    yield f"check on {len(dumps)} dumps, with start-up", _check(path)[0]
    if with_xla:
        oracle = Oracle()
        yield (
            "XLA's parse and verify, one after another",
            sum(xla_seconds(oracle, f.read_text("utf-8")) for f in dumps),
        )
