"""A figure that lacks something is never called complete."""

import random
import re

import pytest

from hlo_lsp.analysis.cost.counting import cost_of
from hlo_lsp.analysis.memory.usage import memory_of
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.messages.buffers import buffers_in
from hlo_lsp.module.live import LiveModule
from tests.support.paths import DATA

DUMP = (DATA / "training.hlo").read_text()
WHOLE = """\
HloModule m, is_scheduled=true
sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}
body (p: f32[8,8]) -> f32[8] {
  p = f32[8,8] parameter(0)
  d = f32[8,8] dot(p, p), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  z = f32[] constant(0)
  ROOT r = f32[8] reduce(f32[8,8] d, z), dimensions={1}, to_apply=sum
}
fused {
  q = f32[8] parameter(0)
  ROOT n = f32[8] negate(q)
}
ENTRY e {
  x = f32[8,8] parameter(0)
  i = s32[] parameter(1)
  k = f32[8] call(x), to_apply=body
  t = (f32[8]) tuple(k)
  g = f32[8] get-tuple-element(t), index=0
  f = f32[8] fusion(g), kind=kLoop, calls=fused
  ROOT o = f32[8] conditional(i, x, x), branch_computations={body, body}
}
"""


def reasons(text):
    """Why the cost is incomplete, and why the peak is."""
    module, found = LiveModule(text.split("\n")).graph, []
    for gaps in (lambda: cost_of(module).unknown, lambda: memory_of(module).gaps):
        try:
            found.append("; ".join(gap.reason for gap in gaps()))
        except NoAnswer as refusal:
            found.append(str(refusal))
    return found


@pytest.mark.parametrize(
    "text",
    [WHOLE, DUMP, WHOLE.replace("ENTRY ", ""), WHOLE.replace("negate(q)", "negate(q), metadata={op_name=}")],
    ids=["whole", "dump", "entry-unmarked", "broken-metadata"],
)
def test_what_lacks_nothing_is_complete(text):
    assert reasons(text) == ["", ""]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (WHOLE[WHOLE.index("ENTRY") :], "", "no computation is marked ENTRY"),
        (WHOLE[WHOLE.index("fused {") :], "", "no computation is marked ENTRY"),
        (", to_apply=body", "", "lacks the attribute to_apply"),
        (", to_apply=sum", "", "lacks the attribute to_apply"),
        ("calls=", "cals=", "lacks the attribute calls"),
        (", index=0", "", "lacks the attribute index"),
        ("{body, body}", "{body}", "does not name all that it calls"),
        (", branch_computations={body, body}", "", "does not name all that it calls"),
        ("to_apply=body", "to_apply=gone", "calls %gone, which is not in the text"),
        ("call(", "cal(", "has an unknown opcode"),
        ("tuple(k)", "tupel(k)", "has an unknown opcode"),
        ("negate", "negat", "has an unknown opcode"),
        ("  k = f32[8] call(x), to_apply=body\n", "", "uses %k, which is not defined above it"),
        ("  d = f32[8,8] dot", "  unused = f32[8,8] dot", "uses %d, which is not defined above it"),
        ("  ROOT r = f32[8] reduce", "  // f32[8] reduce", "the root of %body may be missing"),
        ("parameter(1)\n  k", "parameter(2)\n  k", "one may be missing"),
        ("ENTRY e {\n", "", "the start of a computation may be missing"),
    ],
)
def test_each_omission_is_named_by_both(old, new, reason):
    assert old in WHOLE
    assert [reason in found for found in reasons(WHOLE.replace(old, new))] == [True, True]


def test_a_product_with_a_misspelt_attribute_has_no_count():
    assert "do not fit" in reasons(WHOLE.replace("lhs_contracting_dims", "lhs_contracting_dim"))[0]


def test_a_broken_header_hides_what_is_donated():
    assert "donated" in reasons(WHOLE.replace("=true", "=true, input_output_alias={ {}: (0, "))[1]


def test_a_dump_that_is_cut_anywhere_is_incomplete():
    *ends, last = (found.end() for found in re.finditer(r"(?m)^\}", DUMP))
    rng = random.Random(1)
    for cut in [*rng.sample(ends, min(10, len(ends))), *rng.sample(range(last), 10)]:
        assert all(reasons(DUMP[:cut])), cut


@pytest.mark.parametrize("shape", ["Shape: f32[1024,1024,8,4]{3,2,1,0}", ""])
def test_a_message_without_tiles_keeps_the_padding_that_it_states(shape):
    lines = ["Largest program allocations in hbm:", "1. Size: 4.00G", shape, "Unpadded size: 128.00M"]
    [buffer] = buffers_in(lines)
    assert (buffer.bytes, buffer.padding) == (4 << 30, (4 << 30) - (128 << 20))
