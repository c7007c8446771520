"""`hlo-lsp cost`."""

import argparse

from hlo_lsp.cli import formats
from hlo_lsp.cli.options import CLEAN, add_report_flags, load, settings_of
from hlo_lsp.document import collector
from hlo_lsp.reports.cost import CostReport
from hlo_lsp.reports.cost_text import USUAL_TOP, cost_as_text
from hlo_lsp.reports.module_report import main_region


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, or - for standard input")
    parser.add_argument("--loops-once", action="store_true", help="count a loop's body once, as XLA does")
    add_report_flags(parser, USUAL_TOP)


def run(options: argparse.Namespace) -> int:
    document = load(options.file, settings_of(options))
    with collector.paused():
        report = CostReport(document, main_region(document), loops_once=options.loops_once)
        if options.format == "json":
            print(formats.report_as_json(report.as_json(options.top)))
        else:
            print(cost_as_text(report, options.top, colour=formats.wants_colour()))
    return CLEAN
