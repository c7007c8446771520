import asyncio

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support.editing import SUBTRACT, URI, at, open_text, replace

DOCUMENT = types.TextDocumentIdentifier(URI)
HALF_TYPED = "ENTRY %e {\n  %arg = f32[2] parameter(0)\n  %b = f32[2] add(%arg, ar\n  %c = f32[2] neg\n}\n"


def lines(start, stop):
    return types.Range(types.Position(start, 0), types.Position(stop, 0))


async def completed(client, line, character):
    found = await client.text_document_completion_async(types.CompletionParams(**at(line, character)))
    return {item.label: item for item in found.items}


async def test_completion(client):
    await open_text(client, HALF_TYPED)
    operand = (await completed(client, 2, 26))["%arg"]
    assert (operand.detail, operand.filter_text, operand.text_edit.new_text) == ("f32[2]", "arg", "%arg")
    assert operand.text_edit.range == types.Range(types.Position(2, 24), types.Position(2, 26))
    opcode = (await completed(client, 3, 17))["negate"]
    assert (opcode.insert_text_format, opcode.text_edit.new_text) == (2, "negate(${1:operand})")


async def test_a_plain_client_gets_no_snippets_or_offsets(uninitialized):
    await uninitialized.initialize_session(types.InitializeParams(capabilities=types.ClientCapabilities()))
    await open_text(uninitialized, HALF_TYPED)
    opcode = (await completed(uninitialized, 3, 17))["negate"]
    assert (opcode.insert_text_format, opcode.text_edit.new_text) == (None, "negate")
    found = await uninitialized.text_document_signature_help_async(types.SignatureHelpParams(**at(2, 26)))
    assert [parameter.label for parameter in found.signatures[0].parameters] == ["lhs", "rhs"]


async def test_signature_help(client):
    await open_text(client, HALF_TYPED)
    found = await client.text_document_signature_help_async(types.SignatureHelpParams(**at(2, 26)))
    (signature,) = found.signatures
    start, end = signature.parameters[found.active_parameter].label
    assert (signature.label, signature.label[start:end]) == ("add(lhs, rhs)", "rhs")

    await replace(client, (2, 26), (2, 26), "g), ")
    found = await client.text_document_signature_help_async(types.SignatureHelpParams(**at(2, 30)))
    assert (found.signatures[0].label, list(found.signatures[0].parameters)) == ("add(lhs, rhs)", [])


async def test_inlay_hints(client):
    await open_text(client, SUBTRACT)
    hints = await client.text_document_inlay_hint_async(types.InlayHintParams(DOCUMENT, lines(0, 7)))
    assert [(hint.position.character, hint.label) for hint in hints] == [(32, "s64[]"), (38, "s32[]")]


async def test_hints_are_redrawn_when_their_setting_changes(uninitialized):
    client, asked = uninitialized, asyncio.Event()
    client.feature(types.WORKSPACE_INLAY_HINT_REFRESH)(lambda _: asked.set())
    workspace = types.WorkspaceClientCapabilities(inlay_hint=types.InlayHintWorkspaceClientCapabilities(True))
    await client.initialize_session(types.InitializeParams(capabilities=types.ClientCapabilities(workspace)))
    await open_text(client, SUBTRACT)
    client.workspace_did_change_configuration(types.DidChangeConfigurationParams({"hlo": {"operandShapeHints": False}}))
    await asyncio.wait_for(asked.wait(), 60)
    assert not await client.text_document_inlay_hint_async(types.InlayHintParams(DOCUMENT, lines(0, 7)))


async def test_semantic_tokens_whole_by_range_and_as_changes(client):
    await open_text(client, "ENTRY e {\n  /*😀*/ a = s8[] constant(1)\n}\n")
    whole = await client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(DOCUMENT))
    part = await client.text_document_semantic_tokens_range_async(
        types.SemanticTokensRangeParams(DOCUMENT, lines(1, 2))
    )
    assert list(part.data) == list(whole.data[10:])
    assert (list(part.data[:3]), list(part.data[5:8])) == ([1, 2, 6], [0, 7, 1])

    await replace(client, (1, 0), (1, 0), "  b = s8[] parameter(0)\n")
    params = types.SemanticTokensDeltaParams(DOCUMENT, whole.result_id)
    (edit,) = (await client.text_document_semantic_tokens_full_delta_async(params)).edits
    fresh = await client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(DOCUMENT))
    assert [*whole.data[: edit.start], *edit.data, *whole.data[edit.start + edit.delete_count :]] == list(fresh.data)


async def test_a_vast_document_is_coloured_only_by_range(client):
    await open_text(client, SUBTRACT + "\n" * 200_000)
    with pytest.raises(JsonRpcException, match="ask for a range"):
        await client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(DOCUMENT))
    params = types.SemanticTokensRangeParams(DOCUMENT, lines(0, 1))
    assert len((await client.text_document_semantic_tokens_range_async(params)).data) == 10


async def test_a_quick_fix_mends_the_example(client):
    (diagnostic,) = await open_text(client, SUBTRACT)

    async def actions(only):
        context = types.CodeActionContext([diagnostic], only)
        return await client.text_document_code_action_async(types.CodeActionParams(DOCUMENT, diagnostic.range, context))

    assert not await actions([types.CodeActionKind.Source])
    fix, *_ = await actions([types.CodeActionKind.QuickFix])
    assert (fix.title, fix.kind, fix.is_preferred) == ("Convert %Arg to s32[]", "quickfix", True)
    assert [mended.code for mended in fix.diagnostics] == [diagnostic.code]
    for version, edit in enumerate(reversed(fix.edit.changes[URI]), 2):
        start, end = ((position.line, position.character) for position in (edit.range.start, edit.range.end))
        left = await replace(client, start, end, edit.new_text, version)
    assert left == []


async def test_formatting_a_document_and_a_range(client):
    await open_text(client, "ENTRY e {\na = f32[] parameter(0)\n  b  = f32[] negate(a)\n}\n")
    options = types.FormattingOptions(tab_size=8, insert_spaces=False)
    whole = await client.text_document_formatting_async(types.DocumentFormattingParams(DOCUMENT, options))
    assert [(edit.range.end.line, edit.new_text) for edit in whole] == [(1, "  "), (2, " ")]
    part = types.DocumentRangeFormattingParams(DOCUMENT, lines(2, 3), options)
    assert list(await client.text_document_range_formatting_async(part)) == [whole[1]]


async def test_formatting_says_which_line_it_leaves_as_it_is(client):
    await open_text(client, "ENTRY e {\n  y=f32[2] parameter(0)\n}\n")
    params = types.DocumentFormattingParams(types.TextDocumentIdentifier(URI), types.FormattingOptions(2, True))
    await client.text_document_formatting_async(params)
    assert client.messages[-1].message.startswith("Line 2 does not parse")
