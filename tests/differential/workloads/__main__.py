"""Compiles JAX programs, and keeps XLA's final dump and reports of each. It runs in a Python that has jax."""

import argparse
import shutil
import tempfile
from pathlib import Path

from target import arrays_on

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--gpu", type=Path, help="XLA's description of the GPU; without it, the CPU is the target")
parser.add_argument("--seeds", type=int, nargs=2, metavar=("FIRST", "COUNT"), help="generate programs, not the models")
arguments = parser.parse_args()

array = arrays_on(arguments.gpu)

from jax.errors import JaxRuntimeError  # noqa: E402

if arguments.seeds:
    from generated import program

    first, count = arguments.seeds
    programs = ((f"seed_{seed}", program(seed, array)) for seed in range(first, first + count))
else:
    from models import MODELS

    programs = ((model.__name__, model(array)) for model in MODELS)

arguments.folder.mkdir(parents=True, exist_ok=True)
for number, (name, (function, inputs, options)) in enumerate(programs):
    with tempfile.TemporaryDirectory() as dump:
        try:
            function.lower(*inputs).compile({"xla_dump_to": dump, "xla_gpu_autotune_level": 0, **options})
        except JaxRuntimeError as error:
            print(f"XLA cannot compile {name}, so it is left out: {error}")
            continue
        for ending in (".txt", "-memory-usage-report.txt", "-buffer-assignment.txt"):
            [path] = Path(dump).glob(f"*pu_after_optimizations{ending}")
            shutil.copy(path, arguments.folder / f"module_{number:04}.jit_{name}.{path.name.split('.', 2)[2]}")
