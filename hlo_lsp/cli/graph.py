"""`hlo-lsp graph`."""

import argparse

from hlo_lsp.analysis.instruction_lookup import named
from hlo_lsp.analysis.neighbourhood import USUAL_DEPTH, around
from hlo_lsp.cli.options import CLEAN, add_verifier_flags, at_least, load, settings_of
from hlo_lsp.cli.output import print_report
from hlo_lsp.reports.graph.report import graph_report


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, or - for standard input")
    parser.add_argument("name", metavar="NAME", help="an instruction: name, computation/name, or :line")
    parser.add_argument(
        "--depth",
        type=at_least(0),
        default=USUAL_DEPTH,
        metavar="N",
        help=f"levels of operands and of users to draw (default: {USUAL_DEPTH})",
    )
    add_verifier_flags(parser)


def run(options: argparse.Namespace) -> int:
    region, instruction = named(load(options.file, settings_of(options)), options.name)
    print_report(graph_report(region, around(instruction, options.depth)), options)
    return CLEAN
