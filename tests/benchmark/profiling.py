"""`hlo-lsp cost --profile` on ever more events, to see that its time and memory grow in step with them."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.support.profile_files import SCAN, scan_on_cpu, write_trace, write_xplane


def _write(write, path, events):
    tracks = {}
    for run in range(events // sum(map(len, scan_on_cpu().values()))):
        for track, more in scan_on_cpu(at=1000 * run).items():
            tracks.setdefault(track, []).extend(more)
    write(path, tracks)


def _cost(module, profile):
    command = [sys.executable, "-m", "hlo_lsp", "cost", module, "--profile", profile]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB"


def growth():
    with tempfile.TemporaryDirectory() as folder:
        (module := Path(folder, "step.hlo")).write_text(SCAN)
        for write, name in (write_xplane, "a.xplane.pb"), (write_trace, "a.trace.json.gz"):
            for events in (10_000, 100_000, 1_000_000):
                # A child's peak memory starts at its parent's, so this process must stay small.
                with ProcessPoolExecutor(1) as process:
                    process.submit(_write, write, Path(folder, name), events).result()
                yield f"{name[1:]} of {events:,} events", _cost(module, Path(folder, name))
