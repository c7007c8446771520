from tests.support.computations import LESS, STEP, program
from tests.support.snippets import check


def test_map():
    check(program(LESS + STEP, """
        a = f32[4] parameter(0)
        w = f32[5] parameter(1)
        i = s32[4] parameter(2)
        one = f32[] constant(1)
        b = pred[4] map(one, a), to_apply=less
        c = map(a, a), dimensions={0}, to_apply=less
        d = pred[4] map(a, w), to_apply=less
        //                 ^ operand-shape-mismatch
        e = pred[4] map(a, i), to_apply=less
        //                              ^^^^ callee-mismatch: must be s32[]
        f = pred[4] map(a), to_apply=less
        //                           ^^^^ callee-mismatch: passes 1 value
        g = map(a, a), to_apply=less
        //  ^^^ invalid-dimension: dimensions={0}
    """))  # fmt: skip


def test_scan_stacks_the_outputs():
    check(program(STEP, """
        a = f32[3,8] parameter(0)
        s = f32[3] parameter(1)
        b = (f32[3,8], f32[3]) scan(a, s), dimensions={1}, num_carries=1, to_apply=step
        c = scan(a, a), dimensions={1}, num_carries=0, is_reverse=true, to_apply=step
        d = (f32[8,3], f32[3]) scan(a, s), dimensions={1}, num_carries=1, to_apply=step
        //  ^^^^^^^^^^^^^^^^^^ result-shape-mismatch: (f32[3,8], f32[3])
    """))  # fmt: skip


def test_scan_fits_its_step():
    check(program(STEP, """
        a = f32[3,8] parameter(0)
        w = f32[3,9] parameter(1)
        s = f32[3] parameter(2)
        b = scan(a, s), dimensions={0}, num_carries=1, to_apply=step
        //       ^ callee-mismatch: each slice of %a is f32[8]
        c = scan(a, w), dimensions={1}, num_carries=0, to_apply=step
        //          ^ operand-shape-mismatch
        d = scan(a, s), dimensions={1}, num_carries=3, to_apply=step
        //                                          ^ invalid-attribute
        e = scan(a, s), dimensions={2}, num_carries=1, to_apply=step
        //                         ^^^ invalid-dimension
        f = (f32[3], f32[3]) scan(s, s), dimensions={0}, num_carries=2, to_apply=step
        //                                                           ^ invalid-attribute: only carries
    """))  # fmt: skip


def test_an_unbounded_output_needs_an_unbounded_input():
    check(program(STEP, """
        a = f32[3,8] parameter(0)
        s = f32[3] parameter(1)
        b = (f32[3,?], f32[3]) scan(a, s), dimensions={1}, num_carries=1, to_apply=step
        //  ^^^^^^^^^^^^^^^^^^ result-shape-mismatch: each step
    """), allow_unbounded_dynamism=True)  # fmt: skip


def test_only_an_associative_scan_has_layouts():
    check(program(STEP, """
        a = f32[3,8] parameter(0)
        s = f32[3] parameter(1)
        b = (f32[3,8]{0,1}, f32[3]) scan(a, s), dimensions={1}, num_carries=1, is_associative=true, to_apply=step
        c = (f32[3,8], f32[3]) scan(a, s), dimensions={1}, num_carries=1, to_apply=step
        //                     ^^^^ sequential-scan
    """), layout_sensitive=True)  # fmt: skip
