from tests.support.snippets import check


def test_a_loop_keeps_its_sharding():
    check("""
        HloModule m, num_partitions=2
        test {
          p = f32[4] parameter(0)
          ROOT go = pred[] constant(true), sharding={replicated}
        }
        body {
          p = f32[4] parameter(0), sharding={devices=[2]0,1}
          ROOT r = f32[4] negate(p)
        }
        ENTRY main {
          a = f32[4] parameter(0), sharding={replicated}
          b = f32[4] while(a), condition=test, body=body, sharding={devices=[2]<=[2]}
          c = f32[4] while(a), condition=test, body=body, sharding={replicated}
          //                                                       ^^^^^^^^^^^^ inconsistent-sharding: %p (the body's parameter)
        }
    """)


def test_branches_agree_even_if_the_conditional_has_no_sharding():
    check("""
        HloModule m, num_partitions=2
        whole {
          p = f32[4] parameter(0), sharding={replicated}
        }
        split {
          p = f32[4] parameter(0), sharding={devices=[2]0,1}
          //                                ^^^^^^^^^^^^^^^^ inconsistent-sharding: the root of %whole
        }
        ENTRY main {
          n = s32[] parameter(0)
          a = f32[4] parameter(1)
          b = f32[4] conditional(n, a, a), branch_computations={split, split}
          c = f32[4] conditional(n, a, a), branch_computations={whole, split}
        }
    """)
