from tests.support.snippets import check


def test_a_custom_call_gives_what_it_declares():
    check("""
        a = f32[2] parameter(0)
        b = (s8[7], token[]) custom-call(a), custom_call_target="f", api_version=API_VERSION_TYPED_FFI,
          custom_call_has_side_effect=true, schedule=SCHEDULE_LATEST, literal=s32[2]{0} {1, 2}
        c = f32[] custom-call(), custom_call_target="f", literal=s32[2]{0} {1}
        //                                                       ^^^^^^^^^^^^^ invalid-literal
        e = f32[] custom-call(), custom_call_target="f", literal=s32[1]{1} {1}
        //                                                       ^^^^^^^^^^^^^ invalid-literal
        d = f32[] custom-call(), custom_call_target="f", api_version=API_VERSION_UNSPECIFIED
        //                                                           ^^^^^^^^^^^^^^^^^^^^^^^ invalid-attribute
    """)


def test_layout_constraints_match_the_operands():
    check("""
        a = f32[2,3] parameter(0)
        b = f32[] custom-call(a), custom_call_target="f", operand_layout_constraints={f32[2,3]{0,1}}
        c = f32[] custom-call(a), custom_call_target="f", operand_layout_constraints={}
        //                                                                           ^^ invalid-attribute: 0 shapes
        d = f32[] custom-call(a), custom_call_target="f", operand_layout_constraints={f32[6]{0}}
        //                                                                           ^^^^^^^^^^^ invalid-attribute: %a is f32[2,3]
    """)


def test_the_random_seed_is_one_u64():
    check("""
        a = u64[] custom-call(), custom_call_target="GetRngSeed"
        b = u32[] custom-call(), custom_call_target="GetRngSeed"
        //  ^^^^^ result-shape-mismatch
        c = u64[] custom-call(a), custom_call_target="GetRngSeed"
        //                    ^ operand-count
    """)
