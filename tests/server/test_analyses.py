import json

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from hlo_lsp.cli.main import main
from tests.support import generated
from tests.support.dump_folders import line_of
from tests.support.editing import URI, execute, open_text, replace
from tests.support.paths import DATA
from tests.support.wire import Wire

TRAINING = (DATA / "training.hlo").read_text()
PEAK = 4 * (256 * 256 + 2 * 256 * 16)


def lenses(client):
    return client.text_document_code_lens_async(types.CodeLensParams(types.TextDocumentIdentifier(URI)))


async def test_lenses_give_the_figures_and_follow_edits(client):
    await open_text(client, TRAINING)
    entry, peak = await lenses(client)
    assert (
        entry.command.title
        == "Needs 304 KiB (an estimate) · 4.2M FLOPs · 1 collective of 16 KiB in all · for one of 2 devices"
    )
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


def encoder_and_decoder():
    """Returns a module of 40 blocks with six small scopes each, and 24 with four larger ones."""
    scopes = [(f"encoder/block{n}/{part}", 64) for n in range(40) for part in "qkvomn"]
    scopes += [(f"decoder/block{n}/{part}", 96) for n in range(24) for part in "qkvo"] + [("encoder", 8)]
    lines = [f"x{size} = f32[{size}] parameter({n})" for n, size in enumerate((64, 96, 8))]
    lines += [
        f'v{n} = f32[{size}] add(x{size}, x{size}), metadata={{op_name="jit(f)/{scope}/add"}}'
        for n, (scope, size) in enumerate(scopes)
    ]
    return generated.entry(*lines, f"ROOT all = tuple({', '.join(f'v{n}' for n in range(len(scopes)))})")


@pytest.mark.parametrize(("command", "amount"), [("cost", "flops"), ("memory", "bytes")])
async def test_the_tree_of_scopes_has_the_command_lines_sums_whatever_top_is(client, tmp_path, capsys, command, amount):
    (path := tmp_path / "model.hlo").write_text(encoder_and_decoder())
    main([command, str(path), "--by", "scope", "--depth", "1", "--format", "json"])
    sums = {group["key"]: group[amount] for group in json.loads(capsys.readouterr().out)["groups"]}
    tree = (await execute(client, f"hlo.{command}", path.as_uri(), by="scope", top=100))["scopeTree"]
    encoder, decoder = tree["inner"]
    assert (encoder["amount"], decoder["amount"]) == (sums["encoder"], sums["decoder"])
    assert (len(encoder["inner"]), encoder["amount"] / encoder["own"], encoder["at"]["name"]) == (40, 1921, "v336")


async def test_a_file_is_read_once_for_each_snapshot(client, tmp_path):
    async def peak(**more):
        return (await execute(client, "hlo.memory", path.as_uri(), **more))["peakBytes"]

    (path := tmp_path / "m.hlo").write_text(generated.entry("x = f32[2] parameter(0)"))
    assert await peak(snapshot="first") == 8
    path.write_text(generated.entry("x = f32[4] parameter(0)"))
    assert [await peak(snapshot="first"), await peak(), await peak(snapshot="second")] == [8, 16, 16]
