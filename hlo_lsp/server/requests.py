"""How a handler is declared, and what it gets."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified, JsonRpcException, JsonRpcRequestCancelled

from hlo_lsp.document.document import Document
from hlo_lsp.document.region import Place
from hlo_lsp.server.convert import Converter
from hlo_lsp.server.server import HloServer

P = TypeVar("P")
T = TypeVar("T")
log = logging.getLogger(__name__)

INSTALLERS: list[Callable[[HloServer], object]] = []
"""Each registers something with a new server."""


@dataclass(frozen=True)
class Request(Generic[P]):
    params: P
    document: Document
    convert: Converter
    server: HloServer
    check: Callable[[], None]
    """Raises if the request was cancelled, or a newer edit has made its answer useless."""

    def place(self, position: types.Position) -> Place | None:
        return self.document.place(self.convert.from_position(position))

    def each(self, items: Iterable[T]) -> Iterator[T]:
        """For long answers: gives up as soon as `check` says so, so that the next keystroke need not wait."""
        for number, item in enumerate(items, 1):
            if not number % 64:
                self.check()
            yield item

    def client(self, path: str) -> Any:
        """One of the client's capabilities, such as `text_document.hover.content_format`, or None."""
        found: Any = self.server.client_capabilities
        for name in path.split("."):
            found = getattr(found, name, None)
        return found


Handler = Callable[[Request[P]], object]


async def ask(server: HloServer, uri: str, params: P, handler: Handler[P]) -> object:
    """Runs the handler on the document's thread. A document that is not open gives None."""
    session = server.sessions.get(uri)
    if session is None:
        return None
    edits, is_cancelled = session.edits_received, False

    def check() -> None:
        if is_cancelled:
            raise JsonRpcRequestCancelled
        if session.edits_received != edits:
            raise JsonRpcContentModified

    def answer(document: Document, convert: Converter) -> object:
        request = Request(params, document, convert, server, check)
        result = handler(request)
        if isinstance(result, list | Iterator):
            return [item if isinstance(item, dict) else server.protocol.plain(item) for item in request.each(result)]
        return result

    try:
        return await asyncio.wrap_future(session.ask(answer))
    except JsonRpcException:
        raise
    except Exception:
        log.exception("could not answer a request about %s", uri)
        raise
    finally:
        is_cancelled = True


def handles(
    method: str, options: object = None, uri: Callable[[Any], str] = lambda params: str(params.text_document.uri)
) -> Callable[[Handler[P]], Handler[P]]:
    """Declares the handler of a request about one open document. It may return a list or yield its items."""

    def declare(handler: Handler[P]) -> Handler[P]:
        def install(server: HloServer) -> None:
            async def respond(params: P) -> object:
                return await ask(server, uri(params), params, handler)

            server.feature(method, options)(respond)

        INSTALLERS.append(install)
        return handler

    return declare
