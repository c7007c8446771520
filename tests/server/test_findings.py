"""Findings as diagnostics."""

import pytest

from tests.support.paths import EXAMPLES
from tests.support.wire import Wire, at

EXAMPLE = EXAMPLES / "neighbours.hlo"
TEXT = EXAMPLE.read_text()
WASTEFUL = TEXT.replace('"neighbours.py"', '"/home/someone/ws/neighbours.py"')


def test_a_finding_follows_the_errors_and_leads_to_its_line_of_python(tmp_path):
    python, uri = tmp_path / "neighbours.py", (tmp_path / "step.hlo").as_uri()
    python.touch()
    with Wire() as wire:
        wire.initialize()
        wire.open(uri, WASTEFUL)
        assert wire.diagnostics(uri, 1) == []
        (found,) = wire.diagnostics(uri, 1)
        assert (found["code"], found["severity"]) == ("large-temporary", 3) and "Remedy: " in found["message"]
        start, end = found["range"]["start"], found["range"]["end"]
        assert TEXT.split("\n")[start["line"]][start["character"] : end["character"]] == "%ynn_fusion"
        (related,) = found["relatedInformation"]
        assert related["location"]["uri"] == python.as_uri() and related["location"]["range"]["start"]["line"] == 10

        wire.change(uri, 2, "\n", (1, 0))
        assert wire.diagnostics(uri, 2) == []
        assert wire.diagnostics(uri, 2)[0]["range"]["start"]["line"] == start["line"] + 1


@pytest.mark.parametrize(
    ("options", "comment"),
    [
        ({"findings": False}, ""),
        ({"rules": {"large-temporary": "off"}}, ""),
        ({}, "// hlo-lsp: disable=large-temporary\n"),
        ({}, "// hlo-lsp: no-verify\n"),
    ],
)
def test_findings_can_be_turned_off(options, comment):
    with Wire() as wire:
        wire.initialize(**options)
        wire.open("untitled:1", comment + TEXT)
        assert wire.diagnostics("untitled:1", 1) == []
        # The lenses of a large document wait for the same pause, and the hover then for whatever it has started.
        wire.open("untitled:2", TEXT + "// " + "long" * 150_000)
        wire.request("textDocument/codeLens", {"textDocument": {"uri": "untitled:2"}})
        wire.request("textDocument/codeLens", {"textDocument": {"uri": "untitled:1"}})
        wire.request("textDocument/hover", at("untitled:1", 0, 0))
        assert not [each for each in wire.passed_over if each.get("params", {}).get("uri") == "untitled:1"]


def test_rules_grade_a_finding():
    with Wire() as wire:
        wire.initialize(rules={"large-temporary": "warning"})
        wire.open("untitled:1", TEXT)
        wire.diagnostics("untitled:1", 1)
        assert [found["severity"] for found in wire.diagnostics("untitled:1", 1)] == [2]
