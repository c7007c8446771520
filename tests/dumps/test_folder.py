import pytest

from hlo_lsp.dumps.folder import modules_in, series_of
from hlo_lsp.errors import NoAnswer
from hlo_lsp.text.dump_names import dump_name
from tests.dump_folders import write_dumps


@pytest.mark.parametrize(
    ("module", "suffix", "label"),
    [
        ("module_0000.jit_f", "before_optimizations", "before_optimizations"),
        ("module_0000.jit_f", "sm_9.0a_gpu_after_optimizations", "sm_9.0a_gpu_after_optimizations"),
        ("1712.module_0003.jit_f.cl_1234", "0012.main.after_algsimp.before_dce", "algsimp"),
        ("module_0001.Graph.1234", "0003.main.after_cse.before_pipeline-end", "cse"),
        ("module_0001.Graph.1234", "before_optimizations", "before_optimizations"),
        ("module_0001.Graph.1234", "0030.copy-insertion.after_adding_copies", "copy-insertion"),
        ("module_0002", "10000.after_layout.after_pipeline-start.before_dce", "start of after_layout"),
    ],
)
def test_names(module, suffix, label):
    name = dump_name(f"{module}.{suffix}.txt")
    assert (name.module, name.suffix, name.label) == (module, suffix, label)


@pytest.mark.parametrize("name", ["notes.txt", "module_0000.f.1234.cpu_after_optimizations-buffer-assignment.txt"])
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
