import pytest

import hlo_lsp
from tests.support.snippets import check


def test_an_undefined_operand_gets_a_guess_and_silences_the_rule():
    check("""
        weights = f32[] parameter(0)
        b = s32[7] add(wieghts, wieghts)
        //             ^^^^^^^ undefined-instruction: did you mean %weights?
    """)


def test_names_belong_to_their_computation():
    check("""
        other {
          a = f32[] parameter(0)
        }
        ENTRY main {
          b = f32[] constant(0), control-predecessors={a}
          //                                           ^ undefined-instruction
        }
    """)


def test_a_name_must_be_defined_above_its_use():
    check("""
        ENTRY main {
          a = f32[] negate(b)
          //               ^ used-before-definition: %b is used before it is defined
          b = f32[] negate(b)
          //               ^ used-before-definition: in its own definition
          c = f32[] call(), to_apply=later
          //                         ^^^^^ used-before-definition
          d = f32[] call(), to_apply=main
          //                         ^^^^ used-before-definition: calls itself
          e = f32[] call(), to_apply=latter
          //                         ^^^^^^ undefined-computation: did you mean %later?
        }
        later {
          a = f32[] constant(0)
        }
    """)


def test_an_operand_that_xla_drops_is_a_warning_if_the_rest_is_valid():
    check("""
        a = f32[] parameter(0)
        b = f32[] negate(a,)
        c = f32[] add(a, f32[], b)
        //               ^^^^^ dropped-operand
        d = f32[] negate(a, copy)
        //                  ^^^^ dropped-operand: XLA leaves it out
    """)
    check("""
        a = f32[] parameter(0)
        b = f32[] add(a, copy)
        //               ^^^^ undefined-instruction
    """)


def test_reserved_names():
    check("""
        constant = f32[] constant(0)
        __xla_fine = f32[] constant(0)
          %c64 = f32[] constant(0)
        //^^^^ illegal-name: is an element type
          __mine = f32[] constant(0)
        //^^^^^^ illegal-name
    """)


def test_repeated_names_roots_and_entries():
    check("""
        ENTRY main {
          ROOT a = f32[] constant(0)
          a = f32[] constant(1)
        //^ repeated-name
          ROOT b = f32[] constant(2)
        //^^^^ repeated-root
        }
        ENTRY other {
        //    ^^^^^ repeated-entry
          a = f32[] constant(0)
        }
          main {
        //^^^^ repeated-name
          a = f32[] constant(0)
        }
    """)


def test_parameter_numbers():
    check("""
        twice {
          a = f32[] parameter(0)
          b = f32[] parameter(0)
          //                  ^ parameter-number: already taken by %a
        }
        ENTRY gap {
          a = f32[] parameter(0)
          c = f32[] parameter(2)
          d = f32[] parameter(3)
          //                  ^ parameter-number: none is 1
        }
    """)


def test_a_signature_must_give_the_result_and_should_give_the_parameters():
    error, warning = sorted(
        check("""
            ENTRY main (a: s32[]) -> f32[2] {
            //             ^^^^^ outdated-signature: %a is f32[]
            //                       ^^^^^^ signature-mismatch: its root %a is f32[]
              ROOT a = f32[] parameter(0)
            }
        """),
        key=lambda diagnostic: diagnostic.severity,
    )
    assert (error.code, warning.severity) == ("signature-mismatch", "warning")


def test_a_typed_operand_must_agree_with_its_definition_but_for_its_layout():
    check("""
        a = f32[2,3]{1,0} parameter(0)
        b = f32[2,3] add(f32[2,3]{0,1} a, f32[3,2] a)
        //                                ^^^^^^^^ typed-operand-mismatch: is defined as f32[2,3]
    """)


def test_opcodes_attributes_and_operand_counts():
    check("""
        a = f32[] parameter(0)
        b = f32[] mutliply(a, a)
        //        ^^^^^^^^ unknown-opcode: did you mean multiply?
        c = pred[] less-than(a, a)
        //         ^^^^^^^^^ unknown-opcode: compare with direction=LT
        d = pred[] compare(a, a), direciton=LT
        //                        ^^^^^^^^^ unknown-attribute: did you mean direction?
        e = pred[] compare(a, a)
        //         ^^^^^^^ missing-attribute
        f = pred[] compare(a, a), direction=LT, direction=GT
        //                                      ^^^^^^^^^ repeated-attribute
        g = pred[] compare(a, a), direction={1}
        //                                  ^^^ invalid-attribute: takes EQ, NE
        h = f32[] negate(a, a)
        //                  ^ operand-count: takes 1 operand, but has 2
        i = convert(a)
        //  ^^^^^^^ missing-shape
    """)


def test_a_modules_parts_are_in_order():
    check("""
        HloModule m
          a = f32[] constant(0)
        //^ misplaced-statement
        ENTRY main {
        //    ^^^^ empty-computation
        }
    """)


def test_table_rows_have_their_tables_fields():
    check("""
        HloModule m
        FileNames
        1 "a.py"
        FunctionNames
        FileLocations
        StackFrames
        1 {file_location_id=1}
        // <- invalid-table: parent_frame_id
        ENTRY main {
          a = f32[] constant(0)
        }
    """)


@pytest.mark.parametrize(
    ("name", "code"), [("m.hlo", "undefined-instruction"), ("module_0001.m.cpu_after_optimizations.txt", "not-checked")]
)
def test_a_control_edge_that_xla_printed_without_its_end_is_no_error_in_a_dump(name, code):
    text = "HloModule m\nENTRY e {\n t = (f32[]) parameter(0)\n c = f32[] copy(%t#0), control-predecessors={%gte.1}\n}"
    assert [found.code for found in hlo_lsp.parse(text, path=name).diagnostics] == [code]
