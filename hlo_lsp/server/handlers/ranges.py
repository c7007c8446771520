"""Folding ranges and selection ranges."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from lsprotocol import types

from hlo_lsp.cancellation import cancellable
from hlo_lsp.features.folding import folds
from hlo_lsp.features.selection import selection_ranges
from hlo_lsp.server.requests import Request, handles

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
