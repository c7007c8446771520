import pytest

from hlo_lsp.features.navigation import highlights, references
from tests.support.marks import marked


@pytest.mark.parametrize("find", [references, highlights])
@pytest.mark.parametrize(
    "source",
    [
        """
        f {
          a = f32[] parameter(0)
        }
        ENTRY e («a»: f32[]) -> f32[] {
          «%a» = f32[] parameter(0), metadata={op_name="a"} // a
          a.1 = f32[] add(«$0a», f32[] «%a»)
          b = f32[] negate(abs(«a»)), control-predecessors={«a»}
          c = f32[] add(«a»,
        }
        """,
        """
        «$0f» {
          f = f32[] parameter(0)
        }
        ENTRY e {
          f = f32[] parameter(0)
          g = f32[] call(f), to_apply=«%f»
          h = f32[] conditional(f, f, f), branch_computations={«f», «f»}
        }
        """,
        "a = f32[] parameter(0)\n«$0a» = f32[] constant(0)\nb = f32[] negate(a)",
        "a = f32[] negate($0nothing)",
    ],
)
def test_exactly_the_mentions_of_the_same_thing_are_found(find, source):
    place, expected = marked(source)
    found = list(find(place))
    assert sorted(place.region.range_of(mention.node, mention.span) for mention in found) == expected
    assert sum(mention.is_definition for mention in found) == bool(expected)


def test_highlights_keep_near_the_cursor_while_references_are_complete():
    users = [f"u{n} = f32[] negate({'$0' * (n == 300)}a)" for n in range(600)]
    place, _ = marked("\n".join(["a = f32[] constant(0)", *users]))
    names = [mention.node.name for mention in highlights(place)]
    assert {"a", "u280", "u300", "u320"} <= set(names)
    assert len(names) < 100
    assert len(list(references(place))) == 601
