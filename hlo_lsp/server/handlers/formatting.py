"""An editor's tab size and the like are not heeded: XLA has one style."""

from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from hlo_lsp.features.formatting import formatting_edits
from hlo_lsp.server.requests import Request, handles
from hlo_lsp.text.positions import Range


@handles(types.TEXT_DOCUMENT_FORMATTING)
def format_document(request: Request[types.DocumentFormattingParams]) -> Iterator[dict[str, Any]]:
    return _edits(request, None)


@handles(types.TEXT_DOCUMENT_RANGE_FORMATTING)
def format_range(request: Request[types.DocumentRangeFormattingParams]) -> Iterator[dict[str, Any]]:
    return _edits(request, request.convert.from_range(request.params.range))


def _edits(request: Request[Any], where: Range | None) -> Iterator[dict[str, Any]]:
    for changed, text in formatting_edits(request.document, where):
        yield {"range": request.convert.plain_range(changed), "newText": text}
