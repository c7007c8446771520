"""The TypeScript types of the reports that VS Code's views draw, from their dataclasses."""

from enum import StrEnum
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin

from hlo_lsp.reports.cost.report import CostReport
from hlo_lsp.reports.explain.report import ExplainReport
from hlo_lsp.reports.graph.report import GraphReport
from hlo_lsp.reports.memory.report import MemoryReport
from hlo_lsp.reports.memory.timeline import Curve, Moment
from hlo_lsp.reports.memory.totals import MemoryTotals
from hlo_lsp.reports.report import json_fields
from hlo_lsp.text.positions import Range

DRAWN = (GraphReport, MemoryTotals, Curve, Moment, MemoryReport, CostReport, ExplainReport)

_PLAIN = {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null", Range: "Range"}
_HEAD = """\
// Written by `python -m tests.reference` from the dataclasses in hlo_lsp/reports/. Edit those, not this.
import type { Range } from "vscode-languageclient";
"""


def report_types():
    interfaces = {}

    def written(hint):
        origin, arguments = get_origin(hint), get_args(hint)
        if hint in _PLAIN:
            return _PLAIN[hint]
        if origin in (Union, UnionType):
            return " | ".join(map(written, arguments))
        if origin is Literal or (origin is None and issubclass(hint, StrEnum)):
            return " | ".join(f'"{word}"' for word in arguments or hint)
        if origin:
            return f"({item})[]" if " " in (item := written(arguments[0])) else f"{item}[]"
        if hint not in interfaces:
            interfaces[hint] = ""  # A tree names its own type.
            fields = "".join(f"  {name}: {written(kind)};\n" for name, kind in json_fields(hint).values())
            interfaces[hint] = f"export interface {hint.__name__} {{\n{fields}}}\n"
        return hint.__name__

    for report in DRAWN:
        written(report)
    return "\n".join([_HEAD, *interfaces.values(), "export type Timeline = MemoryTotals & Curve;\n"])
