import asyncio
import logging

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified

from hlo_lsp.cancellation import Outdated
from hlo_lsp.document.document import Document
from hlo_lsp.features.hover.dispatch import hover
from hlo_lsp.features.hover.figures import COUNTED_AT_ONCE, count_figures
from hlo_lsp.features.hover.markup import render
from hlo_lsp.server.convert import Converter
from hlo_lsp.server.handlers.navigation import source_files
from hlo_lsp.server.requests import INSTALLERS, Request, ask
from hlo_lsp.server.server import HloServer

log = logging.getLogger(__name__)

_LONGEST_WAIT = 0.15


async def _hover(ls: HloServer, params: types.HoverParams) -> object:
    """Answers without a large module's figures while the user types, or while an earlier hover's count goes on."""
    session = ls.sessions.get(params.text_document.uri)
    if session and session.lines > COUNTED_AT_ONCE and not session.is_being_edited and not session.is_counting:
        until_edit = session.until_edit

        def count(document: Document, convert: Converter) -> None:
            try:
                if place := document.place(convert.from_position(params.position)):
                    count_figures(place.region.module)
            except Outdated:
                pass
            except Exception:
                log.exception("could not count the figures of %s", convert.uri)

        # If it is too slow, it goes on for a later hover.
        session.count = session.analyse(count)
        await asyncio.wait([asyncio.wrap_future(session.count)], timeout=_LONGEST_WAIT)
        if until_edit.reason:
            raise JsonRpcContentModified
    return await ask(ls, params.text_document.uri, params, _explain, outlives_edits=True)


def _explain(request: Request[types.HoverParams]) -> types.Hover | None:
    place = request.place(request.params.position)
    session = request.server.sessions.get(request.convert.uri)
    if not (found := place and hover(place, source_files(request), session.profile if session else None)):
        return None
    wanted = request.client("text_document.hover.content_format") or ()
    kind = next((kind for kind in wanted if isinstance(kind, types.MarkupKind)), types.MarkupKind.PlainText)
    text = render(found.lines, as_markdown=kind == types.MarkupKind.Markdown)
    return types.Hover(types.MarkupContent(kind, text), request.convert.range(found.range))


INSTALLERS.append(lambda server: server.feature(types.TEXT_DOCUMENT_HOVER)(_hover))
