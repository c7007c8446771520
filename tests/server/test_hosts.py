from lsprotocol import types

from tests.support.editing import at, open_text, published, replace

URI = "file:///project/pass_test.cc"
TEXT = 'auto hlo = R"(ENTRY e {\n  a = f32[] parameter(0)\n  ROOT b = f32[] negate(c)\n})";\n'


async def test_a_raw_string_is_served_until_the_setting_says_no(client):
    [fault] = await open_text(client, TEXT, URI, "cpp")
    assert fault.range.start == types.Position(2, 24)
    assert await replace(client, (2, 24), (2, 25), "a", uri=URI) == []
    found = await client.text_document_definition_async(types.DefinitionParams(**at(2, 24, URI)))
    assert found.range.start == types.Position(1, 2)
    assert await client.text_document_hover_async(types.HoverParams(**at(0, 6, URI))) is None

    assert await replace(client, (2, 24), (2, 25), "c", version=3, uri=URI) != []
    client.set_configuration({"embedded": False}, section="hlo")
    client.workspace_did_change_configuration(types.DidChangeConfigurationParams({"hlo": {"embedded": False}}))
    assert await published(client, URI) == []
