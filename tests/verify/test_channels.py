from tests.support.snippets import check


def test_a_done_repeats_its_channel():
    check("""
        t = after-all()
        a = (f32[], u32[], token[]) recv(t), channel_id=1
        b = (f32[], token[]) recv-done(a), channel_id=2
        //                                            ^ channel-mismatch: channel_id=1
        c = (f32[], u32[], token[]) recv(t), channel_id=3, is_host_transfer=true
        d = (f32[], token[]) recv-done(c), channel_id=3
        //                   ^^^^^^^^^ channel-mismatch: is_host_transfer=true
    """)


def test_host_transfers_on_one_channel_are_alike():
    check("""
        t = after-all()
        a = (f32[], u32[], token[]) recv(t), channel_id=1, is_host_transfer=true
        b = (f32[], token[]) recv-done(a), channel_id=1, is_host_transfer=true
        c = (f32[], u32[], token[]) recv(t), channel_id=1, is_host_transfer=true
        d = (f32[], token[]) recv-done(c), channel_id=1, is_host_transfer=true
        e = (s32[], u32[], token[]) recv(t), channel_id=1, is_host_transfer=true
        //                                              ^ channel-mismatch: shape
        f = (s32[], token[]) recv-done(e), channel_id=1, is_host_transfer=true
    """)


def test_the_odd_layout_constraint_is_blamed():
    check("""
        f {
          p = f32[2] parameter(0)
          q = f32[2] parameter(1)
          r = f32[2] add(p, q)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = f32[2] all-reduce(a), to_apply=f, constrain_layout=true
          //                                                     ^^^^ mixed-layout-constraints
          c = f32[2] all-reduce(b), to_apply=f
          d = f32[2] all-reduce(c), to_apply=f
        }
    """)
