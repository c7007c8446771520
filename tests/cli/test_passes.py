import gzip

import pytest

from tests.support.dump_folders import START, write_dumps


def test_a_valid_folder(run, tmp_path):
    write_dumps(tmp_path)
    assert run("passes", ".") == (0, "module_0000.jit_f: valid in all 8 dumps\n", "")


def test_the_pass_the_error_and_where_its_instructions_came_from(run, tmp_path):
    paths = write_dumps(tmp_path, faulty=range(4, 99), fault=("f32[2,3]{1,0} add", "f32[2,3]{1,0} and"))
    status, out, _ = run("passes", ".")
    assert status == 1
    assert out.startswith(
        f"module_0000.jit_f: first invalid after pass fusion of backend (dump 5 of 8)\n\n{paths[4].name}:"
    )
    assert "%fusion is defined here" in out and "%fusion first appeared after pass fusion" in out
    assert (
        "%sum is there from the start\n  last changed after pass fusion of backend: opcode changed from add to and"
        in out
    )
    assert "from model.py:7 in layer" in out


@pytest.mark.parametrize(
    ("faulty", "words"),
    [
        (range(99), "invalid from the start"),
        (range(1, 99), "first invalid at the start of simplify"),
        ([2], "first invalid after pass algsimp"),
        ([5], "valid in all"),
        ([5, 6], "first invalid during pass copy-insertion"),
        ([7], "first invalid in cpu_after_optimizations"),
    ],
)
def test_which_dump_is_blamed(run, tmp_path, faulty, words):
    write_dumps(tmp_path, faulty)
    assert f"module_0000.jit_f: {words}" in run("passes", ".").out


@pytest.mark.parametrize(("first", "blamed"), [(4, "fusion"), (0, "layout-assignment")])
def test_a_layout_fault_is_traced_back_from_the_last_dump(run, tmp_path, first, blamed):
    write_dumps(tmp_path, range(first, 99), fault=("ROOT %sum", "%t = (f32[2,3]{0,1}) tuple(%x)\n  ROOT %sum"))
    assert run("passes", ".", "--format=json").json[0]["firstInvalid"]["pass"] == blamed


def test_json_and_several_modules(run, tmp_path):
    write_dumps(tmp_path)
    paths = write_dumps(tmp_path, range(2, 99), module="module_0001.jit_g")
    valid, invalid = run("passes", ".", "--format=json").json
    assert valid == {
        "module": "module_0000.jit_f",
        "dumps": 8,
        "valid": True,
        "firstInvalid": None,
        "verdict": "valid in all 8 dumps",
    }
    found = invalid["firstInvalid"]
    assert (
        found.items()
        >= {"pass": "algsimp", "pipeline": "simplify", "step": 1, "path": paths[2].name, "fromStart": False}.items()
    )
    assert len(found["diagnostics"]) == 1 and found["instructions"][0]["source"]["stack"][0]["line"] == 7
    assert run("passes", ".", "--module=jit_f").status == run("passes", ".", "--no-verify").status == 0
    assert run("passes", ".", "--module=jit_h").status == 2


def test_dumps_that_end_early_are_pointed_out(run, tmp_path):
    for path in write_dumps(tmp_path)[3:]:
        path.unlink()
    assert "but they end after pass algsimp" in run("passes", ".").out


def test_an_unreadable_dump_is_skipped_and_reported(run, tmp_path):
    write_dumps(tmp_path, [4])[1].write_bytes(b"\0")
    status, out, err = run("passes", ".")
    assert status == 2 and "after pass fusion" in out and "binary" in err


def test_a_folder_without_passes_gets_the_flags(run, tmp_path):
    status, _, err = run("passes", ".")
    assert status == 2 and "--xla_dump_hlo_pass_re=.*" in err
    (tmp_path / "module_0000.f.before_optimizations.txt").write_text(START)
    status, _, err = run("passes", ".")
    assert status == 0 and "--xla_dump_hlo_pass_re=.*" in err
    assert "cannot read nowhere" in run("passes", "nowhere").err


def test_history(run, tmp_path):
    paths = write_dumps(tmp_path)
    assert run("passes", ".", "--instruction", "%fusion").out.splitlines() == [
        "%fusion in module_0000.jit_f",
        "  fusion: created as f32[2,3] fusion(%x); it takes the place of %neg",
        f"      {paths[4].name}:22",
    ]
    [record] = run("passes", ".", "--instruction=same", "--format=json").json
    assert [(e["pass"], e["kind"]) for e in record["history"]] == [
        ("before_optimizations", "present"),
        ("algsimp", "removed"),
    ]


