"""The targets that come with hlo-lsp, and how their modules are recognised."""

import re
from functools import partial

from hlo_lsp.module.graph import Module
from hlo_lsp.ops.options import Options
from hlo_lsp.text.dump_names import AFTER_PARTITIONING, BEFORE_AUTOTUNING, dump_name
from hlo_lsp.verify.targets.cpu import CPU_RULES
from hlo_lsp.verify.targets.gpu import GPU_RULES
from hlo_lsp.verify.targets.target import Clues, Target

_NAMED_BACKEND = re.compile(r"(?<![a-zA-Z])(cpu|gpu|tpu)_after_optimizations")
_NORMALIZED_PIPELINE = "post-layout_assignment"
"""Only in this pipeline does XLA's GPU compiler verify that broadcasts and reshapes move no data."""
_ONLY_BACKEND = {
    "after_codegen": "tpu",
    AFTER_PARTITIONING: "gpu",
    BEFORE_AUTOTUNING: "gpu",
    _NORMALIZED_PIPELINE: "gpu",
}
_MARKS = {
    "tpu": (":T(", '"tpu_custom_call"'),
    "gpu": (
        '"__cublas$',
        '"__cudnn$',
        "__gpu$xla.gpu.",
        "operation_queue_id",
        "fusion_backend_config",
        "fingerprint_before_lhs",
    ),
    "cpu": ('"__onednn$', "outer_dimension_partitions"),
}


def _is_for(backend: str, clues: Clues) -> bool:
    """Tells whether a module is for the backend. The file's name decides if it can, and else the text."""
    if named := _NAMED_BACKEND.search(clues.file_name):
        return named[1] == backend
    if (dump := dump_name(clues.file_name)) and (only := _ONLY_BACKEND.get(dump.pipeline or dump.suffix)):
        return backend == only
    return clues.mentions(*_MARKS[backend])


def is_for_gpu(module: Module) -> bool:
    """Tells from the text alone whether a module is for a GPU. The GPU's scheduler signs the header of every module
    that it has seen.
    """
    return _is_for("gpu", Clues("", module))


def _layouts_once_assigned(clues: Clues) -> Options:
    return Options(layout_sensitive="after_optimizations" in clues.file_name)


def _at_gpu_stage(clues: Clues) -> Options:
    dump, is_final = dump_name(clues.file_name), "after_optimizations" in clues.file_name
    if dump and dump.pipeline == _NORMALIZED_PIPELINE:
        return Options(layout_sensitive=True)
    return Options(
        layout_sensitive=is_final, expects_normal_layouts=not (dump or is_final), compares_memory_spaces=not is_final
    )


GENERIC_TARGET = Target("generic")
BUILT_IN_TARGETS = (
    GENERIC_TARGET,
    Target("tpu", recognises=partial(_is_for, "tpu"), defaults=lambda _: Options(allow_mixed_precision=True)),
    Target("gpu", GPU_RULES, partial(_is_for, "gpu"), _at_gpu_stage),
    Target("cpu", CPU_RULES, partial(_is_for, "cpu"), _layouts_once_assigned),
)
