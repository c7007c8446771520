"""An instruction whose callee is outside the excerpt is checked as far as its shapes allow."""

import pytest

from hlo_lsp.document.document import Document

SCATTER = "update_window_dims={}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1"
PAIR = "f32[4] %a, s32[4] %i"


def errors(text):
    return [fault.code for fault in Document(text).diagnostics() if fault.severity == "error"]


@pytest.mark.parametrize(
    ("right", "wrong", "rest"),
    [
        ("f32[3,5]", "f32[5,3]", "reduce(f32[3,7,5] %x, f32[] %z), dimensions={1}, to_apply=%f"),
        ("f32[]", "s32[]", "reduce(f32[3] %x, f32[] %z), dimensions={0}, to_apply=%f"),
        ("(f32[], s32[])", "f32[]", f"reduce({PAIR}, f32[] %z, s32[] %n), dimensions={{0}}, to_apply=%f"),
        ("f32[3]", "f32[4]", "reduce-window(f32[4] %x, f32[] %z), window={size=2}, to_apply=%f"),
        ("f32[4]", "f32[3]", "select-and-scatter(f32[4] %x, f32[3] %s, f32[] %z), window={size=2}, select=%f, scatter=%g"),
        ("f32[9]", "f32[4]", f"scatter(f32[9] %x, s32[4] %i, f32[4] %u), {SCATTER}, to_apply=%f"),
        ("(f32[4], s32[4])", "f32[4]", f"sort({PAIR}), dimensions={{0}}, to_apply=%f"),
        ("pred[4]", "pred[5]", f"map({PAIR}), dimensions={{0}}, to_apply=%f"),
        ("(s8[4,2], f32[])", "(s8[5,2], f32[])", "scan(f32[4] %x, f32[] %z), dimensions={0}, num_carries=1, to_apply=%f"),
        ("(s8[4], f32[])", "(s8[4], s32[])", "scan(f32[4] %x, f32[] %z), dimensions={0}, num_carries=1, to_apply=%f"),
        ("f32[4]", "f32[5]", "all-reduce(f32[4] %x), replica_groups={}, to_apply=%f"),
        ("f32[2]", "f32[4]", "reduce-scatter(f32[4] %x), replica_groups={{0,1}}, dimensions={0}, to_apply=%f"),
        ("f32[4]", "f32[5]", "fusion(f32[4] %x), kind=kLoop, output_to_operand_aliasing={{}: (0, {})}, calls=%f"),
    ],
)  # fmt: skip
def test_the_result_follows_from_the_operands(right, wrong, rest):
    assert errors(f"%r = {right} {rest}") == []
    assert len(errors(f"%r = {wrong} {rest}")) == 1


def test_a_conditional_has_an_argument_for_each_branch():
    text = "%r = f32[] conditional(s32[] %i, f32[] %a, f32[] %b), branch_computations="
    assert errors(text + "{%f, %g}") == []
    assert errors(text + "{%f, %g, %h}") == ["operand-count"]


def test_a_loop_checks_the_callee_that_is_there():
    callee = "%step (n: s32[]) -> s32[] {\n  ROOT %n = s32[] parameter(0)\n}\n"
    caller = "%f (a: T[]) -> s32[] {\n  %a = T[] parameter(0)\n  ROOT %r = s32[] while(%a), condition=%c, body=%step\n  ...\n}\n"
    assert errors(f"{callee}{caller.replace('T[', 's32[')}") == []
    assert errors(f"{callee}{caller.replace('T[', 'f32[')}") == ["callee-mismatch"]


@pytest.mark.parametrize(("name", "attribute"), [("async", "calls"), ("call", "to_apply")])
def test_a_done_gives_the_output_of_its_start(name, attribute):
    start = f"%s = ((f32[2]), f32[4], s32[]) {name}-start(f32[2] %a), {attribute}=%f\n"
    assert errors(f"{start}%d = f32[4] {name}-done(%s)") == []
    assert errors(f"{start}%d = f32[5] {name}-done(%s)") == ["result-shape-mismatch"]
