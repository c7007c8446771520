"""The fuzzer's inputs: how one is run, and how it is changed.

An input is a module, then up to three edits, each after a NUL: three bytes for where and how much to
delete, and the text to insert. Nothing may raise or hang, and the edited document must equal a fresh one,
also after the edits are undone.
"""

import random
import re

from hlo_lsp.codes import CODES
from hlo_lsp.document.document import Document
from hlo_lsp.document.settings import Settings
from hlo_lsp.ops.catalog import OPCODES
from hlo_lsp.text.positions import Range, position_at
from tests.support import snippets
from tests.support.snapshots import VARIED, assert_equals_fresh, snapshot

SETTINGS = [
    Settings(),
    Settings(target="gpu", layout_sensitive=True),
    Settings(target="tpu", allow_unbounded_dynamism=True),
    Settings(target="cpu", layout_sensitive=True, allow_unbounded_dynamism=True),
]
NUMBERS = ["0", "1", "2", "-1", "3", "?", "<=2", "", "0,0", "9223372036854775807", "-9223372036854775808"]
SHAPES = ["token[]", "()", "f32[]", "s32[2]", "(f32[2], s32[])", "pred[0]", "f32[?]", "b(f32[2])", "c64[2,2]{0,0}", ""]
SIGNS = [*"{}()[],=\"'%\n#", "/*", "*/", "//", "...", "ROOT ", "ENTRY ", "\n}\n", "\n...\n", "HloModule m\n"]


def run(data):
    first, *edits = data.split(b"\0", 3)
    original = first.decode(errors="replace")
    document = Document(original, settings=SETTINGS[len(first) % len(SETTINGS)])
    assert_sound(document)
    at_first = snapshot(document) if edits else None
    for edit in edits:
        text = "\n".join(document.lines)
        start = int.from_bytes(edit[:2]) % (len(text) + 1)
        end = min(len(text), start + int.from_bytes(edit[2:3]) % 64)
        document.edit(Range(position_at(text, start), position_at(text, end)), edit[3:].decode(errors="replace"))
        document.refresh()
        assert_sound(document)
    if edits:
        assert_equals_fresh(document)
        document.edit(None, original)
        document.refresh()
        assert snapshot(document) == at_first, original


def assert_sound(document):
    for diagnostic in document.diagnostics():
        assert diagnostic.code != "internal-error", diagnostic.message
        start, end = diagnostic.range
        assert start <= end and end.column <= len(document.lines[end.line]), diagnostic


def mutate(data, max_size, seed, otherwise):
    """Mostly swaps one token for another of its kind, since random bytes seldom get past the parser."""
    rng = random.Random(seed)
    text = data.decode("latin-1")
    lines = text.split("\n")
    pattern, choices = rng.choice([
        (r"(?<![\w.])-?\d+", NUMBERS),
        (r"(?<![\w.])-?\d+", NUMBERS),
        (r"\w+\[[^\]]*\](?:\{[\d,]*\})?", SHAPES + re.findall(r"\w+\[[^\]]*\]", text)),
        (r"(?<= )[a-z][\w-]*(?=\()", [name + rng.choice(["", "", "", "-start", "-done"]) for name in OPCODES]),
        (r"(?<=[( =])%?[a-z][\w.]*(?=[,)\n])", re.findall(r"[\w.]+(?= [={])", text)),
        (r", [^,()\n]+(?=[,)\n])", ["", *re.findall(r", [^,()\n]+", text)]),
        (r"(?m)^.*\n", ["", *(f"{line}\n" for line in lines)]),
        (r"\b", SIGNS),
        (r"\Z", ["\0" + rng.randbytes(3).decode("latin-1") + rng.choice([*SIGNS, *SHAPES, f"\n{rng.choice(lines)}\n"])]),
        ("", []),
    ])  # fmt: skip
    spots = list(re.finditer(pattern, text)) if choices else []
    if not spots:
        return otherwise(data, max_size)
    (start, end), new = rng.choice(spots).span(), rng.choice(choices)
    if "\0" not in text + new and rng.random() < 0.4:
        return (data + as_edit(start, end, len(text)) + new.encode("latin-1"))[:max_size]
    return (text[:start] + new + text[end:]).encode("latin-1")[:max_size]


def as_edit(start, end, length):
    """The head of an edit that deletes a span. Its numbers wrap around, which lets them avoid NUL."""
    places = (place.to_bytes(2) for place in range(start, 1 << 16, length + 1))
    return b"\0" + next((place for place in places if 0 not in place), b"\1\1") + bytes([64 + min(end - start, 63)])


def seeds():
    return [VARIED, *(snippets.module(code.example) for code in CODES.values() if code.example)]
