"""Small inputs in the forms that people bring, each with its right result in `expected.txt`."""

import pytest

import hlo_lsp
from tests.support.paths import DATA

CASES = DATA / "cases"
ROWS = [row.split() for row in (CASES / "expected.txt").read_text().splitlines() if row and row[0] != "#"]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0])
def test_each_case_has_its_result(row):
    name, result, *lines = row
    module = hlo_lsp.read(CASES / name)
    shown = [d for d in module.diagnostics if d.severity != "hint"]
    assert "internal-error" not in [d.code for d in shown]
    assert set(map(int, lines)) <= {d.line for d in module.errors}
    match result:
        case "clean":
            assert {d.severity for d in shown} <= {"information"}
        case "no-error":
            assert module.errors == []
        case "notice":
            assert len(shown) == 1 and module.errors == []
        case "error":
            assert module.errors
        case "one-error":
            assert len(module.errors) == 1
        case _:
            assert [d.code for d in shown] == ["not-hlo"]
