import json
import os
import shutil
import subprocess
import sys

import pytest

from hlo_lsp.verify.targets import registry
from tests.support.paths import EXAMPLES
from tests.support.snippets import document

EXAMPLE = EXAMPLES / "plugin"
MANY = "\n".join(f"a{n} = f32[{n}] parameter({n})" for n in range(1000)) + "\nwrong = s32[0] negate(a0)"
PRELUDE = """
from hlo_lsp.plugin import *
RULES = RuleSet()
def fail(*arguments):
    raise RuntimeError(f"no luck with {id(arguments[0])}")
"""
NESTED_LOOPS = """
stop {
  p = f64[] parameter(0)
  ROOT c = pred[] constant(false)
}
inner {
  ROOT p = f64[] parameter(0)
}
outer {
  p = f64[] parameter(0)
  ROOT w = f64[] while(p), condition=stop, body=inner
}
ENTRY main {
  a = f64[] parameter(0)
  ROOT w = f64[] while(a), condition=stop, body=outer
}
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays a plug-in out as pip would, on a path of its own."""

    def install(source):
        (tmp_path / "trial_plugin.py").write_text(PRELUDE + source)
        (metadata := tmp_path / "trial-1.dist-info").mkdir()
        (metadata / "METADATA").write_text("Name: trial\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text("[hlo_lsp.targets]\ntrial = trial_plugin:TARGET\n")
        monkeypatch.syspath_prepend(tmp_path)
        registry.installed.cache_clear()

    yield install
    sys.modules.pop("trial_plugin", None)
    registry.installed.cache_clear()


def test_a_plugin_in_an_archive_is_found(install, tmp_path, tmp_path_factory, monkeypatch):
    install("TARGET = Target('trial', recognises=bool)")
    sys.path.remove(str(tmp_path))
    monkeypatch.syspath_prepend(shutil.make_archive(tmp_path_factory.mktemp("zipped") / "trial", "zip", tmp_path))
    assert "trial" in registry.installed().targets


def test_the_example_once_installed(tmp_path):
    source, site = shutil.copytree(EXAMPLE, tmp_path / "source"), tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", site, source], check=True)
    (dump := tmp_path / "model.npu_final.hlo").write_text(NESTED_LOOPS)
    command = [sys.executable, "-m", "hlo_lsp", "check", "--format", "json", dump]
    result = subprocess.run(command, env={**os.environ, "PYTHONPATH": str(site)}, capture_output=True, check=False)
    assert result.returncode == 1
    assert sorted(found["code"] for found in json.loads(result.stdout)) == ["npu-nested-loop"] + ["npu-no-f64"] * 6


@pytest.mark.parametrize(
    "source",
    [
        "fail(0)",
        "raise SystemExit(3)",
        "TARGET = 'trial'",
        "TARGET = Target('trial', recognises=fail)",
        "TARGET = Target('trial', recognises=bool, defaults=fail)",
        "TARGET = Target('trial', recognises=bool, defaults=lambda clues: None)",
        "RULES.operation(fail); TARGET = Target('trial', RULES, bool)",
        "RULES.instruction('parameter')(fail); TARGET = Target('trial', RULES, bool)",
        "RULES.instruction('parameter')(lambda *_: ['text']); TARGET = Target('trial', RULES, bool)",
        "RULES.computation(fail); RULES.module(fail); TARGET = Target('trial', RULES, bool)",
    ],
)
def test_a_failure_costs_one_warning(install, source):
    install(source)
    warning, error = document(MANY).diagnostics()
    assert (warning.code, warning.severity, error.code) == ("internal-error", "warning", "result-shape-mismatch")
    assert "trial" in warning.message


def test_the_warning_outlives_its_instruction(install):
    install("RULES.operation(fail); TARGET = Target('trial', RULES, bool)")
    opened = document("a = f32[] constant(0)\nb = s32[] constant(0)")
    opened.edit(None, "ENTRY main {\nb = s32[] constant(0)\n}\n")
    opened.refresh()
    assert [found.code for found in opened.diagnostics()] == ["internal-error"]


def test_a_taken_name_adds_rules(install, capsys):
    install(
        "print('hello'); RULES.operation(lambda op: op.fail(Code('mine', ''), 'no')); TARGET = Target('cpu', RULES)"
    )
    found = document("a = f32[2]{0:E(32)} parameter(0)", "module_0001.cpu_after_optimizations.txt").diagnostics()
    assert {diagnostic.code for diagnostic in found} == {"mine", "unsupported-element-size"}
    assert not capsys.readouterr().out
