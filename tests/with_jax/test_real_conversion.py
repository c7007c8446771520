import gzip
import io
import os
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest
from google.protobuf.wrappers_pb2 import BytesValue

import hlo_lsp
from tests.support.wire import Wire

DATA = Path(__file__).parent / "data"
PRODUCT = 2 * 64 * 32 * 16


def step(x, w):
    with jax.named_scope("head"):
        return x @ w


LINE = step.__code__.co_firstlineno + 2
ARGUMENTS = jnp.ones((64, 32)), jnp.ones((32, 16))
LOWERED = jax.jit(step).lower(*ARGUMENTS)


def bytecode():
    LOWERED.compiler_ir().operation.write_bytecode(file := io.BytesIO())
    return file.getvalue()


def wrapped(message):
    """As the first field of another."""
    return BytesValue(value=message).SerializeToString()


PROTO = LOWERED.compiler_ir("hlo").as_serialized_hlo_module_proto()
FORMS = {
    "step.mlir": LOWERED.as_text(debug_info=True).encode(),
    "windows.txt": b"\xef\xbb\xbf" + LOWERED.as_text(debug_info=True).replace("\n", "\r\n").encode(),
    "step.mlirbc": bytecode(),
    "exported.bin": jax.export.export(jax.jit(step))(*ARGUMENTS).mlir_module_serialized,
    "module.pb": PROTO,
    "packed.pb.gz": gzip.compress(PROTO),
    "step.hlo.pb": wrapped(PROTO),
    "snapshot": wrapped(wrapped(PROTO)),
}


@pytest.mark.parametrize(
    "given", [LOWERED, LOWERED.compile(), LOWERED.as_text(debug_info=True)], ids=["Lowered", "Compiled", "StableHLO"]
)
def test_every_analysis_takes_jaxs_objects_with_their_lines(given):
    cost = hlo_lsp.cost(given)
    assert (cost.flops, cost.lines[0].file, cost.lines[0].line) == (PRODUCT, __file__, LINE)
    assert hlo_lsp.memory(module=given).peak_bytes == 4 * (64 * 32 + 32 * 16 + 64 * 16)
    assert not hlo_lsp.explain(given).findings and not hlo_lsp.diff(given, given).changes
    assert not hlo_lsp.load(given).errors


@pytest.mark.parametrize("given", [jax.jit(step), jax.jit(step).trace(*ARGUMENTS)])
def test_what_is_not_lowered_yet_is_told_to_be(given):
    with pytest.raises(TypeError, match=r"lower\(\)"):
        hlo_lsp.load(given)


@pytest.mark.parametrize("name", FORMS)
def test_each_form_is_converted_and_left_as_it_is(run, tmp_path, name):
    (tmp_path / name).write_bytes(FORMS[name])
    cost, text = run("cost", name, "--format=json").json, run("convert", name).out
    [dot] = cost["instructions"]
    assert (cost["flops"], cost["lines"][0]["line"], dot["path"]) == (PRODUCT, LINE, f"{name} (as HLO)")
    assert " dot(" in text.splitlines()[dot["line"] - 1] and any("converted text" in note for note in cost["notes"])
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: FORMS[name]}


def test_the_lines_of_mlir_do_not_pass_for_lines_of_python(run):
    assert "metadata" not in run("convert", "-", stdin=LOWERED.as_text()).out
    cost = run("cost", "-", "--format=json", stdin=LOWERED.as_text()).json
    assert cost["flops"] == PRODUCT and not any(row["line"] for row in cost["lines"])
    assert any("debug_info=True" in note for note in cost["notes"])


def test_a_proto_comes_through_a_pipe():
    done = subprocess.run([sys.executable, "-m", "hlo_lsp", "convert", "-"], input=PROTO, capture_output=True)
    assert done.stdout.startswith(b"HloModule jit_step") and not done.stderr
    done = subprocess.run([sys.executable, "-m", "hlo_lsp", "cost", "-"], input=PROTO, capture_output=True)
    assert b"65.5k FLOPs" in done.stdout


def test_the_other_commands_convert_too(run):
    assert " tanh(" in run("extract", DATA / "step.mlir", "tanh.1").out
    assert run("graph", DATA / "step.hlo.pb", "tanh.1").out.startswith("digraph")
    assert "converted text" in run("sizes", DATA / "step.mlir").err
    assert "step.mlir" in run("explain", DATA / "step.mlir").out.partition("hlo-lsp memory")[2]
    assert "The peak is" in run("memory", DATA).out


