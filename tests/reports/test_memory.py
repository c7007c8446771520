import pytest

from tests.support.dump_folders import FUSED, write_dumps
from tests.support.paths import DATA, EXAMPLES

CASES = DATA / "cases"
SCHEDULED = ("HloModule jit_f", "HloModule jit_f, is_scheduled=true")
TPU_REPORT = """\
W0302 09:15:01.1 42 a.cc:7] Ran out of memory in memory space hbm. Used 17.50G of 15.75G hbm.
W0302 09:15:01.1 42 a.cc:7]   Largest program allocations in hbm:
W0302 09:15:01.1 42 a.cc:7]   1. Size: 2.00G
W0302 09:15:01.1 42 a.cc:7]      Operator: op_name="jit(f)/dot" source_file="/src/a.py" source_line=9
W0302 09:15:01.1 42 a.cc:7]      Shape: f32[32,4096,4096]{1,2,0:T(8,128)}
W0302 09:15:01.1 42 a.cc:7]      Unpadded size: 2.00G
W0302 09:15:01.1 42 a.cc:7]      XLA label: fusion.12.remat = fusion(copy.1), kind=kOutput, calls=fused_computation.9
W0302 09:15:01.1 42 a.cc:7]   2. Size: 1.50M
W0302 09:15:01.1 42 a.cc:7]      XLA label: scoped
W0302 09:15:01.1 42 a.cc:7]   Largest program allocations in vmem:
W0302 09:15:01.1 42 a.cc:7]   1. Size: 4.00M
"""


def test_the_text_leads_with_the_answer(run):
    out = run("memory", "-", stdin=FUSED.replace(*SCHEDULED)).out
    assert out.startswith("jit_f: it needs about 48 B, by an estimate from the text.\n")
    assert "The peak is 48 B, at %fusion (line 22, from model.py:7 in layer)." in out
    assert "24 B  50.0%  model.py:7 in layer" in out and "donat" not in out


def test_a_folder_ranks_its_modules_and_shows_xlas_total(run, tmp_path):
    write_dumps(tmp_path, range(99), SCHEDULED)
    write_dumps(tmp_path, range(99), ("[2,3]", "[20,3]"), module="module_0001.jit_g")
    report = "allocation 0: size 24, parameter 0:\nallocation 1: size 8, constant:\n\nTotal bytes used: 120 (120B)\n"
    (tmp_path / "module_0000.jit_f.cpu_after_optimizations-buffer-assignment.txt").write_text(report)
    large, small = run("memory", ".", "--format=json").json
    assert (large["peakBytes"], large["allocatedBytes"], small["allocatedBytes"]) == (480, None, 120)
    assert "120 B: the peak, plus 8 B for constants and 64 B more" in small["notes"][-1]
    assert run("memory", ".").out.index("jit_g") < run("memory", ".").out.index("module_0000")


def test_a_gpus_report(run):
    found = run("memory", CASES / "oom-gpu.txt", "--format=json").json
    assert found["lines"] == [{"file": "/src/a.py", "line": 3, "function": "", "bytes": 1 << 20}]
    assert found["peakBytes"] is None


def test_a_tpus_report_in_a_log_gives_the_space_that_ran_out(run):
    found = run("memory", "-", "--format=json", stdin=TPU_REPORT).json
    assert [(each["name"], each["bytes"]) for each in found["live"]] == [("fusion.12.remat", 2 << 30), (None, 3 << 19)]
    assert found["allocatedBytes"] == 35 << 29


def test_an_operand_that_is_written_inline_may_be_the_one_at_fault(run):
    out = run("memory", CASES / "oom-padded-operand.txt").out
    assert "%f is mostly padding: dimension 1 of bf16[1048576,4] is padded from 4 to 128" in out


def test_what_cannot_be_counted_gets_a_message(run, tmp_path):
    assert "lists no buffers" in run("memory", "-", stdin="RESOURCE_EXHAUSTED: Out of memory.").err
    assert "no HLO" in run("memory", "-", stdin="Only some words.").err
    assert run("memory", ".").status == run("cost", "-").status == 2


def test_a_documents_text_cannot_steer_the_terminal(run):
    text = FUSED.replace("model.py", r"[red]\033[2J")
    assert all("\x1b" not in (out := run(name, "-", stdin=text).out) and "[red]" in out for name in ("memory", "cost"))


def test_sizes_leaves_out_what_is_written_in_place(run):
    text = "ENTRY e {\n x = f32[9] parameter(0)\n u = f32[1] parameter(1)\n i = s32[] parameter(2)\n d = f32[9] dynamic-update-slice(x, u, i)\n}"
    found = run("sizes", "-", "--format=json", stdin=text).json
    assert [value["name"] for value in found["values"]] == ["x", "u", "i"] and "one device" in found["note"]


def test_the_manuals_program_is_traced_to_the_line_that_makes_the_matrix(run):
    found = run("memory", EXAMPLES / "neighbours.hlo", "--format=json").json
    assert found["lines"][0] == {"file": "neighbours.py", "line": 11, "function": "nearest", "bytes": 64 << 30}


def test_without_xlas_report_the_peak_is_not_promised(run):
    assert "XLA may allocate more" in run("memory", "-", stdin=FUSED.replace(*SCHEDULED)).out


def test_only_a_whole_module_without_fusions_is_called_unfused(run):
    excerpt = "f = f32[8] fusion(f32[8] a), kind=kLoop, calls=elsewhere"
    whole = "HloModule m\nENTRY e {\n a = f32[8] parameter(0)\n b = f32[8] abs(a)\n}"
    assert ["Nothing is fused" in run("cost", "-", stdin=text).out for text in (excerpt, whole)] == [False, True]


SMALL = "HloModule m\nENTRY e {\n x = f32[256] parameter(0)\n y = f32[256] negate(x)\n}\n"


@pytest.mark.parametrize(
    ("text", "most", "complaint"),
    [
        (SMALL, "2KiB", ""),
        (SMALL, "2047", "1 B above"),
        (SMALL.replace("negate(x)", "negate(lost)"), "1GiB", "cannot be counted in full"),
        (SMALL.replace("y = f32[256]", "y = f32[2]"), "1GiB", "cannot be counted in full"),
        (SMALL.removesuffix("}\n"), "1GiB", "cannot be counted in full"),
    ],
)
@pytest.mark.parametrize("path", ["models/b.hlo", "models"])
@pytest.mark.parametrize("form", ["text", "json"])
def test_a_limit_on_the_peak(run, tmp_path, text, most, complaint, path, form):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/a.hlo").write_text(SMALL.replace("256", "8"))
    (tmp_path / "models/b.hlo").write_text(text)
    status, out, err = run("memory", path, "--max-peak", most, "--format", form)
    assert (status, bool(out), len(err.splitlines())) == (bool(complaint), True, bool(complaint))
    assert complaint in err


def test_a_folder_with_a_module_that_cannot_be_counted_is_not_within_a_limit(run, tmp_path):
    (tmp_path / "a.hlo").write_text(SMALL)
    (tmp_path / "b.hlo").write_text("HloModule cut_off\n")
    assert (run("memory", ".").status, run("memory", ".", "--max-peak", "1GiB").status) == (0, 1)
