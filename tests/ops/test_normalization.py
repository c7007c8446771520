from tests.support.snippets import check


def test_the_three_passes():
    check("""
        a = f32[4,3] parameter(0)
        v = f32[3] parameter(1)
        b = (f32[4,3], f32[3], f32[3]) batch-norm-training(a, v, v), epsilon=0.001, feature_index=1
        c = f32[4,3] batch-norm-inference(a, v, v, v, v), epsilon=0.001, feature_index=1
        d = (f32[4,3], f32[3], f32[3]) batch-norm-grad(a, v, v, v, a), epsilon=0.001, feature_index=1
    """)


def test_inference_looks_only_at_the_first_dimension_of_its_statistics():
    check("""
        a = f32[4,3] parameter(0)
        v = f32[4] parameter(1)
        b = f32[4,3] batch-norm-inference(a, v, v, a, a), epsilon=1, feature_index=0
        c = f32[4,3] batch-norm-inference(a, v, a, v, v), epsilon=1, feature_index=0
        //                                      ^ operand-shape-mismatch
    """)


def test_operands_fit_the_features():
    check("""
        a = f32[4,3] parameter(0)
        v = f32[3] parameter(1)
        w = f32[4] parameter(2)
        i = s32[3] parameter(3)
        b = f32[4,3] batch-norm-inference(a, v, v, w, v), epsilon=1, feature_index=1
        //                                         ^ operand-shape-mismatch: makes f32[3]
        c = f32[4,3] batch-norm-inference(a, v, i, v, v), epsilon=1, feature_index=1
        //                                      ^ operand-type-mismatch
        d = f32[4,3] batch-norm-inference(a, v, v, v, v), epsilon=1, feature_index=2
        //                                                                         ^ invalid-dimension
        e = batch-norm-training(i, i, i), epsilon=1, feature_index=0
        //                      ^ unsupported-element-type
        f = batch-norm-grad(a, v, v, v, w), epsilon=1, feature_index=1
        //                              ^ operand-shape-mismatch
    """)
