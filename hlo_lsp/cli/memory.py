"""`hlo-lsp memory`. Unlike the other reports, it answers for every module of a folder."""

import argparse
import os
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

from hlo_lsp.cli import reporting
from hlo_lsp.cli.options import CLEAN, FOUND_ERRORS, settings_of
from hlo_lsp.cli.output import complain, print_json, print_report
from hlo_lsp.cli.workers import Failure, each_result
from hlo_lsp.document import collector
from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.document.loading import Loader
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.choice import choose
from hlo_lsp.inputs.dump_folders import files_by_module
from hlo_lsp.inputs.folders import convertibles_in
from hlo_lsp.inputs.profile_choice import profile_at
from hlo_lsp.reports.memory.report import MemoryRanking, MemoryReport, memory_report


def declare(parser: argparse.ArgumentParser) -> None:
    reporting.declare(parser, memory_report)


def run(options: argparse.Namespace) -> int:
    if options.module or not _holds_text_modules(options.subject):
        return reporting.run(memory_report, options)
    reports, failures = list[MemoryReport](), list[object]()
    paths = list(files_by_module(Path(options.subject), failures.append).values())
    work = partial(_reports, settings_of(options), reporting.keywords_for(memory_report, options))
    for result in each_result(work, paths, paths):
        if isinstance(result, Failure):
            failures.append(result.reason)
        else:
            reports.append(result)
    for failure in failures:
        complain(failure)
    if not reports:
        raise NoAnswer(f"no module in {options.subject} can be counted")
    ranking = MemoryRanking.of(reports)
    if options.format == "json":
        print_json(ranking.reports[: options.top], options.top)
    else:
        print_report(ranking, options)
    complaints = [complaint for report in ranking.reports for complaint in report.complaints()]
    if failures and options.max_peak is not None:
        complaints.append("a module that cannot be counted may be above --max-peak")
    for complaint in complaints:
        complain(complaint)
    return FOUND_ERRORS if complaints else CLEAN


def _holds_text_modules(path: str) -> bool:
    return path != "-" and os.path.isdir(path) and not (profile_at(Path(path)) or convertibles_in(path))


def _reports(settings: Settings, given: dict[str, Any], paths: Sequence[Path]) -> Iterator[MemoryReport | Failure]:
    loader = Loader(settings)
    for path in paths:
        try:
            document = loader.load(read_text(path), str(path))
            with collector.paused():
                # The copy has all its rows, and so outlives the document.
                result: MemoryReport | Failure = deepcopy(memory_report(choose(document), **given))
        except UnreadableFile as error:
            result = Failure(str(error))
        except NoAnswer as error:
            result = Failure(f"{path}: {error}")
        yield result
