from tests.support.snippets import check


def test_pairs_name_each_device_once_on_each_side():
    check("""
        HloModule m, replica_count=3
        ENTRY main {
          a = f32[2] parameter(0)
          b = f32[2] collective-permute(a), source_target_pairs={{0,1},{1,0}}
          c = f32[2] collective-permute(a), source_target_pairs={{0,7}}, channel_id=1
          d = f32[2] collective-permute(a), source_target_pairs={{0,3}}
          //                                                    ^^^^^^^ invalid-source-target-pairs: 3 replicas
          e = f32[2] collective-permute(a), source_target_pairs={{0,1},{2,1}}
          //                                                    ^^^^^^^^^^^^^ invalid-source-target-pairs: target of 2 pairs
          f = f32[2] collective-permute(a), source_target_pairs={{0}}
          //                                                    ^^^^^ invalid-source-target-pairs: not a pair
          g = f32[2] collective-permute(a), source_target_pairs={{-1,0}}
          //                                                    ^^^^^^^^ invalid-source-target-pairs: negative
        }
    """)


def test_a_start_may_carry_context():
    check("""
        a = f32[2] parameter(0)
        b = (f32[2], f32[2], u32[], u32[]) collective-permute-start(a), source_target_pairs={{0,1}}
        c = f32[3] collective-permute-done(b)
        //  ^^^^^^ result-shape-mismatch
    """)


def test_in_place():
    check("""
        a = f32[2,2] parameter(0)
        out = f32[4,4] parameter(1)
        at = (s32[], s32[]) parameter(2)
        few = (s32[]) parameter(3)
        b = f32[4,4] collective-permute(a, out, at, at), source_target_pairs={{0,1},{0,2}}, slice_sizes={{1,1}}
        c = f32[4,4] collective-permute(a, out, at, few), source_target_pairs={}, slice_sizes={{1,1}}
        //                                          ^^^ operand-shape-mismatch
        d = f32[4,4] collective-permute(a, at, at, at), source_target_pairs={}, slice_sizes={{1,1}}
        //                                 ^^ operand-kind
        e = f32[4,4] collective-permute(a, out), source_target_pairs={}, slice_sizes={{1,1}}
        //                              ^^^^^^ operand-count
    """)
