"""What an editor does, for the tests in this folder."""

import asyncio
from pathlib import Path

from lsprotocol import types

URI = "untitled:module"
SUBTRACT = (Path(__file__).parents[2] / "examples" / "subtract.hlo").read_text()


async def published(client, uri=URI):
    """The next diagnostics."""
    await asyncio.wait_for(client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS), 60)
    return list(client.diagnostics[uri])


async def open_text(client, text, uri=URI, language="hlo"):
    client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, language, 1, text)))
    return await published(client, uri)


async def replace(client, start, end, text, version=2, uri=URI):
    change = types.TextDocumentContentChangePartial(types.Range(types.Position(*start), types.Position(*end)), text)
    document = types.VersionedTextDocumentIdentifier(version=version, uri=uri)
    client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
    return await published(client, uri)


def at(line, character, uri=URI):
    """The parameters that requests about a position share."""
    return {"text_document": types.TextDocumentIdentifier(uri), "position": types.Position(line, character)}
