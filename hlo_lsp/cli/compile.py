"""`hlo-lsp compile`."""

import argparse
import sys
from pathlib import Path

from hlo_lsp.cli.options import CLEAN, FOUND_ERRORS, add_verifier_flags, given_as, require_empty_folder, settings_of
from hlo_lsp.cli.output import complain, wants_colour
from hlo_lsp.document import collector
from hlo_lsp.inputs.choice import choose
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.compilation import as_given_to_xla, compilation
from hlo_lsp.text.safety import printable_lines


def declare(parser: argparse.ArgumentParser) -> None:
    declare_module(parser, "FILE")
    parser.add_argument("--dump", type=Path, metavar="DIR", help="a new or empty folder, for a dump after every pass")


def declare_module(parser: argparse.ArgumentParser, metavar: str) -> None:
    parser.add_argument("path", metavar=metavar, help="a module, a dump folder, or - for standard input")
    parser.add_argument("--module", default="", metavar="NAME", help="which of several (default: the one that failed)")
    add_verifier_flags(parser)


def chosen_module(options: argparse.Namespace) -> Subject:
    """Returns the module that is meant, and says which it is where there was a choice."""
    with collector.paused():
        subject = as_given_to_xla(choose(given_as(options.path), settings_of(options), name=options.module))
    if subject.dumps or subject.others:
        complain(f"taking {subject.path}")
    elif len(subject.candidates) > 1:
        complain(f"taking the module from line {subject.region.first_line + 1}; --module names another")
    return subject


def run(options: argparse.Namespace) -> int:
    dump = options.dump
    require_empty_folder(dump, "compilations")
    subject = chosen_module(options)
    if dump:
        dump.mkdir(parents=True, exist_ok=True)
    result = compilation(subject, dump)
    if result.optimized is None:
        print(result.text(colour=wants_colour(sys.stderr)), file=sys.stderr)
        return FOUND_ERRORS
    print(printable_lines(result.optimized.rstrip()))
    return CLEAN
