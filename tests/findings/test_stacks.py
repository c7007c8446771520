import pytest

from tests.support.findings import at, changed, findings, line_of

MIB = 2**20
STATE = "(s32[], f32[512,512], f32[64,512,512])"
LOOP = f"""
HloModule m, is_scheduled=true
sum {{
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}}
test {{
  state = {STATE} parameter(0)
  trip = s32[] get-tuple-element(state), index=0
  trips = s32[] constant(64)
  ROOT more = pred[] compare(trip, trips), direction=LT
}}
body {{
  state = {STATE} parameter(0)
  trip = s32[] get-tuple-element(state), index=0
  old = f32[512,512] get-tuple-element(state), index=1
  stack = f32[64,512,512] get-tuple-element(state), index=2
  new = f32[512,512] tanh(old), {at(3)}
  row = f32[1,512,512] bitcast(new)
  zero = s32[] constant(0)
  filled = f32[64,512,512] dynamic-update-slice(stack, row, trip, zero, zero)
  one = s32[] constant(1)
  next = s32[] add(trip, one)
  ROOT after = {STATE} tuple(next, new, filled)
}}
ENTRY main {{
  grid = f32[512,512] parameter(0)
  nothing = f32[] constant(0)
  first = s32[] constant(0)
  blank = f32[64,512,512] broadcast(nothing), dimensions={{}}
  start = {STATE} tuple(first, grid, blank)
  loop = {STATE} while(start), condition=test, body=body, {at(5)}
  frames = f32[64,512,512] get-tuple-element(loop), index=2
"""
MEAN = "f32[512,512] reduce(frames, nothing), dimensions={0}, to_apply=sum"


def stacks(ending, loop=LOOP):
    return [each for each in findings(f"{loop}{ending}\n}}") if "stacks" in each.message]


@pytest.mark.parametrize(
    ("ending", "mebibytes"),
    [
        (f"y = {MEAN}", 63),
        ("y = f32[1,512,512] slice(frames), slice={[63:64], [0:512], [0:512]}", 63),
        (
            "squares = f32[64,512,512] multiply(frames, frames)\n"
            "y = f32[64] reduce(squares, nothing), dimensions={1,2}, to_apply=sum",
            2 * 63,
        ),
    ],
)
def test_a_stack_that_is_only_reduced_is_named_at_its_loop(ending, mebibytes):
    [finding] = stacks(ending)
    assert (finding.code, line_of(finding.source)) == ("large-temporary", 5)
    assert "A loop of 64 trips stacks an array f32[64,512,512]" in finding.message and "carry" in finding.remedy
    assert finding.saves_bytes == pytest.approx(mebibytes * MIB, rel=0.02)


@pytest.mark.parametrize(
    "ending",
    [
        f"mean = {MEAN}\ny = (f32[512,512], f32[64,512,512]) tuple(mean, frames)",
        "y = f32[64,64] dot(frames, frames), lhs_contracting_dims={1,2}, rhs_contracting_dims={1,2}",
        "y = f32[32,512,512] slice(frames), slice={[0:32], [0:512], [0:512]}",
        "y = f32[64,512,512] reduce-window(frames, nothing), window={size=64x1x1 pad=63_0x0_0x0_0}, to_apply=sum",
        f"y = {MEAN}, {at(5, 'jit(f)/transpose(jvp())/reduce_sum')}",
        f"mean = {MEAN}\nwide = f32[64,512,512] broadcast(mean), dimensions={{1,2}}\n"
        "off = f32[64,512,512] subtract(frames, wide)\ny = f32[] reduce(off, nothing), dimensions={0,1,2}, to_apply=sum",
    ],
    ids=["returned", "each trip meets each other", "half is kept", "cumulative", "backward", "against their mean"],
)
def test_a_stack_that_is_needed_whole_is_no_waste(ending):
    assert stacks(ending) == []


def test_a_stack_that_is_thinned_out_takes_nested_scans():
    [finding] = stacks("y = f32[4,512,512] slice(frames), slice={[0:64:16], [0:512], [0:512]}")
    assert "keeps one slice in 16" in finding.message and "scan of 4 trips around an inner one of 16" in finding.remedy


def test_a_cache_that_each_trip_reads_whole_is_no_stack():
    reading = "blank = f32[] constant(0)\nall = f32[512,512] reduce(stack, blank), dimensions={0}, to_apply=sum\n"
    assert (
        stacks(f"y = {MEAN}", changed(LOOP, "new = f32[512,512] tanh(old)", f"{reading}new = f32[512,512] tanh(all)"))
        == []
    )
