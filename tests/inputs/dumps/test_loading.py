import random

from hlo_lsp.document.document import Document
from hlo_lsp.document.loading import Loader, differences
from hlo_lsp.document.settings import Settings


def test_differences_turn_the_old_lines_into_the_new():
    chance = random.Random(1)
    for _ in range(2000):
        old = [str(chance.randrange(30)) for _ in range(chance.randrange(1, 30))]
        new = [line for kept in old for line in chance.choice([[kept]] * 8 + [[], [kept, "x"], ["7"]])] or [""]
        lines = old.copy()
        for start, place, replacement in reversed(list(differences(old, new))):
            assert start < place and replacement
            lines[start:place] = replacement
        assert lines == new


def test_distant_changes_are_separate_edits():
    old = list(map(str, range(1000)))
    new = [*old[:10], "a", *old[10:900], *old[901:]]
    assert [len(edit.lines) for edit in differences(old, new)] == [2, 1]


def test_a_dump_made_from_the_one_before_has_the_diagnostics_of_a_fresh_one():
    chance, loader, documents = random.Random(2), Loader(Settings()), set()
    body = [f"  %v{n + 1} = f32[2,2]{{1,0}} negate(%v{n})" for n in range(80)]
    suffixes = [f"{step:04}.p.after_a.before_b" for step in range(30)] + ["cpu_after_optimizations"]
    for suffix in suffixes:
        lines = body.copy()
        for place in chance.sample(range(len(lines)), 3):
            lines[place] = lines[place].replace(
                *chance.choice([("f32", "s32"), ("1,0", "0,1"), (")", ""), ("%v", "%w")])
            )
        text = "\n".join(["HloModule m", "ENTRY %main {", "  %v0 = f32[2,2]{1,0} parameter(0)", *lines, "}", ""])
        path = f"module_0000.m.{suffix}.txt"
        document = loader.load(text, path)
        assert document.diagnostics() == Document(text, path).diagnostics()
        documents.add(document)
    assert document.regions[0].options.layout_sensitive
    assert len(documents) == 1
