from lsprotocol import types

from hlo_lsp.features.definition import definition
from hlo_lsp.server.requests import Request, handles


@handles(types.TEXT_DOCUMENT_DEFINITION)
def go_to_definition(request: Request[types.DefinitionParams]) -> types.Location | None:
    place = request.place(request.params.position)
    found = definition(place) if place else None
    return request.convert.location(found) if found else None
