"""Which module a command is about."""

import pytest

from hlo_lsp.document.document import Document


def module(name, size, opcode="negate"):
    body = f"  a = f32[{size}] parameter(0)\n  ROOT b = f32[{size}] {opcode}(a)"
    return f"HloModule {name}, is_scheduled=true\nENTRY e {{\n{body}\n}}\n"


def write(folder, **sizes):
    folder.mkdir()
    for number, (name, size) in enumerate(sizes.items()):
        (folder / f"module_{number:04}.{name}.cpu_after_optimizations.txt").write_text(module(name, size))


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
