import asyncio
from contextlib import suppress

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified

from hlo_lsp.document.document import Document
from hlo_lsp.features.hover.figures import COUNTED_AT_ONCE, count_figures
from hlo_lsp.features.hover.markup import render
from hlo_lsp.features.hover.subjects import hover
from hlo_lsp.server.convert import Converter
from hlo_lsp.server.handlers.links import source_files
from hlo_lsp.server.requests import INSTALLERS, Request, ask
from hlo_lsp.server.server import HloServer

_LONGEST_WAIT = 0.15


async def _hover(ls: HloServer, params: types.HoverParams) -> object:
    """While the user types in a large module, hover does without the figures on memory and cost."""
    session = ls.sessions.get(params.text_document.uri)
    if session and session.lines > COUNTED_AT_ONCE and not session.is_being_edited:
        edits = session.edits_received

        def count(document: Document, convert: Converter) -> None:
            if place := document.place(convert.from_position(params.position)):
                count_figures(place.region.module)

        with suppress(Exception):  # Too slow, or overtaken by an edit. It goes on meanwhile, for the next hover.
            await asyncio.wait_for(asyncio.shield(asyncio.wrap_future(session.analyse(count))), _LONGEST_WAIT)
        if session.edits_received != edits:
            raise JsonRpcContentModified
    return await ask(ls, params.text_document.uri, params, _explain)


def _explain(request: Request[types.HoverParams]) -> types.Hover | None:
    place = request.place(request.params.position)
    if not (found := place and hover(place, source_files(request))):
        return None
    wanted = request.client("text_document.hover.content_format") or ()
    kind = next((kind for kind in wanted if isinstance(kind, types.MarkupKind)), types.MarkupKind.PlainText)
    text = render(found.lines, as_markdown=kind == types.MarkupKind.Markdown)
    return types.Hover(types.MarkupContent(kind, text), request.convert.range(found.range))


INSTALLERS.append(lambda server: server.feature(types.TEXT_DOCUMENT_HOVER)(_hover))
