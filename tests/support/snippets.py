"""The one way that tests write HLO.

A comment with carets marks the diagnostic expected on the line above: its range, its code and, after a colon,
any words that its message must hold. Any other diagnostic fails the test.

    a = f32[2] parameter(0)
    b = f32[3] negate(a)
    //  ^^^^^^ result-shape-mismatch: gives f32[2]

`// <- code` stands for a range that starts too far left for carets. `$0` marks the cursor.
Bare instructions are wrapped in an entry computation.
"""

import re
import textwrap

from hlo_lsp.document.document import Document
from hlo_lsp.document.settings import Settings
from hlo_lsp.text.positions import Position, Range, position_at

CHECKED = []
"""Each module that `check` saw, with its settings, for the comparison with XLA in `differential/`."""

_MARK = re.compile(r"\s*//\s*?(\^+|<-) ([\w-]+)(?:: (.*))?")


def module(source):
    text = textwrap.dedent(source).strip("\n")
    is_whole = re.search(r"\b(?:HloModule|ENTRY)\b|^\s*[\w.%-]+ (?:\(.*)?\{$", text, re.M)
    return text + "\n" if is_whole else f"ENTRY main {{\n{text}\n}}\n"


def document(source, path="", **settings):
    return Document(module(source), path, Settings(**settings))


def with_cursor(source, path="", **settings):
    """The document, and the place of its `$0`."""
    text = module(source)
    opened = Document(text.replace("$0", ""), path, Settings(**settings))
    return opened, opened.place(position_at(text, text.index("$0")))


def text_at(opened, where: Range):
    lines = opened.lines[where.start.line : where.end.line + 1]
    lines[-1] = lines[-1][: where.end.column]
    return "\n".join(lines)[where.start.column :]


def check(source, path="", **settings):
    """Asserts that the diagnostics are exactly the marked ones, and returns them."""
    opened = document(source, path, **{"target": "generic", **settings})
    CHECKED.append(("\n".join(opened.lines), opened.regions[0]))
    found = opened.diagnostics()
    unmatched = list(found)
    report = "\n".join(f"{d.range.start.line}: {text_at(opened, d.range)!r} {d.code}: {d.message}" for d in found)
    for line, mark in _marks(opened.lines):
        match = next((d for d in unmatched if _fits(d, line, mark)), None)
        assert match, f"nothing matches {mark[0].strip()!r} under {opened.lines[line]!r}; found:\n{report}"
        unmatched.remove(match)
    assert not unmatched, f"unexpected diagnostics; found:\n{report}"
    return found


def _marks(lines):
    marked_line = 0
    for number, line in enumerate(lines):
        if mark := _MARK.fullmatch(line):
            yield marked_line, mark
        else:
            marked_line = number


def _fits(diagnostic, line, mark):
    carets = Range(Position(line, mark.start(1)), Position(line, mark.end(1)))
    is_there = diagnostic.range.start.line == line if mark[1] == "<-" else diagnostic.range == carets
    return is_there and diagnostic.code == mark[2] and (mark[3] or "") in diagnostic.message
