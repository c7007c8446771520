"""Layers, closures and libraries in the modules of JAX 0.12, Flax NNX and Equinox."""

import pytest

import hlo_lsp
from hlo_lsp.analysis.provenance.layers import layers_in
from hlo_lsp.analysis.provenance.sources import Frame, path_in_library
from hlo_lsp.frameworks.catalog import framework_of
from tests.support.paths import DATA

PRODUCT = 2 * 32 * 64 * 64


def text_of(name):
    return (DATA / "frameworks" / f"{name}.hlo").read_text()


def module_of(text):
    return hlo_lsp.parse(text).computations()[0].module


def flops(text, by):
    return {group.key: group.flops for group in hlo_lsp.cost(hlo_lsp.parse(text), by=by).groups if group.flops}


def lines_in_memory(text):
    return {group.key for group in hlo_lsp.memory(hlo_lsp.parse(text)).table("line")}


@pytest.mark.parametrize(
    ("name", "framework", "products"), [("nnx-scan", "Flax NNX", 12), ("equinox-checkpoint", "Equinox", 7)]
)
def test_the_classes_in_the_stack_are_the_layers(name, framework, products):
    assert framework_of(module_of(text_of(name))).name == framework
    scopes = flops(text_of(name), "scope")
    assert scopes["Net/Block/Linear"] == products * PRODUCT
    assert set(scopes) <= {"Net/Block/Linear", "Net/Block", "Net", None}


def test_a_scope_that_the_user_named_goes_before_the_classes():
    assert flops(text_of("nnx-scan").replace("/dot_general", "/mine/dot_general"), "scope")["mine"] == 12 * PRODUCT


@pytest.mark.parametrize(
    ("frames", "layers"),
    [
        ("site-packages/click/core.py Command.__call__, a.py main, a.py Net.__call__", "Net"),
        ("a.py step, site-packages/zoo/vit.py ViT.__call__, /opt/flax/nnx/nn/linear.py Linear.__call__", "ViT/Linear"),
        ("a.py Net.__call__, site-packages/flax/nnx/transforms/iteration.py ScanFn.__call__", "Net"),
        ("a.py make.<locals>.Net.__call__.<locals>.body, a.py Net.__call__, a.py Block.__call__", "Net/Block"),
        ("a.py step, a.py Net.loss, a.py __call__", ""),
    ],
)
def test_only_a_models_classes_are_layers(frames, layers):
    stack = tuple(Frame(file, 1, function) for file, function in map(str.split, reversed(frames.split(","))))
    assert "/".join(layers_in(module_of(text_of("nnx-scan")), stack)) == layers


@pytest.mark.parametrize(
    ("file", "inside"),
    [
        ("/opt/flax/flax/core/axes_scan.py", "flax/core/axes_scan.py"),
        (r"C:\src\jax\jax\_src\api.py", r"jax\_src\api.py"),
        ("/venv/site-packages/zoo/flax/linen/x.py", "zoo/flax/linen/x.py"),
        ("/opt/flax/examples/mnist/train.py", None),
        ("/home/me/jax/train.py", None),
        ("/home/me/myflax/core/train.py", None),
    ],
)
def test_a_framework_is_a_library_wherever_it_is_installed(file, inside):
    assert path_in_library(file) == inside


def test_an_array_that_is_closed_over_has_the_line_that_uses_it():
    assert {"closed over, used at clos.py:3 in f", "the argument x"} <= lines_in_memory(text_of("closed-over"))


@pytest.mark.parametrize(
    "text",
    [
        text_of("eager-gradient"),
        'ENTRY e {\n Arg_0 = f32[8] parameter(0)\n x = f32[8] parameter(1), metadata={op_name="x"}\n'
        " ROOT a = f32[8] add(Arg_0, x)\n}",
    ],
    ids=["no argument has a name", "written by hand"],
)
def test_not_every_argument_without_a_name_is_closed_over(text):
    assert "closed over" not in hlo_lsp.memory(hlo_lsp.parse(text)).text()


def test_what_xla_rematerializes_is_recomputed():
    phases = flops(text_of("rematerialized"), "phase")
    assert phases["recomputed"] == phases["forward"]


@pytest.mark.parametrize("command", ["memory", "sizes --all", "cost"])
def test_a_loops_stack_has_one_line_in_every_report(run, command):
    text = run(*command.split(), DATA / "layers" / "scanned.hlo", "--top", "50").out
    rows = [line for line in text.splitlines() if " 163 " in line and "%bitcast_dynamic-update-slice_fusion.2" in line]
    assert rows
    assert all(row.endswith("answer_modules.py:46 in tower.<locals>.block") for row in rows)


def test_the_zeros_that_start_a_stack_have_its_line_too(run):
    rows = run("sizes", DATA / "layers" / "scanned.hlo", "--top", "2").out.splitlines()[1:3]
    assert [row.split()[3] for row in rows] == ["%wrapped_broadcast.2", "%copy.14"]
    assert all(row.endswith("answer_modules.py:46 in tower.<locals>.block") for row in rows)
