import doctest
import json
import pickle
import re
import subprocess
import sys
from dataclasses import FrozenInstanceError, asdict
from types import SimpleNamespace

import pytest

import hlo_lsp
from hlo_lsp import plugin
from hlo_lsp.cli.main import main
from tests.support.paths import ROOT


def python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True, cwd=ROOT)


def test_the_examples_of_the_manual_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    failed, tried = doctest.testfile(
        "docs/python.md", module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8"
    )
    assert tried and not failed


def test_importing_the_package_loads_nothing_else():
    loaded = python("import sys, hlo_lsp; print(*sys.modules)").stdout.split()
    assert [name for name in loaded if name.startswith(("hlo_lsp.", "lark"))] == []


def test_parsing_leaves_the_process_as_it_was():
    answer = python("""
import gc, threading, hlo_lsp
from tests.support.generated import model
state = lambda: (gc.isenabled(), gc.get_freeze_count(), gc.get_threshold(), threading.active_count())
before = state()
assert not hlo_lsp.parse(model(0.6)).errors
assert state() == before
""")
    assert (answer.stdout, answer.stderr) == ("", "")


def test_diagnostics_have_the_fields_of_checks_json(capsys):
    def camel(record):
        return {re.sub("_(.)", lambda letter: letter[1].upper(), key): value for key, value in record}

    path = ROOT / "examples" / "several-faults.hlo"
    main(["check", "--format", "json", str(path)])
    ours = [asdict(found, dict_factory=camel) for found in hlo_lsp.read(path).diagnostics]
    assert json.loads(json.dumps(ours)) == json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("text", ["", "\0\ud800", "ENTRY {{{", "module @m {}", "just words"])
def test_bad_text_raises_nothing(text):
    module = hlo_lsp.parse(text)
    assert module.with_opcode("add") == []
    assert not (module.entry() and module.entry().root())


def test_the_graph_is_that_of_plug_ins():
    module = hlo_lsp.read(ROOT / "examples" / "subtract.hlo")
    assert isinstance(module.graph, plugin.Module)
    assert isinstance(module.entry().root(), plugin.Instruction)


def test_a_question_of_absence_covers_every_module_of_a_text():
    module = hlo_lsp.parse(
        "".join(
            f"HloModule m\nENTRY e {{\n  a = f32[] {operation}\n}}\n" for operation in ("parameter(0)", "constant(0)")
        )
    )
    assert [module.line_of(found) for found in module.with_opcode("constant")] == [7]
    assert [each.entry().root().opcode for each in module.modules] == ["parameter", "constant"]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(hlo_lsp.UnreadableFile, match="nothing"):
        hlo_lsp.read(tmp_path / "nothing.hlo")


QUOTE_ABOVE_A_MODULE = """\
E0101 00:00:00.0 1 a.cc:1] Failed after %q = f32[2] add(f32[2] %x, f32[2] %y)
HloModule m
ENTRY e {
  a = f32[1000] parameter(0)
  ROOT b = f32[1000] add(a, a)
}
"""


def test_the_api_chooses_the_module_that_the_command_line_does(tmp_path, capsys):
    (path := tmp_path / "run.log").write_text(QUOTE_ABOVE_A_MODULE)
    main(["cost", str(path), "--format=json"])
    module = hlo_lsp.read(path)
    assert len(module.modules) == 2 and module.entry().name == "e"
    assert hlo_lsp.cost(module).flops == json.loads(capsys.readouterr().out)["flops"] == 1000


def test_a_report_is_frozen_and_its_lists_behave_as_lists():
    report = hlo_lsp.memory(hlo_lsp.read(ROOT / "examples" / "neighbours.hlo"))
    with pytest.raises(FrozenInstanceError):
        report.peak_bytes = 0
    assert report.unknown == [] and report.live[:1] + report.live[1:] == list(report.live) == report.live
    assert report.live[0].source.stack[0].function == "nearest" and report.live[0].index == []
    assert pickle.loads(pickle.dumps(report)) == report


def test_a_path_cannot_steer_the_terminal():
    module = hlo_lsp.parse("ENTRY e { a = f32[2] parameter(0) b = s32[2] negate(a) }", path="\x1b[2J.hlo")
    for printed in (module, module.errors[0], hlo_lsp.memory(module), hlo_lsp.cost(module)):
        assert "\x1b" not in str(printed) and "x1b" in str(printed)


ONE = "HloModule one\nENTRY e { ROOT a = f32[4] parameter(0) }\n"
TWO = "HloModule two\nENTRY e { ROOT a = f32[8] parameter(0) }\n"


def test_an_analysis_takes_a_text_a_path_or_a_parsed_module(tmp_path):
    (path := tmp_path / "lr = {1}.hlo").write_text(ONE)
    for given in (ONE, ONE.splitlines()[1], path, str(path), tmp_path, hlo_lsp.parse(ONE)):
        assert hlo_lsp.memory(module=given).peak_bytes == 16
        assert not hlo_lsp.diff(given, ONE).changes
    with pytest.raises(hlo_lsp.UnreadableFile, match=r"missing\.hlo"):
        hlo_lsp.cost("lr=0.1/missing.hlo")


def test_load_takes_a_modules_name_and_the_settings():
    for given in (ONE + TWO, hlo_lsp.parse(ONE + TWO)):
        assert hlo_lsp.memory(hlo_lsp.load(given, module="two")).peak_bytes == 32
    faulty = ROOT / "examples" / "subtract.hlo"
    assert hlo_lsp.load(faulty).errors and not hlo_lsp.load(faulty, verify=False).errors
    with pytest.raises(TypeError, match="keeps the settings"):
        hlo_lsp.load(hlo_lsp.parse(ONE), verify=False)


def test_of_a_second_folder_diff_takes_the_module_of_the_same_name(tmp_path):
    (tmp_path / "one.hlo").write_text(ONE)
    (tmp_path / "two.hlo").write_text(TWO)
    assert hlo_lsp.memory(tmp_path).peak_bytes == 32 and not hlo_lsp.diff(ONE, tmp_path).changes


@pytest.mark.parametrize("given", [None, 3, b"HloModule m", [ONE], len])
def test_anything_else_is_told_what_would_do(given):
    with pytest.raises(TypeError, match=rf"Lowered or Compiled.*path.*not {type(given).__name__}$"):
        hlo_lsp.cost(given)


def test_a_backend_may_have_no_text_of_a_compiled():
    with pytest.raises(hlo_lsp.NoAnswer, match="its Lowered will do"):
        hlo_lsp.load(SimpleNamespace(as_text=lambda: None))


@pytest.mark.parametrize("name", ["memory", "cost", "diff", "explain"])
def test_a_question_can_be_sent_to_another_process(name):
    question = getattr(hlo_lsp, name)
    assert pickle.loads(pickle.dumps(question)) is question and question.__name__ == name
