"""Reports as the Python API gives them: with the fields of their JSON in snake case, and printed as their text."""

import re
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from hlo_lsp.reports.cost import CostReport
from hlo_lsp.reports.cost_text import cost_as_text


def as_values(json: Any) -> Any:
    """An object's fields become attributes."""
    if isinstance(json, dict):
        return SimpleNamespace(**{re.sub("[A-Z]", r"_\g<0>", key).lower(): as_values(json[key]) for key in json})
    return list(map(as_values, json)) if isinstance(json, list) else json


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
