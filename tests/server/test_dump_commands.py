import ast
import asyncio
import os

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from tests.support.dump_folders import FUSED, START, line_of, write_dumps
from tests.support.editing import SUBTRACT, URI, execute, open_text


def uris(paths):
    return [path.as_uri() for path in paths]


async def test_moving_through_files_that_are_not_open(client, tmp_path):
    dumps = uris(write_dumps(tmp_path, faulty=range(6, 99)))
    line = line_of(FUSED, "%sum")
    before = await execute(client, "hlo.passes.step", dumps[4], line, direction=-1)
    where = {"start": {"line": 17, "character": 7}, "end": {"line": 17, "character": 11}}
    assert before == {"uri": dumps[3], "range": where, "pass": "layout-assignment"}
    assert await execute(client, "hlo.passes.step", dumps[-1], direction=1) is None

    history = await execute(client, "hlo.passes.history", dumps[4], line)
    assert [event["pass"] for event in history] == ["before_optimizations", "fusion", "copy-insertion"]
    [event] = await execute(client, "hlo.passes.history", dumps[4], line, FUSED.splitlines()[line].index("%fusion"))
    assert (event["uri"], event["change"]) == (dumps[4], "created as f32[2,3] fusion(%x); it takes the place of %neg")
    assert (history[0]["name"], event["name"]) == ("sum", "fusion")

    invalid = await execute(client, "hlo.passes.firstInvalid", dumps[0])
    assert (invalid["uri"], invalid["pass"], invalid["range"]["start"]["line"]) == (dumps[6], "copy-insertion", line)
    assert "calls=%fused" in (await execute(client, "hlo.extract", dumps[4], line - 1))["text"]


async def test_a_step_says_where_an_instruction_ends(client, tmp_path):
    dumps = uris(write_dumps(tmp_path))
    stop = await execute(client, "hlo.passes.step", dumps[4], line_of(FUSED, "%fusion ="), direction=-1)
    assert stop["note"] == "fusion created %fusion; it takes the place of %neg"


async def test_two_modules_side_by_side(client, tmp_path):
    dumps = uris(write_dumps(tmp_path))
    sides = await execute(client, "hlo.sideBySide", dumps[2])
    assert (sides["old"]["title"], sides["new"]["title"]) == ("start of simplify", "algsimp")
    assert "copy(" in sides["old"]["text"] and "copy(" not in sides["new"]["text"]
    await open_text(client, START.replace("%neg", "%other"))
    sides = await execute(client, "hlo.sideBySide", URI, other=dumps[0])
    assert sides["old"]["text"] == sides["new"]["text"]


async def test_of_two_modules_the_one_at_the_cursor_is_compared_with_the_one_of_its_name(client, tmp_path):
    first, second = (f"HloModule {name}\nENTRY e {{\n  {name} = f32[] constant(1)\n}}\n" for name in ("one", "two"))
    (old := tmp_path / "old.hlo").write_text(first + second.replace("(1)", "(2)"))
    await open_text(client, first + second)
    sides = await execute(client, "hlo.sideBySide", URI, 5, other=old.as_uri())
    assert "%two = f32[] constant(2)" in sides["old"]["text"] and "%two = f32[] constant(1)" in sides["new"]["text"]


async def test_hover_in_a_long_module_tells_life_and_cost(client):
    await open_text(client, START.replace("ENTRY", "\n" * 2000 + "ENTRY"))
    position = types.Position(line_of(START, "%neg =") + 2000, 4)
    found = await client.text_document_hover_async(types.HoverParams(types.TextDocumentIdentifier(URI), position))
    assert "Lives for 2 instructions" in found.contents.value and "Costs 6 FLOPs" in found.contents.value


