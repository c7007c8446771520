"""All around the conversion that needs no jaxlib. What does is in tests/with_jax."""

import os
import sys
import venv
from pathlib import Path

import pytest

import hlo_lsp
from hlo_lsp.cancellation import Cancelled, Token, heeding
from hlo_lsp.cli.main import main
from hlo_lsp.document.settings import Settings, read_settings, with_directive
from hlo_lsp.inputs.folders import convertibles_in
from hlo_lsp.inputs.jaxlib.formats import Format, format_of
from tests.support.paths import ROOT

DATA = ROOT / "tests" / "with_jax" / "data"
VALID = "ENTRY e { ROOT a = f32[4] parameter(0) }"


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    """It has neither jaxlib nor hlo-lsp."""
    venv.create(folder := tmp_path_factory.mktemp("bare"), symlinks=os.name != "nt")
    return str(folder / ("Scripts" if os.name == "nt" else "bin") / "python")


@pytest.fixture
def jaxlib(tmp_path, monkeypatch, bare_python):
    """Gives the child a jaxlib that runs this code when it is imported."""

    def install(code):
        (tmp_path / "jaxlib.py").write_text(code)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        monkeypatch.setenv("HLO_LSP_JAX_PYTHON", bare_python)

    return install


@pytest.mark.parametrize(
    ("data", "name", "kind"),
    [
        (b"module @jit_f attributes {", "", Format.STABLEHLO),
        (b"\xef\xbb\xbf// RUN: opt\r\n\r\nmodule {\r\n\tfunc.func @main", "", Format.STABLEHLO),
        (b'#loc1 = loc("x")', "m.txt", Format.STABLEHLO),
        (b'"builtin.module"() ({', "", Format.STABLEHLO),
        (b"func.func @main() {", "", Format.STABLEHLO),
        (b"ML\xefR\rStableHLO_v1", "m.pb", Format.STABLEHLO),
        (b"\n\x05jit_f\x12\x04main", "", Format.PROTO),
        (b"", "m.hlo.pb", Format.PROTO),
        (b"\nHloModule m\n", "m.mlir", None),
        (b"module {\n  x.1 = f32[] parameter(0)\n}", "", None),
        (b"XlaRuntimeError: cannot lower\n%0 = stablehlo.add %a, %b", "", None),
        (b"#1 = frame of a stack\n", "", None),
        (b"\x7fELF\0\x12", "", None),
    ],
)
def test_a_format_is_told_by_its_start(data, name, kind):
    assert format_of(data, name) is kind


@pytest.mark.parametrize("command", ["convert", "cost", "memory", "explain", "sizes"])
@pytest.mark.parametrize("name", ["step.mlir", "step.hlo.pb"])
def test_without_jaxlib_one_sentence_says_how_to_get_it(command, name, bare_python, monkeypatch, capsys):
    monkeypatch.setenv("HLO_LSP_JAX_PYTHON", bare_python)
    assert main([command, str(DATA / name)]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert all(part in line for part in (name, bare_python, "pip install jaxlib", "HLO_LSP_JAX_PYTHON"))


def test_an_environments_folder_stands_for_its_python_and_may_start_with_a_tilde(bare_python, monkeypatch):
    folder = Path(bare_python).parents[1]
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(folder.parent))
    with pytest.raises(hlo_lsp.NoAnswer, match="lacks: pip install jaxlib"):
        hlo_lsp.load(DATA / "step.mlir", jax_python=f"~/{folder.name}")


def test_the_setting_goes_before_the_variable_and_no_document_sets_it(monkeypatch):
    monkeypatch.setenv("HLO_LSP_JAX_PYTHON", sys.executable)
    with pytest.raises(hlo_lsp.NoAnswer, match="there is no program no-such-python"):
        hlo_lsp.load(DATA / "step.mlir", jax_python="no-such-python")
    assert read_settings({"jaxPython": "python3"}) == (Settings(jax_python="python3"), [])
    with pytest.raises(ValueError):
        with_directive(Settings(), "jax-python=python3")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import os; os.write(2, b'Check failed: rank'); os._exit(134)", "step.mlir: .*code 134: Check failed: rank"),
        ("", "needs jaxlib 0.10.2 or later.*jaxlib._jax"),
    ],
)
def test_a_jaxlib_that_fails_is_a_message(jaxlib, code, message):
    jaxlib(code)
    with pytest.raises(hlo_lsp.NoAnswer, match=message):
        hlo_lsp.load(DATA / "step.mlir")


def test_the_child_imports_nothing_from_the_current_folder(jaxlib, tmp_path, monkeypatch):
    jaxlib("raise SystemExit('imported')")
    monkeypatch.setenv("PYTHONPATH", ".")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(hlo_lsp.NoAnswer, match="pip install jaxlib"):
        hlo_lsp.load(DATA / "step.mlir")


@pytest.mark.skipif(os.name == "nt", reason="signal 0 asks whether a process lives only on POSIX")
def test_cancelling_ends_the_child(jaxlib, tmp_path):
    (pid := tmp_path / "pid").touch()
    jaxlib(f"import os, pathlib, time; pathlib.Path({str(pid)!r}).write_text(str(os.getpid())); time.sleep(600)")
    token = Token(meanwhile=lambda: pid.read_text() and token.cancel())
    with pytest.raises(Cancelled), heeding(token):
        hlo_lsp.load(DATA / "step.mlir")
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


@pytest.mark.parametrize(
    ("names", "modules"),
    [
        (["a.mlir", "sub/b.hlo.pb.gz", "weights.pb"], {"a.mlir": "a.mlir", "sub/b.hlo.pb.gz": "b.hlo.pb.gz"}),
        (
            [
                f"module_0001.f.{rest}"
                for rest in ("cpu_after_optimizations.hlo.pb", "before_optimizations.hlo.pb", "kernel.mlir")
            ],
            {"module_0001.f": "module_0001.f.cpu_after_optimizations.hlo.pb"},
        ),
        (["module_0001.f.before_optimizations.hlo.pb", "module_0001.f.before_optimizations.txt"], {}),
        (["a.mlir", "b.hlo"], {}),
    ],
)
def test_a_folder_is_converted_only_where_it_has_no_hlo_text(tmp_path, names, modules):
    (tmp_path / "sub").mkdir()
    for name in names:
        (tmp_path / name).write_text(VALID)
    assert {Path(key).as_posix(): path.name for key, path in convertibles_in(str(tmp_path)).items()} == modules


def test_convert_prints_hlo_text_as_it_is_and_needs_no_jaxlib_for_that(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("HLO_LSP_JAX_PYTHON", "no-such-python")
    (path := tmp_path / "two.hlo").write_text(f"HloModule a\n{VALID}\nHloModule b\n{VALID}\n")
    assert main(["convert", str(path), "--module", "b"]) == 0
    assert capsys.readouterr().out == f"HloModule b\n{VALID}\n"


@pytest.mark.parametrize(("name", "advice"), [("step.mlir", 'as_text("hlo")'), ("step.hlo.pb", "hlo-lsp convert")])
def test_check_keeps_to_hlo_text_and_says_how_to_get_it(name, advice, capsys):
    assert main(["check", str(DATA / name)])
    assert advice in "".join(capsys.readouterr())
