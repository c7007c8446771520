"""Compiles a wide spread of JAX programs, dumps every pass, and checks every dump."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from hlo_lsp.codes import Severity
from hlo_lsp.document.document import Document

PROGRAMS = Path(__file__).with_name("jax_programs.py")
PARTITIONERS = {"shardy": "true", "gspmd": "false"}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential.jax_dumps", description=__doc__)
    parser.add_argument("--jax", default=sys.executable, metavar="PYTHON", help="a Python that has jax")
    parser.add_argument("--partitioner", choices=PARTITIONERS, default="shardy")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the dumps here, and leave them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        try:
            all_compiled = dump(arguments.jax, folder, arguments.partitioner)
        except OSError as error:
            parser.exit(2, f"cannot run {arguments.jax}: {error.strerror}\n")
        checked, faults = check(folder)
    if not checked:
        parser.exit(2, f"nothing was dumped; does {arguments.jax} have jax? Name another Python with --jax\n")
    print(f"{checked} dumps, {faults} errors and warnings")
    return 1 if faults else 0 if all_compiled else 2


def dump(python, folder, partitioner):
    flags = f"--xla_force_host_platform_device_count=4 --xla_dump_to={folder} --xla_dump_hlo_pass_re=.*"
    settings = {
        "XLA_FLAGS": flags,
        "JAX_PLATFORMS": "cpu",
        "TF_CPP_MIN_LOG_LEVEL": "2",
        "JAX_USE_SHARDY_PARTITIONER": PARTITIONERS[partitioner],
    }
    return subprocess.run([python, "-P", PROGRAMS], env=os.environ | settings).returncode == 0


def check(folder):
    """Warnings count too: in a dump, what hlo-lsp does not know is only a warning. Prints the first of each code."""
    checked, faults = 0, Counter()
    for path in sorted(folder.glob("*.txt")):
        text = path.read_text("utf-8")
        if not text.startswith("HloModule"):
            continue
        checked += 1
        for found in Document(text, str(path)).diagnostics():
            if found.severity in (Severity.ERROR, Severity.WARNING):
                faults[found.code] += 1
                if faults[found.code] == 1:
                    line = found.range.start.line
                    print(f"{path.name}:{line + 1}: {found.severity}[{found.code}]: {found.message}")
                    print(text.split("\n")[line][:300])
    return checked, faults.total()


if __name__ == "__main__":
    sys.exit(main())
