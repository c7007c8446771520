import pytest

from hlo_lsp.inputs.subject import Subject
from hlo_lsp.questions.findings import findings_of
from hlo_lsp.waste.selection import WASTES
from tests.snippets import CHECKED, document


@pytest.mark.parametrize("waste", WASTES, ids=lambda waste: waste.code)
def test_example_is_valid_and_has_its_waste_and_no_other(waste):
    opened = document(waste.example)
    CHECKED.append(("\n".join(opened.lines), opened.regions[0]))
    assert opened.diagnostics() == []
    assert [finding.code for finding in findings_of(Subject(opened))] == [waste.code]
