from tests.support.snippets import check, document


def test_a_start_needs_a_done():
    check("""
        a = f32[2] parameter(0)
        b = (f32[2], f32[2], u32[]) copy-start(a)
        // <- unpaired-start: copy-done
        c = ((f32[2]), f32[2]) negate-start(a)
        // <- unpaired-start: negate-done
    """)


def test_a_start_has_only_one_done():
    check("""
        a = f32[2] parameter(0)
        b = ((f32[2]), f32[2]) negate-start(a)
        // <- unpaired-start: exactly one
        c = f32[2] negate-done(b)
        d = f32[2] negate-done(b)
        e = (f32[2], f32[2], u32[]) copy-start(a)
        // <- unpaired-start: exactly one
        f = f32[2] copy-done(e)
        g = f32[2] copy-done(e)
    """)


def test_a_done_that_lost_its_start_is_one_fault():
    check("""
        a = f32[2] parameter(0)
        b = ((f32[2]), f32[2]) negate-start(a)
        c = f32[2] negate-done(a)
        //                     ^ unpaired-done: negate-start
    """)


def test_a_done_of_the_wrong_kind_is_one_fault():
    check("""
        a = f32[2] parameter(0)
        b = (f32[2], f32[2]) all-gather-start(a), dimensions={0}
        c = f32[2] collective-permute-done(b)
        //                                 ^ unpaired-done: comes from all-gather-start
    """)


def test_nothing_computes_with_a_handle():
    check("""
        a = f32[2] parameter(0)
        b = ((f32[2]), f32[2]) negate-start(a)
        c = ((f32[2]), f32[2]) custom-call(b), custom_call_target="f"
        //                                 ^ unpaired-start: only after negate-done
        d = f32[2] negate-done(c)
    """)


def test_a_handle_may_pass_through_tuples():
    check("""
        a = f32[2] parameter(0)
        b = ((f32[2]), f32[2]) negate-start(a)
        c = ((f32[2]), f32[2]) abs-start(a)
        both = tuple(b, c)
        first = get-tuple-element(both), index=0
        second = get-tuple-element(both), index=1
        d = f32[2] abs-done(second)
        e = f32[2] negate-done(first)
    """)


def test_a_handle_may_go_round_a_loop():
    check("""
        body {
          p = ((f32[2]), f32[2]) parameter(0)
          d = f32[2] negate-done(p)
          next = ((f32[2]), f32[2]) negate-start(d)
        }
        never {
          q = ((f32[2]), f32[2]) parameter(0)
          no = pred[] constant(false)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = ((f32[2]), f32[2]) negate-start(a)
          c = ((f32[2]), f32[2]) while(b), condition=never, body=body
          e = f32[2] negate-done(c)
        }
    """)


def test_a_control_dependency_is_no_user():
    check("""
        a = f32[2] parameter(0)
        b = (f32[2], f32[2], u32[]) copy-start(a)
        c = () custom-call(b), custom_call_target="control_dep"
        d = f32[2] copy-done(b)
    """)


def test_a_text_that_is_cut_off_may_hold_the_other_half():
    cut = document("""
        HloModule m
        body {
          p = ((f32[2]), f32[2]) parameter(0)
          d = f32[2] negate-done(p)
          next = ((f32[2]), f32[2]) negate-start(d)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = ((f32[2]), f32[2]) negate-start(a)
    """)
    assert [d.code for d in cut.diagnostics() if d.code.startswith("unpaired")] == []
