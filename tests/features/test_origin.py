import pytest

from hlo_lsp.features.origin import origins
from tests.support.marks import marked

CASES = {
    "an instruction that computes is its own origin": "a = f32[] parameter(0)\n«b» = f32[] neg$0ate(a)",
    "tuples, copies, bitcasts and barriers": """
        a = f32[] parameter(0)
        «b» = f32[] negate(a)
        inner = (f32[], f32[]) tuple(a, b)
        outer = ((f32[], f32[]), f32[]) tuple(inner, a)
        held = ((f32[], f32[]), f32[]) opt-barrier(outer)
        first = (f32[], f32[]) get-tuple-element(held), index=0
        copied = f32[] copy(first#1)
        cast = f32[1] bitcast(copied)
        user = f32[1] abs($0cast)
    """,
    "into a fusion": """
        fused {
          p = f32[] parameter(0)
          «n» = f32[] negate(p)
          ROOT t = (f32[], f32[]) tuple(p, n)
        }
        ENTRY e {
          a = f32[] parameter(0)
          f = (f32[], f32[]) fusion(a), kind=kLoop, calls=fused
          $0g = f32[] get-tuple-element(f), index=1
        }
    """,
    "out through the call that was entered, and no other": """
        same {
          p = f32[] parameter(0)
        }
        ENTRY e {
          a = f32[] parameter(0)
          «b» = f32[] parameter(1)
          x = f32[] call(a), to_apply=same
          $0y = f32[] call(b), to_apply=same
        }
    """,
    "out to every caller": """
        same {
          $0p = f32[] parameter(0)
        }
        ENTRY e {
          «a» = f32[] parameter(0)
          «b» = f32[] parameter(1)
          x = f32[] call(a), to_apply=same
          y = f32[] call(b), to_apply=same
        }
    """,
    "every branch, each with its own operand": """
        same {
          p = f32[] parameter(0)
        }
        zero {
          p = f32[] parameter(0)
          «z» = f32[] constant(0)
        }
        ENTRY e {
          c = pred[] parameter(0)
          «a» = f32[] parameter(1)
          b = f32[] parameter(2)
          $0r = f32[] conditional(c, a, b), false_computation=zero, true_computation=same
        }
    """,
    "numbered branches": """
        one {
          p = f32[] parameter(0)
        }
        two {
          $0p = f32[] parameter(0)
        }
        ENTRY e {
          c = s32[] parameter(0)
          a = f32[] parameter(1)
          «b» = f32[] parameter(2)
          r = f32[] conditional(c, a, b), branch_computations={one, two}
        }
    """,
    "a reducer's parameter goes no further": """
        pick {
          «$0p» = f32[] parameter(0)
          q = f32[] parameter(1)
        }
        ENTRY e {
          a = f32[2] parameter(0)
          z = f32[] constant(0)
          r = f32[] reduce(a, z), dimensions={0}, to_apply=pick
        }
    """,
    "an asynchronous copy": """
        «a» = f32[] parameter(0)
        start = (f32[], f32[], u32[]) copy-start(a)
        $0done = f32[] copy-done(start)
    """,
    "an asynchronous call": """
        same {
          p = f32[] parameter(0)
        }
        ENTRY e {
          «a» = f32[] parameter(0)
          start = ((f32[]), f32[], s32[]) call-start(a), to_apply=same
          $0done = f32[] call-done(start)
        }
    """,
    "as far as a fault allows": "«b» = f32[] copy(missing)\n$0c = f32[] copy(b)",
    "a wrong index": "a = f32[] parameter(0)\n«t» = (f32[]) tuple(a)\n$0c = f32[] get-tuple-element(t), index=-1",
}

LOOP = """
body {
  p = (s32[], f32[]) parameter(0)
  i = s32[] get-tuple-element(p), index=0
  next = s32[] negate(i)
  ROOT t = (s32[], f32[]) tuple(next, p#1)
}
more {
  p = (s32[], f32[]) parameter(0)
  j = s32[] get-tuple-element(p), index=0
  ROOT c = pred[] compare(j, j), direction=LT
}
ENTRY e {
  zero = s32[] constant(0)
  data = f32[] parameter(0)
  first = (s32[], f32[]) tuple(zero, data)
  loop = (s32[], f32[]) while(first), condition=more, body=body
  counted = s32[] get-tuple-element(loop), index=0
  unchanged = f32[] get-tuple-element(loop), index=1
}
"""


@pytest.mark.parametrize("source", CASES.values(), ids=CASES)
def test_a_value_is_followed_to_what_computes_it(source):
    place, expected = marked(source)
    assert [place.region.range_of(node) for node in origins(place)] == expected


@pytest.mark.parametrize(
    ("start", "expected"),
    [("i", ["next", "zero"]), ("j", ["next", "zero"]), ("counted", ["next", "zero"]), ("unchanged", ["data"])],
)
def test_a_loops_value_is_its_first_one_or_what_a_round_makes(start, expected):
    place, _ = marked(LOOP.replace(f" {start} =", f" $0{start} ="))
    assert [node.name for node in origins(place)] == expected


def test_a_long_chain_needs_no_recursion():
    copies = (f"v{n + 1} = f32[] copy(v{n})" for n in range(3000))
    place, _ = marked("\n".join(["v0 = f32[] parameter(0)", *copies]) + "$0")
    assert [node.name for node in origins(place)] == ["v0"]
