"""`explain` on the folder of a whole run: what was compiled, and which module is taken."""

import os

import pytest

from hlo_lsp.inputs.messages.outcome import OUTCOME_FILE
from tests.support.runs import MAIN, eager, function, jax_module, write_run

LARGE = "f32[1024,1024]"
SIZE = 4 * 1024 * 1024


def fail(folder, error):
    traceback = f'Traceback (most recent call last):\n  File "train.py", line 3\n{error}\n'
    (folder / OUTCOME_FILE).write_text(f"{traceback}\nhlo-lsp run: status 1\n")


def out_of_memory(folder, size, before=""):
    fail(folder, f"jax.errors.JaxRuntimeError: INTERNAL: {before}Out of memory allocating {size} bytes.")


def test_it_starts_with_the_users_functions_and_takes_one_of_them(run, tmp_path):
    write_run(tmp_path, [eager(shape=LARGE), function("test"), function(shape="f32[9]"), function()])
    first = "XLA compiled step twice and test once. It also compiled 1 module for single operations.\n"
    assert run("explain", tmp_path).out.startswith(first)
    answer = run("explain", tmp_path, "--format=json").json
    listed = [(each["name"], each["count"], each["seconds"]) for each in answer["compilations"]]
    assert listed == [("step", 2, None), ("test", 1, None)]
    assert answer["compilations"][0]["source"]["stack"] == [{"file": "train.py", "line": 30, "function": "<module>"}]
    assert answer["module"] == "jit_step" and answer["otherModules"][-1] == "module_0000.jit_multiply"
    assert run("memory", tmp_path, "--format=json").json[0]["module"] == "jit_multiply"


def test_a_known_fit_keeps_the_first_line(run, tmp_path):
    write_run(tmp_path, [function()])
    first, second, *_ = run("explain", tmp_path, "--device-memory=1GiB").out.split("\n\n")
    assert first.startswith("jit_step is valid.") and second == "XLA compiled step once."


def test_a_named_module_leaves_the_others_to_choose_from(run, tmp_path):
    write_run(tmp_path, [eager(), function("test"), function()])
    answer = run("explain", tmp_path, "--module=jit_step", "--format=json").json
    assert answer["otherModules"] == ["module_0001.jit_test", "module_0000.jit_multiply"]


@pytest.mark.parametrize(("started", "seconds"), [(0, 7.5), (5, None)])
def test_the_time_runs_to_a_modules_last_file_unless_the_files_are_out_of_order(run, tmp_path, started, seconds):
    [first] = write_run(tmp_path, [function()])
    os.utime(first, (started, started))
    (code := tmp_path / "module_0000.jit_step.obj-file.fusion.o").touch()
    os.utime(code, (7.5, 7.5))
    assert run("explain", tmp_path, "--format=json").json["compilations"][0]["seconds"] == seconds
    assert ("step once (at least 7 s)" in run("explain", tmp_path).out) == bool(seconds)


def test_a_helper_gets_findings_only_when_it_is_named(run, tmp_path):
    write_run(tmp_path, [eager(shape=LARGE)])
    assert run("explain", tmp_path, "--format=json").json["findings"] == []
    assert run("explain", tmp_path, "--module=jit_multiply", "--format=json").json["findings"]


@pytest.mark.parametrize(
    ("last", "before", "meant"),
    [
        (eager("add", shape=LARGE), "", "jit_subtract"),
        (function(shape=LARGE), "Error dispatching computation: ", "jit_subtract"),
        (function(shape=LARGE), "", "jit_step"),
    ],
)
def test_the_first_eager_module_that_makes_the_failed_size_is_taken(run, tmp_path, last, before, meant):
    texts = [eager("sum", shape=LARGE), eager("subtract"), last]
    write_run(tmp_path, texts, sizes=[[SIZE, 4], [32, SIZE], [SIZE, SIZE]])
    out_of_memory(tmp_path, SIZE, before)
    answer = run("explain", tmp_path, "--format=json").json
    assert answer["module"] == meant and len(answer["otherModules"]) == 2


@pytest.mark.parametrize(("sizes", "is_said"), [([[32, 32]], True), ([[32, SIZE]], False), (None, False)])
def test_a_failed_size_that_fits_no_module_is_called_that(run, tmp_path, sizes, is_said):
    write_run(tmp_path, [function()], sizes=sizes)
    out_of_memory(tmp_path, SIZE)
    assert ("No module allocates the 4 MiB that failed" in run("explain", tmp_path).out) == is_said


def test_an_error_of_pythons_gets_no_figures_unless_a_module_is_named(run, tmp_path):
    write_run(tmp_path, [function(shape=LARGE)])
    fail(tmp_path, "KeyError: 'x'")
    answer = run("explain", tmp_path, "--format=json").json
    assert (answer["neededBytes"], answer["topics"], answer["findings"]) == (None, [], [])
    assert run(*answer["nextSteps"][0]["command"].split()[1:], "--format=json").json["neededBytes"]


@pytest.mark.parametrize(("flags", "first"), [((), "recompiled"), (("--device-memory=1MiB",), "could-donate")])
def test_the_run_comes_first_unless_memory_is_short(run, tmp_path, flags, first):
    write_run(tmp_path, [jax_module("step", [(MAIN, ("step", 5))], shape=LARGE)] * 5)
    codes = [finding["code"] for finding in run("explain", tmp_path, *flags, "--format=json").json["findings"]]
    assert codes[0] == first and set(codes) == {"recompiled", "could-donate"}
