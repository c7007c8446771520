import pytest

from hlo_lsp.inputs.dumps.allocations import Allocation, allocation_beside

COLOURS = "".join(
    f"Memory Space: any (color={colour})\nTotal bytes: {size} (some KiB)\n\n"
    for colour, size in {0: 1000, 1: 200, 5: 30, 7: 4}.items()
)
LISTED = """allocation 0: size 992, parameter 0, shape |u8[992]| at ShapeIndex {}:
allocation 1: size 8, constant:
allocation 2: size 200, color 1, preallocated-temp:
allocation 3: size 30, color 5, preallocated-temp:
allocation 4: size 2, thread-local:
"""


@pytest.mark.parametrize(
    ("backend", "usage", "listed", "figures"),
    [
        ("sm_9.0_gpu_", COLOURS, "", (1204, None, None, None)),
        ("sm_9.0_gpu_", COLOURS.replace("\n", "\r\n"), LISTED, (1204, 8, None, None)),
        ("sm_8.0_gpu_", "Total bytes used: 1232", LISTED, (1232, 8, 2, 30)),
        ("cl_1.", COLOURS, "", (1000, None, None, None)),
        ("cl_1.", "", f"{LISTED}Total bytes used: 1232", (1232, 8, 2, 230)),
    ],
    ids=["a GPU's colours", "with constants", "an older GPU", "a TPU's colours", "an older TPU"],
)
def test_the_total_is_that_of_the_device(tmp_path, backend, usage, listed, figures):
    stem = f"module_0001.jit_f.{backend}after_optimizations"
    (tmp_path / f"{stem}-memory-usage-report.txt").write_bytes(usage.encode())
    (tmp_path / f"{stem}-buffer-assignment.txt").write_bytes(listed.encode())
    assert allocation_beside(tmp_path / f"{stem}.txt")[:4] == figures


@pytest.mark.parametrize(
    ("peak", "parts", "words"),
    [
        (100, (), ", the same."),
        (60, (), ", 40 B more than the peak."),
        (120, (0,), ", 20 B less than the peak."),
        (92, (8,), ": the peak, plus 8 B for constants."),
        (60, (8, 0, 2), ": the peak, plus 8 B for constants, 2 B for other memory spaces and 30 B more."),
        (95, (8,), ", of which 8 B for constants; the rest is 3 B less than the peak."),
    ],
)
def test_the_comparison_gives_no_reason_that_xla_does_not(peak, parts, words):
    assert Allocation(100, *parts).compared_with(peak) == f"XLA's report gives 100 B{words}"
