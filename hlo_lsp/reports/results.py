"""Reports as the Python API gives them: with the fields of their JSON in snake case, and printed as their text."""

import re
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from hlo_lsp.reports.cost import CostReport
from hlo_lsp.reports.cost_text import cost_as_text
from hlo_lsp.reports.diff import DiffReport
from hlo_lsp.reports.diff_text import diff_as_text
from hlo_lsp.reports.memory import MemoryReport
from hlo_lsp.reports.memory_text import memory_as_text


def as_values(json: Any) -> Any:
    """An object's fields become attributes."""
    if isinstance(json, dict):
        return SimpleNamespace(**{re.sub("[A-Z]", r"_\g<0>", key).lower(): as_values(json[key]) for key in json})
    return list(map(as_values, json)) if isinstance(json, list) else json


class MemoryResult:
    """What `hlo-lsp memory` reports; see docs/memory.md. A list is built when it is first read."""

    path: str
    module: str | None
    peak_bytes: int | None
    at: SimpleNamespace | None
    moment: int | None
    argument_bytes: int | None
    output_bytes: int | None
    aliased_bytes: int | None
    constant_bytes: int | None
    allocated_bytes: int | None
    spaces: list[SimpleNamespace]
    is_scheduled: bool
    is_complete: bool
    is_per_device: bool
    notes: list[str]

    def __init__(self, report: MemoryReport) -> None:
        self._report = report
        vars(self).update(vars(as_values(report.totals())))

    def __repr__(self) -> str:
        return memory_as_text(self._report)

    @cached_property
    def live(self) -> list[SimpleNamespace]:
        return list(map(as_values, self._report.live()))

    @cached_property
    def lines(self) -> list[SimpleNamespace]:
        return list(map(as_values, self._report.lines()))

    @cached_property
    def could_donate(self) -> list[SimpleNamespace]:
        return list(map(as_values, self._report.could_donate()))

    @cached_property
    def padded(self) -> list[SimpleNamespace]:
        return list(map(as_values, self._report.padded()))

    @cached_property
    def unknown(self) -> list[SimpleNamespace]:
        return list(map(as_values, self._report.unknown()))


class CostResult:
    """What `hlo-lsp cost` reports; see docs/cost.md. A list is built when it is first read."""

    path: str
    module: str | None
    flops: int
    transcendentals: int
    bytes_accessed: int
    collective_bytes: int
    is_complete: bool
    is_per_device: bool
    loops_once: bool
    notes: list[str]

    def __init__(self, report: CostReport) -> None:
        self._report = report
        vars(self).update(vars(as_values(report.totals())))

    def __repr__(self) -> str:
        return cost_as_text(self._report)

    @cached_property
    def instructions(self) -> list[SimpleNamespace]:
        return list(map(as_values, self._report.instructions()))

    @cached_property
    def collectives(self) -> list[SimpleNamespace]:
        return list(map(as_values, self._report.collectives()))

    @cached_property
    def lines(self) -> list[SimpleNamespace]:
        return list(map(as_values, self._report.lines()))

    @cached_property
    def unknown(self) -> list[SimpleNamespace]:
        return list(map(as_values, self._report.unknown()))


class DiffResult:
    """What `hlo-lsp diff` reports; see docs/diff.md."""

    unchanged: int
    old: SimpleNamespace
    new: SimpleNamespace
    signature: list[str]
    opcodes: list[SimpleNamespace]
    notes: list[str]

    def __init__(self, report: DiffReport) -> None:
        self._report = report
        vars(self).update(vars(as_values(report.totals())))

    def __repr__(self) -> str:
        return diff_as_text(self._report)

    @cached_property
    def changes(self) -> list[SimpleNamespace]:
        return list(map(as_values, self._report.changes()))
