"""`explain` beside `check`, on one module and on a folder of many."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import generated
from tests.support.runs import eager, function, write_run

_MODULES = 200
_MODULES_OF_A_RUN, _RECOMPILED = 3000, 500
_COUNTING = """
import sys
from hlo_lsp.cli.main import main
from hlo_lsp.document.document import Document
parsed, parse = [], Document.__init__
Document.__init__ = lambda *arguments: parsed.append(parse(*arguments))
main(sys.argv[1:])
print(len(parsed))
"""


def _seconds(*arguments):
    """Returns the least processor time of three tries."""

    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def once():
        before = spent()
        subprocess.run([sys.executable, "-m", "hlo_lsp", *arguments], capture_output=True, check=True)
        return spent() - before

    return min(once() for _ in range(3))


def beside_check(text):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "module.hlo")).write_text(text, "utf-8")
        check, explain = _seconds("check", path), _seconds("explain", path)
    yield "explain", f"{explain * 1000:.0f} ms, {explain / check:.2f} times check"


def in_a_folder():
    with tempfile.TemporaryDirectory() as folder:
        for number in range(_MODULES):
            path = Path(folder, f"module_{number:04}.jit_f{number}.cpu_after_optimizations.txt")
            path.write_text(generated.model(1) if number == _MODULES // 2 else generated.chain(100 + number), "utf-8")
        yield f"explain of {_MODULES} modules, one of them of 1 MB", _seconds("explain", folder)
        yield (
            "explain of that one",
            _seconds("explain", max(Path(folder).iterdir(), key=lambda path: path.stat().st_size)),
        )
        yield "modules parsed", _parsed(folder)
    with tempfile.TemporaryDirectory() as folder:
        write_long_run(Path(folder))
        yield (
            f"explain of {_MODULES_OF_A_RUN} modules, {_RECOMPILED} of them of one function",
            _seconds("explain", folder),
        )
        yield "modules parsed", _parsed(folder)


def write_long_run(folder):
    lengths = range(1, _MODULES_OF_A_RUN + 1)
    texts = [(function if length <= _RECOMPILED else eager)(shape=f"f32[{length}]") for length in lengths]
    write_run(folder, texts, sizes=[[4 * length] * 2 for length in lengths])


def _parsed(folder):
    counted = subprocess.run([sys.executable, "-c", _COUNTING, "explain", folder], capture_output=True, text=True)
    return counted.stdout.split()[-1]
