"""`hlo-lsp check` on vast and hostile input, with 2 GB of address space and 30 s for each."""

import gzip
import resource
import statistics
import subprocess
import sys
import time

from tests.benchmark.editing import opened
from tests.support import generated
from tests.support.generated import entry

PASSES, ERRORS, REFUSED = 0, 1, 2
_ADDRESS_SPACE = 2_000_000 * 1024


def _cases():
    yield "a literal of 3,000,000 elements", generated.big_literal(3_000_000), PASSES
    yield "a chain of 200,000 instructions", generated.chain(200_000), PASSES
    yield "10,000 computations that each call the next", generated.call_chain(10_000), PASSES
    yield "a BOM and CRLF", "\ufeff" + generated.chain(10).replace("\n", "\r\n"), PASSES
    yield "a module of 20,000 instructions on one line", generated.chain(20_000).replace("\n", " "), PASSES
    yield "tuples nested 100,000 deep", entry(f"a = {'(' * 100_000}f32[]{')' * 100_000} parameter(0)"), ERRORS
    yield "a dimension of 5,000 digits", entry(f"a = f32[{'9' * 5000}] parameter(0)"), ERRORS
    yield "50,000 unclosed comments", entry(*["/* open"] * 50_000), ERRORS
    yield "  on one line", entry("/* " * 50_000), ERRORS
    yield "  one in each instruction", entry(*(f"a{n} = f32[] /* constant(0)" for n in range(50_000))), ERRORS
    yield (
        "2 tiles over an iota of 10^18",
        entry(f"a = f32[2] parameter(0), sharding={{devices=[2]<=[{10**18}]}}"),
        ERRORS,
    )
    yield "a gzip file", gzip.compress(generated.chain(1000).encode()), REFUSED
    yield "a binary proto", b"\n\x05jit_f\x12\x04main\x1a\xc8\x01\x00", REFUSED


def measure():
    for label, content, expected in _cases():
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-m", "hlo_lsp", "check", "-"],
            input=content if isinstance(content, bytes) else content.encode(),
            capture_output=True,
            timeout=30,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (_ADDRESS_SPACE, _ADDRESS_SPACE)),
        )
        output = done.stdout + done.stderr
        assert done.returncode == expected and b"Traceback" not in output and b"internal-error" not in output, output[
            :2000
        ]
        yield label, time.perf_counter() - start
    text = generated.big_literal(1_000_000)
    with opened(text) as editor:
        column = editor.lines[2].index(", ", len(text) // 2) + 2
        times = [time for _ in range(3) for time in editor.there_and_back(2, column, "", "1")]
        yield f"typing in a constant's line of {len(text) / 1e6:.0f} MB", statistics.median(times)
