"""The reducer, with tests that look at the text. What needs jaxlib is in tests/with_jax."""

import re

import pytest

from hlo_lsp.analysis.reduction.reducer import reduce
from hlo_lsp.cancellation import Token, heeding
from hlo_lsp.document.document import Document
from hlo_lsp.reports.reduction import gist
from tests.support.paths import DATA

LOOP = """HloModule m
inner {
  p = f32[4] parameter(0)
  n = f32[4] negate(p)
  ROOT t = f32[4] tanh(n)
}
body {
  state = (s32[], f32[4]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  x = f32[4] get-tuple-element(state), index=1
  one = s32[] constant(1)
  next = s32[] add(i, one)
  e = f32[4] exponential(x)
  c = f32[4] call(e), to_apply=inner
  s = f32[4] sine(c)
  ROOT out = (s32[], f32[4]) tuple(next, s)
}
condition {
  state = (s32[], f32[4]) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  n = s32[] constant(3)
  ROOT less = pred[] compare(i, n), direction=LT
}
ENTRY main {
  a = f32[4] parameter(0)
  zero = s32[] constant(0)
  start = (s32[], f32[4]) tuple(zero, a)
  loop = (s32[], f32[4]) while(start), condition=condition, body=body
  ROOT result = f32[4] get-tuple-element(loop), index=1
}
"""


def chain(opcodes, header="HloModule m"):
    rows = [f"  v{n + 1} = f32[4] {opcode}(v{n})" for n, opcode in enumerate(opcodes)]
    return "\n".join([header, "ENTRY main {", "  v0 = f32[4] parameter(0)", *rows, "}"])


def having(*words):
    return lambda text: all(word in text for word in words)


def reduced(text, fails):
    """Also holds that no candidate is invalid or tested twice."""
    tested = []

    def test(candidate):
        assert candidate not in tested and not Document(candidate).errors()
        tested.append(candidate)
        return fails(candidate)

    reduction = reduce(Document(text).regions[0], test)
    assert fails(reduction.smallest.text) and reduction.runs == len(tested) and not reduction.stopped_by
    return reduction


def opcodes(reduction):
    computations = reduction.smallest.region.module.computations()
    return [each.opcode for c in computations for each in c.instructions() if each.opcode != "parameter"]


@pytest.mark.parametrize("place", [0, 333, 499, 998])
def test_two_neighbours_among_a_thousand_take_few_runs(place):
    text = chain(["negate"] * place + ["sine", "tanh"] + ["negate"] * (998 - place))
    reduction = reduced(text, having(" sine(", " tanh("))
    assert opcodes(reduction) == ["sine", "tanh"] and reduction.runs < 45


def test_two_that_lie_far_apart_are_returned_together():
    reduction = reduced(chain(["sine", *["negate"] * 200, "tanh"]), having(" sine(", " tanh("))
    assert opcodes(reduction) == ["sine", "tanh", "tuple"] and reduction.runs < 45


def test_the_way_between_two_that_have_to_be_connected_is_shortened():
    def connected(text):
        step = Document(text).regions[0].module.entry().named("v12")
        while step and step.opcode != "sine":
            step = step.operand(0)
        return bool(step) and " tanh(" in text

    assert opcodes(reduced(chain(["sine", *["negate"] * 10, "tanh"]), connected)) == ["sine", "tanh"]


def test_a_body_is_taken_out_of_its_call_and_its_loop():
    reduction = reduced(LOOP, having(" tanh("))
    assert reduction.smallest.text == (
        "HloModule m\n\nENTRY %inner {\n  %n = f32[4]{0} parameter(0)\n  ROOT t = f32[4] tanh(n)\n}\n"
    )


def test_a_loop_that_is_needed_is_emptied():
    reduction = reduced(LOOP, having(" while(", " sine("))
    assert not {"call", "add", "exponential", "compare"} & set(opcodes(reduction))
    assert reduction.smallest.instructions <= 9 and "inner" not in reduction.smallest.text


def test_a_header_that_is_needed_stays():
    text = chain(["negate", "sine", "abs", "abs"], "HloModule m, input_output_alias={ {}: (0, {}) }")
    assert opcodes(reduced(text, having("input_output_alias", " sine("))) == ["sine", "copy"]


def test_a_start_keeps_its_done_and_a_control_edge_goes_with_its_end():
    text = """HloModule m
    ENTRY main {
      a = f32[4] parameter(0)
      n = f32[4] negate(a)
      start = (f32[4], f32[4], u32[]) copy-start(a), control-predecessors={n}
      done = f32[4] copy-done(start)
      ROOT sum = f32[4] add(n, done)
    }"""
    assert opcodes(reduced(text, having("copy-start"))) == ["copy-start", "copy-done"]


@pytest.mark.parametrize("opcode", ["dot", "all-reduce", "fusion"])
def test_a_real_module_comes_down_to_a_few_lines(opcode):
    text = (DATA / "training.hlo").read_text()
    assert reduced(text, having(f" {opcode}(")).smallest.instructions <= 8


def test_an_error_of_the_original_may_stay():
    region = Document(chain(["negate", "not", "negate"])).regions[0]
    assert opcodes(reduce(region, lambda text: bool(Document(text).errors()))) == ["not"]


@pytest.mark.parametrize("by_keys", [True, False])
def test_an_interruption_keeps_the_smallest_so_far(by_keys):
    token = Token()

    def watch(reduction):
        if reduction.runs == 2:
            token.cancel(KeyboardInterrupt) if by_keys else token.cancel()

    with heeding(token):
        reduction = reduce(Document(chain(["sine"] + ["negate"] * 98)).regions[0], having(" sine("), watch)
    assert (reduction.smallest.instructions, reduction.stopped_by) == (25, "it was interrupted")


def test_messages_are_compared_without_names_and_numbers():
    message = (
        'Mixed in %add.3 = f32[8]{0} add(%a, %b.1), metadata={op_name="x}"}, of main.4 at 0x7f1c\nFailed after dce'
    )
    assert gist(message) == gist("Mixed in %sum = f32[16]{0} add(%c.2, %d), of region_0.17 at 0x55aa")
    assert gist(message) not in (gist(re.sub("f32", "f16", message)), gist(message.replace(" add(", " divide(")))
    assert gist("No handler for kernel_1") != gist("No handler for kernel_2")
