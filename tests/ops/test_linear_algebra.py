from tests.support.snippets import check


def test_cholesky_needs_square_matrices_of_fractions():
    check("""
        a = f32[5,3,3] parameter(0)
        wide = f32[3,4] parameter(1)
        whole = s32[3,3] parameter(2)
        b = f32[5,3,3] cholesky(a), lower=true
        c = f32[3,4] cholesky(wide)
        //                    ^^^^ operand-shape-mismatch: square
        d = s32[3,3] cholesky(whole)
        //                    ^^^^^ unsupported-element-type
    """)


def test_triangular_solve():
    check("""
        a = f32[3,3] parameter(0)
        b = f32[3,4] parameter(1)
        many = f32[2,3,3] parameter(2)
        fine = f64[3,3] parameter(3)
        c = f32[3,4] triangular-solve(a, b), left_side=true, transpose_a=ADJOINT
        d = f32[3,4] triangular-solve(a, b), transpose_a=NO_TRANSPOSE
        //                               ^ operand-shape-mismatch: 3 columns
        e = f32[2,3,3] triangular-solve(a, many), transpose_a=TRANSPOSE
        //                                 ^^^^ operand-shape-mismatch: batch
        f = f64[3,3] triangular-solve(a, fine), transpose_a=TRANSPOSE
        //                               ^^^^ operand-type-mismatch
        g = f32[3,3] triangular-solve(a, a)
        //           ^^^^^^^^^^^^^^^^ missing-attribute: transpose_a
    """)
