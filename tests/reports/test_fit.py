import pytest

import hlo_lsp
from hlo_lsp.inputs.dumps.run_record import RunRecord, save_record
from tests.support.findings import EXAMPLES, PRODUCT, at, changed

MIB = 2**20
CACHE = EXAMPLES["could-donate"]


def on_a_gpu(folder, total, mebibytes=100, text=CACHE):
    """Writes the dumps of a module for which XLA allocates `total` MiB, and the host 7 more."""
    stem = "module_0001.jit_f.sm_9.0a_gpu_after_optimizations"
    (folder / f"{stem}.txt").write_text(text)
    report = f"Memory Space: default (color=0)\nTotal bytes: {total * MIB}\nhost (color=5)\nTotal bytes: {7 * MIB}\n"
    (folder / f"{stem}-memory-usage-report.txt").write_text(report)
    described = f'device_memory_size: {mebibytes * MIB}\ndevice_description_str: "Toy"\n'
    (folder / "module_0001.jit_f.gpu_target_config.pbtxt").write_text(described)
    return folder


@pytest.mark.parametrize(
    ("total", "fits", "ending"),
    [
        (60, True, "so it fits, with room to spare."),
        (75, True, "so it fits, if little else is on the device."),
        (80, False, "so 5 MiB have to go. XLA_PYTHON_CLIENT_MEM_FRACTION=0.81 would be enough."),
        (99, False, "so 24 MiB have to go."),
    ],
)
def test_xlas_total_is_held_against_jaxs_part_of_the_gpu(tmp_path, total, fits, ending):
    report = hlo_lsp.memory(on_a_gpu(tmp_path, total))
    assert (report.needed_bytes, report.device_bytes, report.fits) == (total * MIB, 75 * MIB, fits)
    assert report.fit == f"It needs {total} MiB. The program may use 75 MiB of the 100 MiB on this Toy, {ending}"


def test_the_fraction_of_the_run_counts_and_a_given_size_comes_first(tmp_path):
    save_record(on_a_gpu(tmp_path, 80), RunRecord(["python"], 0.9, []))
    assert (hlo_lsp.memory(tmp_path).device_bytes, hlo_lsp.memory(tmp_path).fits) == (90 * MIB, True)
    assert hlo_lsp.memory(tmp_path, device_memory=79 * MIB).fits is False


def test_the_limit_goes_by_the_need_and_not_by_the_peak(tmp_path):
    on_a_gpu(tmp_path, 80)
    assert [hlo_lsp.memory(tmp_path, max_peak=limit * MIB).has_failed for limit in (79, 80)] == [True, False]


@pytest.mark.parametrize(("code", "total", "saved"), [("large-temporary", 96, 84), ("could-donate", 96, 32)])
def test_the_gaps_between_temporaries_shrink_only_with_those(tmp_path, code, total, saved):
    [finding] = hlo_lsp.memory(on_a_gpu(tmp_path, total, text=EXAMPLES[code])).findings
    assert finding.saves_bytes == pytest.approx(saved * MIB, rel=0.01)


def test_there_is_no_verdict_without_a_device_or_a_schedule():
    assert hlo_lsp.memory(CACHE).fits is None
    assert hlo_lsp.memory(changed(CACHE, ", is_scheduled=true", ""), device_memory=MIB).fits is None


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        (40, "The remedy below should close the gap, and bring the need down to about 32 MiB."),
        (30, "should save about 32 MiB, so 2 MiB more have to go. The bulk is arguments"),
    ],
)
def test_the_outlook_says_whether_the_remedies_are_enough(limit, words):
    assert words in hlo_lsp.memory(CACHE, device_memory=limit * MIB).outlook


def test_a_narrow_margin_is_no_promise():
    outlook = hlo_lsp.memory(EXAMPLES["large-temporary"], device_memory=9 * MIB).outlook
    assert outlook == "The remedy below should bring the need down to about 8.31 MiB, which may be enough."


def step(rows):
    """Returns a step with 4 MiB of parameters, 8 of optimizer state, and one activation of 4 KiB for each row."""
    return f"""
    HloModule jit_step, is_scheduled=true, input_output_alias={{ {{0}}: (0, {{}}), {{1}}: (1, {{}}) }}
    ENTRY e {{
      w = f32[1024,1024] parameter(0)
      moments = f32[2,1024,1024] parameter(1)
      x = s8[{rows},1024] parameter(2)
      h = f32[{rows},1024] dot(x, w), {PRODUCT}, {at(1, "jit(step)/jvp()/dot")}
      g = f32[1024] dot(h, h), lhs_batch_dims={{1}}, rhs_batch_dims={{1}}, lhs_contracting_dims={{0}},
        rhs_contracting_dims={{0}}, {at(1, "jit(step)/transpose(jvp())/dot")}
      new_moments = f32[2,1024,1024] negate(moments)
      new = f32[1024,1024] negate(w)
      ROOT both = (f32[1024,1024], f32[2,1024,1024], f32[1024]) tuple(new, new_moments, g)
    }}"""


def test_the_bulk_of_a_training_step_is_named_with_what_follows():
    outlook = hlo_lsp.memory(step(256), device_memory=10 * MIB).outlook
    assert "The bulk is 8 MiB of optimizer state, 4 MiB of parameters, 1 MiB of activations" in outlook
    assert "optax.adafactor" in outlook
    outlook = hlo_lsp.memory(step(8192), device_memory=29 * MIB).outlook
    assert "The bulk is 32 MiB of activations" in outlook and "take 1/4 of it" in outlook
