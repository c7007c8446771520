from tests.support.snippets import check


def test_operands_agree_in_type_and_dimensions():
    check("""
        a = f32[2] parameter(0)
        b = f32[<=2] parameter(1)
        c = s32[2] parameter(2)
        d = bf16[2] parameter(3)
        e = f32[] parameter(4)
        f = f32[1] parameter(5)
        g = (f32[2]) parameter(6)
        r0 = f32[2] add(a, b)
        r1 = f32[2] add(a, c)
        //                 ^ operand-type-mismatch
        r2 = f32[2] add(a, d)
        //                 ^ mixed-precision
        r3 = f32[2] add(a, e)
        //                 ^ operand-shape-mismatch
        r4 = f32[2] add(a, f)
        //                 ^ operand-shape-mismatch
        r5 = f32[2] negate(g)
        //                 ^ operand-kind
    """)


def test_precision_may_be_mixed_on_request():
    check("""
        a = f32[2] parameter(0)
        b = bf16[2] parameter(1)
        r0 = f16[2] add(a, b)
        r1 = c64[2] complex(a, b)
        //                     ^ operand-type-mismatch
    """, allow_mixed_precision=True)  # fmt: skip


def test_an_unbounded_dimension_matches_any():
    check("""
        a = f32[?] parameter(0)
        b = f32[2] parameter(1)
        r0 = f32[2] add(a, b)
        r1 = f32[3] add(a, b)
        //   ^^^^^^ result-shape-mismatch
    """, allow_unbounded_dynamism=True)  # fmt: skip


def test_each_opcode_has_its_types():
    check("""
        a = pred[] parameter(0)
        b = c64[] parameter(1)
        c = u32[] parameter(2)
        d = f32[] parameter(3)
        r0 = pred[] maximum(a, a)
        r1 = pred[] subtract(a, a)
        //                   ^ unsupported-element-type
        r2 = c64[] log2(b)
        r3 = c64[] cbrt(b)
        //              ^ unsupported-element-type
        r4 = u32[] abs(c)
        //             ^ unsupported-element-type
        r5 = u32[] exp2(c)
        //              ^ unsupported-element-type
        r6 = f32[] xor(d, d)
        //             ^ unsupported-element-type
    """)


def test_fma_takes_three_floats():
    check("""
        a = f32[] parameter(0)
        b = s32[] parameter(1)
        r0 = f32[] fma(a, a, a)
        r1 = s32[] fma(b, b, b)
        //             ^ unsupported-element-type
    """)


def test_some_results_change_type():
    check("""
        a = c64[] parameter(0)
        b = f64[] parameter(1)
        c = f16[] parameter(2)
        r0 = f32[] abs(a)
        r1 = c64[] real(a)
        //   ^^^^^ result-shape-mismatch: gives f32[]
        r2 = pred[] is-finite(b)
        r3 = c128[] complex(b, b)
        r4 = c64[] complex(c, c)
        //                 ^ unsupported-element-type
        r5 = s8[] convert(b)
        r6 = s8[2] convert(b)
        //   ^^^^^ result-shape-mismatch
    """)


def test_a_tolerance_is_not_negative():
    check("""
        a = f32[] parameter(0)
        r0 = f32[] tanh(a), result_accuracy={tolerance={atol=0.5,ulps=2}}
        r1 = f32[] tanh(a), result_accuracy={tolerance={ulps=-1}}
        //                                  ^^^^^^^^^^^^^^^^^^^^^ invalid-attribute
    """)


def test_integers_are_totally_ordered():
    check("""
        a = f32[] parameter(0)
        b = s32[] parameter(1)
        r0 = pred[] compare(a, a), direction=LT, order=PARTIAL
        r1 = pred[] compare(a, a), direction=LT, type=TOTALORDER
        r2 = pred[] compare(b, b), direction=LT, type=UNSIGNED
        r3 = pred[] compare(b, b), direction=LT, order=PARTIAL
        //                                             ^^^^^^^ invalid-attribute
        r4 = pred[] compare(b, b), direction=LT, type=FLOAT
        //                                            ^^^^^ invalid-attribute
        r5 = pred[] compare(a, a), direction=LT, order=TOTAL, type=FLOAT
        //                                                    ^^^^ invalid-attribute: not both
    """)


def test_select_and_clamp_take_scalars_too():
    check("""
        a = pred[] parameter(0)
        b = f32[2] parameter(1)
        c = pred[3] parameter(2)
        d = f32[] parameter(3)
        r0 = f32[2] select(a, b, b)
        r1 = f32[2] select(c, b, b)
        //                 ^ operand-shape-mismatch
        r2 = f32[2] select(d, b, b)
        //                 ^ unsupported-element-type
        r3 = f32[2] clamp(d, b, b)
        r4 = f32[] clamp(d, d, b)
        //                     ^ operand-shape-mismatch
    """)


def test_a_size_of_one_may_stretch_where_the_result_is_unbounded():
    source = """
        a = f32[2] parameter(0)
        b = f32[1] parameter(1)
        c = f32[?] subtract(a, b)
        d = f32[2] subtract(a, b)
        //                     ^ operand-shape-mismatch
    """
    check(source, allow_unbounded_dynamism=True)
