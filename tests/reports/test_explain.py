"""`hlo-lsp explain` on modules and dump folders."""

import re

import pytest

import hlo_lsp
from hlo_lsp.document.document import Document
from hlo_lsp.inputs.choice import choose
from hlo_lsp.reports.cost.times import with_profile
from hlo_lsp.reports.explain.overview import top_layers
from hlo_lsp.reports.explain.report import explain_report
from tests.support.dump_folders import FUSED, START, write_dumps
from tests.support.profile_files import SCAN, scan_on_cpu, write_xplane
from tests.support.samples import LAYERS
from tests.support.sized_modules import module, write


def traceback(error):
    return f'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\n{error}\n'


def xla(error):
    return traceback(f"jax.errors.JaxRuntimeError: {error}")


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "dump", jit_init=10, jit_step=10_000, jit_eval=100, jit_last=20)
    (tmp_path / "dump" / "module_0002.jit_eval.cpu_after_optimizations-buffer-assignment.txt").write_text(
        "allocation 0: size 400, parameter 0\nallocation 1: size 440, output\nTotal bytes used: 840"
    )
    return tmp_path / "dump"


def ended(folder, message, status=1):
    (folder / "program.stderr").write_text(f"{message}\nhlo-lsp run: status {status}\n")


def test_a_module_gets_its_layers_lines_and_findings_in_one_screen(run):
    found = run("explain", "-", stdin=LAYERS)
    assert found.status == 0 and found.out.startswith("jit_step is valid.") and found.out.count("\n") < 25
    assert "The peak is 64.25 MiB" in found.out and "By layer: 100% Net/attn." in found.out
    assert "FLOPs by line: 50% net.py:5, 50% net.py:9." in found.out and "large-temporary" in found.out
    report = run("explain", "-", "--format=json", stdin=LAYERS).json
    assert (report["valid"], report["peakBytes"], report["flops"]) == (True, 67371008, 1 << 29)


def test_what_is_named_of_a_scope_is_not_counted_in_it_again(run):
    assert "50% Net/attn, 50% the rest of Net." in run("explain", "-", stdin=LAYERS.replace("Net/head", "Net")).out


def test_with_a_profile_the_slowest_layer_and_line_come_first(tmp_path):
    profile = write_xplane(tmp_path / "a.xplane.pb", scan_on_cpu())
    report = explain_report(with_profile(choose(Document(SCAN)), profile))
    total, layers, lines, instructions = report.topics[0].sentences
    assert report.seconds == pytest.approx(1e-3) and total.startswith("It took 1 ms")
    assert layers.startswith("By layer: 60% net/act, 20% net/dense") and re.match(r"By line: 60% \S+:4,", lines)
    assert instructions.startswith("By instruction: 60% ")


def test_without_the_verifier_it_is_not_called_valid(run):
    assert run("explain", "-", "--no-verify", "--format=json", stdin=FUSED).json["valid"] is None


def test_with_nothing_to_report_it_says_so(run):
    assert "No findings" in run("explain", "-", stdin=FUSED).out
    summary = hlo_lsp.explain(hlo_lsp.parse(FUSED)).summary()
    assert summary.startswith("jit_f is valid. It needs about 48 B") and "\n" not in summary


@pytest.mark.parametrize(
    ("weights", "layers"),
    [
        ({"Net/a/x": 3, "Net/a/y": 1, "Net/b/x/y": 3, "Net/b/x/z": 1}, {"Net/a": 4, "Net/b/x": 4}),
        ({"Net/a/x": 5, "Net/a/y": 1, "Net/b": 2}, {"Net/a/x": 5, "Net/a/y": 1, "Net/b": 2}),
        ({"Net": 7, "Net/a": 1}, {"Net": 7, "Net/a": 1}),
    ],
)
def test_a_layer_with_most_of_the_total_gives_way_to_its_parts(weights, layers):
    assert top_layers(weights, 8) == layers


def test_the_percentages_of_a_large_module_are_those_of_all_its_work():
    def layer(n):
        named = f'metadata={{op_name="jit(f)/layer_{n}/op"}}'
        product = f"x{n + 1} = f32[256,256] dot(x{n}, x{n}), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}"
        return [f"{product}, {named}", *(f"s{n}.{m} = f32[] negate(s), {named}" for m in range(50))]

    lines = ["x0 = f32[256,256] parameter(0)", "s = f32[] parameter(1)", *(e for n in range(20) for e in layer(n))]
    [_, work] = hlo_lsp.explain("HloModule m\nENTRY e {{\n{}\n}}".format("\n".join(lines))).topics
    assert re.fullmatch(r"FLOPs by layer: (5% layer_\d+[,;] ){3}85% is in 17 others\.", work.sentences[1])


def test_an_invalid_module_gets_its_line_of_python_and_no_figures(run):
    found = run("explain", "-", stdin=FUSED.replace("add(", "and("))
    assert found.status == 1 and "%sum is from model.py:7 in layer" in found.out and "peak" not in found.out


@pytest.mark.parametrize("given", ["folder", "file"])
def test_an_invalid_dump_gets_its_pass(run, tmp_path, given):
    paths = write_dumps(tmp_path, faulty=range(2, 8))
    found = run("explain", tmp_path if given == "folder" else paths[-1])
    assert found.status == 1 and "first invalid after pass algsimp" in found.out and "model.py:7" in found.out


