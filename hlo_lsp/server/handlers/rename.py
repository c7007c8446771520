from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from hlo_lsp.cancellation import cancellable
from hlo_lsp.features.rename import CannotRename, prepare_rename, rename
from hlo_lsp.server.requests import Request, handles


@handles(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare(request: Request[types.PrepareRenameParams]) -> types.PrepareRenamePlaceholder | None:
    if not (place := request.place(request.params.position)):
        return None
    with _giving_the_reason():
        where, name = prepare_rename(place)
    return types.PrepareRenamePlaceholder(request.convert.range(where), name)


@handles(types.TEXT_DOCUMENT_RENAME)
def rename_everywhere(request: Request[types.RenameParams]) -> dict[str, Any] | None:
    if not (place := request.place(request.params.position)):
        return None
    with _giving_the_reason():
        name, ranges = rename(place, request.params.new_name)
    edits = [{"range": request.convert.plain_range(where), "newText": name} for where in cancellable(ranges)]
    return {"changes": {request.convert.uri: edits}}


@contextmanager
def _giving_the_reason() -> Iterator[None]:
    try:
        yield
    except CannotRename as refusal:
        raise JsonRpcException(str(refusal), types.LSPErrorCodes.RequestFailed.value) from None
