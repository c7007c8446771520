"""Memory, cost and diff, beside the time that it takes to open a module."""

import re
import time
from concurrent.futures import ProcessPoolExecutor

import hlo_lsp
from hlo_lsp.document import collector
from tests.benchmark.editing import URI, opened, p95, timed
from tests.support import generated
from tests.support.editing import SUBTRACT


def _open_and_analyse(analysis, texts):
    """The time for each, up to the report's text."""
    str(analysis(*(hlo_lsp.parse(SUBTRACT) for _ in texts)))  # For the imports.
    with collector.paused():
        start = time.perf_counter()
        modules = [hlo_lsp.parse(text) for text in texts]
        return time.perf_counter() - start, timed(lambda: str(analysis(*modules)))


def _beside_opening(analysis, *texts):
    """The best of three, each in a new process, since the parser remembers what it has read."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as processes:
        times = [processes.submit(_open_and_analyse, analysis, texts).result() for _ in range(3)]
    opening, own = map(min, zip(*times, strict=True))
    return f"{own * 1000:.0f} ms, {own / opening:.2f} of opening"


def in_process(text):
    yield "memory", _beside_opening(hlo_lsp.memory, text)
    yield "cost", _beside_opening(hlo_lsp.cost, text)
    edited = "\n".join(
        line if n % 499 else line.replace(" multiply(", " add(") for n, line in enumerate(text.split("\n"))
    )
    yield (
        "diff, with all names changed and some opcodes",
        _beside_opening(hlo_lsp.diff, text, re.sub("%", "%x", edited)),
    )


def lookalikes():
    for count in (3000, 30_000):
        texts = [generated.chain(count), generated.chain(count + 2).replace("negate(v7)", "abs(v7)")]
        yield f"diff of two chains of {count:,} like instructions", _beside_opening(hlo_lsp.diff, *texts)


def with_lenses(text):
    """An editor asks for lenses after each edit. The second pause lets the counting begin."""
    with opened(text) as editor:
        for label, asks, pause in [
            ("without lenses", False, 0.4),
            ("with lenses", True, 0.1),
            ("while they are counted", True, 0.4),
        ]:
            times = []
            for line, column in editor.uses[:15]:
                for new, end in (("Q", column), ("", column + 1)):
                    if asks:
                        editor.wire.ask("textDocument/codeLens", {"textDocument": {"uri": URI}})
                    time.sleep(pause)
                    times.append(timed(editor.replace, new, (line, column), (line, end)))
            yield f"keystroke {label}, 95th percentile", p95(times)
