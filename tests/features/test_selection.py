import pytest

from hlo_lsp.features.selection import selection_ranges
from tests.support.snippets import text_at, with_cursor


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("b = f32[] add(a, f32[] %$0a)", ["%a", "f32[] %a", "a, f32[] %a", "add(a, f32[] %a)"]),
        ("b = add(a, negate($0a))", ["a", "negate(a)", "a, negate(a)", "add(a, negate(a))"]),
        ("b = f32[2,1$06] parameter(1)", ["16", "2,16", "[2,16]", "f32[2,16]"]),
        ("b = abs(a), x={{0,$01},{2}}", ["1", "0,1", "{0,1}", "{0,1},{2}", "{{0,1},{2}}", "x={{0,1},{2}}"]),
        ('b = abs(a), x="}$0,"', ['"},"', 'x="},"']),
        ("b = f32[] add($0a,", ["a", "a,", "add(a,"]),
    ],
)
def test_a_selection_grows_to_the_statement_and_then_the_computation(line, expected):
    opened, place = with_cursor(f"ENTRY e {{\na = f32[] parameter(0)\n{line}\nc = f32[] abs(a)\n}}")
    whole = "\n".join(opened.lines).strip()
    assert [text_at(opened, where) for where in selection_ranges(place)] == [*expected, line.replace("$0", ""), whole]
