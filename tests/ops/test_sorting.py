from tests.support.computations import BY_KEY, LESS, SUM, program
from tests.support.snippets import check


def test_sort():
    check(program(SUM + LESS + BY_KEY, """
        a = f32[2,5] parameter(0)
        i = s32[2,5] parameter(1)
        j = s32[5] parameter(2)
        b = f32[2,5] sort(a), dimensions={1}, is_stable=true, to_apply=less
        c = (f32[2,5], s32[2,5]) sort(a, i), dimensions={0}, to_apply=by_key
        d = sort(a, j), dimensions={0}, to_apply=by_key
        //          ^ operand-shape-mismatch
        e = sort(a), dimensions={2}, to_apply=less
        //                      ^^^ invalid-dimension
        f = sort(a), dimensions={0}, to_apply=sum
        //                                    ^^^ callee-mismatch: must return pred[]
        g = sort(a, i), dimensions={0}, to_apply=less
        //                                       ^^^^ callee-mismatch: passes 4 values
        h = sort(a, a), dimensions={0}, to_apply=by_key
        //                                       ^^^^^^ callee-mismatch: parameter 2
    """))  # fmt: skip


def test_topk():
    check("""
        a = f32[2,<=5] parameter(0)
        one = f32[] constant(1)
        b = (f32[2,3], s32[2,3]) topk(a), k=3, largest=false
        c = topk(a), k=6
        //             ^ invalid-attribute
        d = topk(one), k=1
        //       ^^^ operand-kind
        e = f32[2,3] topk(a), k=3
        //  ^^^^^^^^ result-shape-mismatch: (f32[2,3], s32[2,3])
    """)
