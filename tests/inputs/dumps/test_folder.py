import pytest

from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.dumps.folder import modules_in, series_of
from hlo_lsp.inputs.dumps.run_record import RunRecord, record_in, save_record
from hlo_lsp.text.dump_names import dump_name
from tests.support.dump_folders import write_dumps


@pytest.mark.parametrize(
    ("module", "suffix", "label"),
    [
        ("module_0000.jit_f", "before_optimizations", "before_optimizations"),
        ("module_0000.jit_f", "sm_9.0a_gpu_after_optimizations", "sm_9.0a_gpu_after_optimizations"),
        ("1712.module_0003.jit_f.cl_1234", "0012.main.after_algsimp.before_dce", "algsimp"),
        ("module_0001.Graph.1234", "0003.main.after_cse.before_pipeline-end", "cse"),
        ("module_0001.Graph.1234", "before_optimizations", "before_optimizations"),
        ("module_0001.Graph.1234", "0030.copy-insertion.after_adding_copies", "copy-insertion"),
        ("module_0001.Graph.1234", "after_spmd_partitioner", "after_spmd_partitioner"),
        ("module_0001.Graph.1234", "before_config_assignment", "before_config_assignment"),
        ("module_0001.Graph.1234", "gfx942_gpu_after_optimizations", "gfx942_gpu_after_optimizations"),
        ("module_0001.Graph.1234", "sm_8.0_gpu_after_optimizations", "sm_8.0_gpu_after_optimizations"),
        ("module_0000.m", "before_optimization", "before_optimization"),
        ("module_0000.m", "after_optimization", "after_optimization"),
        ("module_0002", "10000.after_layout.after_pipeline-start.before_dce", "start of after_layout"),
    ],
)
def test_names(module, suffix, label):
    name = dump_name(f"{module}.{suffix}.txt")
    assert (name.module, name.suffix, name.label) == (module, suffix, label)


@pytest.mark.parametrize(
    "name",
    [
        "notes.txt",
        "module_0000.f.1234.thunk_sequence.txt",
        "module_0000.f.1234.cl_7.transfer_stats.txt",
        "module_0000.f.1234.cpu_after_optimizations-buffer-assignment.txt",
    ],
)
def test_other_files_are_no_dumps(name):
    assert dump_name(name) is None


def test_dumps_are_grouped_by_module_and_ordered_by_pass(tmp_path):
    second, first = write_dumps(tmp_path, module="module_0001.jit_g"), write_dumps(tmp_path)
    assert [[dump.path for dump in dumps] for dumps in modules_in(tmp_path).values()] == [first, second]


def test_steps_are_numbers_and_a_name_too_long_may_be_left_out(tmp_path):
    names = [
        "module_0000.f.9999.p.after_a.before_b.txt",
        "module_0000.10000.p.after_b.before_c.txt",
        "module_0000.f.after_optimizations.txt",
        "module_0000.f.after_optimizations_before_buffer_assignment.txt",
        "module_0000.f.after_optimizations_after_buffer_assignment.txt",
        "module_0000.f.after_codegen.txt",
    ]
    for name in names:
        (tmp_path / name).touch()
    assert [dump.path.name for dump in modules_in(tmp_path)["module_0000.f"]] == names


def test_a_file_that_is_no_dump_gets_the_flags(tmp_path):
    with pytest.raises(NoAnswer, match="xla_dump_hlo_pass_re"):
        series_of(tmp_path / "mine.hlo")


def labels_of(folder, suffixes, changed=()):
    """Holds that the dumps come in this order. The module grows at the places in `changed`."""
    for place, suffix in enumerate(suffixes):
        (folder / f"module_0000.f.{suffix}.txt").write_text("x" * sum(at <= place for at in changed))
    [dumps] = modules_in(folder).values()
    assert [dump.name.suffix for dump in dumps] == suffixes
    return [dump.name.label for dump in dumps]


def test_a_gpus_stages_stand_among_its_passes(tmp_path):
    suffixes = [
        "before_optimizations",
        "0000.spmd-partitioner.after_spmd-partitioning.before_dce",
        "after_spmd_partitioner",
        "0001.optimization.after_algsimp.before_dce",
        "before_config_assignment",
        "0002.autotuner.after_fusion-wrapper.before_autotuner",
        "sm_9.0a_gpu_after_optimizations",
    ]
    assert labels_of(tmp_path, suffixes)[1:3] == ["spmd-partitioning", "after_spmd_partitioner"]


@pytest.mark.parametrize(
    ("announced", "finished", "changed", "label"),
    [
        ("split", "split", [], "split"),
        ("idle", "split", [1], "split"),
        ("idle", "split", [], "start of tidy"),
        ("tidy", "tidy", [1], "start of tidy"),
    ],
)
def test_a_nested_pipeline_belongs_to_the_pass_that_runs_it(tmp_path, announced, finished, changed, label):
    suffixes = [
        f"0000.main.after_pipeline-start.before_{announced}",
        "0001.tidy.after_pipeline-start.before_dce",
        f"0002.main.after_{finished}.before_pipeline-end",
        "0003.next.after_pipeline-start.before_cse",
    ]
    assert labels_of(tmp_path, suffixes, changed) == ["start of main", label, finished, "start of next"]


def test_subfolders_are_read_and_each_process_is_kept_apart(tmp_path):
    for place, module in (("f/host_1", "module_0000.f"), ("f/host_2", "module_0000.f"), ("g/host_1", "module_0001.g")):
        (tmp_path / place).mkdir(parents=True)
        write_dumps(tmp_path / place, module=module)
    counts = {module: len(dumps) for module, dumps in modules_in(tmp_path).items()}
    assert counts == {"f/host_1/module_0000.f": 8, "f/host_2/module_0000.f": 8, "module_0001.g": 8}


def test_a_time_stays_only_in_a_name_that_would_stand_twice(tmp_path):
    modules = ["1700000000000001.module_0000.f", "1700000000000002.module_0001.g", "1700000000000003.module_0000.f"]
    paths = [write_dumps(tmp_path, module=module) for module in modules]
    assert list(modules_in(tmp_path)) == [modules[0], "module_0001.g", modules[2]]
    assert [dump.path for dump in series_of(paths[2][-1])[0]] == paths[2]


@pytest.mark.parametrize(
    "damage", [("{", "["), ('"format": 2', '"format": 3'), ('"python"', "1"), ("0.5", '"half"'), ("0.5", "NaN")]
)
def test_a_record_is_read_back_unless_it_is_damaged(tmp_path, damage):
    assert record_in(tmp_path) is None
    save_record(tmp_path, record := RunRecord(["python", "caf\udce9.py"], 0.5, ["Some are lost."]))
    assert record_in(tmp_path) == record
    (tmp_path / "run.json").write_text((tmp_path / "run.json").read_text().replace(*damage))
    assert record_in(tmp_path) is None
