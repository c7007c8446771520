"""`hlo-lsp diff`."""

import argparse

from hlo_lsp.cli import formats
from hlo_lsp.cli.options import add_report_flags, load, settings_of
from hlo_lsp.document import collector
from hlo_lsp.errors import NoAnswer
from hlo_lsp.reports.diff import DiffReport, Side
from hlo_lsp.reports.diff_text import USUAL_TOP, diff_as_text
from hlo_lsp.reports.module_report import main_region

SAME, DIFFERENT = 0, 1


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a file, or - for standard input")
    parser.add_argument("new", metavar="NEW")
    add_report_flags(parser, USUAL_TOP)


def run(options: argparse.Namespace) -> int:
    if options.old == options.new == "-":
        raise NoAnswer("only one of the two modules can come from standard input")
    documents = [load(path, settings_of(options)) for path in (options.old, options.new)]
    with collector.paused():
        report = DiffReport(*(Side(document, main_region(document)) for document in documents))
        if options.format == "json":
            print(formats.report_as_json(report.as_json(options.top)))
        else:
            print(diff_as_text(report, options.top, colour=formats.wants_colour()))
    return DIFFERENT if report.difference.changes else SAME
