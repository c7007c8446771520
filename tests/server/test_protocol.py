"""Every well-framed request gets an answer, whatever is wrong with it."""

import os
import queue
import subprocess
import sys
import threading

import pytest
from lsprotocol import types

from hlo_lsp.server.server import HloServer
from tests.support import generated
from tests.support.editing import SUBTRACT, URI
from tests.support.wire import Wire, at

HOVER = "textDocument/hover"


@pytest.fixture
def wire():
    with Wire() as started:
        started.initialize({"window": {"workDoneProgress": True}})
        started.open(URI, SUBTRACT)
        assert len(started.diagnostics(URI, 1)) == 1
        yield started


def code_of(answer):
    return answer["error"]["code"]


def test_bad_requests_get_errors_and_the_next_one_works(wire):
    for params in ({}, None, [], at(URI, -1, 0), {"textDocument": {"uri": URI}}, at(URI, "x", None)):
        assert code_of(wire.request(HOVER, params)) == -32602
    assert code_of(wire.request("hlo/status", {})) == -32602
    assert code_of(wire.request("no/such", {})) == -32601
    wire.send(id="bare")
    assert code_of(wire.answer("bare")) == -32600
    for body, code in ((b"{oops", -32700), (b"\xff", -32700), (b"[" * 100_000, -32700), (b"[]", -32600)):
        wire.write(body)
        assert code_of(wire.answer(None)) == code
    assert wire.request(HOVER, at(URI, 5, 34))["result"]
    assert not [message for message in wire.passed_over if message.get("method") == "window/showMessage"]


def test_unopened_documents_and_positions_past_the_end_give_null(wire):
    wire.change("untitled:other", 2, "x", (0, 0))
    for params in (at("untitled:other", 0, 0), at("file:///etc/hostname", 0, 0), at(URI, 999, 0), at(URI, 1, 999)):
        assert wire.request(HOVER, params)["result"] is None


def test_framing_ignores_case_and_survives_a_bad_length(wire):
    wire.write(b"{}", b"Content-Length: x%d\r\n\r\n")
    wire.write(b'{"jsonrpc": "2.0", "id": "low", "method": "no/such"}', b"content-length: %d\r\n\r\n")
    assert code_of(wire.answer("low")) == -32601


@pytest.mark.parametrize("start", [(-1, 0), (500, 0)])
def test_an_edit_that_cannot_be_applied_is_reported_until_the_whole_text_comes(wire, start):
    wire.change(URI, 2, "x", start)
    assert [d["code"] for d in wire.diagnostics(URI, 2)] == ["out-of-sync"]
    assert wire.request(HOVER, at(URI, 5, 34))["result"] is None
    wire.change(URI, 3, SUBTRACT)
    assert [d["code"] for d in wire.diagnostics(URI, 3)] == ["operand-type-mismatch"]


def test_a_request_sees_exactly_the_edits_before_it(wire):
    asked = []
    for version in range(2, 12):
        wire.change(URI, version, "\n", (0, 0))
        asked.append(wire.ask("textDocument/definition", at(URI, 4 + version, 34)))
    assert [wire.answer(identifier)["result"]["range"]["start"]["line"] for identifier in asked] == list(range(4, 14))


def test_a_large_file_reports_progress_merges_edits_cancels_requests_and_holds_up_no_other(wire):
    large = "untitled:large"
    wire.open(large, generated.model(8))
    stale = wire.ask("textDocument/documentSymbol", {"textDocument": {"uri": large}})
    for version in range(2, 30):
        wire.change(large, version, "\n", (1, 0))
    cancelled = wire.ask(HOVER, at(large, 0, 0))
    wire.send(method="$/cancelRequest", params={"id": cancelled})
    assert code_of(wire.answer(cancelled)) == -32800
    assert wire.request(HOVER, at(URI, 5, 34))["result"]
    assert not any(message.get("params", {}).get("uri") == large for message in wire.passed_over)

    assert wire.diagnostics(large, 29) == []
    assert code_of(wire.answer(stale)) == -32801
    notifications = [message.get("params", {}) for message in wire.passed_over]
    assert not any(params.get("uri") == large for params in notifications)
    kinds = [params["value"]["kind"] for params in notifications if "value" in params]
    assert (kinds[0], kinds[-1]) == ("begin", "end")


@pytest.mark.parametrize("how", ["$/cancelRequest", "window/workDoneProgress/cancel"])
def test_a_cancelled_command_stops_its_work(wire, tmp_path, how):
    (path := tmp_path / "large.hlo").write_text(generated.model(16))
    asked = wire.ask("workspace/executeCommand", {"command": "hlo.cost", "arguments": [{"uri": path.as_uri()}]})

    def progress():
        return wire.wait(lambda message: message.get("method") == "$/progress")["params"]

    wire.send(method=how, params={"id": asked, "token": progress()["token"]})
    assert code_of(wire.answer(asked)) == -32800
    # Work that went on would come to report that the whole file is loaded.
    while (value := progress()["value"])["kind"] != "end":
        assert value["percentage"] < 70


