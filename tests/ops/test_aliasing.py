from tests.support.snippets import check


def test_an_alias_joins_parts_that_exist_and_match():
    check("""
        a = (f32[2], s32[]) parameter(0)
        b = (s32[]) custom-call(a), custom_call_target="f", output_to_operand_aliasing={{0}: (0, {1})}
        c = s32[] custom-call(a), custom_call_target="f", output_to_operand_aliasing={{}: (1, {})}
        //                                                                           ^^^^^^^^^^^^^ invalid-operand-alias: operand 1
        d = s32[] custom-call(a), custom_call_target="f", output_to_operand_aliasing={{}: (0, {2})}
        //                                                                           ^^^^^^^^^^^^^^ invalid-operand-alias: {2}
        e = s32[] custom-call(a), custom_call_target="f", output_to_operand_aliasing={{0}: (0, {1})}
        //                                                                           ^^^^^^^^^^^^^^^ invalid-operand-alias: result
        f = s32[] custom-call(a), custom_call_target="f",
          output_to_operand_aliasing={{}: (0, {0})}
          //                         ^^^^^^^^^^^^^^ invalid-operand-alias: element {0} of %a, which is f32[2]
        g = s32[] custom-call(a), custom_call_target="f",
          output_to_operand_aliasing={{}: (0, {1}, may-alias)}
          //                         ^^^^^^^^^^^^^^^^^^^^^^^^^ invalid-attribute
    """)


def test_a_custom_call_can_waive_the_comparison():
    check("""
        a = f32[2] parameter(0)
        b = u8[8] custom-call(a), custom_call_target="f", output_to_operand_aliasing={{}: (0, {})},
          frontend_attributes={xla_skip_custom_call_alias_shape_check="true"}
    """)


def test_memory_spaces_count_except_for_one_element():
    check("""
        a = f32[1] parameter(0)
        w = f32[2] parameter(1)
        b = f32[1]{0:S(1)} custom-call(a), custom_call_target="f", output_to_operand_aliasing={{}: (0, {})}
        c = f32[2]{0:S(1)} custom-call(w), custom_call_target="f", output_to_operand_aliasing={{}: (0, {})}
        //                                                                                    ^^^^^^^^^^^^^ invalid-operand-alias
    """, layout_sensitive=True)  # fmt: skip
