"""`hlo-lsp extract`."""

import argparse

from hlo_lsp.analysis.extraction.extract import UNFAITHFUL, extract
from hlo_lsp.analysis.instruction_lookup import named
from hlo_lsp.cli.options import CLEAN, add_verifier_flags, at_least, load, settings_of
from hlo_lsp.cli.output import complain


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, or - for standard input")
    parser.add_argument("name", metavar="NAME", help="an instruction: name, computation/name, or :line")
    parser.add_argument(
        "--depth", type=at_least(0), default=0, metavar="N", help="levels of operands to keep (default: 0)"
    )
    add_verifier_flags(parser)


def run(options: argparse.Namespace) -> int:
    region, instruction = named(load(options.file, settings_of(options)), options.name)
    extraction = extract(region, instruction, options.depth)
    print(extraction.text, end="")
    if not extraction.is_faithful:
        complain(UNFAITHFUL)
    return CLEAN
