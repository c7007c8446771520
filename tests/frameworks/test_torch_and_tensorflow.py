"""Dumps and errors of PyTorch/XLA 2.9 and TensorFlow 2.22, from the programs in `tests/with_frameworks`."""

import re

import pytest

import hlo_lsp
from hlo_lsp.frameworks.catalog import framework_in, framework_of
from hlo_lsp.frameworks.tensorflow import TENSORFLOW_FUNCTION
from hlo_lsp.frameworks.torch_xla import TORCH_XLA
from hlo_lsp.inputs.choice import choice_of, choose
from hlo_lsp.inputs.messages.outcome import Outcome
from tests.support.findings import EXAMPLES, findings
from tests.support.paths import DATA

REAL = DATA / "frameworks"
SAVED = REAL / "torch-saved.txt"
PRODUCT = 2 * 15 * 64 * 512
"""Each of the two layers has one such product going forward. Going backward, the first has one and the second two."""

ABORT = "F0000 00:00:1.5 77 runtime.cpp:21] Check failed: client != nullptr"
AT_EXIT = """Exception ignored in atexit callback: <function _prepare_to_exit at 0x7f>
Traceback (most recent call last):
  File "torch_xla/__init__.py", line 9, in _prepare_to_exit
KeyError: 'device'"""


def products(name, by):
    groups = hlo_lsp.cost(REAL / name, by=by).groups
    return {group.key: group.flops // PRODUCT for group in groups if group.flops >= PRODUCT}


def words(result):
    return " ".join(result.out.split())


def ended(text, status):
    return Outcome.of("", [*text.splitlines(), f"hlo-lsp run: status {status}"])


def traceback_of(name):
    return (REAL / f"{name}.stderr").read_text().partition("hlo-lsp run:")[0]


def test_a_gradient_of_tensorflows_is_the_backward_pass_of_its_layer():
    assert products("tensorflow-step.hlo", "scope") == {"net/dense": 2, "net/dense_1": 3}
    assert products("tensorflow-step.hlo", "phase") == {"forward": 2, "backward": 3}


def test_what_has_no_frame_is_torchs_backward_pass():
    assert products("torch-step.hlo", "phase") == {"other": 2, "backward": 3}
    assert products("torch-step.hlo", "scope") == {"torch.nn.linear": 2, None: 3}


@pytest.mark.parametrize("name", ["torch-step.hlo", "tensorflow-step.hlo"])
@pytest.mark.parametrize("command", ["explain", "memory", "cost", "sizes"])
def test_the_frameworks_own_lines_and_words_are_not_shown(run, name, command):
    text = run(command, REAL / name, "--top", "100").out
    assert set(re.findall(r"\w+\.py", text)) <= {"in_torch.py"}
    assert not re.search(r"XLA_Args|(?<!%)XLA_Retvals|xla__device_data|jax\.|compiled\.as_text", text)


def test_the_tuple_of_the_results_has_their_scope():
    text = """ENTRY e {
      a = f32[8] iota(), iota_dimension=0, metadata={op_name="jit(f)/m/iota"}
      ROOT t = (f32[8]) tuple(a)
    }"""
    assert [group.key for group in hlo_lsp.cost(hlo_lsp.parse(text), by="scope").groups] == ["m"]


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("torch-exhaust", ["Out of memory: a request for 1.16 TiB failed"]),
        ("torch-refuse", ["XLA failed: No registered implementation for untyped custom call to no_such_kernel"]),
        ("tensorflow-exhaust", ["Out of memory: a request for 596.05 GiB failed"]),
        ("tensorflow-refuse", ["XLA failed: Detected unsupported", "XLA_CPU_JIT devices)", "py:41 in words"]),
        ("keras-refuse", ["XLA failed: Detected unsupported", "The operation is from e_k.py:4 in call"]),
        ("tensorflow-missing-file", ["not of XLA's", "NotFoundError: /nope"]),
    ],
)
def test_an_error(run, name, parts):
    text = words(run("explain", REAL / f"{name}.stderr"))
    assert [part for part in parts if part not in text] == []
    assert "jax." not in text


def test_whatever_torch_raises_while_it_compiles_is_xlas():
    text = "Traceback (most recent call last):\n    torch_xla._XLAC._xla_step_marker(\nValueError: odd"
    assert ended(text, 1).ending() == "XLA failed: odd"


