"""The names that XLA gives its dumps: `[prefix.]module_NNNN[.name][.cl_N].SUFFIX.txt`."""

import re
from typing import NamedTuple

_MODULE = r"(?:.*\.)?module_\d+"
_BETWEEN_PASSES = r"(?P<step>\d{4,})\.(?P<pipeline>.+?)\.after_(?P<pass>.+)\.before_.+"
_INSIDE_PASS = r"(?P<step>\d{4,})\.(?P<pass>[^.]+)(?:\..+)?"
_STAGE = r"before_optimizations|(?:sm_\d+\.)?(?:\w+_)?after_optimizations\w*|after_codegen"
# A module's name may hold numbers too, so the most telling form goes first, and a step is the last number.
_FORMS = [
    re.compile(rf"(?P<module>{_MODULE}{name})\.(?P<suffix>{suffix})\.txt")
    for name, suffix in ((r"(?:\..*)?", _BETWEEN_PASSES), (r"(?:\..*?)??", _STAGE), (r"(?:\..*)?", _INSIDE_PASS))
]
_REPORT = re.compile(r"-(?:buffer-assignment|memory-usage-report|live-range)")


class DumpName(NamedTuple):
    module: str
    suffix: str
    step: int | None = None
    """None for the dumps from before and after all passes."""
    pipeline: str = ""
    last_pass: str = ""

    @property
    def is_inside_pass(self) -> bool:
        """The pass had not finished, so the module need not be valid."""
        return self.step is not None and not self.pipeline

    @property
    def label(self) -> str:
        """The pass that gave this dump, or else the stage of the compilation."""
        return f"start of {self.pipeline}" if self.last_pass == "pipeline-start" else self.last_pass or self.suffix

    @property
    def order(self) -> tuple[int, int, str]:
        """Sorts the dumps of one module as XLA wrote them."""
        if self.step is not None:
            return 1, self.step, self.suffix
        stage = {"before_optimizations": 0, "after_codegen": 3}.get(self.suffix, 2)
        return stage, self.suffix.count("after_"), self.suffix


def dump_name(file_name: str) -> DumpName | None:
    """None for any other file, such as the reports that lie beside dumps."""
    found = next(filter(None, (form.fullmatch(file_name) for form in _FORMS)), None)
    if not found or _REPORT.search(found["suffix"]):
        return None
    parts = found.groupdict()
    step = int(parts["step"]) if "step" in parts else None
    return DumpName(parts["module"], parts["suffix"], step, parts.get("pipeline", ""), parts.get("pass", ""))
