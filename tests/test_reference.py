import pytest

from tests.reference import DOCS, OWN_CODES, PAGES
from tests.snippets import CHECKED, document

WITHOUT_EXAMPLE = {
    "defined-elsewhere": "text/test_regions.py",
    "internal-error": "verify/test_plugins.py",
    "not-checked": "document/test_settings.py",
    "not-hlo": "text/test_regions.py",
    "out-of-sync": "e2e/test_protocol.py",
    "too-many-diagnostics": "test_reference.py",
}
"""The codes that no whole module brings about on its own, each with the test that covers it."""


@pytest.mark.parametrize("file_name", PAGES)
def test_page_is_current(file_name):
    is_current = (DOCS / file_name).read_text(encoding="utf-8") == PAGES[file_name]()
    assert is_current, f"docs/{file_name} is stale; run python -m tests.reference"


@pytest.mark.parametrize("name", [name for name, code in OWN_CODES.items() if code.example])
def test_example_has_its_fault_and_no_other(name):
    opened = document(OWN_CODES[name].example)
    CHECKED.extend(("\n".join(opened.lines), region) for region in opened.regions[:1])
    assert {diagnostic.code for diagnostic in opened.diagnostics()} == {name}


def test_codes_without_example_are_tested_elsewhere():
    assert {name for name, code in OWN_CODES.items() if not code.example} == WITHOUT_EXAMPLE.keys()
    for name, path in WITHOUT_EXAMPLE.items():
        assert name in (DOCS.parent / "tests" / path).read_text(encoding="utf-8")


def test_too_many_diagnostics():
    *_, last = document(
        "a = f32[] negate(x)\nb = f32[] negate(y)\nc = f32[] negate(z)", max_diagnostics=2
    ).diagnostics()
    assert last.code == "too-many-diagnostics"
