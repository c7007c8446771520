"""How a handler is declared, and what it gets."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified, JsonRpcException, JsonRpcRequestCancelled

from hlo_lsp.cancellation import Cancelled, Outdated, Token, cancellable
from hlo_lsp.document.document import Document
from hlo_lsp.document.region import Place
from hlo_lsp.server.convert import Converter
from hlo_lsp.server.server import HloServer

P = TypeVar("P")
log = logging.getLogger(__name__)

INSTALLERS: list[Callable[[HloServer], object]] = []
"""Each registers something with a new server."""


@dataclass(frozen=True)
class Request(Generic[P]):
    params: P
    document: Document
    convert: Converter
    server: HloServer

    def place(self, position: types.Position) -> Place | None:
        return self.document.place(self.convert.from_position(position))

    def client(self, path: str) -> Any:
        """One of the client's capabilities, such as `text_document.hover.content_format`, or None."""
        found: Any = self.server.client_capabilities
        for name in path.split("."):
            found = getattr(found, name, None)
        return found


Handler = Callable[[Request[P]], object]


@contextmanager
def request_token() -> Iterator[Token]:
    """For the coroutine that answers a request. `$/cancelRequest` ends that, and the token then ends its work."""
    token = Token()
    try:
        yield token
    except Outdated:
        raise JsonRpcContentModified from None
    except Cancelled:
        raise JsonRpcRequestCancelled from None
    finally:
        token.cancel()


async def ask(server: HloServer, uri: str, params: P, handler: Handler[P], *, outlives_edits: bool = False) -> object:
    """Runs the handler on the document's thread. A document that is not open gives None."""
    session = server.sessions.get(uri)
    if session is None:
        return None

    def answer(document: Document, convert: Converter) -> object:
        result = handler(Request(params, document, convert, server))
        if isinstance(result, list | Iterator):
            return [item if isinstance(item, dict) else server.protocol.plain(item) for item in cancellable(result)]
        return result

    with request_token() as token:
        tokens = [token] if outlives_edits else [token, session.until_edit]
        try:
            return await asyncio.wrap_future(session.ask(answer, tokens))
        except JsonRpcException:
            raise
        except Exception:
            log.exception("could not answer a request about %s", uri)
            raise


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