def test_the_life_cycle_is_as_specified():
    with Wire() as wire:
        assert code_of(wire.request(HOVER, at(URI, 0, 0))) == -32002
        wire.initialize()
        assert wire.request("shutdown", None)["result"] is None
        assert code_of(wire.request(HOVER, at(URI, 0, 0))) == -32600
        wire.send(method="exit")
        assert wire.process.wait(30) == 0


def test_exit_without_shutdown_fails(wire):
    wire.send(method="exit")
    assert wire.process.wait(30) == 1


def test_the_server_exits_when_its_input_ends(wire):
    wire.process.stdin.close()
    assert wire.process.wait(30) == 0


@pytest.mark.skipif(os.name != "posix", reason="elsewhere only the end of the input tells")
def test_the_server_exits_when_its_editor_does():
    with Wire() as wire, subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editor:
        wire.initialize(process=editor.pid)
        editor.communicate(b"\n")
        assert wire.process.wait(30) == 1


def test_enum_values_from_a_newer_editor_are_ignored():
    text_document = {
        "hover": {"contentFormat": ["asciidoc", "markdown"]},
        "documentSymbol": {"symbolKind": {"valueSet": [1, 99]}},
        "completion": {"completionItemKind": {"valueSet": [99]}, "insertTextMode": 9},
        "publishDiagnostics": {"tagSupport": {"valueSet": [7]}},
        "semanticTokens": {"requests": {}, "tokenTypes": [], "tokenModifiers": [], "formats": ["absolute"]},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["new"]}}},
    }
    workspace = {"workspaceEdit": {"resourceOperations": ["copy"], "failureHandling": "retry"}}
    with Wire() as wire:
        general = {"positionEncodings": ["utf-7", "utf-8"]}
        capabilities = {"textDocument": text_document, "workspace": workspace, "general": general}
        started = wire.request("initialize", {"processId": None, "capabilities": capabilities, "trace": "compact"})
        assert started["result"]["capabilities"]["positionEncoding"] == "utf-8"
        wire.open(URI, SUBTRACT)
        assert wire.request(HOVER, at(URI, 5, 34))["result"]["contents"]["kind"] == "markdown"
        [diagnostic] = wire.diagnostics(URI, 1)
        fix = next(a for a in actions_for(wire, diagnostic | {"tags": [7]}) if a["kind"] == "quickfix")
        assert fix["diagnostics"][0]["tags"] == [7]


def actions_for(wire, diagnostic):
    params = {"textDocument": {"uri": URI}, "range": diagnostic["range"], "context": {"diagnostics": [diagnostic]}}
    return wire.request("textDocument/codeAction", params)["result"]


def test_an_editor_without_code_action_literals_gets_commands():
    with Wire() as wire:
        wire.initialize({"workspace": {"applyEdit": True}})
        wire.open(URI, SUBTRACT)
        actions = actions_for(wire, *wire.diagnostics(URI, 1))
        assert {action["command"] for action in actions} >= {"hlo.applyEdit", "hlo.extract"}
        fix = next(action for action in actions if action["command"] == "hlo.applyEdit")
        wire.ask("workspace/executeCommand", fix)
        edit = wire.wait(lambda message: message.get("method") == "workspace/applyEdit")["params"]["edit"]
        assert "convert(%Arg)" in edit["changes"][URI][0]["newText"]
        wire.change(URI, 2, "\n", (0, 0))
        assert "has changed" in wire.request("workspace/executeCommand", fix)["error"]["message"]


def test_a_request_that_names_a_notification_is_refused(wire):
    for method in ("textDocument/didClose", "initialized", "$/cancelRequest", "exit"):
        assert code_of(wire.request(method, {"textDocument": {"uri": URI}})) == -32601
    assert wire.request(HOVER, at(URI, 5, 34))["result"]


async def test_a_document_without_a_thread_says_so_and_recovers(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    sent, server = queue.Queue(), HloServer()
    monkeypatch.setattr(HloServer, "encoding", "utf-16")
    monkeypatch.setattr(HloServer, "client_capabilities", types.ClientCapabilities())
    monkeypatch.setattr(server.protocol, "send", lambda message: sent.put(message["params"]["diagnostics"]))
    with monkeypatch.context() as crowded:
        crowded.setattr(threading.Thread, "start", refuse)
        server.open(types.TextDocumentItem(URI, "hlo", 1, SUBTRACT))
    assert "no thread left" in sent.get_nowait()[0]["message"]
    server.change(URI, 2, [])
    assert sent.get(timeout=60)[0]["code"] == "operand-type-mismatch"
    server.close(URI)
