"""`hlo.convert`: StableHLO, a proto or a profile's module, as HLO text."""

from dataclasses import replace

from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.document.document import Document
from hlo_lsp.inputs.choice import choose
from hlo_lsp.server.commands import Call, command
from hlo_lsp.server.convert import path_of


@command("hlo.convert")
def convert(call: Call) -> object:
    """`text` stands in for a file that is not saved, since an editor does not send the server its StableHLO."""
    if not isinstance(text := call.argument.get("text"), str | None):
        raise JsonRpcInvalidParams("text takes StableHLO")
    settings = replace(call.server.settings, verify=False)
    with call.working("Converting to HLO"):
        given = call.path if text is None else Document(text, path_of(call.uri) or call.uri, settings)
        return {"text": "\n".join(choose(given, settings, name=call.module_name).region.lines)}
