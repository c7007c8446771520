import random

import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.text.positions import Position, Range
from hlo_lsp.text.regions.passages import Passages
from tests.support.framing import MODULE, NOISE, frames

TEXTS = frames(MODULE) | {
    "tests": ("a.cc", f'TEST(A, B) {{\n  Run(R"({MODULE})");\n}}\n' * 3),
    "functions": ("a.py", f'\ndef f():\n  return """{MODULE}"""\n' * 3),
    "fences": ("a.md", f"Text\n```\n{MODULE}\n```\n" * 3),
    "windows": ("", "Found:\n" + "\n--\n".join(MODULE[start : start + 120] for start in (30, 100, 140))),
    "plain": ("", MODULE),
    "comment": ("", f"/*\nold\n*/\n{MODULE}"),
    "empty": ("", ""),
}
INSERTS = [
    *("", "", "x", " ", "\n", "}", "{", '"', '"""', ')"', "/*", "*/", "//", "$0", "\\n", "\n```\n", '\n"\n'),
    *("\n// -----\n", "// RUN: --split-input-file\n", "\nHloModule n\n", "\nENTRY e {\n", "\nIt goes like this:\n"),
    *("\n--\n", "\n}\n", "\n\ndef f():\n", "\nINTERNAL: bad %q = f32[] negate(%x)\n", "...", "<!--", "> "),
    *(f"\n{NOISE}\n", "\n// hlo-lsp: no-verify\n", "\n  w = s32[] negate(x)\n", f"\n{MODULE}\n", "\n/*\n"),
]  # fmt: skip


def state(opened):
    return [(r.first_line, r.lines, r.nature, r.settings) for r in opened.regions], opened.diagnostics()


def insert(opened, line, text):
    opened.edit(Range(Position(line, 0), Position(line, 0)), text)
    opened.refresh()


def random_edit(opened, chance):
    line = chance.choice([0, *chance.choices(range(len(opened.lines)), k=5)])
    start = Position(line, chance.choice([0, chance.randint(0, len(opened.lines[line]))]))
    end = chance.choice([start, start, Position(line, start.column + 2), Position(line + chance.randint(1, 3), 0)])
    opened.edit(Range(start, end), chance.choice(INSERTS))


@pytest.mark.parametrize("name", [*TEXTS, *["plain"] * 5])
def test_any_edits_give_what_a_fresh_document_gives(name, request):
    path, text = TEXTS[name]
    chance = random.Random(request.node.name)
    opened = Document(text, path)
    for step in range(30):
        for _ in range(chance.choice([1, 1, 2])):
            random_edit(opened, chance)
        if step % 6 == 5:
            opened.edit(None, text)
        opened.refresh()
        assert state(opened) == state(Document("\n".join(opened.lines), path)), "\n".join(opened.lines)


@pytest.mark.parametrize("name", ["plain", "glog", "quoted", "prose"])
def test_an_edit_inside_a_module_does_not_look_for_regions(monkeypatch, name):
    opened = Document(TEXTS[name][1])
    line = next(number for number, text in enumerate(opened.lines) if "%y = " in text)
    monkeypatch.delattr(Passages, "_regions")
    insert(opened, line, opened.lines[line].replace("%y = f32", "%w = s32") + "\n")
    assert [d.range.start.line for d in opened.diagnostics()] == [line]


def test_an_edit_to_a_host_keeps_the_live_modules():
    opened = Document("".join(f'auto a = R"(\n{MODULE.replace("twice", name)}\n)";\n' for name in "fgh"), "a.cc")
    regions = list(opened.regions)
    checked = [region.verifier.checked for region in regions]
    insert(opened, 0, "// moved down\n")
    insert(opened, 25, "  %w = f32[3] negate(%x)\n")
    assert opened.regions == regions
    more = [region.verifier.checked - before for region, before in zip(regions, checked, strict=True)]
    assert more[0] == more[2] == 0 < more[1] <= 3
    insert(opened, 0, f'auto b = R"({MODULE})";\n')
    assert opened.regions[1:] == regions
