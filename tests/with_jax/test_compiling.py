import re
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.inputs.jaxlib.compiler import Refusal, cpu_compiler
from hlo_lsp.inputs.jaxlib.culprits import culprits_of
from tests.support.paths import EXAMPLES
from tests.support.wire import Wire

FINE = "HloModule m\nENTRY e {\n  x = f32[4,8]{0,1} parameter(0)\n  ROOT y = f32[4,8] sine(x)\n}\n"


def model(x):
    kernel = jax.ffi.ffi_call("no_such_kernel", jax.ShapeDtypeStruct(x.shape, x.dtype))
    return jax.lax.fori_loop(0, 3, lambda _, x: jnp.sin(kernel(x * 2)), jax.nn.softmax(x)).sum()


KERNEL = jax.jit(model).lower(jnp.ones((4, 8))).as_text("hlo", debug_info=True)
KERNELS_LINE = KERNEL.count("\n", 0, KERNEL.index('"no_such_kernel"'))
PYTHONS_LINE = f"test_compiling.py:{model.__code__.co_firstlineno + 2}"


def test_it_prints_the_optimized_module_and_dumps_only_where_it_is_told(run, tmp_path, monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", f"--xla_dump_to={tmp_path / 'elsewhere'}")
    status, out, _ = run("compile", "-", stdin=FINE)
    assert status == 0 and "is_scheduled=true" in out and "{(f32[4,8]{0,1})->" in out
    assert run("compile", "-", "--dump", "dumps", stdin=FINE).status == run("passes", "dumps").status == 0
    assert [path.name for path in tmp_path.iterdir()] == ["dumps"] and list(tmp_path.glob("dumps/*.after_fusion*"))


def test_jaxlibs_own_kernels_are_known(run):
    assert run("compile", "-", stdin=jax.jit(jnp.linalg.cholesky).lower(jnp.eye(4)).as_text("hlo")).status == 0


def test_a_refusal_is_placed_by_its_target_and_reduced_to_it(run):
    status, out, err = run("compile", "-", stdin=KERNEL)
    assert (status, out) == (1, "") and err.startswith(f"<stdin>:{KERNELS_LINE + 1}:") and PYTHONS_LINE in err
    status, out, err = run("reduce", "-", stdin=KERNEL)
    assert (status, out.count(" = ")) == (0, 2) and "no_such_kernel" in out and PYTHONS_LINE in err


def test_a_quote_is_traced_to_the_text_though_xla_has_swapped_the_names():
    text = """HloModule m
    ENTRY e {
      x = f32[4] parameter(0)
      add.3 = f32[4] add(x, x), metadata={op_name="add"}
      ROOT add.2 = f32[4] add(add.3, x), metadata={op_name="add"}
    }"""
    with cpu_compiler(None) as compiler:
        quote = compiler.as_compiled(text).module.entry().root().statement.text.strip().removeprefix("ROOT ")
        region = Document(text).regions[0]
        message, culprits = culprits_of(Refusal(f"Wrong: {quote}"), region, compiler)
    assert (message, culprits) == ("Wrong: %add.2 = f32[4]{0} add(%add.3, %x)", [region.module.entry().root()])


def test_a_failed_run_is_reduced_to_a_few_lines_with_the_same_message(run):
    assert run("run", "--dump", "failed", "--", sys.executable, EXAMPLES / "wrong_type.py").status == 1
    status, _, err = run("reduce", "failed", "--output", "small.hlo")
    assert status == 0 and "wrong_type.py:9" in err and "another message" not in err
    assert Path("small.hlo").read_text().count(" = ") <= 4
    message = re.search(r"says: (.*?)%", err)[1]
    assert message in run("compile", "small.hlo").err and message in Path("failed/program.stderr").read_text()


def test_what_does_not_fail_is_not_reduced(run):
    status, out, err = run("reduce", "-", stdin=FINE)
    assert (status, out) == (2, "") and "does not fail" in err


@pytest.mark.parametrize(
    ("operation", "reason"),
    [("f32[32] bitcast(x)", "partly optimized"), ("pred[4,8,4] bitcast-convert(x)", "does not survive")],
)
def test_a_failure_of_the_translation_is_not_called_xlas_verdict(run, operation, reason):
    status, _, err = run("compile", "-", stdin=FINE.replace("f32[4,8] sine(x)", operation))
    assert status == 2 and "no verdict of XLA's" in err and reason in err


def test_the_parsers_refusal_is_placed_with_its_cause(run):
    status, _, err = run(
        "compile", "-", stdin=FINE.replace("sine(x)", "sine(x), newer=1") + "// hlo-lsp: disable=unknown-attribute\n"
    )
    assert status == 1 and re.match(r"<stdin>:4:.*xla-refusal.*newer", err) and "Another version of XLA" in err


def test_a_bad_flag_is_not_blamed_on_the_module(run, monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "--xla_no_such_flag")
    status, _, err = run("compile", "-", stdin=FINE)
    assert status == 2 and "XLA_FLAGS" in err and "xla_no_such_flag" in err


def test_a_crash_is_a_refusal_and_the_next_module_gets_a_new_child():
    fused = "f {\n  p = f32[4,8] parameter(0)\n  r = f32[4,8] reverse(p), dimensions={0}\n  ROOT s = f32[32] reshape(r)\n}\n"
    crashing = FINE.replace("ENTRY", f"{fused}ENTRY").replace("[4,8] sine(x)", "[32] fusion(x), kind=kLoop, calls=f")
    with cpu_compiler(None) as compiler:
        assert "SIGABRT: Check failed" in compiler.compile(crashing).message
        with pytest.raises(TimeoutError):
            compiler.compile(FINE, deadline=0)
        assert "is_scheduled=true" in compiler.compile(FINE)


def test_the_server_compiles_and_reduces_unsaved_text():
    with Wire() as wire:

        def ask(command, uri):
            return wire.request("workspace/executeCommand", {"command": command, "arguments": [{"uri": uri}]})

        wire.initialize({})
        wire.open("untitled:fine", FINE)
        wire.open("untitled:kernel", KERNEL)
        assert "is_scheduled=true" in ask("hlo.compile", "untitled:fine")["result"]["text"]
        assert "does not fail" in ask("hlo.reduce", "untitled:fine")["error"]["message"]
        refused = ask("hlo.compile", "untitled:kernel")["result"]
        [error] = refused["diagnostics"]
        assert (refused["text"], refused["uri"], error["code"]) == (None, "untitled:kernel", "xla-refusal")
        assert error["range"]["start"]["line"] == KERNELS_LINE
        small = ask("hlo.reduce", "untitled:kernel")["result"]
        assert small["isFinished"] and small["text"].count(" = ") == 2 and PYTHONS_LINE in small["pythonLines"][0]


def test_the_progress_bars_button_keeps_the_smallest_so_far():
    def progress(kind):
        return lambda message: message.get("method") == "$/progress" and message["params"]["value"]["kind"] == kind

    rows = "".join(f"  v{n + 1} = f32[4] sine(v{n})\n" for n in range(500))
    text = f'HloModule m\nENTRY e {{\n  v0 = f32[4] custom-call(), custom_call_target="unknown"\n{rows}}}\n'
    with Wire() as wire:
        wire.initialize({"window": {"workDoneProgress": True}})
        wire.open("untitled:1", text)
        asked = wire.ask("workspace/executeCommand", {"command": "hlo.reduce", "arguments": [{"uri": "untitled:1"}]})
        token = wire.wait(progress("report"))["params"]["token"]
        wire.send(method="window/workDoneProgress/cancel", params={"token": token})
        result = wire.answer(asked)["result"]
        assert not result["isFinished"] and 1 < result["text"].count(" = ") < 500
