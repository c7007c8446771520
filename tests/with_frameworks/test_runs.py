"""What `hlo-lsp run` says of real programs, and what each remedy does for one."""

import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

import hlo_lsp

PROGRAMS = Path(__file__).parent / "programs"
ENVIRONMENT = {**os.environ, "PJRT_DEVICE": "CPU", "PYTHONDONTWRITEBYTECODE": "1"}
FOREIGN = re.compile(r"\bjax\.|JAX|not of XLA|known forms|ops\.py|torch/|XLA_Args|xla__device_data|gradient_tape")


@pytest.mark.parametrize(
    ("framework", "how", "parts"),
    [
        ("torch", "train", ["is valid", "6.22G FLOPs", "in_torch.py:18", "35% torch.nn.linear"]),
        ("torch", "exhaust", ["Out of memory: a request for 1.16 TiB", "in_torch.py:37", "x.chunk("]),
        ("torch", "recompile", ["[recompiled]", "compiled 8 times", "torch.nn.functional.pad"]),
        ("torch", "refuse", ["XLA failed: No registered implementation", "is from in_torch.py:43"]),
        ("tensorflow", "train", ["is valid", "6.22G FLOPs", "13% net/dense_"]),
        ("tensorflow", "exhaust", ["Out of memory: a request for 596.05 GiB", "f32[400000,400000]", "tf.map_fn"]),
        ("tensorflow", "recompile", ["[recompiled]", "step was compiled 8 times", "tf.pad"]),
        ("tensorflow", "refuse", ["XLA failed: Detected unsupported", "AsString", "in_tensorflow.py:41 in words"]),
    ],
)
def test_a_run(python_with, tmp_path, framework, how, parts):
    run = [sys.executable, "-m", "hlo_lsp", "run", "--dump", tmp_path, "--"]
    command = [*run, python_with(framework), f"in_{framework}.py", how]
    ended = subprocess.run(command, cwd=PROGRAMS, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    answer = " ".join(ended.stdout.decode().rpartition("hlo-lsp: ")[2].split())
    assert ended.returncode == (how in ("exhaust", "refuse"))
    assert [part for part in parts if part not in answer] == [], answer
    assert FOREIGN.findall(answer) == []
    assert ("[recompiled]" in answer) == (how == "recompile")


@pytest.fixture(scope="module")
def pair(python_with, tmp_path_factory):
    """Returns a function that gives the dumps of a program without and with its remedy."""

    @cache
    def dumps_of(script):
        dumps = tmp_path_factory.mktemp(script)
        variables = {"XLA_FLAGS": f"--xla_dump_to={dumps}", "XLA_HLO_DEBUG": "1"}
        devices = {"CPU_NUM_DEVICES": "4"} if script == "torch_sharding" else {}
        command = [python_with(script.partition("_")[0]), PROGRAMS / f"{script}.py", dumps]
        subprocess.run(command, env=ENVIRONMENT | variables | devices, check=True)
        return dumps

    return lambda script, program: (dumps_of(script) / program / "before", dumps_of(script) / program / "after")


def codes(folder):
    """Also looks without large-temporary, since working in pieces may save more and so displace a checkpoint."""
    subjects = (folder, hlo_lsp.load(folder, rules={"large-temporary": "off"}))
    return {finding.code for subject in subjects for finding in hlo_lsp.explain(subject).findings}


def modules(folder):
    return list(folder.glob("*.before_optimizations.txt"))


@pytest.mark.parametrize(
    ("script", "program", "code", "left"),
    [
        ("torch_remedies", "donate", "could-donate", 1 / 2),
        ("torch_remedies", "pieces", "large-temporary", 1 / 8),
        ("torch_remedies", "pieces_under_gradient", "large-temporary", 1 / 8),
        ("torch_remedies", "shrink_arguments", None, 1 / 2),
        ("torch_remedies", "shrink_outputs", None, 1 / 100),
        ("torch_sharding", "shard_argument", "replicated-array", 1 / 4),
        ("torch_sharding", "shard_batch", "replicated-array", 1 / 4),
        ("tensorflow_remedies", "donate", "could-donate", 1 / 2),
        ("tensorflow_remedies", "checkpoint_layers", "saved-for-backward", 1 / 3),
        ("tensorflow_remedies", "pieces", "large-temporary", 1 / 8),
        ("tensorflow_remedies", "pieces_under_gradient", "large-temporary", 1 / 8),
        ("tensorflow_remedies", "shrink_arguments", None, 1 / 2),
    ],
)
def test_a_remedy_saves_memory(pair, script, program, code, left):
    before, after = pair(script, program)
    assert code is None or code in codes(before)
    assert hlo_lsp.memory(after).needed_bytes <= 1.1 * left * hlo_lsp.memory(before).needed_bytes


def test_torchs_checkpoint_saves_nothing_on_a_cpu_and_is_not_advised(pair):
    before, after = pair("torch_remedies", "checkpoint_layers")
    assert hlo_lsp.memory(after).needed_bytes == pytest.approx(hlo_lsp.memory(before).needed_bytes, rel=0.05)
    assert "saved-for-backward" not in codes(before)


@pytest.mark.parametrize(
    ("script", "program", "code"),
    [
        ("torch_remedies", "cast_down", "widened-matmul"),
        ("torch_remedies", "pad_to_few_shapes", "recompiled"),
        ("torch_remedies", "trace_the_constant", "recompiled"),
        ("torch_remedies", "end_each_step", "recompiled"),
        ("torch_remedies", "roll_the_loop", "unrolled-loop"),
        ("torch_sharding", "agree_on_sharding", "resharding"),
        ("tensorflow_remedies", "cast_down", "widened-matmul"),
        ("tensorflow_remedies", "pass_as_argument", "large-constant"),
        ("tensorflow_remedies", "pad_to_few_shapes", "recompiled"),
        ("tensorflow_remedies", "trace_the_constant", "recompiled"),
        ("tensorflow_remedies", "compile_once", "recompiled"),
    ],
)
def test_a_remedy_ends_its_finding(pair, script, program, code):
    before, after = pair(script, program)
    assert code in codes(before) - codes(after)
    assert len(modules(after)) <= 2


def test_a_loop_over_a_tensor_is_compiled_once(pair):
    [before], [after] = map(modules, pair("tensorflow_remedies", "roll_the_loop"))
    assert (before.read_text().count(" dot("), after.read_text().count(" dot(")) == (200, 1)
