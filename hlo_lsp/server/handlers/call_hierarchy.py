from collections.abc import Callable, Iterator
from typing import Any

from lsprotocol import types

from hlo_lsp.cancellation import cancellable
from hlo_lsp.features.call_hierarchy import Call, computation_at, grouped, incoming_calls, outgoing_calls
from hlo_lsp.features.symbols import Symbol, symbol
from hlo_lsp.module.graph import Computation
from hlo_lsp.server.convert import Converter
from hlo_lsp.server.handlers.symbols import described
from hlo_lsp.server.requests import Request, handles


@handles(types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY)
def prepare(request: Request[types.CallHierarchyPrepareParams]) -> list[dict[str, Any]] | None:
    place = request.place(request.params.position)
    found = symbol(place.region, computation) if place and (computation := computation_at(place)) else None
    return [_item(found, request.convert)] if found else None


@handles(types.CALL_HIERARCHY_INCOMING_CALLS, uri=lambda params: str(params.item.uri))
def list_callers(request: Request[types.CallHierarchyIncomingCallsParams]) -> Iterator[dict[str, Any]]:
    return _calls(request, request.params.item, incoming_calls, "from")


@handles(types.CALL_HIERARCHY_OUTGOING_CALLS, uri=lambda params: str(params.item.uri))
def list_callees(request: Request[types.CallHierarchyOutgoingCallsParams]) -> Iterator[dict[str, Any]]:
    return _calls(request, request.params.item, outgoing_calls, "to")


def _calls(
    request: Request[Any], item: types.CallHierarchyItem, find: Callable[[Computation], Iterator[Call]], end: str
) -> Iterator[dict[str, Any]]:
    # The item may be older than the last edits, so its position only picks the region.
    place, convert = request.place(item.selection_range.start), request.convert
    if not (place and (computation := place.region.module.computation_named(item.name))):
        return
    for other, mentions in grouped(cancellable(find(computation))).items():
        if found := symbol(place.region, other):
            ranges = [convert.plain_range(place.region.range_of(mention.node, mention.span)) for mention in mentions]
            yield {end: _item(found, convert), "fromRanges": ranges}


def _item(found: Symbol, convert: Converter) -> dict[str, Any]:
    return described(found, convert) | {"uri": convert.uri}