def test_an_unknown_runtime_error_is_not_called_pythons():
    ending = ended("Traceback (most recent call last):\nRuntimeError: odd", 1).ending()
    assert ending == "The program ended with an error that has none of XLA's known forms: RuntimeError: odd"


@pytest.mark.parametrize(("after", "status"), [(ABORT, -6), ("", -11), (AT_EXIT, 1), (f"{AT_EXIT}\n{ABORT}", -6)])
def test_what_follows_an_error_does_not_hide_it(after, status):
    assert ended(traceback_of("torch-exhaust") + after, status).oom.request == 1_280_001_600_016
    assert "no_such_kernel" in ended(traceback_of("torch-refuse") + after, status).ending()
    assert "NotFoundError" in ended(traceback_of("tensorflow-missing-file") + after, status).ending()


def test_a_module_that_was_compiled_earlier_is_not_what_tensorflow_refused(run, tmp_path):
    name = "module_0000.a_inference_step_602__.4.before_optimizations.txt"
    (tmp_path / name).write_text((REAL / "tensorflow-step.hlo").read_text())
    (tmp_path / "program.stderr").write_text((REAL / "tensorflow-refuse.stderr").read_text())
    text = words(run("explain", tmp_path))
    assert "is not what failed" in text
    assert "hlo-lsp reduce" not in text
    assert "The operation is from in_tensorflow.py:41 in words" in text


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("SyncTensorsGraph.9", "in place"),
        ("IrToHlo.9", None),
        ("a_inference_f_9__.1", "tf.Variable"),
        ("cluster_1__.9", None),
    ],
)
def test_donation_is_advised_only_where_it_is_missing_and_the_users(name, remedy):
    found = findings(EXAMPLES["could-donate"].replace("HloModule decode", f"HloModule {name}"))
    assert [remedy in finding.remedy for finding in found] == ([True] if remedy else [])


def test_torchs_saved_text_says_what_it_lacks(run):
    assert "leaves out the donations" in words(run("memory", SAVED, "--module", "IrToHlo.17"))


def test_one_of_several_modules_with_one_name_can_be_chosen(run):
    first, second = choose(SAVED, name="IrToHlo.17"), choose(SAVED, name="IrToHlo.17:2")
    assert (first.region.first_line, second.region.first_line) == (36, 70)
    assert (choice_of(second), choice_of(choose(SAVED))) == ("IrToHlo.17:2", "IrToHlo.12")
    assert "--module IrToHlo.17:2" in first.remarks[0]
    assert run("explain", SAVED, "--module", "IrToHlo.17:2").out.strip().endswith("--module IrToHlo.17:2")
    assert "the text has 2 modules named IrToHlo.17" in run("memory", SAVED, "--module", "IrToHlo.17:3").err


def test_torchs_own_ir_is_told_from_hlo(run):
    assert "_get_xla_tensors_hlo" in run("check", REAL / "torch-ir.txt").out


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('source_file="/envs/jax/lib/site-packages/tensorflow/python/framework/ops.py"', "TensorFlow"),
        ('HloModule jit_f\n1 "/home/torch_xla_port/envs/equinox/train.py"', "JAX"),
        ("jax.errors.JaxRuntimeError: Error dispatching computation", "JAX"),
        ("RuntimeError: Error dispatching computation", "PyTorch/XLA"),
    ],
)
def test_a_framework_is_not_known_by_the_name_of_a_folder(text, name):
    assert framework_in(text).name == name


def test_a_library_is_found_at_the_end_of_a_long_table_of_files():
    files = [*(f"part_{number}.py" for number in range(300)), "site-packages/flax/nnx/nn/linear.py"]
    table = "".join(f'{number} "{file}"\n' for number, file in enumerate(files, 1))
    body = "".join(f"  c{number} = f32[] constant(0)\n" for number in range(1000))
    module = hlo_lsp.parse(f"HloModule jit_f\nFileNames\n{table}ENTRY e {{\n{body}}}").computations()[0].module
    assert framework_of(module).name == "Flax NNX"


@pytest.mark.parametrize("framework", [TORCH_XLA, TENSORFLOW_FUNCTION], ids=lambda framework: framework.name)
def test_every_remedy_can_be_put_into_words(framework):
    texts = [framework.remedy(remedy, arguments="x", layers="each layer", pieces=8) for remedy in framework.remedies]
    assert all(text and "jax" not in text for text in texts)
