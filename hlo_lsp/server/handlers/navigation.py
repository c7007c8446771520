"""Go to definition and to origin, references and highlights."""

from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from hlo_lsp.features.navigation import definition, highlights, references
from hlo_lsp.features.origin import origins
from hlo_lsp.server.requests import Request, handles


@handles(types.TEXT_DOCUMENT_DEFINITION)
def go_to_definition(request: Request[types.DefinitionParams]) -> types.Location | None:
    place = request.place(request.params.position)
    found = definition(place) if place else None
    return request.convert.location(found) if found else None


@handles(types.TEXT_DOCUMENT_DECLARATION)
def go_to_origin(request: Request[types.DeclarationParams]) -> Iterator[types.Location]:
    if place := request.place(request.params.position):
        yield from (request.convert.location(place.region.range_of(node)) for node in origins(place))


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
