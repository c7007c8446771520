import re

from hlo_lsp.features.inlay_hints import inlay_hints
from hlo_lsp.text.positions import Position, Range
from tests.support.snippets import document, module

EVERYWHERE = Range(Position(0, 0), Position(1000, 0))


def check_hints(source, where=EVERYWHERE, **settings):
    """In the source, `«text»` marks each hint."""
    opened = document(re.sub("«.*?»", "", source), **settings)
    lines = opened.lines.copy()
    for (line, column), label, _ in sorted(inlay_hints(opened, where), reverse=True):
        lines[line] = f"{lines[line][:column]}«{label}»{lines[line][column:]}"
    assert "\n".join(lines) == module(source)


def test_shapes_that_are_left_out():
    check_hints("""
        a = f32[2]{0} parameter(0)
        b = «f32[2]»add(«f32[2]»a, f32[2] a)
        c = f32[2] add(«f32[2]»%b,
                       f32[2] negate(«f32[2]»a))
    """)


def test_each_kind_has_a_setting():
    check_hints("a = s8[] parameter(0)\nb = «s8[]»negate(a)", operand_shape_hints=False)
    check_hints("a = s8[] parameter(0)\nb = negate(«s8[]»a)", result_shape_hints=False)


def test_broken_text_and_unknown_names():
    check_hints("a = s8[] parameter(0)\nb = s8[] clamp(«s8[]»a, nowhere, \nc = s8[] negate(«s8[]»b)")


def test_a_long_tuple_is_only_counted():
    check_hints(f"a = ({', '.join(['s8[]'] * 30)}) parameter(0)\nb = s8[] get-tuple-element(«(30 elements)»a), index=0")


def test_only_the_range_is_hinted():
    source = "a = s8[] parameter(0)\nb = s8[] negate(a)\nc = s8[] negate(«s8[]»a)\nd = s8[] negate(a)"
    check_hints(source, Range(Position(3, 0), Position(4, 0)))


def test_a_result_can_be_written_out():
    opened = document("a = f32[2]{0} parameter(0)\nb = negate(a)")
    assert [hint.text for hint in inlay_hints(opened, EVERYWHERE)] == ["f32[2]{0} ", None]


def test_an_element_of_a_tuple_has_its_own_shape():
    check_hints("t = (s8[], (f32[2], u8[])) parameter(0)\nb = () tuple(«s8[]»%t#0, «u8[]»t#1#1, s8[] t#0, t#9)")
