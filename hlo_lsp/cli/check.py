"""`hlo-lsp check`."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from hlo_lsp.cli.options import (
    CLEAN,
    COULD_NOT_RUN,
    FOUND_ERRORS,
    STDIN,
    add_verifier_flags,
    at_least,
    read_stdin,
    settings_of,
)
from hlo_lsp.cli.output import complain, print_json, wants_colour
from hlo_lsp.cli.workers import Failure, each_result
from hlo_lsp.codes import Severity
from hlo_lsp.document.diagnostics import TOO_MANY
from hlo_lsp.document.files import UnreadableFile
from hlo_lsp.document.loading import Loader
from hlo_lsp.document.settings import Settings
from hlo_lsp.inputs.folders import Input, inputs_in
from hlo_lsp.reports.diagnostics import Diagnostic, diagnostic_in
from hlo_lsp.reports.terminal import Style
from hlo_lsp.text.regions.hosts import host_of
from hlo_lsp.text.wording import count


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, a folder, or - for standard input")
    parser.add_argument("--format", choices=("text", "json", "github"), default="text")
    parser.add_argument("--exit-zero", action="store_true", help="succeed even if there are errors")
    parser.add_argument(
        "--max-diagnostics", type=at_least(1), metavar="N", help="for each file (default: 1000, and all in JSON)"
    )
    add_verifier_flags(parser)


class _Checked(NamedTuple):
    """What there is to say about one file, ready to print."""

    entries: list[Diagnostic | str]
    severities: Counter[Severity]
    is_cut: bool


@dataclass(frozen=True)
class _Checker:
    settings: Settings
    format: str
    colour: bool

    def __call__(self, files: Sequence[Input]) -> Iterator[_Checked | Failure | None]:
        """Yields a result for each file, or None for a file in a folder that turns out to hold no HLO."""
        loader = Loader(self.settings)
        for file in files:
            try:
                yield None if (text := file.read()) is None else self._report(loader, text, file.path)
            except UnreadableFile as error:
                yield Failure(str(error))
            except Exception as error:
                loader = Loader(self.settings)
                yield Failure(f"internal error in {file.path}; please report it: {error!r}")

    def _report(self, loader: Loader, text: str, path: str) -> _Checked | Failure:
        document = loader.load(text, path)
        if (not text or text.isspace()) and not host_of(path):
            return Failure(f"{path} is empty")
        found = document.diagnostics()
        entries = [self._entry(diagnostic_in(path, diagnostic), document.lines) for diagnostic in found]
        return _Checked(entries, Counter(d.severity for d in found), any(d.code == TOO_MANY.name for d in found))

    def _entry(self, diagnostic: Diagnostic, lines: list[str]) -> Diagnostic | str:
        if self.format == "json":
            return diagnostic
        if self.format == "github":
            return diagnostic.for_github()
        return diagnostic.in_context(lines, Style(colour=self.colour)) + "\n"


class _Tally:
    def __init__(self) -> None:
        self.files = self.invalid_files = self.failures = 0
        self.severities: Counter[Severity] = Counter()
        self.is_cut = False

    def add(self, report: _Checked) -> None:
        self.files += 1
        self.invalid_files += Severity.ERROR in report.severities
        self.severities += report.severities
        self.is_cut |= report.is_cut

    def fail(self, reason: object) -> None:
        self.failures += 1
        complain(reason)

    def __str__(self) -> str:
        errors, warnings = self.severities[Severity.ERROR], self.severities[Severity.WARNING]
        found = f"{count(errors, 'error')} in {count(self.invalid_files, 'file')}" if errors else "no errors"
        if warnings:
            found += f", {count(warnings, 'warning')}"
        if self.is_cut:
            found += ", and more left out"
        return f"Checked {count(self.files, 'file')}: {found}"


def run(options: argparse.Namespace) -> int:
    settings, tally = settings_of(options), _Tally()
    most = options.max_diagnostics or (sys.maxsize if options.format == "json" else settings.max_diagnostics)
    checker = _Checker(replace(settings, max_diagnostics=most), options.format, wants_colour())
    folders = [path for path in dict.fromkeys(options.paths) if path != "-" and os.path.isdir(path)]
    files, records, fruitful = list(_inputs(options.paths, folders, tally)), [], set()

    reports = each_result(checker, files, [file.path for file in files])
    for file, report in zip(files, reports, strict=True):
        if report is not None:
            fruitful.add(file.folder)
        if isinstance(report, Failure):
            tally.fail(report.reason)
        elif report:
            tally.add(report)
            if options.format == "json":
                records += report.entries
            elif report.entries:
                print(*report.entries, sep="\n", flush=True)
    for folder in folders:
        if folder not in fruitful:
            tally.fail(f"there is no HLO in {folder}; XLA writes it as text with --xla_dump_hlo_as_text")

    if options.format == "json":
        print_json(records)
    if tally.files and (folders or len(files) > 1 or sys.stderr.isatty()):
        print(tally, file=sys.stderr)
    return COULD_NOT_RUN if tally.failures else FOUND_ERRORS if tally.invalid_files and not options.exit_zero else CLEAN


def _inputs(paths: list[str], folders: list[str], tally: _Tally) -> Iterator[Input]:
    for path in dict.fromkeys(paths):
        if path in folders:
            yield from inputs_in(path, tally.fail)
            continue
        try:
            yield Input(STDIN, text=read_stdin()) if path == "-" else Input(path)
        except UnreadableFile as error:
            tally.fail(error)
