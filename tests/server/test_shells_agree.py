"""The command line, the server and the Python API give the same answer to the same question."""

import json
import shutil

import pytest

import hlo_lsp
from hlo_lsp.cli.main import main
from hlo_lsp.reports.report import as_json
from tests.support.findings import EXAMPLES
from tests.support.paths import ROOT
from tests.support.wire import Wire

LARGE = (ROOT / "examples" / "neighbours.hlo").read_text()


@pytest.fixture(scope="module")
def subjects(tmp_path_factory):
    home = tmp_path_factory.mktemp("subjects")
    (home / "file.hlo").write_text(LARGE)
    (home / "silenced.hlo").write_text(f"// hlo-lsp: disable=large-temporary\n{LARGE}")
    (home / "run.log").write_text(f"I0101 10:00:00.1 1 a.cc:1] Compiling\n{EXAMPLES['could-donate']}\nDone.\n")
    shutil.copy(ROOT / "tests" / "data" / "cases" / "oom-gpu.txt", home / "error.log")
    shutil.copytree(ROOT / "examples" / "failed-compile", home / "folder")
    (home / "folder" / "module_0001.jit_nearest.cpu_after_optimizations.txt").write_text(LARGE)
    return home


@pytest.fixture(scope="module")
def server():
    with Wire() as wire:
        wire.initialize({}, rules={"could-donate": "off"})
        yield wire


@pytest.mark.parametrize(
    ("report", "name"),
    [
        *((report, name) for report in ("explain", "memory", "cost") for name in ("file.hlo", "run.log", "folder")),
        *((report, name) for report in ("explain", "memory") for name in ("silenced.hlo", "error.log")),
        ("diff", "file.hlo"),
        ("diff", "folder"),
    ],
)
def test_the_three_shells_agree(subjects, server, capsys, report, name):
    paths = [subjects / "run.log", subjects / name] if report == "diff" else [subjects / name]
    main([report, *map(str, paths), "--disable=could-donate", "--format=json"])
    printed = json.loads(capsys.readouterr().out)
    printed = printed[0] if isinstance(printed, list) else printed  # `memory` ranks a folder's modules.
    argument = {"uri": paths[-1].as_uri(), "other": paths[0].as_uri()}
    served = server.request("workspace/executeCommand", {"command": f"hlo.{report}", "arguments": [argument]})["result"]
    returned = as_json(getattr(hlo_lsp, report)(*(hlo_lsp.load(each, rules={"could-donate": "off"}) for each in paths)))

    def facts(answer):
        """Each shell words the next step, and how to choose another module, in its own terms."""
        return {key: value for key, value in answer.items() if key not in ("uri", "nextSteps", "notes")}

    assert facts(printed) == facts(served) == facts(returned)
    codes = [finding["code"] for finding in printed.get("findings", ())]
    has_finding = (report, name) in (("explain", "file.hlo"), ("memory", "file.hlo"), ("memory", "folder"))
    assert codes == (["large-temporary"] if has_finding else [])
