from tests.support.snippets import check


def test_broadcast_maps_each_dimension_to_one_of_its_size():
    check("""
        a = f32[2] parameter(0)
        b = f32[] parameter(1)
        c = f32[1] parameter(2)
        r0 = f32[3,2] broadcast(a), dimensions={1}
        r1 = f32[3,2] broadcast(b)
        r2 = f32[3,2] broadcast(a), dimensions={0}
        //                                     ^^^ operand-shape-mismatch: 2 against 3
        r3 = f32[3,2] broadcast(c), dimensions={0}
        //                                     ^^^ operand-shape-mismatch
        r4 = f32[3,2] broadcast(a), dimensions={2}
        //                                     ^^^ invalid-dimension
        r5 = f32[3,2] broadcast(a), dimensions={0,1}
        //                                     ^^^^^ invalid-dimension
        r6 = f32[3,2] broadcast(a)
        //            ^^^^^^^^^ missing-attribute
        r7 = s32[3,2] broadcast(b)
        //   ^^^^^^^^ result-shape-mismatch: gives f32[3,2]
    """)


def test_reshape_keeps_the_elements():
    check("""
        a = f32[6] parameter(0)
        b = (f32[6]) parameter(1)
        r0 = f32[3,2] reshape(a)
        r1 = f32[7] reshape(a)
        //   ^^^^^^ result-shape-mismatch: with 6
        r2 = bf16[6] reshape(a)
        //   ^^^^^^^ result-shape-mismatch: allow-mixed-precision
        r3 = f32[6] reshape(b)
        //                  ^ operand-kind
    """)


def test_dynamic_reshape_takes_an_s32_for_each_dimension():
    check("""
        a = f32[<=6] parameter(0)
        b = s32[] parameter(1)
        c = s64[] parameter(2)
        r0 = f32[<=3,2] dynamic-reshape(a, b, b)
        r1 = f32[<=3,2] dynamic-reshape(a, b)
        //                              ^^^^ operand-count
        r2 = f32[<=6] dynamic-reshape(a, c)
        //                               ^ unsupported-element-type
    """)


def test_transpose_needs_a_permutation():
    check("""
        a = f32[2,3,4] parameter(0)
        r0 = f32[4,2,3] transpose(a), dimensions={2,0,1}
        r1 = f32[3,4,2] transpose(a), dimensions={2,0,1}
        //   ^^^^^^^^^^ result-shape-mismatch: gives f32[4,2,3]
        r2 = f32[2,3,4] transpose(a), dimensions={0,1,1}
        //                                       ^^^^^^^ invalid-dimension: twice
        r3 = f32[2,3] transpose(a), dimensions={0,1}
        //                                     ^^^^^ invalid-dimension
    """)


def test_an_inferred_transpose_moves_no_data():
    check("""
        a = f32[2,3]{1,0} parameter(0)
        r0 = transpose(a), dimensions={1,0}
        r1 = (f32[3,2]{0,1}) tuple(r0)
    """, layout_sensitive=True)  # fmt: skip


def test_reverse():
    check("""
        a = f32[2,3] parameter(0)
        r0 = f32[2,3] reverse(a), dimensions={1,0}
        r1 = f32[2,3] reverse(a), dimensions={-1}
        //                                   ^^^^ invalid-dimension
    """)


def test_shuffle_needs_a_shift_for_each_dimension():
    check("""
        a = f32[4] parameter(0)
        r0 = f32[4] shuffle(a), dimensions={0}, mode=rotate, shifts={-1}
        r1 = f32[4] shuffle(a), dimensions={0}, mode=rotate, shifts={1,2}
        //                                                          ^^^^^ invalid-attribute
        r2 = f32[4] shuffle(a), dimensions={}, mode=rotate, shifts={}
        //                                 ^^ invalid-dimension
        r3 = f32[4] shuffle(a), dimensions={0}, mode=rotate
        //          ^^^^^^^ missing-attribute
    """)


def test_iota_counts_along_a_dimension():
    check("""
        r0 = c64[2,3] iota(), iota_dimension=1
        r1 = s32[] iota(), iota_dimension=0
        //                                ^ invalid-dimension
        r2 = pred[2] iota(), iota_dimension=0
        //   ^^^^^^^ unsupported-element-type
    """)


def test_copy_takes_any_shape():
    check("""
        a = (f32[2], s32[]) parameter(0)
        b = f32[2] parameter(1)
        r0 = (f32[2], s32[]) copy(a)
        r1 = f32[3] copy(b)
        //   ^^^^^^ result-shape-mismatch
    """)


def test_a_copy_from_the_host_keeps_the_layout():
    check("""
        a = f32[2,3]{1,0} parameter(0)
        b = f32[2,3]{1,0:S(5)} parameter(1)
        r0 = f32[2,3]{0,1:S(5)} copy(a)
        r1 = f32[2,3]{0,1} copy(a)
        r2 = f32[2,3]{1,0} copy(b)
        r3 = f32[2,3]{0,1} copy(b)
        //   ^^^^^^^^^^^^^ result-shape-mismatch
    """, layout_sensitive=True)  # fmt: skip
