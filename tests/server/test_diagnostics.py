import pytest
from lsprotocol import types
from pytest_lsp import client_capabilities

from tests.support.editing import SUBTRACT, URI, at, open_text, published, replace

MIXED = "ENTRY e {\n  a = f32[] parameter(0)\n  b = bf16[] parameter(1)\n  c = f32[] add(a, b)\n}\n"


async def test_one_squiggle_names_both_operands_and_relates_their_definitions(client):
    [diagnostic] = await open_text(client, SUBTRACT)
    assert diagnostic.code == "operand-type-mismatch"
    assert diagnostic.range == types.Range(types.Position(5, 38), types.Position(5, 47))
    assert "%Arg is s64[] and %constant is s32[]" in diagnostic.message
    assert [note.location.range.start.line for note in diagnostic.related_information] == [3, 4]


async def test_hover_and_definition_work_while_another_line_is_half_typed(client):
    await open_text(client, SUBTRACT)
    diagnostics = await replace(client, (5, 0), (5, 0), "  %half = s32[] add(%constant,\n")
    assert [d.code for d in diagnostics] == ["syntax-error", "operand-type-mismatch"]
    hover = await client.text_document_hover_async(types.HoverParams(**at(6, 34)))
    assert "s64[]" in hover.contents.value
    assert "parameter(0)" in hover.contents.value
    definition = await client.text_document_definition_async(types.DefinitionParams(**at(6, 34)))
    assert definition.range.start == types.Position(3, 2)


async def test_mending_clears_the_squiggle_and_closing_clears_the_rest(client):
    await open_text(client, SUBTRACT)
    assert await replace(client, (5, 32), (5, 36), "%constant") == []
    assert await replace(client, (5, 32), (5, 41), "%Arg", version=3) != []
    client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(URI)))
    assert await published(client) == []


@pytest.mark.parametrize(("encoding", "width"), [("utf-8", 6), ("utf-16", 3), ("utf-32", 2)])
async def test_positions_are_in_the_encoding_that_the_client_chose(uninitialized, encoding, width):
    general = types.GeneralClientCapabilities(position_encodings=[encoding])
    await uninitialized.initialize_session(types.InitializeParams(types.ClientCapabilities(general=general)))
    [diagnostic] = await open_text(uninitialized, "ENTRY e {\na = f32[] parameter(0)\n/*é😀*/ b = f32[] negate(x)\n}")
    column = 22 + width
    assert diagnostic.range == types.Range(types.Position(2, column), types.Position(2, column + 1))
    assert await replace(uninitialized, (2, column), (2, column + 1), "a") == []


async def test_settings_come_from_the_options_and_a_change_applies_at_once(uninitialized):
    options = {"allowMixedPrecision": True}
    await uninitialized.initialize_session(
        types.InitializeParams(types.ClientCapabilities(), initialization_options=options)
    )
    assert await open_text(uninitialized, MIXED) == []
    settings = {"hlo": {"allowMixedPrecision": False, "rules": {"mixed-precision": "hint"}}}
    uninitialized.workspace_did_change_configuration(types.DidChangeConfigurationParams(settings))
    [diagnostic] = await published(uninitialized)
    assert (diagnostic.code, diagnostic.severity) == ("mixed-precision", types.DiagnosticSeverity.Hint)


async def test_settings_are_pulled_from_a_client_that_offers_them(uninitialized):
    await uninitialized.initialize_session(types.InitializeParams(client_capabilities("visual-studio-code")))
    assert len(await open_text(uninitialized, MIXED)) == 1
    uninitialized.set_configuration({"verify": False}, section="hlo")
    uninitialized.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))
    assert await published(uninitialized) == []


async def test_a_bad_setting_gives_a_message_and_the_default(uninitialized):
    options = {"verify": "no"}
    await uninitialized.initialize_session(
        types.InitializeParams(types.ClientCapabilities(), initialization_options=options)
    )
    assert len(await open_text(uninitialized, MIXED)) == 1
    assert "the setting verify takes true or false" in uninitialized.messages[0].message


async def test_the_status_gives_the_target_and_options_in_force(client):
    await open_text(client, "// hlo-lsp: target=tpu\n" + MIXED)
    status = await client.protocol.send_request_async("hlo/status", {"textDocument": {"uri": URI}})
    assert (status.target, status.allowMixedPrecision, status.layoutSensitive) == ("tpu", True, False)


async def test_the_status_is_that_of_the_module_at_the_position_and_locates_its_comment(client):
    await open_text(client, f"{MIXED}\n// hlo-lsp: no-verify  target=tpu\nHloModule n\n{MIXED}")
    line = MIXED.count("\n") + 1

    async def status(line):
        params = {"textDocument": {"uri": URI}, "position": {"line": line, "character": 0}}
        return await client.protocol.send_request_async("hlo/status", params)

    first, second = await status(0), await status(line + 2)
    assert (first.target, list(first.directives), second.target) == ("generic", [], "tpu")
    places = [(d.word, d.range.start.line, d.range.end.character - d.range.start.character) for d in second.directives]
    assert places == [("no-verify", line, 9), ("target=tpu", line, 10)]
