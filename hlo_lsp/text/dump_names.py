"""The names that XLA gives its dumps: `[prefix.]module_NNNN[.name][.cl_N].SUFFIX.txt`, perhaps compressed since."""

import re
from typing import NamedTuple

_MODULE = r"(?:.*\.)?module_\d+"
_BETWEEN_PASSES = r"(?P<step>\d{4,})\.(?P<pipeline>.+?)\.after_(?P<pass>.+)\.before_(?P<next>.+)"
# `cl_N` and `sm_N` follow a module's name, so a number before them is the end of that name and no step.
_INSIDE_PASS = r"(?P<step>\d{4,})\.(?!(?:cl|sm)_\d+\.)(?P<pass>[^.]*[^.\d][^.]*)\..+"
_STAGE = (
    r"before_optimizations?|after_spmd_partitioner|before_config_assignment"
    r"|(?:sm_\d+\.)?\w*after_optimization\w*|after_codegen"
)
# A module's name may hold numbers too, so the most telling form goes first, and a step is the last number.
_FORMS = [
    re.compile(rf"(?P<module>{_MODULE}{name})\.(?P<suffix>{suffix})\.txt(?:\.gz)?")
    for name, suffix in ((r"(?:\..*)?", _BETWEEN_PASSES), (r"(?:\..*?)??", _STAGE), (r"(?:\..*)?", _INSIDE_PASS))
]
_REPORT = re.compile(r"-(?:buffer-assignment|memory-usage-report|live-range)")
_TIME = re.compile(r"\A(\d{16})\.(?=module_)")

PIPELINE_START = "pipeline-start"
AFTER_PARTITIONING, BEFORE_AUTOTUNING = "after_spmd_partitioner", "before_config_assignment"
"""XLA's GPU compiler dumps these two stages, without a number, in the midst of its passes."""

_INPUT, _STEPS, _OPTIMIZED = 0, 2, 4
_RANKS = {
    "before_optimization": _INPUT,
    "before_optimizations": _INPUT,
    AFTER_PARTITIONING: 1,
    BEFORE_AUTOTUNING: 3,
    "after_codegen": 5,
}


class DumpName(NamedTuple):
    module: str
    """This is the start of the file's name, which the module's other dumps and XLA's reports on it have too."""
    suffix: str
    step: int | None = None
    """The dump of a stage, such as `before_optimizations`, has no step."""
    pipeline: str = ""
    last_pass: str = ""
    next_pass: str = ""
    outer_pass: str = ""
    """This pass runs the pipeline as a part of its own work. Only the dumps around this one can tell it."""

    @property
    def time(self) -> int:
        """Returns the microsecond that `--xla_dump_include_timestamp` has put in front, or else 0."""
        return int(found[1]) if (found := _TIME.match(self.module)) else 0

    @property
    def is_input(self) -> bool:
        return _RANKS.get(self.suffix) == _INPUT

    @property
    def is_final(self) -> bool:
        """Tells whether the passes have all run."""
        return self.order[0] >= _OPTIMIZED

    @property
    def is_inside_pass(self) -> bool:
        """Tells whether the pass had not finished, in which case the module need not be valid."""
        return bool(self.outer_pass) or (self.step is not None and not self.pipeline)

    @property
    def label(self) -> str:
        """Returns the pass that gave this dump, or else the stage of the compilation."""
        if self.outer_pass:
            return self.outer_pass
        return f"start of {self.pipeline}" if self.last_pass == PIPELINE_START else self.last_pass or self.suffix

    @property
    def when(self) -> str:
        """Returns the place in the compilation, in words that start with a preposition."""
        if self.step is None:
            return f"in {self.label}"
        if self.outer_pass and self.last_pass != PIPELINE_START:
            return f"during pass {self.outer_pass}, after {self.last_pass} of {self.pipeline}"
        if self.last_pass == PIPELINE_START and not self.outer_pass:
            return f"at the {self.label}"
        return f"during pass {self.label}" if self.is_inside_pass else f"after pass {self.label} of {self.pipeline}"

    @property
    def order(self) -> tuple[int, int, str]:
        """Returns a key that sorts the dumps of one module, as far as their names alone can."""
        if self.step is not None:
            return _STEPS, self.step, self.suffix
        return _RANKS.get(self.suffix, _OPTIMIZED), self.suffix.count("after_"), self.suffix


def dump_name(file_name: str) -> DumpName | None:
    """Returns the parts of a dump's name, or None for any other file, such as the reports that lie beside dumps."""
    found = next(filter(None, (form.fullmatch(file_name) for form in _FORMS)), None)
    if not found or _REPORT.search(found["suffix"]):
        return None
    parts = found.groupdict()
    step = int(parts["step"]) if "step" in parts else None
    return DumpName(
        parts["module"],
        parts["suffix"],
        step,
        pipeline=parts.get("pipeline", ""),
        last_pass=parts.get("pass", ""),
        next_pass=parts.get("next", ""),
    )


def untimed(name: str) -> str:
    """Returns the name of a file or a module without the time in front, as in `module_0007.jit_step`."""
    return _TIME.sub("", name)
