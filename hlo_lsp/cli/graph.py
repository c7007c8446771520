"""`hlo-lsp graph`."""

import argparse

from hlo_lsp.analysis.naming import named
from hlo_lsp.analysis.neighbourhood import USUAL_DEPTH, around
from hlo_lsp.cli.options import CLEAN, add_verifier_flags, at_least, complain, load, settings_of
from hlo_lsp.reports.graph import Drawing
from hlo_lsp.reports.graph_dot import as_dot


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
    drawing = Drawing(region, around(instruction, options.depth))
    print(as_dot(drawing))
    for note in drawing.notes():
        complain(note)
    return CLEAN
