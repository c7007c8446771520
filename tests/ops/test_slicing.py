from tests.support.snippets import check


def test_slice_stays_within_the_operand():
    check("""
        a = f32[8] parameter(0)
        r0 = f32[3] slice(a), slice={[1:8:3]}
        r1 = f32[0] slice(a), slice={[8:8]}
        r2 = f32[2] slice(a), slice={[1:8:3]}
        //   ^^^^^^ result-shape-mismatch: gives f32[3]
        r3 = f32[9] slice(a), slice={[0:9]}
        //                          ^^^^^^^ invalid-attribute: past its size
        r4 = f32[2] slice(a), slice={[-1:1]}
        //                          ^^^^^^^^ invalid-attribute: below 0
        r5 = f32[0] slice(a), slice={[2:1]}
        //                          ^^^^^^^ invalid-attribute: after its limit
        r6 = f32[1] slice(a), slice={[0:1:0]}
        //                          ^^^^^^^^^ invalid-attribute: stride
        r7 = f32[1] slice(a), slice={[0:1], [0:1]}
        //                          ^^^^^^^^^^^^^^ invalid-dimension
    """)


def test_any_slice_fits_an_unbounded_dimension():
    check("""
        a = f32[?] parameter(0)
        b = s32[] parameter(1)
        r0 = f32[99] slice(a), slice={[0:99]}
        r1 = f32[99] dynamic-slice(a, b), dynamic_slice_sizes={99}
    """, allow_unbounded_dynamism=True)  # fmt: skip


def test_dynamic_slice_takes_scalars_or_one_vector():
    check("""
        a = f32[4,4] parameter(0)
        b = s32[] parameter(1)
        c = u8[2] parameter(2)
        d = u8[3] parameter(3)
        e = s64[] parameter(4)
        f = f32[] parameter(5)
        r0 = f32[1,2] dynamic-slice(a, b, b), dynamic_slice_sizes={1,2}
        r1 = f32[1,2] dynamic-slice(a, c), dynamic_slice_sizes={1,2}
        r2 = f32[1,2] dynamic-slice(a, d), dynamic_slice_sizes={1,2}
        //                             ^ operand-shape-mismatch
        r3 = f32[1,2] dynamic-slice(a, b), dynamic_slice_sizes={1,2}
        //                          ^^^^ operand-count
        r4 = f32[1,2] dynamic-slice(a, b, e), dynamic_slice_sizes={1,2}
        //                                ^ operand-type-mismatch
        r5 = f32[1,2] dynamic-slice(a, f, f), dynamic_slice_sizes={1,2}
        //                             ^ unsupported-element-type
        r6 = f32[1,2] dynamic-slice(a, b, c), dynamic_slice_sizes={1,2}
        //                                ^ operand-kind
        r7 = f32[5,2] dynamic-slice(a, c), dynamic_slice_sizes={5,2}
        //                                                     ^^^^^ invalid-attribute
    """)


def test_an_update_fits_its_operand():
    check("""
        a = f32[4] parameter(0)
        b = f32[2] parameter(1)
        c = s32[] parameter(2)
        d = f32[] parameter(3)
        e = s32[2] parameter(4)
        r0 = f32[4] dynamic-update-slice(a, b, c)
        r1 = f32[2] dynamic-update-slice(b, a, c)
        //                                  ^ operand-shape-mismatch: fits
        r2 = f32[4] dynamic-update-slice(a, d, c)
        //                                  ^ operand-shape-mismatch: rank
        r3 = f32[4] dynamic-update-slice(a, e, c)
        //                                  ^ operand-type-mismatch
    """)


def test_an_update_keeps_the_layout():
    check("""
        a = f32[4] parameter(0)
        b = f32[2] parameter(1)
        c = s32[] parameter(2)
        r0 = f32[4]{0:S(1)} dynamic-update-slice(a, b, c)
        //   ^^^^^^^^^^^^^^ result-shape-mismatch
    """, layout_sensitive=True)  # fmt: skip


def test_pad():
    check("""
        a = f32[3] parameter(0)
        b = f32[] parameter(1)
        c = f32[0] parameter(2)
        d = s32[] parameter(3)
        r0 = f32[9] pad(a, b), padding=-1_3_2
        r1 = f32[1] pad(c, b), padding=1_0_5
        r2 = f32[3] pad(a, b), padding=1_1
        //   ^^^^^^ result-shape-mismatch: gives f32[5]
        r3 = f32[0] pad(a, b), padding=-2_-2
        //                             ^^^^^ invalid-attribute: -1
        r4 = f32[3] pad(a, b), padding=0_0x0_0
        //                             ^^^^^^^ invalid-dimension
        r5 = f32[3] pad(a, c), padding=0_0
        //                 ^ operand-kind
        r6 = f32[3] pad(a, d), padding=0_0
        //                 ^ operand-type-mismatch
    """)


def test_concatenate():
    check("""
        a = f32[2,3] parameter(0)
        b = f32[2,4] parameter(1)
        c = f32[2] parameter(2)
        d = s32[2] parameter(3)
        r0 = f32[2,7] concatenate(a, b), dimensions={1}
        r1 = f32[4,3] concatenate(a, b), dimensions={0}
        //                           ^ operand-shape-mismatch: dimension 1
        r2 = f32[4,3] concatenate(a, c), dimensions={0}
        //                           ^ operand-shape-mismatch: rank
        r3 = f32[4] concatenate(c, d), dimensions={0}
        //                         ^ operand-type-mismatch
        r4 = f32[2,3] concatenate(a), dimensions={0,1}
        //                                       ^^^^^ invalid-dimension
    """)


def test_concatenate_sums_bounds():
    check("""
        a = f32[<=2] parameter(0)
        b = f32[3] parameter(1)
        r0 = concatenate(a, b), dimensions={0}
        r1 = (f32[<=5]) tuple(r0)
    """, layout_sensitive=True)  # fmt: skip