def test_history_of_an_unknown_or_ambiguous_name(run, tmp_path):
    write_dumps(tmp_path, range(99), fault=("ENTRY", "%other {\n  %x = f32[] parameter(0)\n}\nENTRY"))
    assert "did you mean fusion?" in run("passes", ".", "--instruction=fuson").err
    assert "other/x or main/x" in run("passes", ".", "--instruction=x").err
    assert "as f32[] parameter" in run("passes", ".", "--instruction=other/x").out


def test_what_each_pass_changed(run, tmp_path):
    write_dumps(tmp_path)
    lines = [line for line in run("passes", ".", "--changes").out.splitlines() if not line.startswith("    ")]
    assert lines[1] == "  algsimp: 1 removed, 1 changed (-1 copy)"
    assert lines[2].startswith("  fusion: 2 added, 1 changed") and len(lines) == 3
    [record] = run("passes", ".", "--changes", "--format=json").json
    assert [(each["pass"], each["removed"], len(each["changes"])) for each in record["passes"]] == [
        ("algsimp", 1, 2),
        ("fusion", 0, 3),
    ]


@pytest.mark.parametrize(
    "message",
    [
        'INTERNAL: no kernel for %neg.1 = f32[2,3]{1,0} negate(%p), metadata={op_name="jit(f)/neg"}',
        "E0302 09:15:01.100200 42 a.cc:5] XLA label: neg.1 = negate(p)",
        "UNIMPLEMENTED: instruction %neg.1 is too large.",
    ],
)
def test_from_a_message_to_the_line_of_python_though_every_dump_is_valid(run, tmp_path, message):
    write_dumps(tmp_path)
    write_dumps(tmp_path, range(99), ("negate(", "abs("), module="module_0001.jit_g")
    status, out, _ = run(
        "passes", ".", "--message", "-", "--module", "" if " = " in message else "jit_f", stdin=message
    )
    assert status == 0 and "jit_g" not in out
    assert out.startswith("%neg.1 in module_0000.jit_f\n  from model.py:7 in layer\n  before_optimizations: there")


def test_a_quoted_instruction_that_no_dump_has_leads_to_its_operands(run, tmp_path):
    write_dumps(tmp_path)
    done = run("passes", ".", "--message=-", "--format=json", stdin="bad %new.7 = f32[2,3] abs(%fusion)")
    assert [found["name"] for found in done.json] == ["fusion"] and "no dump has %new.7" in done.err
    assert run("passes", ".", "--message=-", stdin="bad %new.7 = f32[] abs(%q)").status == 2
    assert "quotes no instruction" in run("passes", ".", "--message=-", stdin="it failed").err


def test_every_command_reads_compressed_files(run, tmp_path):
    for path in write_dumps(tmp_path, faulty=range(4, 99)):
        packed = path.with_name(f"{path.name}.gz")
        packed.write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert "first invalid after pass fusion of backend (dump 5 of 8)" in run("passes", ".").out
    assert run("check", ".").err == "Checked 8 files: 4 errors in 4 files\n"
    assert "and(%fusion, %x)" in run("extract", packed, "sum").out
    assert "%fusion" in run("sizes", packed).out
    packed.write_bytes(packed.read_bytes()[:-20])
    assert run("check", packed) == (
        2,
        "",
        f"hlo-lsp: cannot read {packed}: its compressed data is cut off or damaged\n",
    )


@pytest.mark.parametrize(
    ("suffix", "codes"),
    [
        ("0040.post-layout_assignment.after_algsimp.before_cse", ["transposing-broadcast", "reshape-moves-data"]),
        ("0050.fusion.after_priority-fusion.before_cse", []),
        ("sm_8.0_gpu_after_optimizations", []),
    ],
)
def test_broadcasts_and_reshapes_may_move_data_at_all_but_one_gpu_stage(run, tmp_path, suffix, codes):
    path = tmp_path / f"module_0000.f.{suffix}.txt"
    path.write_text(
        "HloModule f\nENTRY e {\n  a = f32[2,3]{0,1} parameter(0)\n"
        "  b = f32[3,2,4] broadcast(a), dimensions={1,0}\n  c = f32[6] reshape(a)\n}\n"
    )
    for flags in ((), ("--target=gpu", "--layout-sensitive")):
        assert [found["code"] for found in run("check", path, "--format=json", *flags).json] == codes
