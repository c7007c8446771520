import pytest

from hlo_lsp.findings.dimensions import Dimension, Dimensions
from hlo_lsp.module.flow import Slot
from tests.support.snippets import document

CALLEES = """
HloModule m
add { l = f32[] parameter(0)
  r = f32[] parameter(1)
  s = f32[] add(l, r) }
twice { p = f32[4,6] parameter(0)
  q = f32[4,6] add(p, p) }
ENTRY e {
  a = f32[4,6] parameter(0)
  zero = f32[] constant(0)
"""
GATHER = "offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1,6}"
SCATTER = "update_window_dims={1}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1"


@pytest.mark.parametrize(
    ("lines", "first", "second"),
    [
        ("b = f32[6,4] transpose(a), dimensions={1,0}", "b1", "b0"),
        ("b = f32[2,2,6] reshape(a)", "b0", "b2"),
        ("b = f32[24] reshape(a)", "b0", ""),
        ("b = f32[4,3,6] broadcast(a), dimensions={0,2}", "b0", "b2"),
        ("b = f32[6] reduce(a, zero), dimensions={0}, to_apply=add", "", "b0"),
        ("b = f32[2,6] slice(a), slice={[0:2], [0:6]}", "", "b1"),
        ("w = f32[6,2] parameter(1); b = f32[4,2] dot(a, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}", "b0", "w0"),
        ("w = f32[6,2] parameter(1); b = f32[4,2] convolution(a, w), dim_labels=bf_io->bf", "b0", "w0"),
        (f"i = s32[3,1] parameter(1); b = f32[3,6] gather(a, i), {GATHER}", "", "b1"),
        (f"i = s32[4,1] parameter(1); t = f32[9,6] parameter(2); b = f32[9,6] scatter(t, i, a), {SCATTER}, to_apply=add", "i0", "b1 t1"),
        ("o = f32[4,6] parameter(1); b = f32[4,6] call(a), to_apply=twice; c = f32[4,6] call(o), to_apply=twice", "b0 p0 q0", "b1 p1 q1"),
        ("o = f32[4,6] parameter(1); z = f32[4,6] broadcast(zero), dimensions={}; b = f32[4,6] add(a, z); c = f32[4,6] add(o, z)", "b0", "b1"),
        ("o = f32[4,6] parameter(1); t = (f32[4,6], f32[4,6]) tuple(a, o); u = (f32[4,6], f32[4,6]) opt-barrier(t); c = f32[4,6] get-tuple-element(u), index=1", "t0 u0", "t1 u1"),
    ],
)  # fmt: skip
def test_each_dimension_of_an_array_leads_to_its_own(lines, first, second):
    opened = document(CALLEES + lines.replace("; ", "\n") + "\n}")
    assert [each.message for each in opened.diagnostics() if each.severity == "error"] == []
    start = Slot(opened.regions[0].module.entry().parameters()[0])
    for number, expected in enumerate((first, second)):
        _, *others = Dimensions().same_as([Dimension(start, number)])
        assert sorted(f"{each.slot.instruction.name}{each.number}" for each in others) == expected.split()
