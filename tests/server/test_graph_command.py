import pytest
from pygls.exceptions import JsonRpcException

from tests.support.dump_folders import FUSED, line_of
from tests.support.editing import SUBTRACT, URI, execute, open_text, replace


async def test_a_fusion_leads_to_its_body_and_the_body_back(client, tmp_path):
    (path := tmp_path / "closed.hlo").write_text(FUSED)
    graph = await execute(client, "hlo.graph", path.as_uri(), line_of(FUSED, "%fusion"), depth=0)
    [fusion] = graph["nodes"]
    assert (graph["centre"], graph["isBody"], fusion["hiddenOperands"]) == ("fusion", False, 1)

    body = await execute(client, "hlo.graph", path.as_uri(), **fusion["bodies"][0]["range"]["start"])
    assert (body["computation"], body["isBody"]) == ("%fused", True)
    assert body["callers"] == [{"name": "%fusion", "range": fusion["range"]}]


async def test_the_graph_follows_an_edit(client):
    await open_text(client, SUBTRACT)
    graph = await execute(client, "hlo.graph", URI, 5)
    assert [len(node["problems"]) for node in graph["nodes"]] == [1, 0, 0]
    await replace(client, (5, 33), (5, 36), "constant")
    graph = await execute(client, "hlo.graph", URI, 5)
    assert [node["problems"] for node in graph["nodes"]] == [[], []]
    assert [edge["label"] for edge in graph["edges"]] == ["0,1"]


async def test_bad_arguments_and_prose_get_a_message(client):
    await open_text(client, f"Some words.\n```\n{SUBTRACT}```\n", language="markdown")
    for more, message in (
        ({}, "no HLO on this line"),
        ({"depth": -1}, "depth takes"),
        ({"expanded": 1}, "expanded takes"),
    ):
        with pytest.raises(JsonRpcException, match=message):
            await execute(client, "hlo.graph", URI, **more)
