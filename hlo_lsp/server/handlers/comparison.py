"""`hlo.sideBySide`: two modules, printed for an editor's text diff."""

from pathlib import PurePath

from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.analysis.matching.alignment import side_by_side
from hlo_lsp.analysis.matching.matching import Matching
from hlo_lsp.analysis.matching.network import Network
from hlo_lsp.document.document import Document
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.features.passes import ModuleDumps
from hlo_lsp.inputs.choice import choose
from hlo_lsp.server.commands import Call, command
from hlo_lsp.server.convert import path_of
from hlo_lsp.text.dump_names import dump_name


@command("hlo.sideBySide")
def compare(call: Call) -> object:
    """`other` holds the old module. Without it, that is the dump before this one."""
    other = call.argument.get("other") or _previous_dump(call)
    if not isinstance(other, str):
        raise JsonRpcInvalidParams("other takes the URI of a module")
    with call.working("Comparing two modules"):
        # Copies, since each document has a thread of its own, and may be edited meanwhile.
        older, newer = (Document(call.text_of(uri), _path(uri), Settings(verify=False)) for uri in (other, call.uri))
        module = choose(newer, line=call.position.line if call.argument.get("position") else None).module
        candidates = [region.module for region in choose(older).candidates]
        same_named = next((each for each in candidates if each.name == module.name), candidates[0])
        old, new = side_by_side(Matching(Network(same_named), Network(module)))
    return {"old": {"title": _title(other), "text": old}, "new": {"title": _title(call.uri), "text": new}}


def _previous_dump(call: Call) -> str:
    if not (dump := ModuleDumps(call.path).neighbour(-1)):
        raise NoAnswer("this is the first dump of its module")
    return call.uri_of(dump.path)


def _path(uri: str) -> str:
    return path_of(uri) or uri


def _title(uri: str) -> str:
    name = PurePath(_path(uri)).name
    return dump.label if (dump := dump_name(name)) else name
