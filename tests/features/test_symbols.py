from hlo_lsp.features.symbols import definitions, document_symbols, search
from tests.support.snippets import document, text_at

MODULE = """
HloModule demo

add_up {
  sum_of_all = f32[] parameter(0)
} // the end

ENTRY %main {
  a_dd = f32[] constant(1)  // one
  %add = f32[] add(a_dd,
                   negate(a_dd))
  padded = f32[] abs(
"""


def test_computations_hold_their_named_instructions_even_in_broken_text():
    opened = document(MODULE)
    header, callee, entry = document_symbols(opened)
    assert (header.name, header.kind) == ("demo", "module")
    assert (callee.name, callee.detail) == ("add_up", "(f32[]) -> f32[]")
    assert text_at(opened, callee.range) == "add_up {\n  sum_of_all = f32[] parameter(0)\n}"
    assert (text_at(opened, entry.name_range), entry.detail) == ("%main", "ENTRY")
    constant, addition, broken = entry.children
    assert (constant.kind, text_at(opened, constant.range)) == ("constant", "a_dd = f32[] constant(1)")
    assert (addition.detail, addition.container) == ("f32[] add", "main")
    assert (broken.name, broken.range.end) == ("padded", entry.range.end)


def test_a_long_document_lists_only_its_computations():
    [entry] = document_symbols(document("a = f32[] parameter(0)" + "\n" * 20_000 + "b = f32[] negate(a)"))
    assert (entry.name, list(entry.children)) == ("main", [])


def test_search_puts_exact_names_first_and_scattered_letters_last():
    found = search(definitions(document(MODULE)), "%ADD")
    assert [match.symbol.name for match in found] == ["add", "add_up", "padded", "a_dd"]


def test_a_query_is_no_pattern_and_an_empty_one_matches_all():
    opened = document(MODULE)
    assert search(definitions(opened), ".*]^\\") == []
    assert len(search(definitions(opened), "")) == 6
