from tests.support.snippets import check


def test_dot_puts_batch_dimensions_first():
    check("""
        a = f32[7,3,4] parameter(0)
        b = bf16[3,4,2] parameter(1)
        c = f32[3,7,2] dot(a, b), lhs_batch_dims={1}, lhs_contracting_dims={2},
          rhs_batch_dims={0}, rhs_contracting_dims={1}, operand_precision={HIGH,highest}
        d = f32[7,3,2] dot(a, b), lhs_batch_dims={1}, lhs_contracting_dims={2},
        //  ^^^^^^^^^^ result-shape-mismatch: batch dimensions come first
          rhs_batch_dims={0}, rhs_contracting_dims={1}
    """)


def test_dot_takes_any_result_type_or_infers_the_higher():
    check("""
        a = bf16[<=2,3] parameter(0)
        b = f32[3,4] parameter(1)
        c = s32[<=2,4] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}, algorithm=dot_bf16_bf16_f32
        d = dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
        e = f32[<=2,4] negate(d)
        f = (f32[2,4]) dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
        //  ^^^^^^^^^^ result-shape-mismatch
    """)


def test_dot_dimensions_pair_up():
    check("""
        a = f32[2,3] parameter(0)
        b = f32[4,2] parameter(1)
        c = f32[2,2] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
        //                  ^ operand-shape-mismatch: dimension 1 of %a
        d = f32[2,4,2] dot(a, b), lhs_contracting_dims={1}
        //                                             ^^^ invalid-dimension: come in pairs
        e = f32[2] dot(a, b), lhs_batch_dims={2}, rhs_batch_dims={1}
        //                                   ^^^ invalid-dimension: names dimension 2
        f = f32[2] dot(a, a), lhs_batch_dims={0}, lhs_contracting_dims={0}
        //                                                             ^^^ invalid-dimension: both
    """)


def test_dot_pairs_an_unbounded_dimension_with_any():
    check("""
        a = f32[?,?] parameter(0)
        b = f32[3,4] parameter(1)
        c = f32[?,4] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    """, allow_unbounded_dynamism=True)  # fmt: skip


def test_scaled_dot():
    check("""
        a = f8e4m3fn[2,64] parameter(0)
        b = bf16[64,4] parameter(1)
        s = f8e8m0fnu[2,2] parameter(2)
        one = bf16[] constant(1)
        odd = f8e8m0fnu[2,3] parameter(3)
        c = f32[2,4] scaled-dot(a, b, s, one), lhs_contracting_dims={1}, rhs_contracting_dims={0}
        d = f32[2,4] scaled-dot(a, b, odd, one), lhs_contracting_dims={1}, rhs_contracting_dims={0}
        //                            ^^^ operand-shape-mismatch: dimension 1
        e = f32[2,4] scaled-dot(a, b, one, one), lhs_contracting_dims={1}, rhs_contracting_dims={0}
        //                            ^^^ operand-shape-mismatch: as many dimensions
        f = f32[64,4,64,4] scaled-dot(b, b, one, one)
        //                                  ^^^ operand-kind: at least one scale
        g = f32[2,64,64,4] scaled-dot(a, b, s, one)
        //                 ^^^^^^^^^^ invalid-dimension: exactly one contracting
        h = scaled-dot(a, b, s, one), lhs_contracting_dims={1}, rhs_contracting_dims={0}
        //  ^^^^^^^^^^ missing-shape
    """)


def test_ragged_dot_over_rows():
    check("""
        a = f32[9,5] parameter(0)
        b = f32[5,3,7] parameter(1)
        g = s32[3] parameter(2)
        h = s32[4] parameter(3)
        m = s32[2,3] parameter(4)
        c = f32[9,7] ragged-dot(a, b, g), lhs_contracting_dims={1}, rhs_contracting_dims={0},
          lhs_ragged_dims={0}, rhs_group_dims={1}
        d = f32[9,7] ragged-dot(a, b, h), lhs_contracting_dims={1}, rhs_contracting_dims={0},
        //                         ^ operand-shape-mismatch: 4 groups
          lhs_ragged_dims={0}, rhs_group_dims={1}
        e = f32[9,7] ragged-dot(a, b, m), lhs_contracting_dims={1}, rhs_contracting_dims={0},
        //                            ^ operand-shape-mismatch: group sizes
          lhs_ragged_dims={0}, rhs_group_dims={1}
        f = f32[9,7] ragged-dot(a, b, g), lhs_contracting_dims={1}, rhs_contracting_dims={0},
          lhs_ragged_dims={0}, rhs_group_dims={0}
          //                                  ^^^ invalid-dimension: cannot hold the groups
    """)


def test_ragged_dot_over_a_contracting_or_batch_dimension():
    check("""
        a = f32[2,5] parameter(0)
        b = f32[5,7] parameter(1)
        g = s32[3] parameter(2)
        c = f32[3,2,7] ragged-dot(a, b, g), lhs_contracting_dims={1}, rhs_contracting_dims={0}, lhs_ragged_dims={1}
        d = f32[5,2,7] ragged-dot(a, b, g), lhs_batch_dims={1}, rhs_batch_dims={0}, lhs_ragged_dims={1}
        e = f32[3,2] ragged-dot(a, b, g), lhs_contracting_dims={1}, rhs_contracting_dims={0},
          lhs_ragged_dims={1}, rhs_group_dims={1}
          //                                  ^^^ invalid-dimension: no group dimension
        f = f32[2,5,5,7] ragged-dot(a, b, g), lhs_ragged_dims={0,1}
        //                                                    ^^^^^ invalid-dimension: exactly one
    """)


def test_dot_general_is_for_sparse_or_scaled_operands():
    check("""
        a = f32[2,4] parameter(0)
        b = f32[8,3] parameter(1)
        i = s32[2,4] parameter(2)
        c = f32[2,3] dot-general(a, b, i), lhs_contracting_dims={1}, rhs_contracting_dims={0},
          sparsity_config={lhs={sparsity=2x4 dimension=1 stride=1 idx=2}}
        d = f32[2,4,8,3] dot-general(a, b, i), block_scaling_config={lhs={scale_idx=2 block_sizes=1x1}}
        e = f32[2,4,8,3] dot-general(a, b)
        //               ^^^^^^^^^^^ missing-attribute: written as dot
        f = f32[2,4,8,3] dot-general(a, b, a, i), block_scaling_config={lhs={scale_idx=2}}
        //                                    ^ operand-count: operand 3
        g = f32[2,4,8,3] dot-general(a, b, a), block_scaling_config={lhs={scale_idx=2}}, operand_precision={high}
        //                                                                                                 ^^^^^^ invalid-attribute
    """)
