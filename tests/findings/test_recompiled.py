from pathlib import Path

import pytest

import hlo_lsp
from tests.support.runs import MAIN, eager, function, jax_module, write_run

GROWING = [function(shape=f"f32[{length},64]", argument="tokens") for length in range(10, 15)]


def findings(folder, texts=(), **settings):
    write_run(folder, texts)
    return list(hlo_lsp.explain(hlo_lsp.load(folder, **settings)).findings)


def test_a_shape_that_varies_is_named_with_the_count_and_the_calling_line(tmp_path):
    [finding] = findings(tmp_path, GROWING)
    assert (finding.code, finding.saves_bytes, finding.source.frame.line) == ("recompiled", None, MAIN[1])
    assert "step was compiled 5 times: the shape of tokens varies, as in f32[10,64], f32[11,64]" in finding.message
    assert finding.remedy.startswith("Pad tokens")
    assert (Path(finding.path).name, finding.line) == ("module_0004.jit_step.before_optimizations.txt", 1)


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        ([function(constant=number) for number in range(5)], "a constant"),
        ([function(constant=number, shape=f"f32[{8 + number % 2}]") for number in range(8)], "a constant"),
        ([function()] * 5, "the same program"),
        ([function(shape="f32[3]"), *[function()] * 5], "the same program"),
        ([function("<lambda>")] * 5, "<lambda> was compiled 5 times"),
        ([eager("scan")] * 5, "scan was compiled 5 times"),
        ([jax_module("apply", [(MAIN, ("Net.__call__", 3)), (MAIN, ("Net.__call__", 4))])] * 5, "apply was compiled"),
    ],
)
def test_what_varies_most_is_named(tmp_path, texts, words):
    [finding] = findings(tmp_path, texts)
    assert words in finding.message and finding.source.frame


def test_the_caller_is_found_where_a_loops_body_has_a_stack_of_its_own(tmp_path):
    text = jax_module("step", [(("step", 5),), (MAIN, ("step", 5), ("step", 5), ("body", 2))])
    [finding] = findings(tmp_path, [text] * 5)
    assert [frame.line for frame in finding.source.stack] == [MAIN[1]]


@pytest.mark.parametrize(
    "texts",
    [
        GROWING[:4],
        [eager(shape=f"f32[{size}]") for size in range(10, 20)],
        [function("<lambda>", line) for line in range(5)],
        [function(shape=f"f32[{2**power},3]") for power in range(6)],
        [eager("scan", file="/lib/python3.12/site-packages/flax/core/axes_scan.py")] * 5,
        [function("tree_bias_correction", file="/lib/python3.12/site-packages/optax/tree_utils/_tree_math.py")] * 5,
    ],
    ids=["four", "eager", "five lambdas", "padded", "a library's scan", "an optimizer's helper"],
)
def test_what_is_ordinary_is_no_finding(tmp_path, texts):
    assert findings(tmp_path, texts) == []


def test_processes_that_each_compile_once_are_no_finding_even_under_different_numbers(tmp_path):
    for process in range(6):
        write_run(tmp_path, [*[eager()] * process, function()], started=process)
    assert findings(tmp_path) == []
    assert str(hlo_lsp.explain(tmp_path)).startswith("XLA compiled step 6 times, in 6 processes together.")


def test_processes_that_each_recompile_are_one_finding(tmp_path):
    for process in range(3):
        write_run(tmp_path, GROWING, started=process)
    [finding] = findings(tmp_path)
    assert "15 times by up to 3 processes: the shape of tokens" in finding.message


def test_a_compilation_that_was_started_again_counts_once(tmp_path):
    for first in write_run(tmp_path, [function()] * 6)[::2]:
        first.with_name(first.name.replace("before", "cpu_after")).unlink()
    assert findings(tmp_path) == []


def test_a_rule_or_a_comment_silences_it(tmp_path):
    assert findings(tmp_path, GROWING, rules={"recompiled": "off"}) == []
    [finding] = findings(tmp_path)
    Path(finding.path).write_text(f"// hlo-lsp: disable=recompiled\n{GROWING[-1]}")
    assert findings(tmp_path) == []


def test_line_endings_change_nothing(tmp_path):
    [clean] = findings(tmp_path, GROWING)
    [saved] = findings(tmp_path, ["\ufeff" + text.replace("\n", "\r\n") for text in GROWING])
    assert saved == clean


def other_framework(name, length, operation, metadata):
    return f"""HloModule {name}

ENTRY %{name} (p0.1: f32[{length}]) -> f32[{length}] {{
  %p0.1 = f32[{length}] parameter(0)
  ROOT %y = f32[{length}] negate(%p0.1), metadata={{op_type="{operation}" {metadata}}}
}}
"""


def test_graphs_of_pytorch_are_told_apart_by_their_lines(tmp_path):
    def graph(length, line):
        metadata = f'op_name="aten__neg.{length}/aten__neg" source_file="train.py" source_line={line}'
        return other_framework(f"SyncTensorsGraph.{length}", length, "aten__neg", metadata)

    assert findings(tmp_path, [graph(length, length) for length in range(10, 15)]) == []
    [finding] = findings(tmp_path, [graph(length, 7) for length in range(10, 15)])
    assert finding.message.startswith("train.py:7: SyncTensorsGraph was compiled 5 times: the shape of %p0.1 varies")


@pytest.mark.parametrize(("name", "count"), [("step_2", 1), ("_update_step_xla", 0)])
def test_traces_of_tensorflow_are_one_function_under_many_numbers(tmp_path, name, count):
    names = [f"a_inference_{name}_{40 * number}__XlaMustCompile_true_config_proto_135_.2" for number in range(5)]
    found = findings(tmp_path, [other_framework(each, 3, "Neg", 'op_name="Neg"') for each in names])
    assert [each.message.startswith("step_2 was compiled 5 times: the same program") for each in found] == [
        True
    ] * count
