from hlo_lsp.features.call_hierarchy import computation_at, grouped, incoming_calls, outgoing_calls
from tests.support.snippets import with_cursor

MODULE = """
leaf {
  p = f32[] parameter(0)
}
middle {
  p = f32[] parameter(0)
  c = f32[] call(p), to_apply=leaf
}
ENTRY top {
  a = f32[] parameter(0)
  b = f32[] call(a), to_apply=middle
  c = f32[] conditional(a, a, a), branch_computations={leaf, nowhere}
  d = f32[] call(a), to_apply={
    p = f32[] parameter(0)
    ROOT n = f32[] call(p), to_apply=leaf
  }
}
"""


def at(text):
    return computation_at(with_cursor(MODULE.replace(text, f"$0{text}"))[1])


def sites(calls):
    return {other.name: [mention.node.name for mention in mentions] for other, mentions in grouped(calls).items()}


def test_it_starts_at_the_computation_that_is_named_or_else_the_enclosing_one():
    assert [at(text).name for text in ("leaf {", "leaf,", "conditional", "ROOT n")] == ["leaf", "leaf", "top", "top"]


def test_callers_are_grouped_and_an_inline_computation_counts_as_its_holder():
    assert sites(incoming_calls(at("leaf {"))) == {"middle": ["c"], "top": ["c", "n"]}


def test_callees_leave_out_undefined_names():
    assert sites(outgoing_calls(at("top {"))) == {"middle": ["b"], "leaf": ["c", "n"]}
