import random
import re

import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.features.formatting import formatting_edits
from hlo_lsp.text.positions import Position, Range
from tests.support.paths import DATA

SAMPLES = sorted(path for path in DATA.rglob("*") if path.is_file())


def formatted(text, where=None, path=""):
    document = Document(text, path)
    for changed, new in reversed(list(formatting_edits(document, where))):
        document.edit(changed, new)
    return "\n".join(document.lines)


def faults(text, path):
    return [(each.code, each.message) for each in Document(text, path).diagnostics()]


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_only_spaces_change_and_only_once(path):
    text = path.read_text("utf-8-sig")
    once = formatted(text, path=path.name)
    assert "".join(once.split()) == "".join(text.split())
    assert faults(once, path.name) == [fault for fault in faults(text, path.name) if "no-break" not in fault[1]]
    assert formatted(once, path=path.name) == once


@pytest.mark.parametrize("seed", range(10))
def test_a_dump_with_random_spacing_comes_back(seed):
    text, rng = (DATA / "forms" / "jax-compiled.hlo").read_text(), random.Random(seed)
    # Spaces in strings, literals and raw braces have a meaning, or may have.
    kept_or_space = r'("(?:[^"\\]|\\.)*"|(?:constant\(|backend_config=|frontend_attributes=).*)| '
    spoiled = re.sub(kept_or_space, lambda found: found[1] or rng.choice([" ", "  ", " \t"]), text)
    assert spoiled != text
    assert formatted(spoiled) == text


def test_a_range_stands_for_the_statements_that_it_touches():
    text = "ENTRY e  {\na  = f32[] parameter(0)\nb  = f32[] negate(\n a)\nc  = f32[] negate(b)\n}\n"
    assert formatted(text, Range(Position(3, 1), Position(3, 2))) == text.replace(
        "b  = f32[] negate(\n a)", "  b = f32[] negate(a)"
    )


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("a = f32[] parameter(0) b = f32[] negate(a)", "a = f32[] parameter(0)\n  b = f32[] negate(a)"),
        ("a = s32[2,2] constant( { {1,  2}, {3,4} } )", "a = s32[2,2] constant({ {1,  2}, {3,4} })"),
        ('a = f32[] custom-call(),backend_config={ "a" : 1 }', 'a = f32[] custom-call(), backend_config={ "a" : 1 }'),
        (
            "a = (f32[],s32[]) parameter(0),sharding={ {replicated},{manual} }",
            "a = (f32[], s32[]) parameter(0), sharding={{replicated}, {manual}}",
        ),
        ("a = f32[] add(x, // left\n y)", "a = f32[] add(x, // left\n      y)"),
    ],
)
def test_statements(written, printed):
    assert formatted(f"ENTRY e {{\n{written}\n}}\n") == f"ENTRY e {{\n  {printed}\n}}\n"
