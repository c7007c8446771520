"""The rules that look into called computations follow edits on either side of the call."""

import random

from hlo_lsp.text.positions import Position, Range
from tests.support.snippets import document

# Each line, with the other ways in which it may be written.
LINES = [
    ["HloModule m"],
    ["fused {", "other {"],
    ["p = pred[] parameter(0)"],
    ["q = pred[] not(p)", "ROOT q = pred[] not(p)", ""],
    ["r = pred[] not(q)", "r = pred[] not(p)", "r = pred[] and(p)"],
    ["}", '}, execution_thread="host"'],
    ["step {"],
    ["p = pred[] parameter(0)", "p = pred[] parameter(0), sharding={replicated}"],
    [
        "r = pred[] not(p)",
        "r = pred[] not(p), sharding={maximal device=0}",
        "r = pred[] fusion(p), kind=kLoop, calls=fused",
    ],
    ["}", '}, execution_thread="host"'],
    ["ENTRY main {"],
    ["a = pred[] parameter(0)"],
    ["b = pred[] fusion(a), kind=kLoop, calls=fused", "b = pred[] not(a)"],
    [
        "c = pred[] while(b), condition=step, body=step",
        "c = pred[] while(b), condition=step, body=step, sharding={replicated}",
    ],
    [
        "d = pred[] not(c)",
        "d = pred[] fusion(c), kind=kLoop, calls=fused",
        "d = ((pred[]), pred[]) call-start(c), to_apply=step",
    ],
    ["}", '}, execution_thread="host"'],
]


def summary(opened):
    return sorted((found.range, found.code, found.message) for found in opened.diagnostics())


def test_an_edit_gives_what_a_fresh_start_gives():
    chance, seen = random.Random(3), set()
    lines = [choices[0] for choices in LINES]
    opened = document("\n".join(lines))
    for _ in range(120):
        number = chance.randrange(len(lines))
        old, lines[number] = lines[number], chance.choice(LINES[number])
        opened.edit(Range(Position(number, 0), Position(number, len(old))), lines[number])
        opened.refresh()
        found = summary(opened)
        assert found == summary(document("\n".join(lines))), "\n".join(lines)
        seen.update(code for _, code, _ in found)
    assert seen >= {"fusion-ownership", "unused-in-fusion", "thread-mismatch", "inconsistent-sharding"}
