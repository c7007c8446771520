"""Which module a command is about."""

import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.inputs.dumps.run_record import RunRecord, save_record
from tests.support.paths import DATA
from tests.support.sized_modules import module, write


def test_of_a_folder_it_is_the_largest_unless_one_is_named(run, tmp_path):
    write(tmp_path / "dump", jit_init=10, jit_step=1000, jit_step_twice=100)
    largest = run("cost", "dump", "--format=json").json
    assert largest["flops"] == 1000 and "module_0002.jit_step_twice or module_0000.jit_init" in largest["notes"][-1]
    assert run("cost", "dump", "--module=twice", "--format=json").json["flops"] == 100
    assert run("memory", "dump", "--module=jit_init", "--format=json").json["peakBytes"] == 80
    assert "no module has eval in its name" in run("sizes", "dump", "--module=eval").err


def test_only_modules_that_may_be_the_largest_are_parsed(run, tmp_path, monkeypatch):
    write(tmp_path / "dump", **{f"jit_f{number}": number + 1 for number in range(200)}, jit_step=10_000)
    parsed, parse = [], Document.__init__
    monkeypatch.setattr(Document, "__init__", lambda *arguments: parsed.append(parse(*arguments)))
    assert run("cost", "dump", "--format=json").json["module"] == "jit_step"
    assert len(parsed) == 1


def test_two_folders_are_compared_by_one_module(run, tmp_path):
    write(tmp_path / "old", jit_init=10, jit_step=100)
    write(tmp_path / "new", jit_init=1000, jit_step=100)
    assert run("diff", "old", "new").status == 0
    assert run("diff", "old", "new", "--module=jit_init").status == 1


def test_a_text_of_several_modules_takes_a_name(run):
    text = module("first", 2) + module("second", 30)
    assert [
        run("cost", "-", *flag, "--format=json", stdin=text).json["flops"] for flag in ([], ["--module=second"])
    ] == [2, 30]


@pytest.mark.parametrize(
    ("new", "words"),
    [
        (module("f", 2) + module("g", 3, "abs"), "opcode changed from negate to abs"),
        (module("f", 2), "removed module g"),
        (module("g", 3) + module("h", 4) + module("f", 2), "added module h"),
    ],
)
def test_diff_compares_every_module_of_a_text(run, tmp_path, new, words):
    (tmp_path / "old.hlo").write_text(module("f", 2) + module("g", 3))
    found = run("diff", "old.hlo", "-", "--format=json", stdin=new)
    assert (found.status, [change["change"] for change in found.json["changes"]]) == (1, [words])


def write_run(folder, message, dumps, record=None):
    """Each dump is the microsecond, the module's name and the length of its arrays."""
    folder.mkdir()
    (folder / "program.stderr").write_text(f"{message}\nhlo-lsp run: status 1\n")
    for time, name, size in dumps:
        stem = f"{1_700_000_000_000_000 + time}.{name}.cpu_after_optimizations"
        (folder / f"{stem}.txt").write_text(module(name.partition(".")[2], size))
        (folder / f"{stem}-memory-usage-report.txt").write_text(f"Total bytes used: {8 * size}\n")
    if record:
        save_record(folder, record)


TWO_PROCESSES = [
    (1, "module_0000.jit_step", 1000),
    (2, "module_0007.jit_eval", 9000),
    (3, "module_0000.jit_step", 30),
    (4, "module_0001.jit_save", 5),
]


@pytest.mark.parametrize(
    ("message", "flops"),
    [
        ("RESOURCE_EXHAUSTED: Out of memory allocating 8000 bytes.", 1000),
        ("RESOURCE_EXHAUSTED: Out of memory allocating 8000 bytes. [executable_name='jit_step']", 1000),
        ("INTERNAL: It broke. [executable_name='jit_step']", 30),
        ("INTERNAL: It broke.", 5),
    ],
)
def test_an_error_finds_its_module_among_those_of_two_processes(run, tmp_path, message, flops):
    write_run(tmp_path / "dump", message, TWO_PROCESSES)
    assert run("cost", "dump", "--format=json").json["flops"] == flops


def test_a_name_may_have_the_time_in_front_or_not(run, tmp_path):
    write_run(tmp_path / "dump", "", TWO_PROCESSES)
    flops = {
        "jit_step": 1000,
        "module_0000.jit_step": 1000,
        "1700000000000003.module_0000.jit_step": 30,
        "module_0001.jit_save": 5,
        "1700000000000004.module_0001.jit_save": 5,
    }
    assert {name: run("cost", "dump", "--module", name, "--format=json").json["flops"] for name in flops} == flops


def test_the_last_of_filtered_dumps_is_not_blamed(run, tmp_path):
    write_run(tmp_path / "dump", "INTERNAL: It broke.", TWO_PROCESSES, RunRecord(["python"], None, ["Some are lost."]))
    found = run("cost", "dump", "--format=json").json
    assert found["flops"] == 9000 and found["notes"].count("Some are lost.") == 1


def test_a_folder_of_version_1_still_opens(run):
    found = run("explain", str(DATA / "run_version_1"))
    assert "a request for 596.05 GiB failed" in found.out and "--module module_0002.jit_step" in found.out
