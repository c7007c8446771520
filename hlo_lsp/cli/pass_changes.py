"""`hlo-lsp passes --changes`: what each pass added, removed and changed."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from hlo_lsp.cli.pass_reports import dump_as_json
from hlo_lsp.cli.workers import each_result
from hlo_lsp.document import collector
from hlo_lsp.document.document import Document
from hlo_lsp.document.files import read_text
from hlo_lsp.document.settings import Settings
from hlo_lsp.dumps.folder import Dump
from hlo_lsp.reports.diff import DiffReport, Side
from hlo_lsp.reports.diff_text import opcode_steps, tally
from hlo_lsp.reports.module_report import Json, main_region
from hlo_lsp.text.safety import printable

_RECLAIM_AFTER = 8_000_000


def print_changes(modules: dict[str, list[Dump]], *, as_json: bool) -> None:
    records = []
    for module, dumps in modules.items():
        pairs = list(pairwise(dumps))
        found = filter(None, each_result(partial(_changes, as_json), pairs))
        if as_json:
            records.append({"module": module, "dumps": len(dumps), "passes": list(found)})
            continue
        print(printable(module), flush=True)
        for entry in found:
            print(entry, flush=True)
    if as_json:
        print(json.dumps(records, indent=2))


def _changes(as_json: bool, pairs: Sequence[tuple[Dump, Dump]]) -> Iterator[Json | str | None]:
    """None for a pass that changed nothing."""
    last: tuple[str, Side] | None = None
    unreclaimed = 0
    for earlier, later in pairs:
        before, after = read_text(earlier.path), read_text(later.path)
        if before == after:
            yield None
            continue
        with collector.paused():
            old = last[1] if last and last[0] == before else _side(before, earlier)
            old.document.path, last = str(earlier.path), (after, _side(after, later))
            report = DiffReport(old, last[1])
            entry = (_as_json if as_json else _as_text)(later, report) if report.difference.changes else None
        if (unreclaimed := unreclaimed + len(after)) > _RECLAIM_AFTER:
            unreclaimed = 0
            collector.reclaim()
        yield entry


def _side(text: str, dump: Dump) -> Side:
    document = Document(text, str(dump.path), Settings(verify=False))
    return Side(document, main_region(document))


def _as_json(dump: Dump, report: DiffReport) -> Json:
    kinds = Counter(change.kind for change in report.difference.changes)
    return {
        **dump_as_json(dump),
        **{kind: kinds[kind] for kind in ("added", "removed", "changed")},
        "unchanged": report.difference.unchanged,
        "changes": report.changes(),
    }


def _as_text(dump: Dump, report: DiffReport) -> str:
    steps = opcode_steps(report)
    lines = [f"  {dump.name.label}: {tally(report.difference.changes)}" + (f" ({steps})" if steps else "")]
    return "\n".join(map(printable, [*lines, f"      {dump.path}"]))
