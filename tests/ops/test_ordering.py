from tests.support.snippets import check


def test_tokens():
    check("""
        a = f32[2] parameter(0)
        t = after-all()
        b = add-dependency(a, t)
        c = f32[2] negate(b)
        d = f32[2] add-dependency(a, a)
        //                           ^ operand-kind: token
    """)


def test_a_barrier_keeps_the_shape():
    check("""
        a = (f32[2], bf16[]) parameter(0)
        b = (f32[2], bf16[]) opt-barrier(a)
        c = f32[2] opt-barrier(a)
        //  ^^^^^^ result-shape-mismatch
    """)


def test_a_domain_lies_between_shardings():
    check("""
        a = f32[2] parameter(0)
        b = domain(a), domain={kind="sharding", entry={replicated}, exit={maximal device=0}}
        //  ^^^^^^ removed-opcode
        c = f32[2] domain(a), domain={kind="time", entry={replicated}, exit={replicated}}
        //                           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ invalid-attribute: kind
        //         ^^^^^^ removed-opcode
        d = f32[2] domain(a), domain={kind="sharding", entry={replicated}, exit={devices=[2]0,1,2}}
        //                           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ invalid-attribute: exit
        //         ^^^^^^ removed-opcode
    """)
