import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import generated
from tests.support.editing import SUBTRACT
from tests.support.paths import ROOT


@pytest.mark.parametrize("megabytes", [0, 100])
def test_diagnostic_hover_definition_and_mending(tmp_path, megabytes):
    header, entry = SUBTRACT.split("\n", 1)
    above = generated.model(megabytes).replace("ENTRY ", "") if megabytes else header + "\n"
    path = tmp_path / "subtract.hlo"
    path.write_text(above + entry)
    line = above.count("\n") + 5
    script = Path(__file__).with_name("session.lua")
    command = [
        "nvim",
        "--headless",
        "--clean",
        "-n",
        "-l",
        script,
        path,
        str(line),
        sys.executable,
        "-m",
        "hlo_lsp",
        "serve",
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("suffix", "text", "kind"), [("", SUBTRACT, "hlo"), ("-live-range", "HloLiveRange", "text")])
def test_the_manuals_lines_take_a_dump_but_no_report(tmp_path, suffix, text, kind):
    manual = (ROOT / "docs" / "editors.md").read_text()
    (tmp_path / "init.lua").write_text(manual.split("```lua")[1].split("```")[0])
    (path := tmp_path / f"module_0001.f.cpu_after_optimizations{suffix}.txt").write_text(text)
    command = ["nvim", "--headless", "-n", "-u", tmp_path / "init.lua", path, "+lua io.write(vim.bo.filetype)", "+q"]
    assert subprocess.run(command, capture_output=True, text=True, timeout=60).stdout == kind
