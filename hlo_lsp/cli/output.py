"""Prints results to standard output, and complaints to standard error."""

import argparse
import json
import os
import sys
from typing import TextIO

from hlo_lsp.reports.report import Report, as_json
from hlo_lsp.text.safety import printable


def wants_colour(stream: TextIO | None = None) -> bool:
    return (stream or sys.stdout).isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def complain(message: object) -> None:
    print(printable(f"hlo-lsp: {message}"), file=sys.stderr)


def print_report(report: Report, options: argparse.Namespace) -> None:
    top = getattr(options, "top", None)
    if getattr(options, "format", "text") == "json":
        print_json(report, top)
    else:
        print(report.text(top, colour=wants_colour()), flush=True)
    for complaint in report.complaints():
        complain(complaint)


def print_json(value: object, top: int | None = None) -> None:
    print(_laid_out(as_json(value, top)), flush=True)


def _laid_out(value: object) -> str:
    """Returns JSON with each row of a list on one line. Python's indenting encoder takes longer than the analysis."""
    if isinstance(value, list):
        return "[" + ",\n".join(map(_laid_out, value)) + "]"
    if not isinstance(value, dict):
        return json.dumps(value)

    def field(content: object) -> str:
        if isinstance(content, list) and content:
            return "[\n    " + ",\n    ".join(map(json.dumps, content)) + "\n  ]"
        return json.dumps(content)

    return "{\n" + ",\n".join(f"  {json.dumps(name)}: {field(content)}" for name, content in value.items()) + "\n}"
