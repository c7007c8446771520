import pytest

from hlo_lsp.ops.catalog import find_opcode
from tests.support.snippets import check


def test_a_start_lists_its_operands_first():
    check("""
        a = f32[2] parameter(0)
        b = (f32[2], f32[2]) negate-start(a)
        //  ^^^^^^^^^^^^^^^^ async-shape-mismatch: of the form
        c = f32[2] negate-done(b)
        d = ((f32[3]), f32[2]) negate-start(a)
        //  ^^^^^^^^^^^^^^^^^^ async-shape-mismatch: stands for %a
        e = f32[2] negate-done(d)
        f = ((f32[2]), f32[2]) negate-start(a, a)
        //                                  ^^^^ async-shape-mismatch: lists 1
        g = f32[2] negate-done(f)
    """)


def test_a_short_start_takes_the_attributes_of_its_operation():
    check("""
        a = f32[2] parameter(0)
        b = ((f32[2]), f32[2]) custom-call-start(a)
        //                     ^^^^^^^^^^^^^^^^^ missing-attribute: custom_call_target
        c = f32[2] custom-call-done(b)
    """)


def test_a_braced_callee_is_explained():
    check("""
        f {
          p = f32[] constant(0)
        }
        ENTRY main {
          a = ((), f32[]) call-start(), to_apply={f}
          //                                     ^^^ invalid-attribute: without braces
          b = f32[] call-done(a)
        }
    """)


def test_an_update_aliases_only_its_context():
    check("""
        a = f32[2] parameter(0)
        b = ((f32[2]), f32[2], s32[]) negate-start(a)
        c = ((f32[2]), f32[2], s32[]) negate-update(b), output_to_operand_aliasing={{2}: (0, {2})}
        d = ((f32[2]), f32[2], s32[]) negate-update(c), output_to_operand_aliasing={{1}: (0, {1})}
        //                                                                         ^^^^^^^^^^^^^^^ invalid-operand-alias: context
        e = f32[2] negate-done(d)
    """)


@pytest.mark.parametrize("step", ["start", "update", "done"])
def test_short_forms_stand_for_the_async_opcodes(step):
    assert find_opcode(f"reduce-scatter-{step}").canonical_name == f"async-{step}"


@pytest.mark.parametrize("name", ["copy-update", "send-start", "nonsense-start", "call-start-start", "-done"])
def test_some_names_are_no_short_forms(name):
    assert find_opcode(name) is None
