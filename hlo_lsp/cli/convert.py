"""`hlo-lsp convert`."""

import argparse

from hlo_lsp.cli.options import CLEAN, given_as
from hlo_lsp.cli.output import complain
from hlo_lsp.document import collector
from hlo_lsp.document.settings import Settings
from hlo_lsp.inputs.choice import choose
from hlo_lsp.text.safety import printable_lines


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="StableHLO, a proto, a profile, a folder, or - for standard input")
    parser.add_argument("--module", default="", metavar="NAME", help="which of several modules (default: the largest)")


def run(options: argparse.Namespace) -> int:
    with collector.paused():
        subject = choose(given_as(options.file), Settings(verify=False), name=options.module)
    print(printable_lines("\n".join(subject.region.lines).rstrip()))
    for note in subject.notes():
        if note not in subject.remarks:  # Those are for the reader of a report.
            complain(note)
    return CLEAN
