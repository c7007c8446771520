"""Compiles JAX programs, and keeps XLA's final dump and reports of each. It runs in a Python that has jax.

Nothing is executed, so XLA's description of a GPU can stand in for eight of them.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--gpu", type=Path, help="XLA's description of the GPU; without it, the CPU is the target")
parser.add_argument("--seeds", type=int, nargs=2, metavar=("FIRST", "COUNT"), help="generate programs, not the models")
arguments = parser.parse_args()

os.environ |= {"JAX_PLATFORMS": "cpu", "JAX_SKIP_CUDA_CONSTRAINTS_CHECK": "1", "TF_CPP_MIN_LOG_LEVEL": "2"}
if arguments.gpu:
    import nvidia.cuda_nvcc

    os.environ["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir={nvidia.cuda_nvcc.__path__[0]}"
else:
    os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=8"

import jax  # noqa: E402
import numpy as np  # noqa: E402
from jax.experimental import topologies  # noqa: E402
from jax.sharding import Mesh, NamedSharding, PartitionSpec  # noqa: E402

jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/(?=site-packages/)|^(?!.*site-packages).*/")
devices = jax.devices()  # This also loads the GPU's plug-in.
if arguments.gpu:
    described = arguments.gpu.read_text("utf-8")
    devices = topologies.get_topology_desc("t", "cuda", target_config=described, topology="1x1x8").devices
MESH, SINGLE = Mesh(np.reshape(devices, (2, 4)), ("data", "model")), Mesh(devices[:1], ("one",))


def array(*dims, dtype="float32", spec=None):
    """An argument: on one device, or with a spec on the mesh."""
    sharding = NamedSharding(SINGLE if spec is None else MESH, PartitionSpec(*(spec or ())))
    return jax.ShapeDtypeStruct(dims, dtype, sharding=sharding)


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
        except jax.errors.JaxRuntimeError as error:
            print(f"XLA cannot compile {name}, so it is left out: {error}")
            continue
        for ending in (".txt", "-memory-usage-report.txt", "-buffer-assignment.txt"):
            [path] = Path(dump).glob(f"*pu_after_optimizations{ending}")
            shutil.copy(path, arguments.folder / f"module_{number:04}.jit_{name}.{path.name.split('.', 2)[2]}")
