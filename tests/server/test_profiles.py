import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support.dump_folders import line_of
from tests.support.editing import URI, at, execute, open_text, replace
from tests.support.profile_files import HOST, SCAN, op, scan_on_cpu, write_trace


async def hover_on(client, name):
    hover = await client.text_document_hover_async(types.HoverParams(**at(line_of(SCAN, f"  {name} ="), 3)))
    return hover.contents.value.replace("\\", "")


async def test_a_chosen_profile_gives_times_until_it_is_dropped(client, tmp_path):
    await open_text(client, SCAN)
    profile = write_trace(tmp_path / "a.trace.json.gz", scan_on_cpu()).as_uri()
    assert (await execute(client, "hlo.useProfile", URI, profile=profile))["seconds"] == pytest.approx(1e-3)
    assert "Took 200 µs in 2 runs · 20.0% of the module's time" in await hover_on(client, "product")
    assert "Took 100 µs without its callees in 1 run" in await hover_on(client, "loop")

    other = write_trace(tmp_path / "b.trace.json.gz", {(HOST, "1"): [op("product", 0, 1, "jit_other")]}).as_uri()
    with pytest.raises(JsonRpcException, match="is not of jit_step"):
        await execute(client, "hlo.useProfile", URI, profile=other)
    assert "Took" in await hover_on(client, "product")

    assert await execute(client, "hlo.useProfile", URI) is None
    assert "Took" not in await hover_on(client, "product")


async def test_after_an_edit_that_makes_it_another_module_there_are_no_times(client, tmp_path):
    await open_text(client, SCAN)
    profile = write_trace(tmp_path / "a.trace.json.gz", scan_on_cpu()).as_uri()
    await execute(client, "hlo.useProfile", URI, profile=profile)
    await replace(client, (0, 10), (0, 18), "jit_eval")
    assert "The chosen profile does not fit this module" in await hover_on(client, "product")
    assert any("There are no times, since" in note for note in (await execute(client, "hlo.cost", URI))["notes"])
