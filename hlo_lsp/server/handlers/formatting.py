"""An editor's tab size and the like are not heeded: XLA has one style."""

from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from hlo_lsp.features.formatting import formatting_edits
from hlo_lsp.server.requests import Request, handles
from hlo_lsp.text.positions import Range


@handles(types.TEXT_DOCUMENT_FORMATTING)
def format_document(request: Request[types.DocumentFormattingParams]) -> Iterator[dict[str, Any]]:
    regions = (region for region in request.document.regions if not region.is_piece)
    broken = (region.range_of(node) for region in regions for node in region.nodes() if node.statement.fault)
    if first := next(broken, None):
        message = f"Line {first.start.line + 1} does not parse, so it is left as it is."
        request.server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
    return _edits(request, None)


@handles(types.TEXT_DOCUMENT_RANGE_FORMATTING)
def format_range(request: Request[types.DocumentRangeFormattingParams]) -> Iterator[dict[str, Any]]:
    return _edits(request, request.convert.from_range(request.params.range))


def _edits(request: Request[Any], where: Range | None) -> Iterator[dict[str, Any]]:
    for changed, text in formatting_edits(request.document, where):
        yield {"range": request.convert.plain_range(changed), "newText": text}
