import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.text.lines import LineEdit, difference, replacing, split_lines
from hlo_lsp.text.positions import Position, Range, from_units, to_units
from tests.support.snapshots import VARIED


def test_lines_break_only_where_lsp_says():
    assert split_lines("a\fb\u2028c\r\nd\re\n") == ["a\fb\u2028c", "d", "e", ""]


def test_a_large_text_is_split_like_a_small_one():
    text = "a\n\nbc\n" * 500_000
    assert split_lines(text) == text.split("\n")


def test_positions_past_the_end_are_clamped():
    assert replacing(["ab", "cd"], Range(Position(0, 99), Position(7, 0)), "X") == LineEdit(0, 2, ["abX"])


@pytest.mark.parametrize("new", [[""], ["a", "a"], ["a", "x", "b", "c"], ["a", "c"], ["a", "b", "c", "c"]])
def test_a_difference_turns_one_text_into_the_other(new):
    lines = ["a", "b", "c"]
    start, stop, replacement = difference(lines, new)
    lines[start:stop] = replacement
    assert lines == new


@pytest.mark.parametrize(("encoding", "units"), [("utf-8", 7), ("utf-16", 4), ("utf-32", 3)])
def test_columns_convert_to_code_units_and_back(encoding, units):
    assert to_units("aé😀b", 3, encoding) == units
    assert from_units("aé😀b", units, encoding) == 3
    assert from_units("aé😀b", 99, encoding) == 4


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n  ", "\n\t"),
        lambda text: text.replace("\n", " \t\n"),
        lambda text: text.replace("model.py", "modèle/日本.py").replace("jit(step)", "étape"),
        lambda text: text.rstrip("\n"),
    ],
    ids=["crlf", "cr", "bom", "tabs", "trailing blanks", "accents", "no final newline"],
)
def test_a_file_saved_in_another_way_gives_the_same_result(saved):
    faulty = VARIED.replace("%zero = f32[]", "%zero = s32[]").replace("tanh(", "tanh((")
    clean, other = (
        [(d.range.start.line, d.code, d.message) for d in Document(t).diagnostics()] for t in (faulty, saved(faulty))
    )
    assert other == clean != []
