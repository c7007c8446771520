"""The modules are gradients of `decoder(encoder(x))`, with and without a checkpoint, and of a scan."""

from functools import partial
from typing import get_args

import pytest

import hlo_lsp
from hlo_lsp.analysis.provenance.grouping import By
from hlo_lsp.codes import CODES
from hlo_lsp.inputs.subject import BESIDE_THE_FIGURES
from tests.support.paths import DATA
from tests.support.samples import LOOP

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


@pytest.mark.parametrize("by", get_args(By))
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_memory_adds_up(path, by):
    report = hlo_lsp.memory(hlo_lsp.read(path), by=by)
    sizes = [group.bytes for group in report.groups]
    assert sum(sizes) == report.peak_bytes
    assert sizes == sorted(sizes, reverse=True)


def test_arguments_go_by_their_pytree_path():
    assert by_key(hlo_lsp.memory(read("plain"), by="scope"), "bytes")["params/encoder"] == 2 << 20
    assert "3 MiB  40.0%  the argument params" in hlo_lsp.memory(read("plain")).text()


def test_what_a_scan_keeps_belongs_to_the_layer():
    report = hlo_lsp.memory(read("scanned"), by="scope")
    assert by_key(report, "bytes")["wide"] > 0.9 * report.peak_bytes
    assert report.lines[0].function.endswith("block")
    assert report.live[0].source.scope == "wide"


STACKING = """HloModule m, is_scheduled=true
put {
  stack = f32[4,100] parameter(0)
  value = f32[100] parameter(1)
  at = s32[] parameter(2)
  row = f32[1,100] reshape(value)
  ROOT new = f32[4,100] dynamic-update-slice(stack, row, at, at)
}
go { s = (s32[], f32[4,100], f32[4,100], f32[100]) parameter(0)\n ROOT c = pred[] compare(s#0, s#0), direction=LT }
step {
  s = (s32[], f32[4,100], f32[4,100], f32[100]) parameter(0)
  EARLY
  a = f32[100] sine(s#3), metadata={op_name="jit(f)/while/body/a/sin"}
  b = f32[100] cosine(a), metadata={op_name="jit(f)/while/body/b/cos"}
  as = f32[4,100] call(s#1, a, s#0), to_apply=put
  bs = f32[4,100] call(s#2, b, s#0), to_apply=put
  LATE
  ROOT t = (s32[], f32[4,100], f32[4,100], f32[100]) tuple(s#0, as, bs, s#3)
}
ENTRY e {
  x = f32[100] parameter(0)
  zero = f32[] constant(0)
  one = f32[4,100] broadcast(zero), dimensions={}
  two = f32[4,100] broadcast(zero), dimensions={}
  t = (s32[], f32[4,100], f32[4,100], f32[100]) tuple(s32[] constant(0), one, two, x)
  ROOT w = (s32[], f32[4,100], f32[4,100], f32[100]) while(t), condition=go, body=step
}"""


@pytest.mark.parametrize(("peak", "other"), [("EARLY", "LATE"), ("LATE", "EARLY")])
def test_each_stack_has_its_own_owner_before_and_after_its_update(peak, other):
    text = STACKING.replace(peak, "large = f32[9999] iota(), iota_dimension=0").replace(other, "")
    sizes = by_key(hlo_lsp.memory(hlo_lsp.parse(text), by="scope"), "bytes")
    assert (sizes["a"], sizes["b"]) == (1600, 1600)


def test_an_update_outside_a_loop_is_its_own_owner():
    text = """HloModule m
    ENTRY e {
      x = f32[9] parameter(0)
      y = f32[1] iota(), iota_dimension=0
      n = f32[1] negate(y), metadata={op_name="jit(f)/part/neg"}
      z = f32[9] dynamic-update-slice(x, n, s32[] constant(0)), metadata={op_name="jit(f)/cache/dynamic_update_slice"}
    }"""
    assert by_key(hlo_lsp.memory(hlo_lsp.parse(text), by="scope"), "bytes")["cache"] == 36


