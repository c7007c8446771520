"""The ways to install work outside the checkout."""

import os
import pty
import subprocess
import sys
import zipfile

import pytest

from tests.support.dump_folders import write_dumps
from tests.support.editing import SUBTRACT
from tests.support.paths import ROOT


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_every_command(tmp_path, source):
    def run(*command, **options):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)

    run(sys.executable, "-m", "venv", "env", check=True)
    pip, requirement = tmp_path / "env/bin/pip", f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(pip, "wheel", "--no-deps", ROOT, check=True)
        [requirement] = tmp_path.glob("*.whl")
    run(pip, "install", requirement, check=True)
    done = run(tmp_path / "env/bin/hlo-lsp", "check", "-", input=SUBTRACT)
    assert done.returncode == 1
    assert ":6:39: error[operand-type-mismatch]" in done.stdout

    # In a clone, the checkout's own package hides the installed one.
    script = "import hlo_lsp; print(len(hlo_lsp.read('examples/subtract.hlo').errors))"
    assert subprocess.check_output([tmp_path / "env/bin/python", "-c", script], cwd=ROOT, text=True) == "1\n"

    (tmp_path / "dumps").mkdir()
    write_dumps(tmp_path / "dumps")
    example = ROOT / "examples/neighbours.hlo"
    for expected, *arguments in [
        ("large-temporary", "explain", example),
        ("64.08 GiB", "memory", example),
        ("FLOPs", "cost", example),
        ("No difference", "diff", example, example),
        ("HloModule", "format", example),
        ("GiB", "sizes", example),
        ("digraph", "graph", "-", ":6"),
        ("subtract(", "extract", "-", ":6"),
        ("algsimp", "passes", "dumps", "--changes"),
        ("", "serve"),
    ]:
        done = run(tmp_path / "env/bin/hlo-lsp", *arguments, input="" if arguments == ["serve"] else SUBTRACT)
        assert done.returncode == 0 and expected in done.stdout, (arguments, done.stdout, done.stderr)


def test_the_extension_brings_all_that_the_server_imports(tmp_path):
    with zipfile.ZipFile(ROOT / "editors/vscode/hlo-lsp.vsix") as vsix:
        vsix.extractall(tmp_path)
    (tmp_path / "notes.md").write_text(f"```\n{SUBTRACT}```\n")
    bare = [sys.executable, "-I", "-S", tmp_path / "extension/dist/server/main.py"]
    assert subprocess.run([*bare, "serve"], input="").returncode == 0
    done = subprocess.run([*bare, "check", "--format=json", tmp_path / "notes.md"], capture_output=True, text=True)
    assert "operand-type-mismatch" in done.stdout, done.stderr
    for command, expected in (("explain", "large-temporary"), ("memory", "64.08 GiB")):
        # Run and Explain prints to a terminal, which needs more libraries than a pipe.
        screen, terminal = pty.openpty()
        subprocess.run([*bare, command, ROOT / "examples/neighbours.hlo"], stdout=terminal, cwd=tmp_path, check=True)
        assert expected in os.read(screen, 1 << 16).decode()
