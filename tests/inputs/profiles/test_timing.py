import gzip

import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.document.files import UnreadableFile
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.profile_choice import profile_at
from hlo_lsp.inputs.profiles.files import read_profile
from hlo_lsp.inputs.profiles.timing import timing_of
from tests.support.profile_files import HOST, SCAN, Event, hlo_proto, mark, op, scan_on_cpu, write_trace, write_xplane

GPU, TPU = "/device:GPU:0", "/device:TPU:0"


def module_of(text=SCAN):
    return Document(text, "step.hlo").regions[0].module


@pytest.fixture(params=["xplane", "trace"])
def timed(request, tmp_path):
    """The timing of a module, through a file of either kind."""

    def timed(tracks, text=SCAN):
        write, name = (write_trace, "a.trace.json.gz") if request.param == "trace" else (write_xplane, "a.xplane.pb")
        return timing_of(module_of(text), read_profile(write(tmp_path / name, tracks)))

    return timed


def microseconds(timing):
    return {instruction.name: round(time.seconds * 1e6, 3) for instruction, time in timing.times.items()}


def test_a_loop_has_its_own_time_though_its_body_runs_on_other_threads(timed):
    timing = timed(scan_on_cpu())
    assert microseconds(timing) == {"add_fusion": 600, "product": 200, "loop": 100, "negate_fusion": 100}
    assert timing.seconds == pytest.approx(timing.program.busy_seconds) == pytest.approx(1e-3)


def test_instructions_that_overlap_are_taken_from_their_loop_once(timed):
    tracks = {(HOST, "1"): [op("loop", 0, 100), op("product", 10, 60)], (HOST, "2"): [op("add_fusion", 30, 60)]}
    assert microseconds(timed(tracks)) == {"product": 60, "add_fusion": 60, "loop": 20}


def test_a_loop_loses_no_time_to_another_device_or_to_what_it_does_not_call(timed):
    others = [op("product", 0, 40, device_ordinal=1), op("negate_fusion", 50, 40, device_ordinal=0)]
    timing = timed({(HOST, "1"): [op("loop", 0, 100, device_ordinal=0)], (HOST, "2"): others})
    assert (microseconds(timing)["loop"], len(timing.program.devices)) == (100, 2)


def test_work_that_is_handed_to_the_thread_pool_counts_until_its_end(timed):
    """The mark comes late, after the instruction that waited for it."""
    finisher = [op("add_fusion", 500, 300), mark("add_fusion", 799), mark("product", 800)]
    timing = timed({(HOST, "1"): [op("product", 0, 5)], (HOST, "2"): finisher})
    assert (microseconds(timing), timing.program.unfinished) == ({"product": 500, "add_fusion": 300}, 0)


def test_an_instruction_that_never_ended_is_counted(timed):
    events = [op("add_fusion", 0, 10), mark("add_fusion", 9), op("product", 10, 5)]
    assert timed({(HOST, "1"): events}).program.unfinished == 1


def test_on_a_gpu_only_kernels_count_and_an_instruction_may_launch_several(timed):
    kernels = [op("product", 0, 10), op("product", 10, 5), op("add_fusion", 20, 7), Event("memcpy", 30, 8, {})]
    timing = timed(
        {
            (GPU, "Stream #7(Compute)"): kernels,
            (GPU, "XLA Ops"): [op("product", 0, 15)],
            (HOST, "launcher"): [op("product", 0, 900)],
        }
    )
    assert [time[1:] for time in timing.times.values()] == [(2, 1), (1, 1)]
    assert microseconds(timing) == {"product": 15, "add_fusion": 7}
    assert timing.profile.busy_seconds == pytest.approx(30e-6)


def on_tpu(text, start, length):
    return Event(text, start, length + 1, {"device_offset_ps": start * 10**6, "device_duration_ps": length * 10**6})


def test_on_a_tpu_an_event_is_its_instructions_text_and_the_devices_clock_counts(timed):
    product = "%product = f32[100,100]{1,0:T(8,128)} dot(%h, %h)"
    tracks = {
        (TPU, "XLA Modules"): [Event("jit_step(9)", 0, 100, {}), Event("jit_other(8)", 200, 100, {})],
        (TPU, "XLA Ops"): [on_tpu("%loop = (s32[]) while()", 0, 90), on_tpu(product, 10, 60), on_tpu(product, 200, 7)],
        (TPU, "Async XLA Ops"): [on_tpu(product, 0, 50)],
    }
    assert microseconds(timed(tracks)) == {"product": 60, "loop": 30}
    with pytest.raises(NoAnswer, match=r"%product is f32\[100,100\] there, and f32\[50,50\] here"):
        timed(tracks, SCAN.replace("100,100", "50,50"))


