"""What an editor does, for the tests that speak LSP to a server."""

import asyncio

from lsprotocol import types

from tests.support.paths import EXAMPLES

URI = "untitled:module"
SUBTRACT = (EXAMPLES / "subtract.hlo").read_text()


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


def execute(client, command, uri, line=0, character=0, **more):
    argument = {"uri": uri, "position": {"line": line, "character": character}, **more}
    return client.workspace_execute_command_async(types.ExecuteCommandParams(command=command, arguments=[argument]))
