import pytest

from tests.support.findings import EXAMPLES, PRODUCT, at, beside, changed, codes, findings, line_of

PROMOTED = f"""
HloModule m
ENTRY e {{
  x = bf16[512,1024] parameter(0)
  scale = f32[512,1024] parameter(1)
  w = bf16[1024,1024] parameter(2)
  wide = f32[512,1024] convert(x), {at(2)}
  h = f32[512,1024] multiply(wide, scale), {at(2)}
  w1 = f32[1024,1024] convert(w), {at(3)}
  y = f32[512,1024] dot(h, w1), {PRODUCT}, {at(3)}
  both = f32[1024,1024] concatenate(y, y), dimensions={{0}}
  w2 = f32[1024,1024] convert(w), {at(4)}
  ROOT z = f32[1024,1024] dot(both, w2), {PRODUCT}, {at(4)}
}}"""


def test_the_cause_is_where_the_wide_type_first_came_in():
    [finding] = findings(PROMOTED)
    assert "from bf16 to f32 in 2 products (3.22G FLOPs, 100% of the FLOPs)" in finding.message
    assert (finding.name, line_of(finding.source), line_of(finding.cause)) == ("z", 4, 2)


def test_a_wide_argument_is_named():
    assert "as the argument %h is f32" in findings(EXAMPLES["widened-matmul"])[0].message


@pytest.mark.parametrize(
    "change",
    [
        ("bf16", "s8"),
        ("bf16", "f8e4m3fn"),
        (PRODUCT, f"{PRODUCT}, {at(1, 'jit(f)/transpose(jvp())/dot_general')}"),
        ("h = f32", "h = bf16", "(h, wide)", "(h, w)"),
        ("HloModule block", "HloModule block, is_scheduled=true"),
        ("512", "128"),
    ],
    ids=["quantized", "fp8", "derivative", "accumulation", "widened by a CPU", "little work"],
)
def test_not_widened(change):
    assert codes(changed(EXAMPLES["widened-matmul"], *change)) == []


def test_widening_is_read_from_the_first_dump_and_placed_in_the_last(tmp_path):
    after = changed(PROMOTED, "HloModule m", "HloModule m, is_scheduled=true", "ROOT z", "ROOT last")
    [finding] = beside(tmp_path, PROMOTED, after)
    assert (finding.name, line_of(finding.cause)) == ("last", 2)
    assert beside(tmp_path, changed(PROMOTED, "f32", "bf16"), after) == []
