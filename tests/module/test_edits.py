import random

import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.document.settings import Settings
from hlo_lsp.text.positions import Position, Range
from tests.support.snapshots import VARIED, assert_equals_fresh

SNIPPETS = [
    *"{}()[],=\"'%\n\n #\\", "/*", "*/", "//", "...", "ROOT ", "ENTRY ", "f32[4]", "s32[]", "%x", "%a", "sum", "7", "\n}\n",
    "\nextra {\n", ", to_apply={", ", calls=%fused", "\n  %zero = s32[] constant(0)\n", "\n  q = f32[] parameter(2)\n",
    ", replica_count=3", "\n// hlo-lsp: layout-sensitive\n", "{0,1}", "é😀",
]  # fmt: skip


def random_edit(rng, lines):
    line = rng.randrange(len(lines))
    start = Position(line, rng.randint(0, len(lines[line])))
    whole = Range(Position(line, 0), Position(line + rng.choice([1, 1, 1, 2, 6]), 0))
    original = VARIED.split("\n")
    match rng.randrange(6):
        case 0:
            return Range(start, start), rng.choice(SNIPPETS)
        case 1:
            return Range(start, Position(line, start.column + rng.choice([1, 1, 3, 99]))), ""
        case 2:
            return whole, ""
        case 3:
            first = rng.randrange(len(original))
            return Range(whole.start, whole.start), "\n".join(original[first : first + rng.choice([1, 1, 5])]) + "\n"
        case 4:
            old, new = rng.choice(
                [("f32", "bf16"), ("4", "5"), ("%", "%z"), ("ROOT ", ""), ("(0)", "(1)"), ("s32", "f32")]
            )
            return Range(whole.start, Position(line, len(lines[line]))), lines[line].replace(old, new, 1)
    return Range(start, Position(line + rng.randrange(3), rng.randrange(40))), rng.choice(SNIPPETS)


def edit_at_random(seed, steps):
    rng = random.Random(seed)
    document = Document(VARIED, settings=Settings(layout_sensitive=rng.random() < 0.3))
    history = [VARIED]
    for _ in range(steps):
        if rng.random() < 0.3:
            document.edit(None, rng.choice([VARIED, history[-1]]))
        else:
            history.append("\n".join(document.lines))
            for _ in range(rng.choice([1, 1, 1, 3])):
                document.edit(*random_edit(rng, document.lines))
        document.refresh()
        assert_equals_fresh(document)
        assert "internal-error" not in [diagnostic.code for diagnostic in document.diagnostics()]


def test_the_sample_is_valid():
    assert Document(VARIED).diagnostics() == []


@pytest.mark.parametrize("seed", range(12))
def test_random_edits_give_the_same_as_a_fresh_parse(seed):
    edit_at_random(seed, 30)


def test_many_lines_added_at_one_spot_keep_their_order():
    document = Document("ENTRY e {\n  v0 = f32[] parameter(0)\n}\n")
    for number in range(1, 80):
        spot = Position(number + 1, 0)
        document.edit(Range(spot, spot), f"  v{number} = f32[] negate(v{number - 1})\n")
        document.refresh()
    assert document.diagnostics() == []
    assert_equals_fresh(document)


@pytest.mark.parametrize(
    ("text", "line", "code"),
    [
        ("ENTRY e {\n  u32[] replica-id()\n  b = f32[] constant(1)\n@\n}", "...", "syntax-error"),
        (
            "f {\n  p = f32[2] parameter(0)\n  ROOT r = f32[2] negate-done(p)\n}\nENTRY e {\n  c = f32[] constant(1)\n@",
            "}",
            "unpaired-done",
        ),
    ],
)
def test_a_violation_follows_a_distant_line_that_tells_whether_the_text_is_whole(text, line, code):
    without, with_line = text.replace("@", ""), text.replace("@", line)
    document, is_found = Document(without), []
    for version in (with_line, without):
        document.edit(None, version)
        document.refresh()
        assert_equals_fresh(document)
        is_found.append(code in [diagnostic.code for diagnostic in document.diagnostics()])
    assert is_found[0] != is_found[1]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("@\nc {\n  a = f32[] call(), to_apply={%nope}\n}\n", "HloModule m"),
        ("c {\n  a = f32[2] negate(f32[3] nope)\n  b = f32[] constant(1)\n@", "}"),
    ],
)
def test_a_fault_on_an_undefined_name_follows_whether_the_text_is_an_excerpt(text, line):
    without, with_line = text.replace("@", ""), text.replace("@", line)
    document = Document(without)
    for version in (with_line, without):
        document.edit(None, version)
        document.refresh()
        assert_equals_fresh(document)
