from collections.abc import Iterator

from lsprotocol import types

from hlo_lsp.features.selection import selection_ranges
from hlo_lsp.server.requests import Request, handles


@handles(types.TEXT_DOCUMENT_SELECTION_RANGE)
def widen_selections(request: Request[types.SelectionRangeParams]) -> Iterator[types.SelectionRange]:
    for position in request.params.positions:
        place, selection = request.place(position), None
        for where in reversed(selection_ranges(place) if place else []):
            selection = types.SelectionRange(request.convert.range(where), selection)
        yield selection or types.SelectionRange(types.Range(position, position))
