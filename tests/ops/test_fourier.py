from tests.support.snippets import check


def test_complex_transforms_keep_their_shape():
    check("""
        a = c64[2,8] parameter(0)
        r = f32[2,8] parameter(1)
        b = c64[2,8] fft(a), fft_type=FFT, fft_length={2,8}
        c = c64[2,8] fft(r), fft_type=IFFT, fft_length={8}
        //               ^ unsupported-element-type
        d = c64[2,8] fft(a), fft_type=FFT, fft_length={}
        //                                            ^^ invalid-attribute: 1 to 3
        e = c64[2,8] fft(a), fft_type=FFT, fft_length={1,2,8}
        //                                            ^^^^^^^ invalid-attribute: more dimensions
    """)


def test_a_real_signal_has_half_the_frequencies():
    check("""
        a = f64[3,8] parameter(0)
        h = f16[8] parameter(1)
        b = c128[3,5] fft(a), fft_type=RFFT, fft_length={8}
        c = f64[3,9] fft(b), fft_type=IRFFT, fft_length={3,9}
        d = c128[3,4] fft(a), fft_type=RFFT, fft_length={6}
        //                ^ operand-shape-mismatch: sizes {6}
        e = f64[3,6] fft(b), fft_type=IRFFT, fft_length={3,6}
        //               ^ operand-shape-mismatch: sizes {3,4}
        f = c64[5] fft(h), fft_type=RFFT, fft_length={8}
        //             ^ unsupported-element-type: f32 or f64
    """)


def test_an_empty_signal_has_no_frequencies():
    check("""
        a = f32[0] parameter(0)
        b = c64[0] fft(a), fft_type=RFFT, fft_length={0}
        c = f32[0] fft(b), fft_type=IRFFT, fft_length={0}
    """)


def test_the_length_settles_an_unbounded_dimension():
    check("""
        a = f32[?] parameter(0)
        b = c64[4] fft(a), fft_type=RFFT, fft_length={8}
        //  ^^^^^^ result-shape-mismatch: c64[5]
    """, allow_unbounded_dynamism=True)  # fmt: skip
