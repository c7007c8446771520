"""Modules with the fault or the odd syntax of a public bug report. The first line of each says what is right."""

import re

import pytest

from hlo_lsp.document.document import Document
from tests.support.paths import DATA

REPORTS = sorted((DATA / "public_bugs").glob("*.hlo"))


@pytest.mark.parametrize("path", REPORTS, ids=lambda path: path.stem)
def test_a_report_gives_the_result_on_its_first_line(path):
    opened = Document(path.read_text("utf-8"), str(path))
    expected = re.match(r"// expect: (?:ok$|error on ([\w.-]+):)", opened.lines[0])
    found = [(d.severity, d.violation.node.statement.name) for d in opened.diagnostics()]
    assert found == ([("error", expected[1])] if expected[1] else [])
