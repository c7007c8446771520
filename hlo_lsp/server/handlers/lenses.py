"""Code lenses. Editors ask for them after each edit, so they wait for a pause, and give way to everything."""

import asyncio
from collections.abc import Mapping

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified

from hlo_lsp.document.document import Document
from hlo_lsp.features.lenses import Lens, lenses_of
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.server.convert import Converter
from hlo_lsp.server.handlers.reports import MEMORY
from hlo_lsp.server.requests import INSTALLERS, request_token
from hlo_lsp.server.server import HloServer
from hlo_lsp.server.session import IDLE_SECONDS

_SHOW_MEMORY = "hlo.showMemory"
"""A command that a client may have of its own."""


async def _code_lenses(ls: HloServer, params: types.CodeLensParams) -> list[dict[str, object]] | None:
    session = ls.sessions.get(params.text_document.uri)
    if not (session and ls.settings.code_lenses):
        return None
    until_edit = session.until_edit
    if session.is_large:
        await asyncio.sleep(IDLE_SECONDS)
    if until_edit.reason:
        raise JsonRpcContentModified

    def answer(document: Document, convert: Converter) -> list[dict[str, object]]:
        return [
            _as_json(ls, convert, lens) for region in document.regions for lens in lenses_of(Subject(document, region))
        ]

    with request_token() as token:
        return await asyncio.wrap_future(session.analyse(answer, token))


def _as_json(server: HloServer, convert: Converter, lens: Lens) -> dict[str, object]:
    where = convert.plain_range(lens.range)
    argument = {"uri": convert.uri, "position": where["start"]}
    if _client_has(server, _SHOW_MEMORY):
        command = {"command": _SHOW_MEMORY, "arguments": [argument]}
    else:
        command = {"command": MEMORY, "arguments": [argument | {"show": True, "top": 10}]}
    return {"range": where, "command": {"title": lens.title, **command}}


def _client_has(server: HloServer, command: str) -> bool:
    experimental = server.client_capabilities.experimental
    commands = experimental.get("commands") if isinstance(experimental, Mapping) else None
    return isinstance(commands, list) and command in commands


INSTALLERS.append(lambda server: server.feature(types.TEXT_DOCUMENT_CODE_LENS, types.CodeLensOptions())(_code_lenses))
