"""`hlo.sourceFiles`: where on this machine the Python files are that a module names."""

from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.analysis.sources import Frame
from hlo_lsp.server.commands import Call, command
from hlo_lsp.server.handlers.links import files_near
from hlo_lsp.server.uris import path_of


@command("hlo.sourceFiles")
def source_files(call: Call) -> list[str | None]:
    names = call.argument.get("files")
    if not (isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)):
        raise JsonRpcInvalidParams("files takes a list of names, as the module has them")
    files = files_near(call.server, path_of(call.uri) or "")
    return [files.url(Frame(name)) for name in names]
