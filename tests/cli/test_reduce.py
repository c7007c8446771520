"""`reduce` with a command, and all of `compile` and `reduce` that needs no jaxlib."""

import os
import signal
import sys
from pathlib import Path

import pytest

from hlo_lsp.reports import reduction

MODULE = """HloModule m
ENTRY main {
  x = f32[4] parameter(0)
  n = f32[4] negate(x), metadata={source_file="model.py" source_line=1}
  s = f32[4] sine(n), metadata={source_file="model.py" source_line=2}
  ROOT t = f32[4] tanh(s), metadata={source_file="model.py" source_line=3}
}
"""
INVALID = MODULE.replace("sine", "not")


def tool(code):
    return "--", sys.executable, "-ISc", f"import os, sys, time; text = open(sys.argv[-1]).read()\n{code}"


CRASHES_ON_SINE = tool("if 'sine' in text: sys.exit('no sine')")


@pytest.fixture(autouse=True)
def module(run, monkeypatch):
    monkeypatch.setenv("HLO_LSP_JAX_PYTHON", "no-such-python")
    Path("m.hlo").write_text(MODULE)


def test_it_prints_the_module_and_then_the_sizes_and_lines(run):
    status, out, err = run("reduce", "m.hlo", *CRASHES_ON_SINE)
    assert (status, out.count(" = "), Path("m.hlo").read_text()) == (0, 2, MODULE) and "ROOT s = f32[4] sine(n)" in out
    assert "from 4 instructions" in err and "to 2 instructions" in err and err.endswith("Python:\n  model.py:2\n")


@pytest.mark.parametrize(("terminal", "is_shown"), [("xterm", True), ("dumb", False)])
def test_a_log_gets_progress_unless_that_is_turned_off(run, monkeypatch, terminal, is_shown):
    monkeypatch.setenv("TERM", terminal)
    monkeypatch.setattr("hlo_lsp.cli.progress._SECONDS_BETWEEN_LOG_LINES", -1)
    assert ("instructions left" in run("reduce", "m.hlo", *CRASHES_ON_SINE).err) == is_shown


def test_a_file_as_windows_saves_it_gives_the_same(run):
    Path("saved.hlo").write_bytes(b"\xef\xbb\xbf" + MODULE.replace("\n", "\r\n").replace("  ", "\t").encode())
    assert run("reduce", "saved.hlo", *CRASHES_ON_SINE).out == run("reduce", "m.hlo", *CRASHES_ON_SINE).out


def test_both_the_status_and_the_text_have_to_match(run):
    test = tool("print('boom' if 'sine' in text else 'other'); sys.exit(3 if 'negate' in text else 4)")
    status, out, _ = run("reduce", "m.hlo", "--match", "boom", "--output", "small.hlo", *test)
    small = Path("small.hlo").read_text()
    assert (status, out) == (0, "") and "sine" in small and "negate" in small and "tanh" not in small


def test_the_commands_words_reach_it_as_they_are(run):
    test = tool("sys.exit(sys.argv[1:-1] == ['--match', '--', '$HOME; *'] and 'sine' in text)")
    assert run("reduce", "m.hlo", *test, "--match", "--", "$HOME; *").status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (tool(""), "does not fail"),
        (("--match", "cosine", *CRASHES_ON_SINE), "does not print the text of --match"),
        (tool("sys.exit('a typo')"), "fails even on a module that does nothing"),
        (("--", "no-such-tool"), "no-such-tool cannot be run"),
        (("--output", "./m.hlo", *CRASHES_ON_SINE), "never written over"),
        (("--output", "missing/small.hlo", *CRASHES_ON_SINE), "cannot write"),
        ((), "needs jaxlib"),
    ],
)
def test_what_cannot_be_reduced_gets_one_line(run, arguments, message):
    status, out, err = run("reduce", "m.hlo", *arguments)
    assert (status, out, err.count("\n"), Path("m.hlo").read_text()) == (2, "", 1, MODULE) and message in err


@pytest.mark.skipif(os.name == "nt", reason="signal 0 asks whether a process lives only on POSIX")
def test_a_run_that_hangs_is_ended_and_its_candidate_dropped(run, monkeypatch):
    monkeypatch.setattr(reduction, "_LEAST_PATIENCE", 1)
    hang = "if 'sine' in text and 'negate' not in text and 'tanh' not in text:"
    hang += " open('pid', 'w').write(str(os.getpid())); time.sleep(600)"
    status, out, _ = run("reduce", "m.hlo", *tool(f"{hang}\nsys.exit('sine' in text)"))
    assert (status, out.count(" = ")) == (0, 3)
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


@pytest.mark.skipif(os.name == "nt", reason="the test signals its parent")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_prints_the_smallest_so_far(run, number):
    interrupt = f"if text.count(' = ') == 2 and 'sine' in text: os.kill(os.getppid(), {int(number)}); time.sleep(600)"
    status, out, err = run("reduce", "m.hlo", *tool(f"{interrupt}\nsys.exit('sine' in text)"))
    assert (status, out.count(" = ")) == (130, 3) and "smallest so far" in err


def test_an_invalid_module_gets_our_own_errors_and_is_reduced_by_them(run):
    status, out, err = run("compile", "-", stdin=INVALID)
    assert (status, out) == (1, "") and "<stdin>:5:" in err and "XLA was not asked" in err
    status, out, _ = run("reduce", "-", stdin=INVALID)
    assert (status, out.count(" = ")) == (0, 2) and " not(" in out


@pytest.mark.parametrize("command", ["compile", "reduce"])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("HloModule m", "HloModule m, is_scheduled=true", "already optimized"),
        ("HloModule m", "HloModule m, num_partitions=2", "several devices"),
        ("parameter(0)", "parameter(0), sharding={devices=[2]<=[2]}", "several devices"),
        ("f32[4]", "f32[4]{0:T(128)}", "the target tpu"),
        ("  x = f32[4] parameter(0)", "  ...", "only a part"),
    ],
)
def test_a_module_that_is_not_for_one_cpu_gets_a_sentence(run, command, old, new, message):
    status, out, err = run(command, "-", stdin=MODULE.replace(old, new))
    assert (status, out) == (2, "") and message in err


def test_dumps_go_only_to_an_empty_folder(run):
    status, _, err = run("compile", "m.hlo", "--dump", ".")
    assert status == 2 and "not an empty folder" in err
