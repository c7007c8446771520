from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from hlo_lsp.features.references import highlights, references
from hlo_lsp.server.requests import Request, handles


@handles(types.TEXT_DOCUMENT_REFERENCES)
def find_references(request: Request[types.ReferenceParams]) -> Iterator[dict[str, Any]]:
    if place := request.place(request.params.position):
        for mention in references(place):
            if request.params.context.include_declaration or not mention.is_definition:
                where = place.region.range_of(mention.node, mention.span)
                yield {"uri": request.convert.uri, "range": request.convert.plain_range(where)}


@handles(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
def highlight(request: Request[types.DocumentHighlightParams]) -> Iterator[dict[str, Any]]:
    if place := request.place(request.params.position):
        for mention in highlights(place):
            kind = types.DocumentHighlightKind.Write if mention.is_definition else types.DocumentHighlightKind.Read
            yield {
                "range": request.convert.plain_range(place.region.range_of(mention.node, mention.span)),
                "kind": kind,
            }