def test_a_devices_clock_that_is_no_number_gives_way_to_the_hosts(timed):
    ops = [Event("product", 0, 7, {"device_duration_ps": "nan"})]
    assert microseconds(timed({(TPU, "XLA Modules"): [Event("jit_step(9)", 0, 9, {})], (TPU, "XLA Ops"): ops})) == {
        "product": 7
    }


def test_time_that_names_no_instruction_is_kept_apart(timed):
    timing = timed(scan_on_cpu() | {(HOST, "3"): [op("command_buffer", 2000, 50)]})
    assert (timing.unmatched, timing.seconds) == ({"command_buffer": 50e-6}, pytest.approx(1e-3))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SCAN.replace("jit_step", "jit_eval"), "is not of jit_eval: it has the times of jit_step"),
        ("HloModule jit_step\nENTRY e {\n a = f32[] parameter(0)\n}", "called jit_step too: none of its instructions"),
        (SCAN.replace("_fusion", "_fusion.1"), "most of its time is in instructions that are not here"),
        (SCAN.replace("negate_fusion", "abs_fusion"), "it ran %negate_fusion, which is not here, and never ran %abs_f"),
    ],
)
def test_a_profile_of_another_module_is_refused(timed, text, words):
    with pytest.raises(NoAnswer, match=words):
        timed(scan_on_cpu(), text)


def test_of_two_programs_with_one_name_the_one_with_the_modules_shapes_counts(tmp_path):
    tracks = {(HOST, "1"): [op("product", 0, 10, program=1), op("product", 20, 70, program=2)]}
    protos = {"jit_step(1)": hlo_proto({"product": [100, 100]}), "jit_step(2)": hlo_proto({"product": [200, 200]})}
    profile = read_profile(write_xplane(tmp_path / "a.xplane.pb", tracks, protos))
    trace = read_profile(write_trace(tmp_path / "a.trace.json.gz", tracks))
    assert [microseconds(timing_of(module_of(), each)) for each in (profile, trace)] == [{"product": 10}] * 2
    assert microseconds(timing_of(module_of(SCAN.replace("100,100", "200,200")), profile)) == {"product": 70}
    with pytest.raises(NoAnswer, match=r"f32\[200,200\] there, and bf16\[200,200\] here"):
        timing_of(module_of(SCAN.replace("f32[100,100]", "bf16[200,200]")), profile)


def test_a_trace_is_held_to_the_shapes_in_the_xplane_beside_it(tmp_path):
    write_xplane(tmp_path / "a.xplane.pb", scan_on_cpu(), {"jit_step(1)": hlo_proto({"product": [200, 200]})})
    with pytest.raises(NoAnswer, match=r"%product is f32\[200,200\] there"):
        timing_of(module_of(), read_profile(write_trace(tmp_path / "a.trace.json.gz", scan_on_cpu())))


def test_a_profile_at_another_size_is_told_by_an_instruction_that_has_no_time(tmp_path):
    def timing(size):
        protos = {"jit_step(1)": hlo_proto({"product": [100, 100], "x": [size, 100]})}
        return timing_of(module_of(), read_profile(write_xplane(tmp_path / "a.xplane.pb", scan_on_cpu(), protos)))

    assert timing(100).is_confirmed
    with pytest.raises(NoAnswer, match=r"%x is f32\[50,100\] there"):
        timing(50)


def test_on_a_tpu_the_shapes_of_operands_count_and_elsewhere_names_confirm_nothing(timed):
    def tracks(size):
        product = on_tpu(f"%product = f32[100,100]{{1,0}} dot(f32[100,{size}]{{1,0:T(8,128)}} %h, %h)", 10, 60)
        return {(TPU, "XLA Modules"): [Event("jit_step(9)", 0, 100, {})], (TPU, "XLA Ops"): [product]}

    assert (timed(tracks(100)).is_confirmed, timed(scan_on_cpu()).is_confirmed) == (True, False)
    with pytest.raises(NoAnswer, match=r"%h is f32\[100,50\] there"):
        timed(tracks(50))


def in_graph(*kernels):
    stats = {"hlo_op": "command_buffer_1", "hlo_module": "jit_step"}
    return {(GPU, "Stream #7"): [Event(name, 100 * at, length, stats) for at, (name, length) in enumerate(kernels)]}


