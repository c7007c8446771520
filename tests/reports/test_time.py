from functools import partial

import pytest

from tests.support.profile_files import HOST, SCAN, Event, hlo_proto, op, scan_on_cpu, write_trace, write_xplane


@pytest.fixture
def cost(run, tmp_path):
    """Of SCAN, with the times of these tracks."""

    def cost(tracks, *flags, text=SCAN, **more):
        profile = write_xplane(tmp_path / "a.xplane.pb", tracks, **more)
        return run("cost", "-", "--profile", profile, *flags, stdin=text)

    return cost


def microseconds(rows, key):
    return [(row[key], round(row["seconds"] * 1e6)) for row in rows if row["seconds"]]


def test_time_leads_every_list_and_adds_up(cost):
    report = cost(scan_on_cpu(), "--format=json").json
    assert report["seconds"] == pytest.approx(1e-3)
    assert microseconds(report["instructions"], "name")[:3] == [("add_fusion", 600), ("product", 200), ("loop", 100)]
    assert [row["calls"] for row in report["instructions"][:5]] == [2, 2, 1, 1, 0]
    assert microseconds(report["lines"], "line") == [(4, 600), (3, 200), (6, 100), (7, 100)]
    assert sum(row["flops"] for row in report["instructions"]) == report["flops"]


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("scope", [("net/act", 600), ("net/dense", 200), ("net", 100), ("net/head", 100)]),
        ("phase", [("forward", 900), ("backward", 100)]),
        ("opcode", [("fusion", 700), ("dot", 200), ("while", 100)]),
    ],
)
def test_groups_have_their_time(cost, by, expected):
    assert microseconds(cost(scan_on_cpu(), "--format=json", "--by", by).json["groups"], "key") == expected


def test_without_a_profile_time_is_null(run):
    report = run("cost", "-", "--format=json", "--by=scope", stdin=SCAN).json
    rows = [report, report["instructions"][0], report["lines"][0], report["groups"][0]]
    assert [row["seconds"] for row in rows] == [None] * 4
    assert report["profile"] is report["instructions"][0]["calls"] is None


def test_a_rate_is_that_of_one_device_and_a_share_of_the_stated_limit(cost):
    tracks = {(f"/device:GPU:{n}", "Stream #1"): [op("product", 0, 2), op("product", 5, 2)] for n in range(4)}
    limits = {"peak_teraflops_per_second": 10.0, "memory_bandwidth": 600 * 10**9}
    assert cost(tracks, "--format=json", device_stats=limits).json["flopsRate"] is None  # It may be of another size.
    cost = partial(cost, protos={"jit_step(1)": hlo_proto({"product": [100, 100]})})
    row = cost(tracks, "--format=json", device_stats=limits).json["instructions"][0]
    assert [row[rate]["perSecond"] for rate in ("flopsRate", "bytesRate")] == pytest.approx([1e12, 60e9])
    assert [row[rate]["shareOfLimit"] for rate in ("flopsRate", "bytesRate")] == pytest.approx([0.1, 0.1])
    assert "1T FLOPs/s (10.0% of the limit)" in cost(tracks, device_stats=limits).out
    assert "does not state the device's limits" in cost(tracks).out


def test_the_wait_for_a_copy_has_no_rate(cost):
    text = """HloModule jit_step
    ENTRY e {
      x = f32[1000] parameter(0)
      start = (f32[1000], f32[1000], u32[]) copy-start(x)
      ROOT done = f32[1000] copy-done(start)
    }"""
    ops = [Event("%start", 0, 1, {}), Event("%done", 5, 9, {})]
    tracks = {("/device:TPU:0", "XLA Modules"): [Event("jit_step(1)", 0, 20, {})], ("/device:TPU:0", "XLA Ops"): ops}
    rows = cost(tracks, "--format=json", text=text).json["instructions"]
    assert [(row["name"], row["bytesRate"]) for row in rows] == [("done", None), ("start", None)]


def test_the_text_says_what_the_time_is_and_what_matched_nothing(cost):
    again = {(HOST, f"{name} again"): events for (_, name), events in scan_on_cpu(at=5000).items()}
    strangers = {(HOST, "3"): [op("mystery\x1b", 2000, 500), op("add", 3000, 700, "jit_add", 2)]}
    status, out, _ = cost(scan_on_cpu() | again | strangers)
    assert (status, out.splitlines()[0]) == (0, "jit_step: 2 ms in 2 runs on 1 CPU device, 1 ms a run")
    assert "A further 500 µs (20.0%) matched no instruction, above all mystery\\x1b." in out
    assert "700 µs more, of other modules" in out and "XProf" in out
    assert out.index("By line of Python") < out.index("By scope") < out.index("By phase") < out.index("Most time")


def test_a_profile_of_another_module_and_a_missing_one_are_refused(run, cost):
    for result, words in [
        (cost(scan_on_cpu(), text=SCAN.replace("jit_step", "jit_eval")), "is not of jit_eval"),
        (run("cost", "-", "--profile", "nowhere.xplane.pb", stdin=SCAN), "cannot read nowhere.xplane.pb"),
    ]:
        assert (result.status, result.out) == (2, "") and words in result.err


def test_check_knows_a_trace(run, tmp_path):
    assert "this is a profile's trace" in run("check", write_trace(tmp_path / "a.trace.json.gz", scan_on_cpu())).out
