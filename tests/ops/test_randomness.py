from tests.support.snippets import check


def test_rng_takes_two_scalars_of_the_result_type():
    check("""
        a = f32[] parameter(0)
        b = f32[9] parameter(1)
        c = s32[] parameter(2)
        r0 = f32[9] rng(a, a), distribution=rng_normal
        r1 = f32[9] rng(a), distribution=rng_normal
        //              ^ operand-count
        r2 = f32[9] rng(a, b), distribution=rng_normal
        //                 ^ operand-kind
        r3 = f32[9] rng(a, c), distribution=rng_normal
        //                 ^ operand-type-mismatch
        r4 = s32[9] rng(a, a), distribution=rng_normal
        //   ^^^^^^ result-shape-mismatch
        r5 = bf16[9] rng(a, a), distribution=rng_normal
        //   ^^^^^^^ result-shape-mismatch: allow-mixed-precision
    """)


def test_only_the_result_of_rng_may_differ_in_precision():
    check("""
        a = f32[] parameter(0)
        b = bf16[] parameter(1)
        r0 = bf16[9] rng(a, a), distribution=rng_normal
        r1 = f32[9] rng(a, b), distribution=rng_normal
        //                 ^ operand-type-mismatch
    """, allow_mixed_precision=True)  # fmt: skip


def test_each_distribution_has_its_types():
    check("""
        a = pred[] parameter(0)
        b = s32[] parameter(1)
        c = c64[] parameter(2)
        r0 = pred[9] rng(a, a), distribution=rng_uniform
        r1 = s32[9] rng(b, b), distribution=RNG_UNIFORM
        r2 = s32[9] rng(b, b), distribution=rng_normal
        //              ^ unsupported-element-type: rng_normal
        r3 = c64[9] rng(c, c), distribution=rng_uniform
        //              ^ unsupported-element-type
        r4 = s32[9] rng(b, b), distribution=rng_invalid
        //                                  ^^^^^^^^^^^ invalid-attribute
    """)


def test_rng_bit_generator_passes_its_state_on():
    check("""
        a = u64[2] parameter(0)
        r0 = (u64[2], u32[9]) rng-bit-generator(a), algorithm=rng_philox
        r1 = u32[9] rng-bit-generator(a), algorithm=rng_default
        r2 = (u64[3], u32[9]) rng-bit-generator(a), algorithm=rng_philox
        //   ^^^^^^^^^^^^^^^^ result-shape-mismatch
        r3 = (u64[2]) rng-bit-generator(a), algorithm=rng_philox
        //   ^^^^^^^^ result-shape-mismatch: pair
    """)


def test_the_global_state_is_two_u64():
    check("""
        r0 = u64[2] rng-get-and-update-state(), delta=8
        r1 = u32[4] rng-get-and-update-state(), delta=8
        //   ^^^^^^ result-shape-mismatch
    """)
