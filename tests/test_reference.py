import queue
from types import SimpleNamespace

import pytest
from lsprotocol import types

from hlo_lsp.document.document import Document
from hlo_lsp.document.settings import Settings
from hlo_lsp.server.session import Session
from tests.reference import OWN_CODES, PAGES, ROOT
from tests.support.snippets import CHECKED, document, module

THREE_FAULTS = "a = f32[] negate(x)\nb = f32[] negate(y)\nc = f32[] negate(z)"


def codes_in(opened):
    return [diagnostic.code for diagnostic in opened.diagnostics()]


def codes_after_change(changes):
    """What a server publishes once it has been sent these changes."""
    sent = queue.Queue()
    protocol = SimpleNamespace(send=lambda message: sent.put(message["params"]))
    connection = SimpleNamespace(
        protocol=protocol,
        settings=Settings(),
        encoding="utf-16",
        client_capabilities=types.ClientCapabilities(),
        work_done_progress=None,
    )
    session = Session(connection, types.TextDocumentItem("untitled:m", "hlo", 1, module("a = f32[] parameter(0)")))
    session.change(2, changes)
    while (published := sent.get(timeout=60))["version"] != 2:
        pass
    session.close()
    return [diagnostic["code"] for diagnostic in published["diagnostics"]]


WITHOUT_EXAMPLE = {
    "defined-elsewhere": lambda: codes_in(Document("%b = f32[2] negate(%a)")),
    "internal-error": lambda: codes_after_change([object()]),
    "not-checked": lambda: codes_in(document("a = f32[] brand-new()", "module_0001.f.before_optimizations.txt")),
    "not-hlo": lambda: codes_in(Document("module @jit_f {\n  func.func public @main() {\n    return\n  }\n}\n")),
    "out-of-sync": lambda: codes_after_change(None),
    "too-many-diagnostics": lambda: codes_in(document(THREE_FAULTS, max_diagnostics=2)),
}
"""The codes that no whole module brings about on its own, each with what does."""


@pytest.mark.parametrize("file_name", PAGES)
def test_page_is_current(file_name):
    is_current = (ROOT / file_name).read_text(encoding="utf-8") == PAGES[file_name]()
    assert is_current, f"{file_name} is stale; run python -m tests.reference"


@pytest.mark.parametrize("name", [name for name, code in OWN_CODES.items() if code.example])
def test_example_has_its_fault_and_no_other(name):
    opened = document(OWN_CODES[name].example)
    CHECKED.extend(("\n".join(opened.lines), region) for region in opened.regions[:1])
    assert {diagnostic.code for diagnostic in opened.diagnostics()} == {name}


@pytest.mark.parametrize("name", [name for name, code in OWN_CODES.items() if not code.example])
def test_a_code_without_example_is_reported_too(name):
    assert name in WITHOUT_EXAMPLE[name]()


def test_too_many_diagnostics_stands_for_those_left_out():
    assert codes_in(document(THREE_FAULTS, max_diagnostics=3)) == ["undefined-instruction"] * 3
    *kept, last = document(THREE_FAULTS, max_diagnostics=1).diagnostics()
    assert ([found.code for found in kept], last.code) == (["undefined-instruction"], "too-many-diagnostics")
    assert "2 " in last.message
