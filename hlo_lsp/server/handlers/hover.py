from lsprotocol import types

from hlo_lsp.features.hover.markup import render
from hlo_lsp.features.hover.subjects import hover
from hlo_lsp.server.handlers.links import source_files
from hlo_lsp.server.requests import Request, handles


@handles(types.TEXT_DOCUMENT_HOVER)
def show_hover(request: Request[types.HoverParams]) -> types.Hover | None:
    place = request.place(request.params.position)
    if not (found := place and hover(place, source_files(request))):
        return None
    wanted = request.client("text_document.hover.content_format") or ()
    kind = next((kind for kind in wanted if isinstance(kind, types.MarkupKind)), types.MarkupKind.PlainText)
    text = render(found.lines, as_markdown=kind == types.MarkupKind.Markdown)
    return types.Hover(types.MarkupContent(kind, text), request.convert.range(found.range))
