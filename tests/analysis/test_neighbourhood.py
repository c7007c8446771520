from dataclasses import astuple

import pytest

from hlo_lsp.analysis.neighbourhood import MOST_NODES, neighbourhood_at
from hlo_lsp.errors import NoAnswer
from hlo_lsp.reports.graph.parts import Role
from hlo_lsp.reports.graph.report import graph_report
from tests.support.snippets import with_cursor

CHAIN = """
    a = f32[] parameter(0)
    b = f32[] negate(a)
    aside = f32[] abs(b)
    $0c = f32[] add(b, b)
    d = f32[] tanh(c)
    ROOT e = f32[] add(d, aside)
"""
CALL = """
    HloModule m
    body {
      p = f32[] parameter(0)
      dead = f32[] abs(p)
      ROOT n = f32[] negate(p)
    }
    ENTRY main {
      x = f32[] parameter(0)
      ROOT f = f32[] fusion(x), kind=kLoop, calls=body
    }
"""


def draw(source, depth=2, expanded=()):
    _, place = with_cursor(source)
    return graph_report(place.region, neighbourhood_at(place.node, depth, expanded))


def boxes(*arguments, **keywords):
    return {box.id: box for box in draw(*arguments, **keywords).nodes}


@pytest.mark.parametrize(("depth", "names"), [(0, "c"), (1, "c b d"), (2, "c b d a e"), (10**9, "c b d a e")])
def test_a_walk_keeps_its_direction_and_the_nearest_come_first(depth, names):
    assert list(boxes(CHAIN, depth)) == names.split()


def test_a_box_counts_its_hidden_neighbours_until_it_is_expanded():
    before = boxes(CHAIN, 1)["b"]
    assert (before.hidden_operands, before.hidden_users) == (1, 1)
    after = boxes(CHAIN, 1, ["b", "gone", "aside"])
    assert set(after) == {"a", "b", "aside", "c", "d", "e"}
    assert (after["b"].hidden_operands, after["b"].hidden_users) == (0, 0)


def test_arrows_number_their_operands_and_mark_control():
    source = CHAIN.replace("tanh(c)", "tanh(c), control-predecessors={b}")
    assert set(map(astuple, draw(source, 1).edges)) == {
        ("b", "c", "0,1", False),
        ("c", "d", "", False),
        ("b", "d", "", True),
    }


def test_a_thousand_users_crowd_out_no_operand_and_the_rest_is_counted():
    users = "".join(f"u{number} = f32[] abs(b)\n" for number in range(1000))
    drawing = draw(f"a = f32[] parameter(0)\n$0b = f32[] negate(a)\n{users}")
    shown = {box.id: box for box in drawing.nodes}
    assert len(shown) == MOST_NODES and "a" in shown
    assert shown["b"].hidden_users == 802
    assert drawing.notes == ["Only the nearest 200 are drawn, leaving out 802 instructions."]


def test_a_broken_module_is_drawn_with_its_faults():
    shown = boxes("""
        a = f32[] parameter(0)
        $0b = f32[] add(a, nowhere)
        b = f32[] negate(b)
        c = f32[] add(b, late)
        d = f32[] add(b, a
    """)
    assert shown["nowhere"].role is Role.UNDEFINED
    messages = [problem.message for box in shown.values() for problem in box.problems]
    assert len(messages) == 4 and any("already defined" in message for message in messages)
    assert [box.name for box in shown.values()].count("%b") == 2


def test_a_cycle_ends():
    assert list(boxes("$0a = f32[] negate(b)\nb = f32[] negate(a)", 10**9)) == ["a", "b"]


def test_a_gap_in_the_text_is_mentioned():
    assert "has 1 gap" in draw("$0a = f32[] parameter(0)\n...\nb = f32[] negate(a)").notes[0]


@pytest.mark.parametrize(
    ("before", "names"), [("body {", "n p dead"), ("HloModule", "f x"), ("}\n    ENTRY", "n p"), ("dead =", "dead p")]
)
def test_what_a_position_stands_for(before, names):
    assert list(boxes(CALL.replace(before, "$0" + before))) == names.split()


def test_a_nested_instruction_stands_for_the_one_that_holds_it():
    drawing = draw("a = f32[] parameter(0)\nb = f32[] abs(neg$0ate(a))")
    assert drawing.centre == "b"
    assert [box.operation for box in drawing.nodes] == ["abs", "negate", "parameter(0)"]


def test_a_module_without_instructions_has_no_graph():
    with pytest.raises(NoAnswer, match="no instructions"):
        draw("$0HloModule m")


def test_labels_and_roles():
    shown = boxes(
        CALL.replace(
            "ROOT f = f32[] fusion(x), kind=kLoop, calls=body",
            r"""t = (f32[]) tuple(x)
      g = f32[] get-tuple-element(t), index=0
      all = f32[] collective-permute(g), source_target_pairs={{0,1}}
      f = f32[] fusion(all), kind=kLoop, calls=body, metadata={source_file="C:\\code\\model.py" source_line=7}
      $0ROOT less = pred[] compare(f, f), direction=LT""",
        ),
        depth=9,
    )
    assert [(box.name, box.operation, box.role.value, box.source) for box in shown.values()] == [
        ("ROOT %less", "compare LT", "compute", ""),
        ("%f", "fusion kLoop", "call", "model.py:7"),
        ("%all", "collective-permute", "collective", ""),
        ("%g", "get-tuple-element 0", "route", ""),
        ("%t", "tuple", "route", ""),
        ("%x", "parameter(0)", "input", ""),
    ]
