from tests.support.snippets import check


def test_operands_and_output_may_be_bound_late():
    check("""
        f {
          p = f32[2] parameter(0)
          q = f32[2] parameter(1)
          r = f32[2] add(p, q)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = ((), (), s32[]) async-start(), calls=f
          c = ((f32[2]), (), s32[]) async-update(b, a)
          d = ((f32[2], f32[2]), f32[2], s32[]) async-update(c, a)
          e = f32[2] async-done(d)
        }
    """)


def test_a_short_form_may_be_bound_late():
    check("""
        f {
          p = f32[2] parameter(0)
          q = f32[2] parameter(1)
          r = f32[2] add(p, q)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = ((f32[2]), ()) call-start(a), to_apply=f
          c = ((f32[2], f32[2]), ()) call-update(b, a)
          d = f32[2] call-done(c)
        }
    """)


def test_a_done_needs_every_operand_bound():
    check("""
        f {
          p = f32[2] parameter(0)
          q = f32[2] parameter(1)
          r = f32[2] add(p, q)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = ((f32[2]), f32[2]) async-start(a), calls=f
          c = f32[2] async-done(b)
          //                    ^ async-shape-mismatch: only (f32[2]) is bound
        }
    """)


def test_steps_fit_the_computation():
    check("""
        f {
          p = f32[2] parameter(0)
          q = f32[2] parameter(1)
          r = f32[2] add(p, q)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = ((f32[2], f32[2]), f32[3]) async-start(a, a), calls=f
          //  ^^^^^^^^^^^^^^^^^^^^^^^^^^ async-shape-mismatch: %f gives f32[2]
          c = f32[2] async-done(b)
          d = ((f32[2], f32[2]), f32[2]) async-start(a, a), calls=f
          e = f32[3] async-done(d)
          //  ^^^^^^ result-shape-mismatch: %f gives f32[2]
        }
    """)


def test_an_update_only_adds():
    check("""
        f {
          p = f32[2] parameter(0)
          q = f32[2] parameter(1)
          r = f32[2] add(p, q)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = ((f32[2], f32[2]), f32[2]) async-start(a, a), calls=f
          c = ((f32[2], f32[2]), ()) async-update(b)
          //  ^^^^^^^^^^^^^^^^^^^^^^ async-shape-mismatch: can only add
          d = f32[2] async-done(c)
          e = ((f32[2]), f32[2]) async-start(a), calls=f
          g = ((f32[2], f32[2]), f32[2]) async-update(e)
          //                                          ^ async-shape-mismatch: 1 more operand
          h = f32[2] async-done(g)
        }
    """)


def test_the_rule_of_a_wrapped_operation_applies():
    check("""
        a = f32[2] parameter(0)
        i = s32[2] parameter(1)
        b = ((f32[2], s32[2]), f32[2]) add-start(a, i)
        //                                          ^ operand-type-mismatch: %i is s32[2]
        c = f32[2] add-done(b)
        d = ((f32[2]), ()) negate-start(a)
        e = f32[3] negate-done(d)
        //  ^^^^^^ result-shape-mismatch: gives f32[2]
        f = ((f32[2]), f32[2]) add-start(a)
        //                               ^ operand-count
        g = f32[2] add-done(f)
    """)


def test_later_steps_agree_with_their_start():
    check("""
        f {
          p = f32[2] parameter(0)
          q = f32[2] parameter(1)
          r = f32[2] add(p, q)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = ((f32[2], f32[2]), f32[2]) async-start(a, a), calls=f
          c = f32[2] add-done(b), async_execution_thread="main"
          d = ((f32[2], f32[2]), f32[2]) async-start(a, a), calls=f
          e = f32[2] abs-done(d)
          //         ^^^^^^^^ async-step-mismatch: runs add
          g = ((f32[2]), f32[2]) negate-start(a)
          h = f32[2] negate-done(g), async_execution_thread="host"
          //                                                ^^^^^^ async-step-mismatch: "main"
          i = ((f32[2]), f32[2]) negate-start(a)
          j = f32[2] async-done(i), calls=f
          //                              ^ async-step-mismatch
        }
    """)


def test_a_start_may_alias_what_is_bound_later():
    check("""
        f {
          p = f32[2] parameter(0)
          q = f32[2] parameter(1)
          r = f32[2] add(p, q)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = ((f32[2]), ()) async-start(a), calls=f, output_to_operand_aliasing={{1}: (1, {})}
          c = ((f32[2], f32[2]), f32[2]) async-update(b, a)
          d = f32[2] async-done(c)
          e = ((f32[2]), f32[2], s32[]) abs-start(a), output_to_operand_aliasing={{2}: (0, {})}
          //                                                                     ^^^^^^^^^^^^^^ invalid-operand-alias
          g = f32[2] abs-done(e)
        }
    """)
