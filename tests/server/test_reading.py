import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support.editing import URI, at, open_text

MODULE = """\
double (p: f32[4]) -> f32[4] {
  p = f32[4] parameter(0)
  ROOT sum = f32[4] add(p, /*😀*/ p), metadata={source_file="model.py" source_line=2}
}
ENTRY main {
  input = f32[4] parameter(0)
  ROOT result = f32[4] call(input), to_apply=double
}
"""
DOCUMENT = types.TextDocumentIdentifier(URI)


def starts(items):
    return [(item.range.start.line, item.range.start.character) for item in items]


async def test_hover_is_markdown_and_symbols_nest_for_a_client_that_supports_it(client):
    await open_text(client, MODULE)
    hover = await client.text_document_hover_async(types.HoverParams(**at(6, 29)))
    assert hover.contents.value.startswith("```hlo\nf32[4]{0}\n```\n\n4 elements · 16 B")
    symbols = await client.text_document_document_symbol_async(types.DocumentSymbolParams(DOCUMENT))
    names = {symbol.name: [child.name for child in symbol.children] for symbol in symbols}
    assert names == {"double": ["p", "sum"], "main": ["input", "result"]}


async def test_hover_is_plain_and_symbols_are_flat_for_any_other(uninitialized):
    await uninitialized.initialize_session(types.InitializeParams(types.ClientCapabilities()))
    await open_text(uninitialized, MODULE)
    hover = await uninitialized.text_document_hover_async(types.HoverParams(**at(6, 29)))
    assert (hover.contents.kind, hover.contents.value[:7]) == (types.MarkupKind.PlainText, "f32[4]{")
    symbols = await uninitialized.text_document_document_symbol_async(types.DocumentSymbolParams(DOCUMENT))
    assert [(s.name, s.container_name) for s in symbols[:3]] == [("double", None), ("p", "double"), ("sum", "double")]


async def test_references_and_highlights(client):
    await open_text(client, MODULE)
    uses = types.ReferenceParams(context=types.ReferenceContext(include_declaration=False), **at(1, 2))
    assert starts(await client.text_document_references_async(uses)) == [(0, 8), (2, 24), (2, 34)]
    found = await client.text_document_document_highlight_async(types.DocumentHighlightParams(**at(6, 29)))
    assert starts(found) == [(5, 2), (6, 28)]
    assert [each.kind for each in found] == [types.DocumentHighlightKind.Write, types.DocumentHighlightKind.Read]


async def test_rename_is_prepared_and_gives_edits_or_a_reason(uninitialized):
    renaming = types.TextDocumentClientCapabilities(rename=types.RenameClientCapabilities(prepare_support=True))
    server = await uninitialized.initialize_session(
        types.InitializeParams(types.ClientCapabilities(text_document=renaming))
    )
    assert server.capabilities.rename_provider.prepare_provider
    await open_text(uninitialized, MODULE)
    prepared = await uninitialized.text_document_prepare_rename_async(types.PrepareRenameParams(**at(2, 34)))
    assert prepared.placeholder == "p"
    edit = await uninitialized.text_document_rename_async(types.RenameParams(new_name="x", **at(2, 34)))
    assert sorted(starts(edit.changes[URI])) == [(0, 8), (1, 2), (2, 24), (2, 34)]
    with pytest.raises(JsonRpcException, match="taken by the instruction on line 3"):
        await uninitialized.text_document_rename_async(types.RenameParams(new_name="sum", **at(2, 34)))


async def test_workspace_symbols_span_the_open_documents(client):
    await open_text(client, MODULE)
    await open_text(client, "ENTRY e {\n  res = f32[] parameter(0)\n}\n", "untitled:other")
    found = await client.workspace_symbol_async(types.WorkspaceSymbolParams("res"))
    assert [(symbol.name, symbol.location.uri) for symbol in found] == [("res", "untitled:other"), ("result", URI)]
    found = await client.workspace_symbol_async(types.WorkspaceSymbolParams("%res"))
    assert [symbol.name for symbol in found] == ["%res", "%result"]


async def test_folding_and_selection(client):
    await open_text(client, MODULE)
    folds = await client.text_document_folding_range_async(types.FoldingRangeParams(DOCUMENT))
    assert [(fold.start_line, fold.end_line) for fold in folds] == [(0, 2), (4, 6)]
    positions = [types.Position(6, 29), types.Position(99, 0)]
    first, _ = await client.text_document_selection_range_async(types.SelectionRangeParams(DOCUMENT, positions))
    assert starts([first, first.parent, first.parent.parent]) == [(6, 28), (6, 23), (6, 2)]


async def test_call_hierarchy(client):
    await open_text(client, MODULE)
    [item] = await client.text_document_prepare_call_hierarchy_async(types.CallHierarchyPrepareParams(**at(0, 0)))
    [caller] = await client.call_hierarchy_incoming_calls_async(types.CallHierarchyIncomingCallsParams(item))
    assert (caller.from_.name, caller.from_ranges[0].start) == ("main", types.Position(6, 45))
    [callee] = await client.call_hierarchy_outgoing_calls_async(types.CallHierarchyOutgoingCallsParams(caller.from_))
    assert callee.to == item


async def test_declaration_goes_to_the_origin(client):
    await open_text(client, MODULE)
    assert starts(await client.text_document_declaration_async(types.DeclarationParams(**at(2, 24)))) == [(5, 2)]


async def test_links_lead_to_the_python_file_in_the_workspace(uninitialized, tmp_path):
    (file := tmp_path / "model.py").touch()
    folders = [types.WorkspaceFolder(tmp_path.as_uri(), "project")]
    await uninitialized.initialize_session(
        types.InitializeParams(types.ClientCapabilities(), workspace_folders=folders)
    )
    await open_text(uninitialized, MODULE)
    [link] = await uninitialized.text_document_document_link_async(types.DocumentLinkParams(DOCUMENT))
    assert link.target == f"{file.as_uri()}#L2"
