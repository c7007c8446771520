from tests.support.snippets import check


def test_a_constant_fits_its_shape():
    check("""
        r0 = s32[2] constant({1, 2})
        r1 = s32[3] constant({1, 2})
        //                   ^^^^^^ invalid-literal: 2 items
    """)


def test_tuple_packs_its_operands():
    check("""
        a = f32[] parameter(0)
        b = bf16[] parameter(1)
        r0 = (f32[], bf16[]) tuple(a, b)
        r1 = () tuple()
        r2 = (f32[], f32[]) tuple(a, b)
        //   ^^^^^^^^^^^^^^ result-shape-mismatch: element {1}
    """)


def test_get_tuple_element():
    check("""
        a = (f32[], s32[]) parameter(0)
        b = s32[] parameter(1)
        r0 = s32[] get-tuple-element(a), index=1
        r1 = s32[] get-tuple-element(a), index=2
        //                                     ^ invalid-attribute: 2 elements
        r2 = s32[] get-tuple-element(b), index=0
        //                           ^ operand-kind
    """)


def test_tuples_share_layouts():
    check("""
        a = f32[2,3]{1,0} parameter(0)
        r0 = (f32[2,3]{0,1}) tuple(a)
        //   ^^^^^^^^^^^^^^^ result-shape-mismatch: layout-sensitive
    """, layout_sensitive=True)  # fmt: skip


def test_tuples_never_change_precision():
    check("""
        a = (f32[]) parameter(0)
        r0 = bf16[] get-tuple-element(a), index=0
        //   ^^^^^^ result-shape-mismatch
    """, allow_mixed_precision=True)  # fmt: skip
