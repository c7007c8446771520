from tests.support.snippets import check


def test_send_and_recv():
    check("""
        t = after-all()
        a = (f32[2], u32[], token[]) recv(t), channel_id=1
        b = (f32[2], token[]) recv-done(a), channel_id=1
        c = f32[2] get-tuple-element(b), index=0
        d = (f32[2], u32[], token[]) send(c, t), channel_id=2
        e = f32[2] send-done(d), channel_id=2
        //  ^^^^^^ ignored-shape
    """)


def test_infeed_and_outfeed():
    check("""
        t = after-all()
        a = (f32[2], token[]) infeed(t)
        b = f32[2] infeed(t)
        //  ^^^^^^ result-shape-mismatch: (f32[2], token[])
        c = token[] outfeed(a, t), outfeed_shape=(f32[2], token[])
        d = token[] outfeed(a, a)
        //                     ^ operand-kind
        e = token[] outfeed(a, t), outfeed_shape=f32[2]
        //                                       ^^^^^^ operand-shape-mismatch
        f = token[] outfeed(a, t), outfeed_shape=(f32[2]{1}, token[])
        //                                       ^^^^^^^^^^^^^^^^^^^^ invalid-attribute
    """)


def test_an_async_copy_changes_only_the_memory_space():
    check(
        """
        a = f32[2,2]{1,0} parameter(0)
        b = (f32[2,2]{1,0:S(1)}, f32[2,2]{1,0}, u32[]) copy-start(a)
        c = f32[2,2]{1,0:S(1)} copy-done(b)
        d = (f32[2,2]{1,0:T(2,2)}, f32[2,2]{1,0}, u32[]) copy-start(a)
        e = f32[2,2]{1,0:T(2,2)} copy-done(d)
        //                                 ^ operand-shape-mismatch: memory space
    """,
        layout_sensitive=True,
    )