def test_a_kernel_in_a_cuda_graph_goes_by_its_name_and_the_rest_get_the_flag(timed):
    library = [(f"sm90_xmma_gemm_{number}", 90) for number in range(3)]
    tracks = in_graph(("add_fusion_2", 5), *library, ("cudnn::fusion::convert", 1), ("negate_fusion.kd", 7))
    timing = timed(tracks, SCAN.replace("add_fusion", "add_fusion.2"))
    assert microseconds(timing) == {"negate_fusion": 7, "add_fusion.2": 5}
    assert timing.unmatched_seconds == pytest.approx(271e-6)
    assert "--xla_gpu_enable_command_buffer= " in timing.remarks[0]
    with pytest.raises(NoAnswer, match=r"no kernel .*--xla_gpu_enable_command_buffer= "):
        timed(in_graph(*library))
    with pytest.raises(NoAnswer, match="it ran %abs_fusion, which is not here"):
        timed(in_graph(("add_fusion", 9), ("abs_fusion", 7)))


def test_fusions_that_share_a_kernel_take_its_launches_in_turn(timed):
    alike = SCAN.replace("negate(q)", "add(q, q)")
    timing = timed(in_graph(*[("negate_fusion", length) for length in (1, 2, 10) * 2]), alike)
    assert (microseconds(timing), timing.runs) == ({"negate_fusion": 20, "add_fusion": 6}, 2)
    assert "share a kernel" in timing.remarks[0]


def test_other_hosts_dropped_events_and_sparse_cores_are_remarked_on(tmp_path):
    sparse = f"{TPU} SparseCore 0"
    tracks = {
        (TPU, "XLA Modules"): [Event("jit_step(9)", 0, 100, {})],
        (TPU, "XLA Ops"): [on_tpu("product", 10, 60)],
        (sparse, "Sparse Core Modules"): [Event("offloaded", 0, 2500, {})],
        (sparse, "Sparse Core Ops"): [Event("gather", 100, 2000, {})],
    }
    for host in "ab":
        write_xplane(tmp_path / f"{host}.xplane.pb", tracks, warnings=["12 events\ndropped."])
    dropped, sparse_cores, hosts = read_profile(tmp_path).remarks
    assert dropped == "Times may be missing, since the profiler says: 12 events dropped."
    assert "busy for 2.500 ms" in sparse_cores
    assert "2 hosts, and these times are only those in a.xplane.pb" in hosts


def test_a_folder_gives_its_latest_run_and_says_so(tmp_path):
    for run in ("2026_01_01", "2026_01_02"):
        latest = write_xplane(tmp_path / "plugins" / "profile" / run / "host.xplane.pb", scan_on_cpu())
        write_trace(latest.with_name("host.trace.json.gz"), scan_on_cpu())
    for folder in (tmp_path, *latest.parents[:3]):
        assert (profile_at(folder), read_profile(folder).path) == (folder, str(latest))
    assert read_profile(tmp_path).remarks == ["The folder holds 2 recordings; this is the latest, 2026_01_02."]
    (tmp_path / "module_0001.jit_step.before_optimizations.txt").write_text(SCAN)
    assert profile_at(tmp_path) is profile_at(tmp_path / "step.hlo") is None


@pytest.mark.parametrize(
    ("name", "spoil", "words"),
    [
        ("a.xplane.pb", lambda data: data[:100], "cut off or damaged"),
        ("a.xplane.pb", lambda _: b"", "it is empty"),
        ("a.xplane.pb", lambda _: SCAN.encode(), "is no profile"),
        ("a.trace.json.gz", lambda data: data[:100], "cut off or damaged"),
        ("a.trace.json.gz", lambda data: gzip.compress(gzip.decompress(data)[:300]), "cut off or damaged"),
        ("a.trace.json.gz", lambda _: gzip.compress(b'[{"ph": "X", "ts": []}]'), "damaged"),
        ("a.trace.json.gz", lambda _: gzip.compress(b'[{"ph": "X", "ts": NaN}]'), "damaged"),
        ("a.trace.json.gz", lambda _: gzip.compress(b'{"traceEvents": []}'), "has none of XLA's events"),
    ],
)
def test_a_broken_profile_gets_its_cause(tmp_path, name, spoil, words):
    path = (write_xplane if name.endswith(".pb") else write_trace)(tmp_path / name, scan_on_cpu())
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises((NoAnswer, UnreadableFile), match=words):
        read_profile(path)
