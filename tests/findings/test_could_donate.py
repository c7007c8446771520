import pytest

import hlo_lsp
from tests.support.findings import EXAMPLES, PRODUCT, at, changed, codes, findings, line_of

UPDATE = "dynamic-update-slice(new, key, at, at)"


@pytest.mark.parametrize(
    "change",
    [
        ("is_scheduled=true", "is_scheduled=true, input_output_alias={ {}: (0, {}) }"),
        ("is_scheduled=true", "is_scheduled=true, buffer_donor={ (0, {}) }"),
        (UPDATE, f"{UPDATE}, {at(1, 'jit(f)/transpose(jvp())/add_any')}"),
        (UPDATE, 'custom-call(new), custom_call_target="solve"'),
        (UPDATE, "copy(new)"),
        ("parameter(0)", 'parameter(0), metadata={op_name="XLA_Args"}'),
    ],
    ids=["aliased", "donor", "gradient", "no update", "only a copy", "tensorflow"],
)
def test_nothing_to_donate(change):
    assert codes(changed(EXAMPLES["could-donate"], *change)) == []


UPDATED = f"""
    HloModule m, is_scheduled=true
    ENTRY e {{
      w = f32[1024,1024] parameter(0), metadata={{op_name="w"}}
      x = f32[1024,1024] parameter(1), metadata={{op_name="state['x']"}}
      y = f32[1024,1024] dot(x, w), {PRODUCT}
      ROOT new = f32[1024,1024] add(x, y), {at(5)}
    }}"""
IN_PLACE = changed(UPDATED, f"y = f32[1024,1024] dot(x, w), {PRODUCT}", "", "add(x, y)", "negate(x)")


def test_the_argument_to_donate_is_the_one_that_is_updated():
    [finding] = findings(IN_PLACE)
    assert (finding.name, line_of(finding.source), finding.saves_bytes) == ("x", 5, 4 << 20)
    assert "a new version of state['x'] (f32[1024,1024]). Without donation, 4 MiB is held twice" in finding.message


def test_donation_gains_nothing_where_a_temporary_borrows_the_output():
    assert codes(UPDATED) == []


def test_an_array_that_is_closed_over_cannot_be_donated():
    closed = changed(IN_PLACE, """, metadata={op_name="state['x']"}""", "", "x = ", "Arg_1.1 = ", "(x)", "(Arg_1.1)")
    assert codes(closed) == []
    rows = {row.name: row.source for row in hlo_lsp.memory(closed).live}
    assert rows["Arg_1.1"].with_scope == "model.py:5 (closed over)"


STACKED = """
HloModule m, is_scheduled=true, input_output_alias={ {}: (0, {}) }
trip {
  state = (s32[], f32[16,65536], f32[16,65536]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  old = f32[16,65536] get-tuple-element(state), index=1
  new = f32[16,65536] get-tuple-element(state), index=2
  row = f32[1,65536] dynamic-slice(old, i, i), dynamic_slice_sizes={1,65536}
  filled = f32[16,65536] dynamic-update-slice(new, row, i, i)
  ROOT next = (s32[], f32[16,65536], f32[16,65536]) tuple(i, old, filled)
}
goes_on {
  state = (s32[], f32[16,65536], f32[16,65536]) parameter(0)
  ROOT always = pred[] constant(true)
}
ENTRY main {
  cache = f32[16,65536] parameter(0), metadata={op_name="cache"}
  i = s32[] parameter(1), metadata={op_name="i"}
  kept = f32[16,65536] copy(cache)
  blank = f32[16,65536] custom-call(), custom_call_target="AllocateBuffer"
  start = (s32[], f32[16,65536], f32[16,65536]) tuple(i, kept, blank)
  end = (s32[], f32[16,65536], f32[16,65536]) while(start), condition=goes_on, body=trip
  ROOT new = f32[16,65536] get-tuple-element(end), index=2
}"""


def test_a_cache_that_a_scan_stacks_anew_belongs_in_its_carry():
    [finding] = findings(STACKED)
    assert "Its donation has no effect" in finding.message and "carry" in finding.remedy
    assert finding.saves_bytes == 4 << 20 and "donate_argnums" not in finding.remedy
    [finding] = findings(
        changed(
            STACKED,
            ", input_output_alias={ {}: (0, {}) }",
            "",
            "i, kept,",
            "i, cache,",
            "kept = f32[16,65536] copy(cache)",
            "",
        )
    )
    assert "carry" in finding.remedy and "donate_argnums" in finding.remedy


def test_only_the_jit_of_equinox_takes_its_words():
    with_equinox = changed(IN_PLACE, "model.py", "site-packages/equinox/nn/_linear.py")
    assert "donate state, with the jit's donate_argnums" in findings(with_equinox)[0].remedy
    [finding] = findings(changed(with_equinox, "state['x']", "dynamic_nodonate['first']"))
    assert 'eqx.filter_jit donate="all"' in finding.remedy and "nodonate" not in finding.remedy


def test_a_donated_argument_is_copied_if_its_old_version_is_read_late():
    [finding] = findings("""
        HloModule m, is_scheduled=true, input_output_alias={ {0}: (0, {}) }
        ENTRY e {
          cache = f32[65536,128] parameter(0)
          key = f32[1,128] parameter(1)
          at = s32[] parameter(2)
          old = f32[65536,128] copy(cache)
          own = f32[65536,128] copy(old)
          new = f32[65536,128] dynamic-update-slice(own, key, at, at)
          first = f32[1,128] slice(old), slice={[0:1], [0:128]}
          ROOT both = (f32[65536,128], f32[1,128]) tuple(new, first)
        }""")
    assert "Its donation has no effect, since the old version is read" in finding.message
    assert finding.saves_bytes == 32 << 20 and finding.remedy.startswith("Read all")


def test_a_donated_argument_that_comes_back_wider_is_of_no_use():
    [finding] = findings("""
        HloModule m, is_scheduled=true, buffer_donor={ (0, {}) }
        ENTRY e {
          mean = bf16[1024,1024] parameter(0), metadata={op_name="mean"}
          ROOT new = f32[1024,1024] convert(mean)
        }""")
    assert "it comes back as f32[1024,1024]" in finding.message and finding.saves_bytes == 4 << 20
    assert finding.remedy.startswith("Return mean with the type that it came in, bf16")
