"""Opening, closing and long use."""

import time

from tests.benchmark.editing import URI, opened, timed
from tests.support import generated
from tests.support.editing import SUBTRACT
from tests.support.wire import Wire, at


def opening(text):
    with Wire(timeout=600) as wire:
        wire.initialize()
        start = time.perf_counter()
        wire.open(URI, text)
        wire.diagnostics(URI, 1)
        yield "open, to complete diagnostics", time.perf_counter() - start
        yield "peak memory", f"{wire.megabytes():.0f} MB"
    with Wire(timeout=600) as wire:
        wire.initialize()
        wire.open("untitled:small", SUBTRACT)
        wire.open(URI, text)
        times = []
        while not any(message.get("params", {}).get("uri") == URI for message in wire.passed_over):
            times.append(timed(wire.request, "textDocument/hover", at("untitled:small", 5, 34)))
            time.sleep(0.01)
        yield "hover in another document meanwhile: first", times[0]
        yield "  median of the rest", sorted(times[1:])[len(times) // 2 - 1]
        yield "  slowest of the rest", max(times[1:])


def memory(text):
    with opened(text) as editor:
        wire = editor.wire
        yield "open", f"{wire.megabytes('VmRSS'):.0f} MB"
        for thousands in range(10):
            for number in range(500):
                editor.there_and_back(*editor.uses[number % 40], "", f"Q{thousands}_{number}")
            if thousands in (0, 9):
                yield f"after {thousands + 1},000 edits", f"{wire.megabytes('VmRSS'):.0f} MB"
        for round_ in range(3):
            wire.close(URI)
            time.sleep(1 + len(text) / 2e7)
            yield "closed" + " again" * bool(round_), f"{wire.megabytes('VmRSS'):.0f} MB"
            wire.open(URI, text)
            wire.diagnostics(URI, 1)


def many_opens():
    """Each module has names and shapes of its own, so that no cache can answer for it."""
    with Wire(timeout=600) as wire:
        wire.initialize()
        for number in range(1, 601):
            wire.open(URI, generated.model(0.2).replace("64", str(64 + number)).replace("layer_", f"layer{number}_"))
            wire.diagnostics(URI, 1)
            wire.close(URI)
            if number in (1, 60, 200, 400, 600):
                yield f"memory after {number} opens and closes", f"{wire.megabytes('VmRSS'):.0f} MB"
