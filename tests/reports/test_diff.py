import hlo_lsp
from tests.support.dump_folders import SIMPLIFIED, START


def compared(run, tmp_path, old, new, *flags):
    (tmp_path / "old.hlo").write_text(old)
    (tmp_path / "new.hlo").write_text(new)
    return run("diff", "old.hlo", "new.hlo", *flags)


def test_exit_codes(run, tmp_path):
    assert compared(run, tmp_path, START, START.replace("\n", "\r\n"))[:2] == (0, "No difference in 4 instructions.\n")
    assert compared(run, tmp_path, START, SIMPLIFIED).status == 1
    assert compared(run, tmp_path, START, "Only some words.").status == run("diff", "old.hlo", "gone").status == 2


def test_the_summary_leads_with_the_signature_and_the_figures(run, tmp_path):
    out = compared(run, tmp_path, START, START.replace("[2,3]", "[4,3]")).out
    assert "Signature    parameter 0 (%x): shape changed from f32[2,3] to f32[4,3]" in out
    assert "48 B (an estimate) to 96 B (an estimate) (+48 B)" in out
    assert "12 FLOPs to 24 FLOPs" in out and "from model.py:7 in layer" in out


def test_like_changes_are_grouped(run, tmp_path):
    old = (
        "ENTRY e {\n a0 = f32[] parameter(0)\n" + "".join(f" a{n + 1} = f32[] add(a{n}, a0)\n" for n in range(5)) + "}"
    )
    out = compared(run, tmp_path, old, old.replace("add", "subtract")).out
    assert out.count("opcode changed") == 1 and "and 4 more like it" in out


def test_json_and_the_python_result_agree(run, tmp_path):
    found = compared(run, tmp_path, START, SIMPLIFIED, "--format=json").json
    assert [(each["kind"], each["old"]["name"], each["new"] and each["new"]["line"]) for each in found["changes"]] == [
        ("changed", "neg", 17),
        ("removed", "same", None),
    ]
    result = hlo_lsp.diff(hlo_lsp.read("old.hlo"), hlo_lsp.read("new.hlo"))
    assert (result.unchanged, len(result.changes)) == (found["unchanged"], 2)
    assert f"{result}\n" == run("diff", "old.hlo", "new.hlo").out


def test_the_first_line_says_what_was_not_compared(run, tmp_path):
    (tmp_path / "elided.hlo").write_text("ENTRY e {\n  ROOT c = f32[64] constant({...})\n}")
    assert run("diff", "elided.hlo", "elided.hlo").out.startswith("1 instruction unchanged; the values of 1 constant")

    def scheduled(*order):
        lines = [f"{name} = f32[256] broadcast(x), dimensions={{}}" for name in "ab"]
        lines += [f"{name}1 = f32[1] slice({name}), slice={{[{at}:{at + 1}]}}" for at, name in enumerate("ab")]
        body = "\n".join(lines[number] for number in order)
        return f"HloModule m, is_scheduled=true\nENTRY e {{\nx = f32[] parameter(0)\n{body}\nr = f32[1] add(a1, b1)\n}}"

    (tmp_path / "old.hlo").write_text(scheduled(0, 2, 1, 3))
    first = run("diff", "old.hlo", "-", stdin=scheduled(0, 1, 2, 3)).out.splitlines()[0]
    assert "another order" in first and "was 1.01 KiB and is 2.01 KiB" in first