@pytest.mark.parametrize(
    ("text", "status"), [("just some words", 1), ("// a comment", 1), ("", 2), ("W0101 10:00:00.1 1 a.cc:1] hello", 2)]
)
def test_a_text_without_hlo(run, text, status):
    found = run("explain", "-", stdin=text)
    assert found.status == status and "HLO" in found.out + found.err


@pytest.mark.parametrize(
    ("message", "status", "meant", "words"),
    [
        (xla("RESOURCE_EXHAUSTED: Out of memory allocating 440 bytes."), 1, "jit_eval", "allocates the size"),
        (xla("RESOURCE_EXHAUSTED: Out of memory allocating 7 bytes."), 1, "jit_step", "the largest of 4"),
        (xla("RESOURCE_EXHAUSTED: Error loading program 'jit_init': no"), 1, "jit_init", "that the error names"),
        (xla("INTERNAL: no luck with:\n%b = f32[100]{0} negate(%a)"), 1, "jit_eval", "the instruction in the error"),
        (xla("NOT_FOUND: No FFI handler"), 1, "jit_last", "probably the one that failed"),
        ("F0101 10:00:00.1 1 a.cc:1] Check failed: rank == 2", -6, "jit_last", "XLA failed: Check failed: rank == 2"),
        (traceback("KeyError: 'x'"), 1, "jit_step", "not of XLA's: KeyError: 'x'"),
        (xla("NOT_FOUND: caught") + traceback("KeyError: 'x'"), 1, "jit_step", "not of XLA's"),
        (
            xla("NOT_FOUND: it") + "\nThe above exception was the direct cause:\n\n" + traceback("OwnError: no"),
            1,
            "jit_last",
            "XLA failed: NOT_FOUND: it",
        ),
        (xla("INTERNAL: callback: " + traceback("ValueError: mine")), 1, "jit_last", "callback: ValueError: mine"),
        (xla("NOT_FOUND: caught"), 0, "jit_step", "the largest of 4"),
        (xla("NOT_FOUND: caught"), -9, "jit_step", "killed (SIGKILL)"),
        ("E0101 10:00:00.1 1 a.cc:1] INTERNAL: no GPU, going on", -11, "jit_step", "killed (SIGSEGV)"),
        (traceback("OSError: logged"), -11, "jit_step", "killed (SIGSEGV)"),
        (traceback("KeyboardInterrupt"), -2, "jit_step", "interrupted"),
    ],
)
def test_the_programs_end_picks_the_module(run, folder, message, status, meant, words):
    ended(folder, message, status)
    assert words in " ".join(run("explain", folder).out.split())
    assert [run(command, folder, "--format=json").json["module"] for command in ("explain", "cost")] == [meant] * 2


def test_a_given_message_outranks_the_saved_one_and_a_name_both(run, folder, tmp_path):
    ended(folder, xla("NOT_FOUND: No FFI handler"))
    (tmp_path / "error").write_text(
        "\ufeff" + xla("RESOURCE_EXHAUSTED: Out of memory allocating 440 bytes."), newline="\r\n"
    )
    assert run("explain", folder, "--message=error", "--format=json").json["module"] == "jit_eval"
    assert run("explain", folder, "--message=error", "--module=init", "--format=json").json["module"] == "jit_init"
    assert run("explain", folder, "--message=missing").status == 2


def test_dumps_that_stop_short(run, folder):
    (folder / "module_0009.jit_f.before_optimizations.txt").write_text(START)
    assert "stop short" in run("explain", folder).out
    ended(folder, xla("UNIMPLEMENTED: HLO opcode `negate` is not supported"))
    out = run("explain", folder).out
    assert "still valid in before_optimizations" in out and "%neg is from model.py:7" in out and "run --passes" in out
    assert "peak" not in out


def test_a_module_that_xla_started_again_has_not_failed(run, folder):
    (folder / "module_0009.jit_f.before_optimizations.txt").write_text(module("jit_f", 1_000_000))
    (folder / "module_0011.jit_f.cpu_after_optimizations.txt").write_text(FUSED)
    assert run("explain", folder, "--format=json").json["module"] == "jit_step"


def test_of_plain_files_an_invalid_one_comes_first(run, tmp_path):
    (tmp_path / "large.hlo").write_text(module("large", 1000))
    assert run("explain", tmp_path).status == 0
    (tmp_path / "small.hlo").write_text(module("small", 1, "not"))
    found = run("explain", tmp_path, "--format=json")
    assert (found.status, found.json["module"]) == (1, "small")


def test_only_the_module_that_failed_is_parsed(run, tmp_path, monkeypatch):
    write(tmp_path / "dump", **{f"jit_f{number}": 200 - number for number in range(200)})
    ended(tmp_path / "dump", xla("NOT_FOUND: No FFI handler"))
    parsed, parse = [], Document.__init__
    monkeypatch.setattr(Document, "__init__", lambda *arguments: parsed.append(parse(*arguments)))
    assert run("explain", "dump", "--format=json").json["module"] == "jit_f199"
    assert len(parsed) == 1


def test_xlas_report_leads_to_its_module(run, folder):
    report = folder / "module_0002.jit_eval.cpu_after_optimizations-buffer-assignment.txt"
    assert run("explain", report, "--format=json").json["module"] == "jit_eval"
    (folder / "module_0002.jit_eval.cpu_after_optimizations.txt").unlink()
    found = run("memory", report)
    assert found.status == 2 and "840 B" in found.err and "jit_eval.cpu_after_optimizations.txt beside it" in found.err
