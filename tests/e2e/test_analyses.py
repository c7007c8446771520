from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.dump_folders import line_of
from tests.e2e.editing import URI, open_text, replace
from tests.e2e.test_dump_commands import execute
from tests.wire import Wire

TRAINING = (Path(__file__).parents[1] / "data" / "training.hlo").read_text()
PEAK = 4 * (256 * 256 + 2 * 256 * 16)


def lenses(client):
    return client.text_document_code_lens_async(types.CodeLensParams(types.TextDocumentIdentifier(URI)))


async def test_lenses_give_the_figures_and_follow_edits(client):
    await open_text(client, TRAINING)
    entry, peak = await lenses(client)
    assert entry.command.title == "Peak 288 KiB · 4.2M FLOPs · 1 collective of 16 KiB in all · for one of 2 devices"
    assert (entry.range.start.line, peak.range.start.line) == (line_of(TRAINING, "ENTRY"), line_of(TRAINING, "%mixed"))

    await client.workspace_execute_command_async(
        types.ExecuteCommandParams(peak.command.command, peak.command.arguments)
    )
    assert "256 KiB from /home/me/project/train.py:11 in step" in client.messages[-1].message
    assert client.shown_documents[-1].selection == peak.range

    await replace(client, (0, 0), (1, 0), "HloModule m\n")
    (only,) = await lenses(client)
    assert "an estimate" in only.command.title


@pytest.mark.parametrize(("options", "commands"), [({}, ["hlo.showMemory"] * 2), ({"codeLenses": False}, [])])
def test_a_client_may_have_its_own_view_or_no_lenses(options, commands):
    with Wire() as wire:
        wire.initialize({"experimental": {"commands": ["hlo.showMemory"]}}, **options)
        wire.open(URI, TRAINING)
        found = wire.request("textDocument/codeLens", {"textDocument": {"uri": URI}})["result"]
        assert [lens["command"]["command"] for lens in found or ()] == commands


async def test_the_reports_of_an_open_document_and_of_a_file(client, tmp_path):
    (path := tmp_path / "step.hlo").write_text(TRAINING)
    await open_text(client, TRAINING)
    for uri in (URI, path.as_uri()):
        memory, cost = [await execute(client, command, uri, top=1) for command in ("hlo.memory", "hlo.cost")]
        assert (memory["uri"], memory["peakBytes"], [each["name"] for each in memory["live"]]) == (
            uri,
            PEAK,
            ["weights"],
        )
        assert (cost["uri"], cost["flops"], cost["collectives"][0]["groupSize"]) == (
            uri,
            4 * 256 * 256 * 16 + 256 * 16,
            2,
        )


async def test_memory_over_time_and_at_a_moment(client):
    await open_text(client, TRAINING)
    course = await execute(client, "hlo.memory.overTime", URI, points=4)
    assert course["moments"] == 5
    assert course["peak"] in course["points"]
    assert (await execute(client, "hlo.memory.at", URI, moment=course["peak"]["moment"]))["bytes"] == PEAK
    there = await execute(client, "hlo.memory.at", URI, line_of(TRAINING, "%scores"))
    assert [buffer["name"] for buffer in there["live"]] == ["scores", "x"]
    for more, words in [({"moment": 5}, "the last is 4"), ({"space": 1}, "nothing lies"), ({"top": 0}, "from 1 up")]:
        with pytest.raises(JsonRpcException, match=words):
            await execute(client, "hlo.memory.at", URI, **{"moment": 0, **more})


async def test_the_instructions_of_a_line_of_python(client, tmp_path):
    script = (tmp_path / "project" / "train.py").as_uri()
    await open_text(client, TRAINING)
    (tmp_path / "module_0001.jit_step.cpu_after_optimizations.txt").write_text(TRAINING)
    for more in ({}, {"within": tmp_path.as_uri()}):
        for line, names in [(10, ["scores"]), (11, ["weights"]), (12, ["mixed", "total"]), (13, [])]:
            [module] = await execute(client, "hlo.instructionsFrom", script, line - 1, **more)
            assert [instruction["name"] for instruction in module["instructions"]] == names
    assert await execute(client, "hlo.instructionsFrom", (tmp_path / "other.py").as_uri(), 9) == []


async def test_explain_answers_for_a_module_and_for_a_message(client, tmp_path):
    (path := tmp_path / "error.log").write_text("RESOURCE_EXHAUSTED: Out of memory allocating 2048 bytes.")
    await open_text(client, TRAINING)
    assert (await execute(client, "hlo.explain", URI))["peakBytes"] == PEAK
    assert "2 KiB" in (await execute(client, "hlo.explain", path.as_uri()))["conclusions"][0]
