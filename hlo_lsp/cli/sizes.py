"""`hlo-lsp sizes`."""

import argparse
import json

from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.largest import SizedValue, largest_values
from hlo_lsp.cli import formats
from hlo_lsp.cli.options import CLEAN, add_verifier_flags, at_least, complain, load, settings_of
from hlo_lsp.codes import Severity
from hlo_lsp.errors import NoAnswer
from hlo_lsp.reports.module_report import main_region
from hlo_lsp.reports.places import source_as_text, value_as_json
from hlo_lsp.reports.tables import table
from hlo_lsp.text.wording import byte_size, shorten

_CAVEAT = "These are sizes of values, not peak memory, which hlo-lsp memory gives."


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, or - for standard input")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument("--top", type=at_least(1), default=20, metavar="N", help="how many to list (default: 20)")
    parser.add_argument(
        "--all", action="store_true", help="also values with no memory of their own, as in fusions and tuples"
    )
    add_verifier_flags(parser)


def run(options: argparse.Namespace) -> int:
    document = load(options.file, settings_of(options))
    values = largest_values(document, options.top, with_all=options.all)
    if any(severity is Severity.ERROR for region in document.regions for _, severity in region.graded()):
        if not values:
            raise NoAnswer(f"no value can be read from {document.path}; hlo-lsp check says why")
        complain(f"{document.path} has errors, so a size may be missing or wrong; hlo-lsp check lists them")
    devices = devices_of(main_region(document).module)
    note = f"{_CAVEAT} They are for {devices}."
    if options.format == "json":
        listed = [_as_json(document.path, value) for value in values]
        print(json.dumps({"note": note, "isPerDevice": not devices.are_together, "values": listed}, indent=2))
    else:
        heading = ("Size", "Padding", "Line", "Instruction", "Opcode", "Shape", "Source")
        print(table(heading, map(_as_row, values), right_aligned=3, colour=formats.wants_colour()), note, sep="\n\n")
    return CLEAN


def _as_json(path: str, value: SizedValue) -> dict[str, object]:
    return value_as_json(path, value.region, value.instruction, value.shape) | {"bytes": value.bytes}


def _as_row(value: SizedValue) -> tuple[str, ...]:
    instruction = value.instruction
    return (
        byte_size(value.bytes),
        byte_size(value.padding) if value.padding else "-",
        str(value.region.range_of(instruction).start.line + 1),
        shorten(str(instruction), 50),
        shorten(instruction.statement.opcode, 30),
        shorten(value.shape.text(), 60),
        shorten(source_as_text(instruction), 300),
    )
