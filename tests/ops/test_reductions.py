from tests.support.computations import LESS, PAIRS, SUM, program
from tests.support.snippets import check


def test_reduce_drops_dimensions():
    check(program(SUM, """
        a = f32[6,2,<=4] parameter(0)
        zero = f32[] constant(0)
        b = f32[6,<=4] reduce(a, zero), dimensions={1}, to_apply=sum
        c = f32[4,6] reduce(a, zero), dimensions={1}, to_apply=sum
        //  ^^^^^^^^ result-shape-mismatch: gives f32[6,<=4]
        d = f32[6] reduce(a, zero), dimensions={1,1}, to_apply=sum
        //                                     ^^^^^ invalid-dimension: twice
    """))  # fmt: skip


def test_each_input_has_an_initial_value():
    check(program(SUM + PAIRS, """
        a = f32[4] parameter(0)
        i = s32[4] parameter(1)
        short = s32[3] parameter(2)
        zero = f32[] constant(0)
        none = s32[] constant(0)
        b = (f32[], s32[]) reduce(a, i, zero, none), dimensions={0}, to_apply=pairs
        c = f32[] reduce(a, a, zero), dimensions={0}, to_apply=sum
        //               ^^^^^^^^^^ operand-count
        d = f32[] reduce(a, a), dimensions={0}, to_apply=sum
        //                  ^ operand-kind: initial value
        e = f32[] reduce(a, none), dimensions={0}, to_apply=sum
        //                  ^^^^ operand-type-mismatch
        f = (f32[], s32[]) reduce(a, short, zero, none), dimensions={0}, to_apply=pairs
        //                           ^^^^^ operand-shape-mismatch
    """))  # fmt: skip


def test_the_reducer_fits_the_inputs():
    check(program(SUM + PAIRS + LESS, """
        a = f32[4] parameter(0)
        h = bf16[4] parameter(1)
        zero = f32[] constant(0)
        half = bf16[] constant(0)
        b = f32[] reduce(a, zero), dimensions={0}, to_apply=pairs
        //                                                  ^^^^^ callee-mismatch: has 4 parameters
        c = f32[] reduce(a, zero), dimensions={0}, to_apply=less
        //                                                  ^^^^ callee-mismatch: returns pred[]
        d = f32[] reduce(h, half), dimensions={0}, to_apply=sum
        //                                                  ^^^ callee-mismatch: allow-mixed-precision
        e = f32[] reduce(h, zero), dimensions={0}, to_apply=sum
        //                  ^^^^ mixed-precision
    """))  # fmt: skip


def test_a_reducer_may_be_more_precise_if_allowed():
    check(program(SUM, """
        h = bf16[4] parameter(0)
        zero = f32[] constant(0)
        b = f32[] reduce(h, zero), dimensions={0}, to_apply=sum
    """), allow_mixed_precision=True)  # fmt: skip


def test_reduce_window():
    check(program(SUM + PAIRS, """
        a = f32[8,5] parameter(0)
        i = s32[8,5] parameter(1)
        zero = f32[] constant(0)
        none = s32[] constant(0)
        b = f32[4,0] reduce-window(a, zero), window={size=2x6 stride=2x1}, to_apply=sum
        c = (f32[8,5], s32[8,5]) reduce-window(a, i, zero, none), window={size=3x1 pad=1_1x0_0}, to_apply=pairs
        d = f32[7] reduce-window(a, zero), window={size=2}, to_apply=sum
        //                                        ^^^^^^^^ invalid-window: needs 2 dimensions
        e = f32[9,5] reduce-window(a, zero), window={size=0x1}, to_apply=sum
        //                                          ^^^^^^^^^^ invalid-window: positive
        f = reduce-window(a, i, zero, none), window={size=1x1}, to_apply=pairs
        //  ^^^^^^^^^^^^^ missing-shape
    """))  # fmt: skip


def test_select_and_scatter():
    check(program(SUM + LESS, """
        a = f32[8] parameter(0)
        g = f32[4] parameter(1)
        z = f32[] constant(0)
        b = f32[8] select-and-scatter(a, g, z), window={size=2 stride=2}, select=less, scatter=sum
        c = f32[8] select-and-scatter(a, g, z), window={size=2}, select=less, scatter=sum
        //                               ^ operand-shape-mismatch: f32[7]
        d = f32[8] select-and-scatter(a, g, z), window={size=5}, select=sum, scatter=sum
        //                                                              ^^^ callee-mismatch: pred[]
        e = f32[8] select-and-scatter(a, g, z), window={size=5}, select=less, scatter=less
        //                                                                            ^^^^ callee-mismatch
    """))  # fmt: skip
