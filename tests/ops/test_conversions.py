from tests.support.snippets import check


def test_a_bitcast_is_free_while_layouts_do_not_count():
    check("""
        a = f32[4] parameter(0)
        r0 = s8[3] bitcast(a)
    """)


def test_a_bitcast_keeps_the_size():
    check("""
        a = f32[4] parameter(0)
        r0 = s8[4,4] bitcast(a)
        r1 = s4[32]{0:E(4)} bitcast(a)
        r2 = s4[32] bitcast(a)
        //   ^^^^^^ result-shape-mismatch: 16 bytes
    """, layout_sensitive=True)  # fmt: skip


def test_bitcast_convert_splits_and_joins_elements():
    check("""
        a = f32[2] parameter(0)
        b = f32[3] parameter(1)
        c = f32[] parameter(2)
        r0 = s32[2] bitcast-convert(a)
        r1 = u8[2,4] bitcast-convert(a)
        r2 = f64[] bitcast-convert(a)
        r3 = u8[8] bitcast-convert(a)
        //   ^^^^^ result-shape-mismatch: gives u8[2,4]
        r4 = f64[] bitcast-convert(b)
        //                         ^ operand-shape-mismatch: must be 2
        r5 = f64[] bitcast-convert(c)
        //                         ^ operand-shape-mismatch
        r6 = c64[] bitcast-convert(a)
        //   ^^^^^ unsupported-element-type: complex
        r7 = f6e2m3fn[2,5] bitcast-convert(a)
        //   ^^^^^^^^^^^^^ result-shape-mismatch: f6e2m3fn[2,4]
    """)


def test_stochastic_convert_needs_random_bits_for_each_element():
    check("""
        a = f32[2] parameter(0)
        b = u32[2] parameter(1)
        c = u16[2] parameter(2)
        d = u32[3] parameter(3)
        r0 = s8[2] stochastic-convert(a, b)
        r1 = s8[2] stochastic-convert(a, c)
        //                               ^ operand-type-mismatch
        r2 = s8[2] stochastic-convert(a, d)
        //                               ^ operand-shape-mismatch
        r3 = s8[2] stochastic-convert(b, b)
        //                            ^ unsupported-element-type
    """)


def test_reduce_precision():
    check("""
        a = f32[] parameter(0)
        b = s32[] parameter(1)
        r0 = f32[] reduce-precision(a), exponent_bits=1, mantissa_bits=0
        r1 = f32[] reduce-precision(a), exponent_bits=0, mantissa_bits=0
        //                                            ^ invalid-attribute
        r2 = f32[] reduce-precision(a), exponent_bits=1, mantissa_bits=-1
        //                                                             ^^ invalid-attribute
        r3 = s32[] reduce-precision(b), exponent_bits=1, mantissa_bits=0
        //                          ^ unsupported-element-type
    """)
