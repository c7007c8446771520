"""`hlo-lsp passes`."""

import argparse
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

from hlo_lsp.analysis.instruction_lookup import Address
from hlo_lsp.cli.options import CLEAN, COULD_NOT_RUN, FOUND_ERRORS, add_verifier_flags, read_input, settings_of
from hlo_lsp.cli.output import complain, print_json, print_report
from hlo_lsp.cli.workers import Failure, each_result
from hlo_lsp.document import collector
from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.document.loading import Loader
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.dumps.first_invalid import first_invalid, has_errors
from hlo_lsp.inputs.dumps.folder import HOW_TO_DUMP, Dump, has_passes, modules_in
from hlo_lsp.inputs.dumps.history import histories_of_name
from hlo_lsp.inputs.dumps.quotes import find_quotes, mentions_in, quotes_in
from hlo_lsp.reports.passes import (
    HistoryReport,
    ModuleChanges,
    changes_by_pass,
    history_report,
    quote_report,
    verdict_report,
)
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import listing, shorten

Modules = dict[str, list[Dump]]


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DUMP_DIR", help="the folder that --xla_dump_to named")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--instruction", metavar="NAME", help="give the history of name or computation/name instead")
    instead.add_argument(
        "--message", metavar="FILE", help="or that of each instruction which XLA's error in FILE quotes"
    )
    instead.add_argument("--changes", action="store_true", help="or list what each pass added, removed and changed")
    parser.add_argument("--module", default="", metavar="TEXT", help="only the modules with this in their name")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_verifier_flags(parser)


def run(options: argparse.Namespace) -> int:
    everything = modules_in(Path(options.folder))
    if not everything:
        raise NoAnswer(f"there are no dumps of HLO text in {options.folder}; {HOW_TO_DUMP}")
    modules = {module: dumps for module, dumps in everything.items() if options.module in module}
    if not modules:
        raise NoAnswer(f"no module has {options.module} in its name; there are {shorten(listing(everything), 500)}")
    try:
        if options.changes:
            return _list_changes(modules, options)
        if options.message is not None:
            return _follow_quotes(modules, options)
        return (_find_invalid_dumps if options.instruction is None else _follow)(modules, options)
    finally:
        if not any(map(has_passes, modules.values())):
            complain(f"there are no dumps from between the passes; to get them, {HOW_TO_DUMP}")


def _follow(modules: Modules, options: argparse.Namespace) -> int:
    address = Address.parse(options.instruction)
    with collector.paused():
        found = histories_of_name(modules, address, read_text)
    return _print_histories([history_report(module, address.name, events) for module, _, events in found], options)


def _follow_quotes(modules: Modules, options: argparse.Namespace) -> int:
    if not (quotes := quotes_in(read_input(options.message))):
        raise NoAnswer(f"{options.message} quotes no instruction; without --message, passes finds an invalid dump")
    with collector.paused():
        found = list(find_quotes(quotes, modules, read_text))
        seen = {match.quote for match in found}
        lost = [quote for quote in quotes if quote.opcode and quote not in seen]
        operands = [each for quote in lost for each in mentions_in(quote.rest.partition("), ")[0]) if each not in seen]
        found += find_quotes(operands, modules, read_text) if operands else ()
    if not found:
        names = shorten(listing((f"%{quote.name}" for quote in quotes), "or"), 300)
        raise NoAnswer(f"no dump has {names}; the folder may be from another run, or the failing pass made it")
    for quote in lost:
        complain(f"no dump has %{quote.name}, so the failing pass has probably made it; its operands are followed")
    return _print_histories(list(map(quote_report, found)), options)


def _print_histories(reports: list[HistoryReport], options: argparse.Namespace) -> int:
    if options.format == "json":
        print_json(reports)
    else:
        print(*reports, sep="\n\n")
    return CLEAN


def _list_changes(modules: Modules, options: argparse.Namespace) -> int:
    records = []
    for module, dumps in modules.items():
        passes = filter(None, each_result(changes_by_pass, list(pairwise(dumps))))
        if options.format == "json":
            records.append(ModuleChanges(module, len(dumps), list(passes)))
            continue
        print(printable(module), flush=True)
        for changes in passes:
            print(changes, flush=True)
    if options.format == "json":
        print_json(records)
    return CLEAN


def _find_invalid_dumps(modules: Modules, options: argparse.Namespace) -> int:
    settings, status, reports = settings_of(options), CLEAN, []
    paths = [dump.path for dumps in modules.values() for dump in dumps]
    verdicts = dict(zip(paths, each_result(partial(_have_errors, settings), paths, paths), strict=True))
    for verdict in verdicts.values():
        if isinstance(verdict, Failure):
            complain(verdict.reason)
            status = COULD_NOT_RUN
    for module, dumps in modules.items():
        if not (readable := [dump for dump in dumps if isinstance(verdicts[dump.path], bool)]):
            continue
        with collector.paused():
            invalid = first_invalid(readable, settings, read_text, [bool(verdicts[dump.path]) for dump in readable])
            reports.append(report := verdict_report(module, readable, invalid))
        status = max(status, FOUND_ERRORS if report.has_failed else CLEAN)
        if options.format == "text":
            print_report(report, options)
            if report.has_failed:
                print()
    if options.format == "json":
        print_json(reports)
    return status


def _have_errors(settings: Settings, paths: Sequence[Path]) -> Iterator[bool | Failure]:
    loader = Loader(settings)
    for path in paths:
        try:
            yield has_errors(loader.load(read_text(path), str(path)))
        except UnreadableFile as error:
            yield Failure(str(error))