def test_stablehlo_and_its_proto_are_the_same_module(run):
    assert run("diff", DATA / "step.mlir", DATA / "step.hlo.pb").status == 0


def main_that(body):
    return f"func.func @main(%a: tensor<2xf32>) -> tensor<3xf32> {{\n{body}\n}}".encode()


@pytest.mark.parametrize(
    "line",
    [
        "stablehlo.custom_call @f(%a) {api_version = 0 : i32} : (tensor<2xf32>) -> tensor<3xf32>",
        "stablehlo.constant dense_resource<__elided__> : tensor<3xf32>",
        '"stablehlo.constant"() <{value = dense_resource<__elided__> : tensor<3xf32>}> : () -> tensor<3xf32>',
    ],
)
def test_valid_stablehlo_gives_valid_hlo_whatever_the_flags(run, monkeypatch, line):
    monkeypatch.setenv("XLA_FLAGS", "--xla_no_such_flag")
    text = run("convert", "-", stdin=main_that(f"%0 = {line}\nreturn %0 : tensor<3xf32>").decode()).out
    assert run("check", "-", stdin=text).status == 0 and ("constant({...})" in text) == ("constant" in line)


def test_symbolic_dimensions_are_valid_or_named_as_the_obstacle(run):
    def exported(function):
        shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 8"), jnp.float32)
        return jax.export.export(jax.jit(function))(shape).mlir_module()

    status, out, _ = run("explain", "-", stdin=exported(jnp.tanh))
    assert status == 0 and "invalid" not in out and "symbolic dimensions" in out
    assert "concrete shapes" in run("explain", "-", stdin=exported(lambda x: x + 1)).err


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("wrong.mlir", main_that("return %a : tensor<2xf32>"), "line 2, column 1: error: type of return operand"),
        ("cut.mlir", FORMS["step.mlir"][:300], "XLA cannot convert"),
        ("cut.mlirbc", FORMS["step.mlirbc"][:100], "XLA cannot convert"),
        ("cut.hlo.pb", FORMS["step.hlo.pb"][:100], "Failed to deserialize"),
        ("empty.pb", b"", "XLA cannot convert"),
        (
            "endless.mlir",
            main_that("%0 = call @main(%a) : (tensor<2xf32>) -> tensor<3xf32>\nreturn %0 : tensor<3xf32>"),
            "",  # XLA crashes on it today.
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_gets_one_line_with_xlas_complaint(run, tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    status, out, err = run("cost", name)
    assert (status, out, err.count("\n")) == (2, "", 1) and name in err and message in err


def test_the_protos_and_the_stablehlo_that_a_program_dumps(run, tmp_path):
    program = "import jax; jax.jit(lambda x: x @ x)(jax.numpy.ones((64, 64))).block_until_ready()"
    flags = {
        "XLA_FLAGS": "--xla_dump_to=protos --xla_dump_hlo_as_proto --xla_dump_hlo_snapshots",
        "JAX_DUMP_IR_TO": "ir",
    }
    subprocess.run([sys.executable, "-c", program], env=os.environ | flags, check=True)
    [snapshot] = tmp_path.glob("protos/*lambda*snapshot*.pb")
    for path in ("protos", "ir", snapshot):
        assert run("cost", path, "--format=json").json["flops"] == 2 * 64**3
    assert "is_scheduled=true" in run("convert", "protos").out
    assert run("convert", "ir", "--module", "broadcast").out.startswith("HloModule jit_broadcast")

    (tmp_path / "ir" / "z.mlir").write_bytes(FORMS["step.mlir"][:300])
    assert "z.mlir" in run("cost", "ir").err


def test_convert_prints_the_module_of_a_profile(run, tmp_path):
    with jax.profiler.trace(tmp_path):
        jax.jit(step)(*ARGUMENTS).block_until_ready()
    assert run("convert", tmp_path, "--module", "jit_step").out.startswith("HloModule jit_step")
    assert hlo_lsp.cost(hlo_lsp.load(tmp_path, module="jit_step")).flops == PRODUCT


def test_the_server_converts_a_file_or_a_text():
    with Wire() as wire:
        wire.initialize({})
        for argument in ({"uri": (DATA / "step.hlo.pb").as_uri()}, {"uri": "untitled:1", "text": LOWERED.as_text()}):
            answer = wire.request("workspace/executeCommand", {"command": "hlo.convert", "arguments": [argument]})
            assert answer["result"]["text"].startswith("HloModule jit_")
