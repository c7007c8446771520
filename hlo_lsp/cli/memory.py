"""`hlo-lsp memory`."""

import argparse
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.analysis.memory.exhaustion import exhaustion_in
from hlo_lsp.cli import formats
from hlo_lsp.cli.inputs import Input, inputs_in
from hlo_lsp.cli.options import CLEAN, add_report_flags, complain, document_of, read_input, settings_of
from hlo_lsp.cli.workers import each_result
from hlo_lsp.document import collector
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import UnreadableFile
from hlo_lsp.document.loading import Loader
from hlo_lsp.document.settings import Settings
from hlo_lsp.dumps.folder import modules_in
from hlo_lsp.errors import NoAnswer
from hlo_lsp.reports.amounts import peak_phrase
from hlo_lsp.reports.exhaustion import ExhaustionReport
from hlo_lsp.reports.memory import MemoryReport
from hlo_lsp.reports.memory_text import USUAL_TOP, memory_as_text
from hlo_lsp.reports.module_report import Json, main_region
from hlo_lsp.reports.tables import listing_of
from hlo_lsp.text.wording import byte_size


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", metavar="PATH", help="a module, a dump folder, XLA's out-of-memory report, or - for standard input"
    )
    add_report_flags(parser, USUAL_TOP)


def run(options: argparse.Namespace) -> int:
    writer = _Writer(options.format == "json", options.top, formats.wants_colour())
    answer: object
    if options.path != "-" and os.path.isdir(options.path):
        answer = _ranking(options.path, settings_of(options), writer)
    else:
        document = document_of(read_input(options.path), options.path, settings_of(options))
        with collector.paused():
            answer = _exhaustion(document, writer) or writer.write(MemoryReport(document, main_region(document)))
    print(answer if isinstance(answer, str) else formats.report_as_json(answer))
    return CLEAN


class _Writer(NamedTuple):
    as_json: bool
    top: int | None
    colour: bool

    def write(self, report: MemoryReport | ExhaustionReport) -> Json | str:
        if self.as_json:
            return report.as_json(self.top)
        if isinstance(report, ExhaustionReport):
            return report.as_text(self.top, colour=self.colour)
        return memory_as_text(report, self.top, colour=self.colour)


def _exhaustion(document: Document, writer: _Writer) -> Json | str | None:
    """A log that holds a whole module too is better answered from that."""
    if any(not region.module.is_excerpt for region in document.regions) or not (found := exhaustion_in(document.lines)):
        return None
    if found.buffers:
        return writer.write(ExhaustionReport(document.path, found))
    if document.regions:
        return None
    raise NoAnswer(f"{document.path} lists no buffers; run again with XLA_FLAGS=--xla_dump_to=DIR, and give DIR")


class _Ranked(NamedTuple):
    peak: int
    row: tuple[str, ...]
    report: Json | str


def _ranking(folder: str, settings: Settings, writer: _Writer) -> list[Json | str] | str:
    """Of the last dump of each module; or in a folder without dumps, of each file."""
    files = [Input(str(dumps[-1].path)) for dumps in modules_in(Path(folder)).values()]
    files = files or list(inputs_in(folder, lambda error: complain(str(error))))
    ranked = []
    for result in each_result(partial(_rank, settings, writer), files, [file.path for file in files]):
        if isinstance(result, str):
            complain(result)
        elif result:
            ranked.append(result)
    if not ranked:
        raise NoAnswer(f"there is no module in {folder}; XLA writes them with XLA_FLAGS=--xla_dump_to=DIR")
    ranked.sort(key=lambda each: -each.peak)
    if writer.as_json:
        return [each.report for each in ranked[: writer.top]]
    heading, top = ("Peak", "XLA's total", "Module"), writer.top or USUAL_TOP
    [listed] = listing_of(
        "Modules by peak, each on its own", heading, 2, ranked, lambda each: each.row, top, writer.colour
    )
    return f"{listed}\n\n{ranked[0].report}"


def _rank(settings: Settings, writer: _Writer, files: Sequence[Input]) -> Iterator[_Ranked | str | None]:
    """For each file its report, or why there is none, or None if it is not for us."""
    loader = Loader(settings)
    for file in files:
        try:
            if (text := file.read()) is None:
                yield None
                continue
            document = loader.load(text, file.path)
            with collector.paused():
                report = MemoryReport(document, main_region(document))
                peak, allocation, written = report.memory.peak, report.allocation, writer.write(report)
            row = (peak_phrase(report.memory), byte_size(allocation.bytes) if allocation else "-", file.path)
            yield _Ranked(peak.bytes if peak else -1, row, written)
        except UnreadableFile as error:
            yield str(error)
        except NoAnswer as error:
            yield f"{file.path}: {error}"