async def test_an_open_document_counts_rather_than_its_file(client, tmp_path):
    dumps = uris(write_dumps(tmp_path))
    assert await execute(client, "hlo.passes.firstInvalid", dumps[0]) is None
    [error] = await open_text(client, START.replace("add(", "and("), dumps[1])
    invalid = await execute(client, "hlo.passes.firstInvalid", dumps[0])
    assert (invalid["uri"], invalid["message"]) == (dumps[1], error.message)


async def test_failures_have_plain_messages(client, tmp_path):
    dumps = uris(write_dumps(tmp_path))
    for command, uri, more, words in [
        ("hlo.passes.step", (tmp_path / "mine.hlo").as_uri(), {}, "is not named like one of XLA's dumps"),
        ("hlo.passes.step", URI, {}, "not a file"),
        ("hlo.passes.step", dumps[0], {"direction": 2}, "direction takes 1 or -1"),
        ("hlo.passes.history", dumps[0], {}, "no instruction on this line"),
        ("hlo.passes.history", dumps[0], {"position": 3}, "position takes"),
        ("hlo.passes.firstInvalid", None, {}, "takes one argument"),
        ("hlo.extract", (tmp_path / "gone.hlo").as_uri(), {}, "cannot read"),
    ]:
        with pytest.raises(JsonRpcException, match=words):
            await execute(client, command, uri, **more)


async def actions(client, uri, line):
    where = types.Range(types.Position(line, 8), types.Position(line, 8))
    params = types.CodeActionParams(
        text_document=types.TextDocumentIdentifier(uri), range=where, context=types.CodeActionContext([])
    )
    found = await client.text_document_code_action_async(params)
    # lsprotocol reads an action that has a command as a bare command, and the real one as its name.
    return {action.title: ast.literal_eval(action.command) for action in found if action.command}


async def shown_by(client, command):
    params = types.ExecuteCommandParams(command=command["command"], arguments=command["arguments"])
    result = await client.workspace_execute_command_async(params)
    return result, client.shown_documents[-1]


async def test_code_actions_make_the_server_show_the_result(client, tmp_path):
    dumps = uris(write_dumps(tmp_path))
    await open_text(client, START, dumps[1])
    offered = await actions(client, dumps[1], line_of(START, "%sum"))
    _, shown = await shown_by(client, offered["Go to the next pass"])
    assert (shown.uri, shown.selection.start.line) == (dumps[2], 17)

    await open_text(client, SUBTRACT)
    offered = await actions(client, URI, 5)
    assert "Go to the next pass" not in offered
    result, shown = await shown_by(client, offered["Extract %output as a module"])
    with open(path := to_fs_path(shown.uri)) as file:
        assert (result["name"], file.read()) == ("output", result["text"])
    os.remove(path)
    os.rmdir(os.path.dirname(path))


@pytest.mark.parametrize("way", ["progress", "request"])
async def test_a_search_shows_progress_and_can_be_cancelled(client, tmp_path, way):
    for step in range(3000):
        (path := tmp_path / f"module_0000.f.{step:04}.p.after_a.before_b.txt").write_text([START, FUSED][step % 2])
    params = types.ExecuteCommandParams(command="hlo.passes.firstInvalid", arguments=[{"uri": path.as_uri()}])
    search = asyncio.ensure_future(
        client.protocol.send_request_async(types.WORKSPACE_EXECUTE_COMMAND, params, "search")
    )
    progress = await asyncio.wait_for(client.wait_for_notification(types.PROGRESS), 60)
    if way == "progress":
        client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(progress.token))
    else:
        client.cancel_request(types.CancelParams("search"))
    with pytest.raises(JsonRpcException) as error:
        await search
    assert error.value.code == types.LSPErrorCodes.RequestCancelled


async def test_source_files_are_found_beside_the_module(client, tmp_path):
    (tmp_path / "model.py").touch()
    dump = uris(write_dumps(tmp_path))[0]
    found = await execute(client, "hlo.sourceFiles", dump, files=["model.py", "/elsewhere/other.py"])
    assert list(found) == [(tmp_path / "model.py").as_uri(), None]
