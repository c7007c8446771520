"""`hlo-lsp check`."""

import argparse
import json
import sys
from pathlib import Path

from hlo_lsp.analysis import memory
from hlo_lsp.analysis.document import Document
from hlo_lsp.analysis.files import UnreadableFile, decode, read_text
from hlo_lsp.cli import formats
from hlo_lsp.cli.options import CLEAN, COULD_NOT_RUN, FOUND_ERRORS, AddParser, add_verifier_flags, complain, settings_of
from hlo_lsp.codes import Severity


def declare(add_parser: AddParser) -> None:
    parser = add_parser("check", help="report every error in HLO files")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, a folder, or - for standard input")
    parser.add_argument("--format", choices=("text", "json", "github"), default="text")
    parser.add_argument("--exit-zero", action="store_true", help="succeed even if there are errors")
    add_verifier_flags(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    status, records = CLEAN, []
    for path in options.paths:
        try:
            text = decode(sys.stdin.buffer.read()) if path == "-" else read_text(Path(path))
        except UnreadableFile as error:
            complain(f"cannot read {path}: {error}")
            status = COULD_NOT_RUN
            continue
        name = "<stdin>" if path == "-" else path
        with memory.bulk():
            document = Document(text, name, settings_of(options))
        for diagnostic in document.diagnostics():
            if diagnostic.severity is Severity.ERROR and not options.exit_zero:
                status = max(status, FOUND_ERRORS)
            if options.format == "json":
                records.append(formats.as_json(name, diagnostic))
            elif options.format == "github":
                print(formats.as_github(name, diagnostic))
            else:
                print(formats.as_text(name, document.lines, diagnostic, colour=formats.wants_colour()), end="\n\n")
    if options.format == "json":
        print(json.dumps(records, indent=2))
    return status
