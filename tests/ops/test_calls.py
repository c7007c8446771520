from tests.support.computations import FLIP, FOREVER, ROUND, SUM, program
from tests.support.snippets import check


def test_call():
    check(program(FLIP, """
        a = f32[2,3]{0,1} parameter(0)
        i = s32[2,3] parameter(1)
        b = call(a), to_apply=flip
        c = f32[2,3] call(i), to_apply=flip
        //                ^ callee-mismatch: %i is s32[2,3], but parameter 0 of %flip is f32[2,3]
        d = f32[2,3] call(a, a), to_apply=flip
        //                                ^^^^ callee-mismatch: has 1 parameter
        e = f32[3,2] call(a), to_apply=flip
        //  ^^^^^^^^ result-shape-mismatch: %flip returns f32[2,3]
    """))  # fmt: skip


def test_layouts_count_in_a_call_if_asked():
    check(program(FLIP, """
        a = f32[2,3]{0,1} parameter(0)
        b = f32[2,3] call(a), to_apply=flip
        //                ^ callee-mismatch: {0,1}
    """), layout_sensitive=True)  # fmt: skip


def test_a_composite_has_a_name_and_a_version():
    check(program(FLIP, """
        a = f32[2,3] parameter(0)
        b = call(a), to_apply=flip, is_composite=true,
          frontend_attributes={composite.name="my.flip", composite.attributes={n = 1}, composite.version="2"}
        c = call(a), to_apply=flip, is_composite=true
        //                                       ^^^^ invalid-attribute: composite.name
        d = call(a), to_apply=flip, is_composite=true,
          frontend_attributes={composite.name="my.flip", composite.version="-1"}
          //                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ invalid-attribute: composite.version
        e = call(a), to_apply=flip, is_composite=true,
          frontend_attributes={composite.name="my.flip", composite.attributes=""}
          //                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ invalid-attribute: composite.attributes
    """))  # fmt: skip


def test_a_fusion_may_have_spare_operands_but_not_too_few():
    check(program(FLIP + SUM, """
        a = f32[2,3] parameter(0)
        b = f32[2,3] fusion(a, a), kind=kLoop, calls=flip, output_to_operand_aliasing={{}: (1, {})}
        c = f32[] fusion(), kind=kInput, calls=sum
        //                                     ^^^ callee-mismatch: passes 0 values
    """))  # fmt: skip


def test_a_fusion_fits_its_computation():
    check(program(FLIP + ROUND, """
        a = f32[2,3] parameter(0)
        b = f32[2,3] fusion(a), kind=kLoop, calls=round
        //  ^^^^^^^^ result-shape-mismatch: returns s32[2,3]
        c = f32[6] parameter(1)
        d = f32[2,3] fusion(c), kind=kLoop, calls=flip
        //                  ^ callee-mismatch
    """))  # fmt: skip


def test_while():
    check(program(FLIP + ROUND + FOREVER, """
        a = f32[2,3] parameter(0)
        i = s32[2,3] parameter(1)
        b = while(a), condition=forever, body=flip
        c = f32[2,3] while(i), condition=forever, body=flip
        //                 ^ callee-mismatch: the body, %flip,
        d = f32[2,3] while(a), condition=flip, body=flip
        //                               ^^^^ callee-mismatch: must return pred[]
        e = f32[2,3] while(a), condition=forever, body=round
        //                                             ^^^^^ callee-mismatch: returns s32[2,3]
        f = f32[6] while(a), condition=forever, body=flip
        //  ^^^^^^ result-shape-mismatch
    """))  # fmt: skip


def test_the_selector_decides_how_branches_are_named():
    check(program(FLIP, """
        p = pred[] parameter(0)
        n = s32[] parameter(1)
        u = u32[] parameter(2)
        a = f32[2,3] parameter(3)
        b = conditional(p, a, a), true_computation=flip, false_computation=flip
        c = conditional(n, a, a, a), branch_computations={flip, flip, flip}
        d = conditional(u, a), branch_computations={flip}
        //              ^ unsupported-element-type
        e = conditional(p, a, a), branch_computations={flip, flip}
        //                        ^^^^^^^^^^^^^^^^^^^ invalid-attribute: true_computation
        f = conditional(p, a, a), true_computation=flip
        //  ^^^^^^^^^^^ missing-attribute
        g = conditional(n), branch_computations={}
        //                                      ^^ invalid-attribute: at least one
        h = conditional(n, a), branch_computations={flip, flip}
        //              ^^^^ operand-count
    """))  # fmt: skip


def test_the_branch_that_differs_is_blamed():
    check(program(FLIP + ROUND, """
        n = s32[] parameter(0)
        a = f32[2,3] parameter(1)
        b = f32[2,3] conditional(n, a, n), branch_computations={flip, flip}
        //                             ^ callee-mismatch: branch 1
        c = f32[2,3] conditional(n, a, a), branch_computations={round, flip}
        //                                                      ^^^^^ callee-mismatch: one shape
        d = s32[2,3] conditional(n, a, a), branch_computations={round, flip}
        //                                                             ^^^^ callee-mismatch: one shape
    """))  # fmt: skip
