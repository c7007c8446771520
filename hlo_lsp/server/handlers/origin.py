from collections.abc import Iterator

from lsprotocol import types

from hlo_lsp.features.origin import origins
from hlo_lsp.server.requests import Request, handles


@handles(types.TEXT_DOCUMENT_DECLARATION)
def go_to_origin(request: Request[types.DeclarationParams]) -> Iterator[types.Location]:
    if place := request.place(request.params.position):
        yield from (request.convert.location(place.region.range_of(node)) for node in origins(place))
