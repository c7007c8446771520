"""The commands that return a report, with the options of its builder as their arguments."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, get_args

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.inputs.converted import AS_HLO
from hlo_lsp.inputs.profiles.files import XPLANE
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.options import Builder, Bytes, Option, options_of, subjects_of
from hlo_lsp.reports.report import as_json, camel_case
from hlo_lsp.server.commands import Call, command, file_at
from hlo_lsp.server.handlers.profiles import with_chosen_profile
from hlo_lsp.text.positions import to_units
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import listing

MEMORY = "hlo.memory"


def _declare(name: str, title: str, function: str) -> None:
    """Declares a command. Its builder is named and not passed, so that the server starts without importing it."""

    @command(name)
    def run(call: Call) -> object:
        builder: Builder = resolve_name(f"hlo_lsp.reports.{function}")
        top = call.number("top", least=1)
        keywords = {option.name: _argument(call, option) for option in options_of(builder)}

        others = [call.other_subject(title) for _ in subjects_of(builder)[1:]]

        def answer(subject: Subject) -> object:
            report = builder(*others, with_chosen_profile(call, subject), **keywords)
            result = {"uri": call.uri} | as_json(report, top)
            if call.shows and not subject.path.endswith((AS_HLO, XPLANE)) and (place := report.focus()):
                line, text = place.line - 1, subject.document.lines[place.line - 1]
                start, end = (to_units(text, at - 1, call.server.encoding) for at in (place.column, place.end_column))
                uri = call.uri_of(Path(place.path)) if subject.dumps else call.uri
                call.show(uri, types.Range(types.Position(line, start), types.Position(line, end)))
            if call.shows:
                call.announce(printable(report.summary()))
            return result

        return call.ask_subject(title, answer)


def _argument(call: Call, option: Option) -> Any:
    name = camel_case(option.name)
    given = call.argument.get(name)
    if option.kind is bool:
        return given is True
    if option.kind in (int, Bytes):
        return call.number(name, least=1)
    if option.kind is Path:
        return None if given is None else file_at(str(given))
    if given not in (None, *get_args(option.kind)):
        raise JsonRpcInvalidParams(f"{name} takes {listing(get_args(option.kind), 'or')}")
    return given


_declare(MEMORY, "Counting memory", "memory.report:memory_report")
_declare("hlo.cost", "Counting the work", "cost.report:cost_report")
_declare("hlo.diff", "Comparing two modules", "diff.report:diff_report")
_declare("hlo.explain", "Explaining a module", "explain.report:explain_report")
