from tests.support.snippets import check

SUM = "sum {\n  x = f32[] parameter(0)\n  y = f32[] parameter(1)\n  z = f32[] add(x, y)\n}\n"


def check_with_sum(body, **settings):
    check(f"{SUM}ENTRY main {{{body}}}", **settings)


def test_device_ids_are_u32():
    check("""
        a = replica-id()
        b = s32[] partition-id()
        //  ^^^^^ result-shape-mismatch: gives u32[]
    """)


def test_all_gather_multiplies_a_dimension_by_the_group_size():
    check("""
        a = f32[2,3] parameter(0)
        h = bf16[1,5] parameter(1)
        b = f32[8,3] all-gather(a), dimensions={0}, replica_groups=[2,4]<=[8]
        c = (f32[2,6], bf16[1,10]) all-gather(a, h), dimensions={1}, replica_groups={{0,1}}
        d = f32[4,3] all-gather(a), dimensions={0}, replica_groups=[2,4]<=[8]
        //  ^^^^^^^^ result-shape-mismatch: gives f32[8,3]
        e = f32[2,3] all-gather(a), dimensions={2}
        //                                     ^^^ invalid-dimension
        f = f32[2,3] all-gather(a), dimensions={}
        //                                     ^^ invalid-dimension: exactly one
    """)


def test_all_gather_goes_by_its_result_where_the_group_size_is_unknown():
    check("""
        a = f32[2] parameter(0)
        z = f32[0] parameter(1)
        b = f32[14] all-gather(a), dimensions={0}
        c = f32[5] all-gather(a), dimensions={0}
        //  ^^^^^^ result-shape-mismatch: gives f32[6]
        d = f32[0] all-gather(z), dimensions={0}
        //                    ^ operand-shape-mismatch
    """)


def test_all_gather_cannot_make_a_size_unbounded():
    check(
        """
        a = f32[2] parameter(0)
        u = f32[?] parameter(1)
        b = f32[?] all-gather(u), dimensions={0}
        c = f32[?] all-gather(a), dimensions={0}
        //  ^^^^^^ result-shape-mismatch
    """,
        allow_unbounded_dynamism=True,
    )


def test_all_gather_start_pairs_operand_and_result():
    check("""
        a = f32[2] parameter(0)
        b = (f32[2], f32[4]) all-gather-start(a), dimensions={0}, replica_groups={{0,1}}
        c = f32[2] all-gather-done(b)
        //  ^^^^^^ result-shape-mismatch: gives f32[4]
        d = f32[2] all-gather-done(a)
        //                         ^ operand-kind
    """)


def test_all_reduce():
    check_with_sum("""
        a = f32[2] parameter(0)
        t = token[] after-all()
        b = (f32[2], f32[2]) all-reduce(a, a), to_apply=sum, replica_groups={{0},{1,2}}
        c = f32[2] all-reduce-start(a), to_apply=sum
        d = f32[2] all-reduce-done(c)
        e = token[] all-reduce(t), to_apply=sum
        //                     ^ operand-kind
        f = f32[2] all-reduce(a), to_apply=sum, channel_id=0
        //                                                 ^ invalid-attribute: above 0
    """)


def test_reduce_scatter_divides_a_dimension():
    check_with_sum("""
        a = f32[6] parameter(0)
        b = f32[3] reduce-scatter(a), dimensions={0}, to_apply=sum, replica_groups={{0,1}}
        c = f32[2] reduce-scatter(a), dimensions={0}, to_apply=sum, replica_groups={{0,1}}
        //  ^^^^^^ result-shape-mismatch: gives f32[3]
        d = f32[2] reduce-scatter(a), dimensions={0}, to_apply=sum, replica_groups=[1,4]<=[4]
        //                        ^ operand-shape-mismatch: 4 equal parts
    """)


def test_collective_reduce_may_take_its_roots_last():
    check_with_sum("""
        a = f32[6] parameter(0)
        roots = s32[2] parameter(1)
        b = (f32[6], f32[6]) collective-reduce(a, a, roots), to_apply=sum, has_dynamic_root=true
        c = f32[6] collective-reduce(a, roots), to_apply=sum, has_dynamic_root=true
        //                              ^^^^^ operand-shape-mismatch: needs s32[1]
        d = f32[6] collective-reduce(a), to_apply=sum, has_dynamic_root=true
        //                           ^ operand-count
    """)


def test_collective_broadcast_keeps_the_shape():
    check("""
        a = f32[6] parameter(0)
        b = f32[6] collective-broadcast(a), replica_groups={{3,5}}
        c = f32[12] collective-broadcast(a)
        //  ^^^^^^^ result-shape-mismatch
    """)


def test_all_to_all_of_slices():
    check("""
        a = f32[6] parameter(0)
        v = f32[<=6] parameter(1)
        b = f32[6] all-to-all(a), dimensions={0}, replica_groups={{0,1,2}}
        c = f32[6] all-to-all(a), dimensions={0}, replica_groups={{0,1,2,3}}
        //                    ^ operand-shape-mismatch: 4 equal parts
        d = f32[6] all-to-all(a, a), dimensions={0}
        //                       ^ operand-count
        e = f32[<=6] all-to-all(v), dimensions={0}
        //                      ^ operand-kind: bounded
    """)


def test_all_to_all_of_operands():
    check("""
        a = f32[2,2]{1,0} parameter(0)
        b = (f32[2,2], f32[2,2]) all-to-all(a, a), replica_groups={{0,1}}
        d = (f32[2,2]) all-to-all(a), replica_groups={{0,1}}
        //                        ^ operand-count: takes 2 operands
    """)


def test_all_to_all_compares_layouts_only_where_they_count():
    check("""
        a = f32[2,2]{1,0} parameter(0)
        v = f32[2,2]{0,1} parameter(1)
        c = (f32[2,2], f32[2,2]) all-to-all(a, v), replica_groups={{0,1}}
    """)
    check("""
        a = f32[2,2]{1,0} parameter(0)
        v = f32[2,2]{0,1} parameter(1)
        c = (f32[2,2], f32[2,2]) all-to-all(a, v), replica_groups={{0,1}}
        //                                     ^ operand-shape-mismatch: {0,1}
    """, layout_sensitive=True)  # fmt: skip


def test_ragged_all_to_all_gives_its_output():
    check("""
        a = f32[6] parameter(0)
        out = f32[9] parameter(1)
        n = s32[2] parameter(2)
        m = s32[3] parameter(3)
        z = s32[] parameter(4)
        b = f32[9] ragged-all-to-all(a, out, n, n, n, n)
        c = f32[9] ragged-all-to-all(a, out, n, n, m, n)
        //                                         ^ operand-shape-mismatch
        d = f32[9] ragged-all-to-all(a, out, z, z, z, z)
        //                                   ^ operand-shape-mismatch: 1 or 2 dimensions
    """)
