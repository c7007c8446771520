"""Compiles the programs of `trials.py`, with or without remedies. It runs in a Python that has jax.

Each line of its input is a job, as JSON. It answers each with a line, which is empty unless the job has failed.
"""

import hashlib
import json
import shutil
import sys
import tempfile
import traceback
from pathlib import Path

from target import arrays_on

array = arrays_on(Path(sys.argv[1]) if sys.argv[1:] else None)

import trials  # noqa: E402
from advice import Advice  # noqa: E402

KEPT = ("*.before_optimizations.txt", "*pu_after_optimizations.txt", "*-memory-usage-report.txt", "*target_config*")
OPTIONS = {
    "xla_gpu_autotune_level": 0,
    "xla_gpu_cudnn_deviceless_compilation_mode": "CUDNN_DEVICELESS_COMPILATION_AUTO",
    # These only make the machine code faster to write, which is after XLA has allocated the memory.
    "xla_backend_optimization_level": 0,
    "xla_gpu_disable_gpuasm_optimizations": True,
}


def compile_twin(program, steps, folder):
    advice = Advice(steps)
    function, arguments = getattr(trials, program)(array, advice)
    lowered = function.lower(*arguments)
    if advice.unfollowed:
        raise NotImplementedError(f"{program} has no place for {advice.unfollowed}")
    # Other words may come to the same program.
    dumps = Path(folder).with_name(hashlib.sha256(lowered.as_text().encode()).hexdigest()[:16])
    if not dumps.exists():
        with tempfile.TemporaryDirectory() as scratch:
            getattr(lowered, "lowered", lowered).compile({"xla_dump_to": scratch, **OPTIONS})
            dumps.mkdir(parents=True)
            for path in (path for pattern in KEPT for path in Path(scratch).glob(pattern)):
                shutil.copy(path, dumps)
    Path(folder).symlink_to(dumps.name)


for line in sys.stdin:
    try:
        compile_twin(**json.loads(line))
        print(flush=True)
    except Exception as error:
        traceback.print_exc(limit=-3)
        print(repr(error)[:300], flush=True)
