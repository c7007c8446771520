from collections.abc import Iterator
from itertools import islice
from typing import Any

from lsprotocol import types

from hlo_lsp.cancellation import cancellable
from hlo_lsp.features.folding import folds
from hlo_lsp.server.requests import Request, handles

_MOST_FOLDS = 20_000


@handles(types.TEXT_DOCUMENT_FOLDING_RANGE)
def list_folds(request: Request[types.FoldingRangeParams]) -> Iterator[dict[str, Any]]:
    found = (fold for region in request.document.regions for fold in folds(region, cancellable(region.nodes())))
    for fold in islice(found, request.client("text_document.folding_range.range_limit") or _MOST_FOLDS):
        kind = {"kind": types.FoldingRangeKind.Comment} if fold.is_comment else {}
        yield {"startLine": fold.first_line, "endLine": fold.last_line, **kind}