def test_a_buffer_of_a_nested_jit_belongs_to_the_call_that_made_it():
    text = """HloModule m
    relu { p = f32[100] parameter(0)\n r = f32[100] abs(p), metadata={op_name="abs"} }
    ENTRY e {
      x = f32[100] parameter(0)
      a = f32[100] call(x), to_apply=relu, metadata={op_name="jit(f)/a/jit(relu)" source_file="m.py" source_line=1}
      b = f32[100] call(x), to_apply=relu, metadata={op_name="jit(f)/b/jit(relu)" source_file="m.py" source_line=2}
      t = (f32[100], f32[100]) tuple(a, b)
    }"""
    report = hlo_lsp.memory(hlo_lsp.parse(text), by="line")
    assert by_key(report, "bytes") == {None: 416, "m.py:1": 400, "m.py:2": 400}
    assert [each.source.with_scope for each in report.live if each.source] == ["m.py:1 (a)", "m.py:2 (b)"]
    assert "%t " not in hlo_lsp.memory(hlo_lsp.parse(text)).text().partition("Largest buffers")[2]


def test_a_diff_says_what_moved():
    first, *rest = hlo_lsp.diff(read("plain"), read("recomputed"), by="phase").groups
    assert (first.key, first.old.flops, first.old.bytes) == ("recomputed", 0, 0)
    assert first.new.flops == pytest.approx(268e6, rel=0.01)
    assert sum(each.new.bytes for each in (first, *rest)) == hlo_lsp.memory(read("recomputed")).peak_bytes
    text = hlo_lsp.diff(read("plain"), read("recomputed")).text()
    assert text.index("Peak memory") < text.index("+3.5 MiB  model/encoder") < text.index("\n+ %")
    assert "decoder" not in text.partition("\n+ %")[0]


def test_a_side_that_cannot_be_counted_is_not_zero():
    cut = hlo_lsp.parse("HloModule cut_off\n")
    assert {group.old.bytes for group in hlo_lsp.diff(cut, read("plain"), by="phase").groups} == {None}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"by": "layer"}, "by takes line, scope"), ({"depth": 0}, "from 1 up, not 0"), ({"depth": "2"}, "not '2'")],
)
def test_an_option_that_makes_no_sense(options, message):
    module = read("plain")
    for ask in (hlo_lsp.cost, hlo_lsp.memory, partial(hlo_lsp.diff, module)):
        with pytest.raises(ValueError, match=message):
            ask(module, **options)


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
    assert hlo_lsp.cost(module).is_complete == hlo_lsp.memory(module).is_complete == is_complete
    assert set(CODES) >= BESIDE_THE_FIGURES


def test_axes_are_named_from_the_dump_before_optimizations(tmp_path):
    first = "x = f32[8] parameter(0), sharding={mesh['data'=2,'model'=4], [{'model'}]}"
    last = "x = f32[2] parameter(0)\ny = f32[8] all-gather(x), dimensions={0}, channel_id=1, use_global_device_ids=true"
    last += ", replica_groups=mesh['axis_0'=2,'axis_1'=4] {'axis_1'}"
    for stage, body in (("before_optimizations", first), ("cpu_after_optimizations", last)):
        path = tmp_path / f"module_0001.jit_f.{stage}.txt"
        path.write_text(f"HloModule jit_f, num_partitions=8\nENTRY e {{\n{body}\n}}")
    assert hlo_lsp.cost(hlo_lsp.read(path)).collectives[0].axes == ["model"]


def test_calls_that_double_their_scopes_are_still_counted():
    def level(n):
        calls = (f'{x} = f32[2] call(p), to_apply=f{n - 1}, metadata={{op_name="{x}/jit(f)"}}' for x in "ab")
        return f"f{n} {{\n p = f32[2] parameter(0)\n" + "\n".join(calls) + "\n}\n"

    text = "HloModule m\nf0 {\n p = f32[2] parameter(0)\n n = f32[2] negate(p)\n}\n" + "".join(map(level, range(1, 21)))
    assert sum(by_key(hlo_lsp.cost(hlo_lsp.parse(text), by="scope"), "flops").values()) == 2 * 2**20


def test_bare_arguments_make_no_table_of_scopes():
    assert "By scope" not in hlo_lsp.memory(hlo_lsp.read(DATA.parents[1] / "examples" / "neighbours.hlo")).text()
