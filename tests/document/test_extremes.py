"""Inputs that are vast or hostile in one way. `tests/benchmark` times them at full size."""

import gc
import weakref

import pytest

from hlo_lsp.document import collector
from hlo_lsp.document.document import Document
from hlo_lsp.text.positions import Position, Range
from tests.support import generated
from tests.support.generated import entry


@pytest.mark.parametrize(
    "make",
    [lambda: generated.big_literal(100_000), lambda: generated.chain(20_000), lambda: generated.call_chain(10_000)],
)
def test_vast_valid_modules_pass(make):
    assert Document(make()).diagnostics() == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (entry(*["/* open"] * 2000), "never closed"),
        (entry(*["a = f32[] /* parameter(0)"] * 300), "never closed"),
        (entry(*["a = f32[] parameter(0), backend_config={"] * 300), "'}' is missing"),
        (entry("a = f32[] " + "negate(" * 5000), "the limit is 64 levels"),
        (entry("a = f32[2] constant(" + "{" * 5000 + "}" * 5000 + ")"), "braces"),
        (entry(f"a = f32[{10**9},{10**9}] constant({{1}})"), "braces"),
        (entry(f"a = f32[2] parameter(0), sharding={{devices=[2]<=[{10**18}]}}"), "1000000000000000000"),
    ],
    ids=["comments", "comments in instructions", "braces", "nested operands", "nested literal", "vast shape", "iota"],
)
def test_hostile_modules_get_a_clear_error(text, words):
    found = Document(text).diagnostics()
    assert words in found[0].message.replace(",", "")
    assert "internal-error" not in [diagnostic.code for diagnostic in found]


def test_a_dropped_document_is_freed():
    with collector.paused():
        document = Document(generated.model(0.1))
    module = weakref.ref(document.regions[0].module)
    del document
    collector.reclaim()
    assert module() is None


def test_edits_leave_nothing_behind():
    document = Document(generated.model(0.02))
    line = next(number for number, text in enumerate(document.lines) if "fusion(" in text)

    def objects_after(edits):
        for number in edits:
            document.edit(Range(Position(line, 7), Position(line, document.lines[line].index(" ="))), f"x{number}")
            document.refresh()
            assert document.diagnostics()
        gc.collect()
        return len(gc.get_objects())

    assert abs(objects_after(range(20)) - objects_after(range(20, 320))) < 50
