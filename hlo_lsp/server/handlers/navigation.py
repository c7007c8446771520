"""Moving about a module: definitions, references, links, calls, folds and selections."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from lsprotocol import types

from hlo_lsp.cancellation import cancellable
from hlo_lsp.features.call_hierarchy import Call, computation_at, grouped, incoming_calls, outgoing_calls
from hlo_lsp.features.folding import folds
from hlo_lsp.features.links import MOST_LINKS, SourceFiles, links
from hlo_lsp.features.navigation import definition, highlights, references
from hlo_lsp.features.origin import origins
from hlo_lsp.features.selection import selection_ranges
from hlo_lsp.features.symbols import Symbol, symbol
from hlo_lsp.module.graph import Computation
from hlo_lsp.server.convert import Converter
from hlo_lsp.server.handlers.symbols import described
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


@handles(types.TEXT_DOCUMENT_DOCUMENT_LINK, types.DocumentLinkOptions(resolve_provider=False))
def list_links(request: Request[types.DocumentLinkParams]) -> Iterator[dict[str, Any]]:
    files, has_tooltips = source_files(request), request.client("text_document.document_link.tooltip_support")
    found = (link for region in request.document.regions for link in links(region, cancellable(region.nodes()), files))
    for link in islice(found, MOST_LINKS):
        # VS Code reads a tooltip as Markdown, so it holds nothing from the document but a number.
        tooltip = {"tooltip": f"Open line {link.frame.line}"} if has_tooltips and link.frame.line else {}
        yield {"range": request.convert.plain_range(link.range), "target": link.url, **tooltip}


def source_files(request: Request[Any]) -> SourceFiles:
    return request.server.files_near(request.document.path)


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


_MOST_FOLDS = 20_000


@handles(types.TEXT_DOCUMENT_FOLDING_RANGE)
def list_folds(request: Request[types.FoldingRangeParams]) -> Iterator[dict[str, Any]]:
    found = (fold for region in request.document.regions for fold in folds(region, cancellable(region.nodes())))
    for fold in islice(found, request.client("text_document.folding_range.range_limit") or _MOST_FOLDS):
        kind = {"kind": types.FoldingRangeKind.Comment} if fold.is_comment else {}
        yield {"startLine": fold.first_line, "endLine": fold.last_line, **kind}


@handles(types.TEXT_DOCUMENT_SELECTION_RANGE)
def widen_selections(request: Request[types.SelectionRangeParams]) -> Iterator[types.SelectionRange]:
    for position in request.params.positions:
        place, selection = request.place(position), None
        for where in reversed(selection_ranges(place) if place else []):
            selection = types.SelectionRange(request.convert.range(where), selection)
        yield selection or types.SelectionRange(types.Range(position, position))
