from tests.support.snippets import check


def test_a_call_may_change_threads_but_a_fusion_or_branch_may_not():
    check("""
        f {
          p = f32[] parameter(0)
        }, execution_thread="host"
        ENTRY main {
          a = f32[] parameter(0)
          n = s32[] parameter(1)
          b = f32[] call(a), to_apply=f
          c = f32[] fusion(a), kind=kLoop, calls=f
          //                                     ^ thread-mismatch: "host"
          d = f32[] conditional(n, a), branch_computations={f}
          //                                                ^ thread-mismatch
        }
    """)


def test_a_loop_off_the_main_thread_keeps_to_its_own():
    check("""
        test {
          p = pred[] parameter(0)
        }, execution_thread="host"
        body {
          p = pred[] parameter(0)
        }
        ENTRY main {
          a = pred[] parameter(0)
          b = pred[] while(a), condition=test, body=body
          //                                        ^^^^ thread-mismatch: "main"
        }, execution_thread="host"
    """)


def test_an_async_start_moves_all_that_it_reaches():
    check("""
        f {
          p = f32[] parameter(0)
        }
        wrapped {
          q = f32[] parameter(0)
          r = f32[] fusion(q), kind=kLoop, calls=f
        }, execution_thread="host"
        ENTRY main {
          a = f32[] parameter(0)
          b = ((f32[]), f32[]) async-start(a), calls=wrapped, async_execution_thread="host"
          c = f32[] async-done(b)
        }
    """)
