from collections.abc import Iterator
from itertools import islice
from typing import Any

from lsprotocol import types

from hlo_lsp.features.inlay_hints import inlay_hints
from hlo_lsp.server.requests import Request, handles
from hlo_lsp.text.positions import Range

_MOST_HINTS = 10_000


@handles(types.TEXT_DOCUMENT_INLAY_HINT)
def hints(request: Request[types.InlayHintParams]) -> Iterator[dict[str, Any]]:
    convert = request.convert
    for hint in islice(inlay_hints(request.document, convert.from_range(request.params.range)), _MOST_HINTS):
        where = convert.plain_range(Range(hint.position, hint.position))
        edits = {"textEdits": [{"range": where, "newText": hint.text}]} if hint.text else {}
        kind = types.InlayHintKind.Type.value
        yield {"position": where["start"], "label": hint.label, "kind": kind, "paddingRight": True, **edits}
