"""The modules are gradients of `decoder(encoder(x))`, with and without a checkpoint, and of a scan."""

from pathlib import Path
from typing import get_args

import pytest

import hlo_lsp
from hlo_lsp.analysis.grouping import By
from hlo_lsp.codes import CODES
from hlo_lsp.questions.doubts import BESIDE_THE_FIGURES
from tests.analysis.test_cost import LOOP

DATA = Path(__file__).parent.parent / "data"
FILES = [*sorted((DATA / "layers").iterdir()), DATA / "training.hlo"]


def read(name):
    return hlo_lsp.read(DATA / "layers" / f"{name}.hlo")


def by_key(report, field):
    return {group.key: getattr(group, field) for group in report.groups}


@pytest.mark.parametrize("name", ["recomputed", "recomputed.lowered"])
@pytest.mark.parametrize(
    ("options", "millions"),
    [
        ({"by": "phase"}, {"forward": 403, "backward": 537, "recomputed": 268}),
        ({"by": "scope"}, {"model/encoder": 805, "model/decoder": 403}),
        ({"by": "scope", "depth": 1}, {"model": 1208}),
        ({"by": "opcode"}, {"dot": 1208}),
        ({"by": "type"}, {"f32": 1208}),
    ],
)
def test_flops_by_key(name, options, millions):
    found = by_key(hlo_lsp.cost(read(name), **options), "flops")
    assert {key: found[key] / 1e6 for key in millions} == pytest.approx(millions, rel=0.01)


@pytest.mark.parametrize("by", get_args(By))
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_work_adds_up(path, by):
    report = hlo_lsp.cost(hlo_lsp.read(path), by=by)
    for field in ("flops", "transcendentals", "bytes_accessed", "collective_bytes"):
        assert sum(by_key(report, field).values()) == getattr(report, field)


def test_work_adds_up_where_each_figure_is_that_of_another_branch():
    text = """HloModule m
    moves { p = f32[9] parameter(0)\n a = f32[9] reverse(p), dimensions={0}\n b = f32[9] reverse(a), dimensions={0} }
    counts { q = f32[9] parameter(0)\n c = f32[9] negate(q) }
    ENTRY e {
      x = f32[9] parameter(0)
      y = f32[9] conditional(pred[] constant(true), x, x), true_computation=moves, false_computation=counts
    }"""
    report = hlo_lsp.cost(hlo_lsp.parse(text), by="opcode", loops_once=True)
    assert by_key(report, "bytes_accessed") == {"negate": 72, "reverse": 0, None: 72}


FUSED = """HloModule m
body {
  p = bf16[8,8] parameter(0)
  d = f32[8,8] dot(p, p), lhs_contracting_dims={1}, rhs_contracting_dims={0},
    metadata={op_name="jit(f)/net/dense/dot_general" source_file="a.py" source_line=1}
  n = f32[8,8] negate(d)
  r = f32[8,8] abs(n), metadata={op_name="jit(f)/net/act/abs" source_file="/usr/lib/python3.12/contextlib.py"}
}
ENTRY e {
  x = bf16[8,8] parameter(0)
  y = f32[8,8] fusion(x), kind=kOutput, calls=body,
    metadata={op_name="jit(f)/net/act/abs" source_file="/usr/lib/python3.12/contextlib.py" source_line=81}
}"""


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("scope", {"net/dense": (1024, 0), "net/act": (128, 384)}),
        ("type", {"bf16": (1024, 0), "f32": (128, 384)}),
        ("opcode", {"dot": (1024, 0), "negate": (64, 0), "abs": (64, 0), "fusion": (0, 384)}),
        ("line", {"a.py:1": (1024, 0), "/usr/lib/python3.12/contextlib.py:81": (128, 384)}),
    ],
)
def test_a_fusions_flops_go_to_its_instructions(by, expected):
    groups = hlo_lsp.cost(hlo_lsp.parse(FUSED), by=by).groups
    assert {group.key: (group.flops, group.bytes_accessed) for group in groups} == expected


def test_the_text_has_a_tree_of_scopes_and_a_scope_for_a_librarys_line():
    text = hlo_lsp.cost(hlo_lsp.parse(FUSED)).text()
    assert "contextlib" not in text
    assert "Collectives" not in text
    assert "in net/act" in text
    assert text.split("\n\n")[2].splitlines() == [
        "By scope",
        "FLOPs   Share  Accessed  Scope",
        "1.15k  100.0%     384 B  net",
        "1.02k   88.9%       0 B    dense",
        "  128   11.1%     384 B    act",
    ]


def test_a_module_without_names_has_no_table_of_them():
    assert "By " not in hlo_lsp.cost(hlo_lsp.parse(LOOP)).text()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"by": "layer"}, "by takes line, scope"), ({"depth": 0}, "from 1 up, not 0"), ({"depth": "2"}, "not '2'")],
)
def test_an_option_that_makes_no_sense(options, message):
    with pytest.raises(ValueError, match=message):
        hlo_lsp.cost(read("plain"), **options)


@pytest.mark.parametrize(
    ("line", "is_complete"),
    [
        ("f32[4] negate(x)", True),
        ("f32[5] negate(x)", False),
        ("f32[4] negate(x), sharding={devices=[2,2]<=[4]}", True),
    ],
)
def test_an_error_that_may_change_a_figure(line, is_complete):
    module = hlo_lsp.parse(f"HloModule m\nENTRY e {{\nx = f32[4] parameter(0)\ny = {line}\n}}")
    assert hlo_lsp.cost(module).is_complete == is_complete
    assert set(CODES) >= BESIDE_THE_FIGURES


def test_axes_are_named_from_the_dump_before_optimizations(tmp_path):
    first = "x = f32[8] parameter(0), sharding={mesh['data'=2,'model'=4], [{'model'}]}"
    last = "x = f32[2] parameter(0)\ny = f32[8] all-gather(x), dimensions={0}, channel_id=1, use_global_device_ids=true"
    last += ", replica_groups=mesh['axis_0'=2,'axis_1'=4] {'axis_1'}"
    for stage, body in (("before_optimizations", first), ("cpu_after_optimizations", last)):
        path = tmp_path / f"module_0001.jit_f.{stage}.txt"
        path.write_text(f"HloModule jit_f, num_partitions=8\nENTRY e {{\n{body}\n}}")
    assert hlo_lsp.cost(hlo_lsp.read(path)).collectives[0].axes == ["model"]
