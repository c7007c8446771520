from tests.support.snippets import check


def test_get_dimension_size():
    check("""
        a = f32[<=4] parameter(0)
        b = u8[2147483648] parameter(1)
        r0 = s32[] get-dimension-size(a), dimensions={0}
        r1 = s64[] get-dimension-size(a), dimensions={0}
        //   ^^^^^ result-shape-mismatch
        r2 = s32[] get-dimension-size(a), dimensions={1}
        //                                           ^^^ invalid-dimension
        r3 = s32[] get-dimension-size(b), dimensions={0}
        //                                           ^^^ invalid-dimension: s32
    """)


def test_set_dimension_size():
    check("""
        a = f32[2,4] parameter(0)
        b = s32[] parameter(1)
        c = u32[] parameter(2)
        d = s32[1] parameter(3)
        r0 = set-dimension-size(a, b), dimensions={1}
        r1 = (f32[2,<=4]) tuple(r0)
        r2 = f32[2,<=4] set-dimension-size(a, c), dimensions={1}
        //                                    ^ unsupported-element-type
        r3 = f32[2,<=4] set-dimension-size(a, d), dimensions={1}
        //                                    ^ operand-kind
    """, layout_sensitive=True)  # fmt: skip
