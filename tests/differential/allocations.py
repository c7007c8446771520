"""Holds `check` and `memory` against what XLA allocates, on a CPU and on eight GPUs that need not be there.

Of each final dump it asks that `check` finds no error, that `allocatedBytes` is the sum of XLA's allocations outside
the host, and that the peak with its constants is at most 1% above that: no more can be live than is allocated.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import hlo_lsp

WORKLOADS = Path(__file__).with_name("workloads")
GPU_PYTHON = """\
A Python for --gpu needs no GPU, and nothing else of CUDA than this:
    pip install jax==0.12.1 jaxlib==0.12.1 flax equinox optax
    pip install --no-deps jax-cuda12-plugin==0.12.1 jax-cuda12-pjrt==0.12.1 nvidia-cuda-nvcc-cu12"""


def main():
    parser = argparse.ArgumentParser(
        prog="python -m tests.differential.allocations",
        description=__doc__,
        epilog=GPU_PYTHON,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("folders", nargs="*", type=Path, help="dumps that are already made")
    parser.add_argument("--jax", metavar="PYTHON", help="compile generated programs for the CPU with this Python")
    parser.add_argument(
        "--gpu",
        nargs=2,
        metavar=("PYTHON", "FILE"),
        help="compile those and twenty models for the GPU that FILE describes, such as h100_sxm.txtpb in XLA's source",
    )
    parser.add_argument("--seed", type=int, default=0, help="of the first generated program")
    parser.add_argument("--programs", type=int, default=150, metavar="N", help="how many to generate")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the dumps here, and leave them")
    arguments = parser.parse_args()
    seeds, jobs = ["--seeds", str(arguments.seed), str(arguments.programs)], {}
    if arguments.jax:
        jobs["cpu-generated"] = arguments.jax, seeds
    if arguments.gpu:
        python, device = arguments.gpu
        jobs |= {"gpu-generated": (python, ["--gpu", device, *seeds]), "gpu-models": (python, ["--gpu", device])}
    if not (jobs or arguments.folders):
        parser.error("give --jax, --gpu or a folder")
    with tempfile.TemporaryDirectory() as scratch:
        home = arguments.keep or Path(scratch)
        for name, (python, flags) in jobs.items():
            try:
                subprocess.run([python, WORKLOADS, home / name, *flags], check=True)
            except (OSError, subprocess.CalledProcessError) as error:
                parser.exit(2, f"cannot compile {name}: {error}\n")
        verdicts = [holds(folder) for folder in [*arguments.folders, *(home / name for name in jobs)]]
    return 0 if all(verdicts) else 1


def holds(folder):
    ratios, wrong = [], 0
    for dump in sorted(folder.glob("*pu_after_optimizations.txt")):
        total, module = allocated(dump), hlo_lsp.read(dump)
        memory = hlo_lsp.memory(module)
        ratios.append(ratio := (memory.peak_bytes + memory.constant_bytes) / total)
        faults = [f"a false error: {found.message}" for found in module.errors][:1]
        if memory.allocated_bytes != total:
            faults.append(f"allocatedBytes is {memory.allocated_bytes}, but XLA allocates {total}")
        if ratio > 1.01:
            faults.append(f"the peak is {ratio:.2f} of XLA's total")
        if faults:
            wrong += 1
            print(f"{dump.name}: {'; '.join(faults)}")
    if not ratios:
        print(f"{folder} has no final dump")
        return False
    near = [sum(1 - share <= ratio <= 1.01 for ratio in ratios) for share in (0.01, 0.1)]
    print(
        f"{folder.name}: {len(ratios) - wrong} of {len(ratios)} hold; the peak is within 1% of XLA's total for"
        f" {near[0]}, within 10% for {near[1]}, and {min(ratios):.2f} of it at the least"
    )
    return not wrong


def allocated(dump):
    """From the list of allocations, since hlo-lsp reads the report's totals. Colour 5 is the host, and threads have stacks."""
    listed = dump.with_name(f"{dump.stem}-buffer-assignment.txt").read_text("utf-8")
    rows = re.findall(r"(?m)^allocation \d+: size (\d+),(.*)", listed)
    return sum(int(size) for size, about in rows if " color 5," not in about and " thread-local" not in about)


if __name__ == "__main__":
    sys.exit(main())
