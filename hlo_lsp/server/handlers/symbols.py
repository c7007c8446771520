import asyncio
from collections.abc import Iterator
from itertools import chain
from typing import Any, cast

from lsprotocol import types

from hlo_lsp.cancellation import cancellable, checkpoint
from hlo_lsp.features.symbols import MOST_MATCHES, Symbol, definitions, document_symbols, search
from hlo_lsp.server.convert import Converter
from hlo_lsp.server.requests import INSTALLERS, Request, ask, handles
from hlo_lsp.server.server import HloServer
from hlo_lsp.text.positions import Range

_Ranked = tuple[tuple[int, ...], dict[str, Any]]
_KINDS = {
    "module": types.SymbolKind.Module,
    "computation": types.SymbolKind.Function,
    "instruction": types.SymbolKind.Variable,
    "constant": types.SymbolKind.Constant,
}


@handles(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def list_symbols(request: Request[types.DocumentSymbolParams]) -> Iterator[dict[str, Any]]:
    symbols, convert = document_symbols(request.document), request.convert
    if request.client("text_document.document_symbol.hierarchical_document_symbol_support"):
        for symbol in symbols:
            checkpoint()
            children = [described(child, convert) for child in cancellable(symbol.children)]
            yield described(symbol, convert) | ({"children": children} if children else {})
    else:
        for symbol in symbols:
            yield from (_located(each, each.range, convert) for each in chain([symbol], symbol.children))


def described(symbol: Symbol, convert: Converter) -> dict[str, Any]:
    """The fields that an outline and a call hierarchy share."""
    return {
        "name": symbol.name,
        "kind": _KINDS[symbol.kind],
        "detail": symbol.detail,
        "range": convert.plain_range(symbol.range),
        "selectionRange": convert.plain_range(symbol.name_range),
    }


def _located(symbol: Symbol, where: Range, convert: Converter) -> dict[str, Any]:
    location = {"uri": convert.uri, "range": convert.plain_range(where)}
    container = {"containerName": symbol.container} if symbol.container else {}
    return {"name": symbol.name, "kind": _KINDS[symbol.kind], "location": location, **container}


def _search_document(request: Request[types.WorkspaceSymbolParams]) -> tuple[_Ranked, ...]:
    matches = search(cancellable(definitions(request.document)), request.params.query)
    sigil = "%" if request.params.query.lstrip().startswith("%") else ""  # Editors filter by the query again.
    named = ((rank, symbol._replace(name=sigil + symbol.name)) for rank, symbol in matches)
    return tuple((rank, _located(symbol, symbol.name_range, request.convert)) for rank, symbol in named)


def _install_search(server: HloServer) -> None:
    async def search_open_documents(params: types.WorkspaceSymbolParams) -> list[dict[str, Any]]:
        answers = await asyncio.gather(*(ask(server, uri, params, _search_document) for uri in server.sessions))
        matches = [match for answer in answers for match in cast(tuple[_Ranked, ...], answer or ())]
        return [symbol for _, symbol in sorted(matches, key=lambda match: match[0])[:MOST_MATCHES]]

    server.feature(types.WORKSPACE_SYMBOL)(search_open_documents)


INSTALLERS.append(_install_search)
