from tests.support.snippets import check


def test_strides_padding_and_dilation():
    check("""
        a = f32[2,10,9,4] parameter(0)
        k = bf16[3,2,4,6] parameter(1)
        b = f32[2,8,8,6] convolution(a, k), window={size=3x2}, dim_labels=b01f_01io->b01f
        c = f32[6,2,15,5] convolution(a, k), dim_labels=b01f_01io->fb10,
          window={size=3x2 stride=2x1 pad=1_1x0_0 lhs_dilate=1x2 rhs_dilate=1x2}
        d = f32[2,10,9,6] convolution(a, k), window={size=3x2}, dim_labels=b01f_01io->b01f
        //  ^^^^^^^^^^^^^ result-shape-mismatch: gives f32[2,8,8,6]
    """)


def test_a_dynamic_batch_stays_dynamic():
    check("""
        a = f32[<=2,8,4] parameter(0)
        k = f32[3,4,6] parameter(1)
        d = f32[3,4,<=6] parameter(2)
        b = convolution(a, k), window={size=3}, dim_labels=b0f_0io->b0f
        c = f32[9] negate(b)
        //  ^^^^^^ result-shape-mismatch: gives f32[<=2,6,6]
        e = f32[2,6,6] convolution(a, d), window={size=3}, dim_labels=b0f_0io->b0f
        //                            ^ operand-shape-mismatch: cannot be dynamic
    """)


def test_the_window_fits_the_kernel():
    check("""
        a = f32[1,8,4] parameter(0)
        k = f32[3,4,6] parameter(1)
        b = f32[1,7,6] convolution(a, k), window={size=2}, dim_labels=b0f_0io->b0f
        //                                       ^^^^^^^^ invalid-window: spatial dimensions are 3
        c = f32[1,6,6] convolution(a, k), dim_labels=b0f_0io->b0f
        //             ^^^^^^^^^^^ invalid-window: needs a window
        d = f32[1,6,6] convolution(a, k), window={size=3x3}, dim_labels=b0f_0io->b0f
        //                                       ^^^^^^^^^^ invalid-window: has 2
        e = f32[1,6,6] convolution(a, k), window={size=3 stride=0}, dim_labels=b0f_0io->b0f
        //                                       ^^^^^^^^^^^^^^^^^ invalid-window: stride
        f = f32[1,0,6] convolution(a, k), window={size=3 pad=-9_0}, dim_labels=b0f_0io->b0f
        //                                       ^^^^^^^^^^^^^^^^^ invalid-window: takes away
    """)


def test_labels_fit_the_operands():
    check("""
        a = f32[1,8,4] parameter(0)
        k = f32[4,6] parameter(1)
        b = f32[1,6] convolution(a, k), dim_labels=bf_io->bf
        //                       ^ operand-shape-mismatch: name 2 dimensions
        c = f32[1,8,6] convolution(a, k), window={size=1}, dim_labels=b0?_0io->b0f
        //                                                            ^^^^^^^^^^^^ invalid-dimension: b, f and 0
    """)


def test_groups():
    check("""
        a = f32[4,6] parameter(0)
        k = f32[3,8] parameter(1)
        whole = f32[6,8] parameter(2)
        b = f32[4,8] convolution(a, k), dim_labels=bf_io->bf, feature_group_count=2
        c = f32[2,8] convolution(a, whole), dim_labels=bf_io->bf, batch_group_count=2
        d = f32[4,8] convolution(a, k), dim_labels=bf_io->bf
        //                          ^ operand-shape-mismatch: which takes 3
        e = f32[4,8] convolution(a, k), dim_labels=bf_io->bf, feature_group_count=3
        //                                                                        ^ invalid-group-count: 8 output features
        f = f32[4,8] convolution(a, k), dim_labels=bf_io->bf, feature_group_count=0
        //                                                                        ^ invalid-group-count: positive
        g = f32[1,8] convolution(a, whole), dim_labels=bf_io->bf, batch_group_count=8
        //                                                                          ^ invalid-group-count: 4 batch
        h = f32[2,8] convolution(a, k), dim_labels=bf_io->bf, feature_group_count=2, batch_group_count=2
        //                                                                                             ^ invalid-group-count: only one
    """)


def test_a_sparse_kernel():
    check("""
        a = f32[1,8] parameter(0)
        k = f32[2,3] parameter(1)
        i = s32[2,3] parameter(2)
        b = f32[1,3] convolution(a, k, i), dim_labels=bf_io->bf, sparsity_config={rhs={sparsity=1x4 idx=2}}
        c = f32[1,3] convolution(a, k, i), dim_labels=bf_io->bf, sparsity_config={rhs={sparsity=1x2 idx=2}}
        //                          ^ operand-shape-mismatch: takes 4
        d = f32[1,3] convolution(a, k, i), dim_labels=bf_io->bf,
          sparsity_config={rhs={sparsity=2x8 idx=2}}
        f = f32[1,3] convolution(a, k, i), dim_labels=bf_io->bf,
          sparsity_config={rhs={sparsity=0x8 idx=2}}
          //              ^^^^^^^^^^^^^^^^^^^^^^^^^^ invalid-attribute: two positive numbers
        g = f32[1,3] convolution(a, k, i), dim_labels=bf_io->bf, sparsity_config={rhs={sparsity=3x12 idx=2}}
        //                          ^ operand-shape-mismatch: keeps 3
        e = f32[1,3] convolution(a, k), dim_labels=bf_io->bf,
          sparsity_config={rhs={sparsity=1x4}}
          //              ^^^^^^^^^^^^^^^^^^^^ invalid-attribute: missing
    """)


def test_block_scaling():
    check("""
        a = f32[1,8] parameter(0)
        k = s8[8,3] parameter(1)
        s = f32[1,3] parameter(2)
        b = f32[1,3] convolution(a, k, s, s), dim_labels=bf_io->bf,
          block_scaling_config={rhs={scale_idx=2 zero_idx=3 strides=8x1 steps=1x1}}
        c = f32[1,3] convolution(a, k, s), dim_labels=bf_io->bf,
          block_scaling_config={rhs={scale_idx=3}}
          //                   ^^^^^^^^^^^^^^^^^^^ invalid-attribute: it is 3
        d = f32[1,3] convolution(a, k, s), dim_labels=bf_io->bf,
          block_scaling_config={rhs={scale_idx=2 zero_idx=2}}
          //                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ invalid-attribute: zero point
        e = f32[1,3] convolution(a, k, a), dim_labels=bf_io->bf,
          block_scaling_config={lhs={scale_idx=2} rhs={scale_idx=2}}
          //                   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ invalid-attribute: the scale of rhs
    """)
