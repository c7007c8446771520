"""`hlo-lsp memory`."""

import argparse
import json

from hlo_lsp.cli import formats
from hlo_lsp.cli.options import CLEAN, add_verifier_flags, at_least, load, settings_of
from hlo_lsp.document import collector
from hlo_lsp.reports.memory import MemoryReport
from hlo_lsp.reports.memory_text import USUAL_TOP, memory_as_text
from hlo_lsp.reports.module_report import main_region


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a file, or - for standard input")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument(
        "--top", type=at_least(1), metavar="N", help=f"rows in each list (default: {USUAL_TOP}, and in JSON all)"
    )
    add_verifier_flags(parser)


def run(options: argparse.Namespace) -> int:
    document = load(options.path, settings_of(options))
    with collector.bulk():
        report = MemoryReport(document, main_region(document))
        if options.format == "json":
            print(json.dumps(report.as_json(options.top), indent=2))
        else:
            print(memory_as_text(report, options.top, colour=formats.wants_colour()))
    return CLEAN
