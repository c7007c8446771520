import pytest

from tests.support.findings import EXAMPLES, at, changed, codes, findings, line_of


def test_a_copied_state_is_named_with_its_trips_and_its_update():
    [finding] = findings(changed(EXAMPLES["loop-copy"], "dimensions={0}", f"dimensions={{0}}, {at(9)}"))
    assert finding.message.startswith(
        "model.py:9: A loop copies its state f32[1024,1024] on each of 50 trips, 4 MiB a trip"
    )
    assert (finding.share, line_of(finding.source)) == (pytest.approx(0.5), 9)


UNBOUNDED = changed(EXAMPLES["loop-copy"], ', backend_config={"known_trip_count":{"n":"50"}}', "")
SMALL_UPDATE = (
    "ROOT new = f32[1024,1024] reverse(old), dimensions={0}",
    "i = s32[] constant(0)\n row = f32[1,1024] slice(grid), slice={[1:2], [0:1024]}\n ROOT new = f32[1024,1024] dynamic-update-slice(old, row, i, i)",
)


def test_only_a_loop_with_fixed_trips_can_be_unrolled():
    assert "unroll=2" in findings(EXAMPLES["loop-copy"])[0].remedy and codes(UNBOUNDED) == []


def test_unknown_trips_give_no_share():
    [finding] = findings(changed(UNBOUNDED, *SMALL_UPDATE))
    assert ("on each trip" in finding.message, finding.share, "old value before" in finding.remedy) == (
        True,
        None,
        True,
    )


@pytest.mark.parametrize("name", ["jit(f)/transpose(jvp())/while", "jit(f)/jit(_normal)/jit(threefry2x32)/while"])
def test_a_backward_loop_or_one_of_jaxs_own_is_not_the_users_to_reorder(name):
    assert codes(changed(UNBOUNDED, *SMALL_UPDATE, "body=trip", f"body=trip, {at(3, name)}")) == []


@pytest.mark.parametrize("change", [('"50"', '"1"'), ("1024] copy", "1024]{0,1} copy")], ids=["one trip", "layout"])
def test_no_copy_of_the_state(change):
    assert codes(changed(EXAMPLES["loop-copy"], *change)) == []
