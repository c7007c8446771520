from tests.support.snippets import check


def test_a_wrapper_on_the_main_thread_holds_one_operation():
    check("""
        f {
          p = f32[2] parameter(0)
          q = f32[2] abs(p)
          r = f32[2] add(p, q)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = ((f32[2]), f32[2]) async-start(a), calls=f
          //                                           ^ invalid-async-wrapper: has %q too
          c = f32[2] async-done(b)
        }
    """)


def test_a_wrapper_on_another_thread_holds_anything():
    check("""
        f {
          p = f32[2] parameter(0)
          q = f32[2] abs(p)
          r = f32[2] add(p, q)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = ((f32[2]), f32[2]) async-start(a), calls=f, async_execution_thread="host"
          c = f32[2] async-done(b)
        }
    """)


def test_a_group_of_collectives_holds_anything():
    check("""
        f {
          p = f32[2] parameter(0)
          q = f32[2] abs(p)
          r = f32[2] add(p, q)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = ((f32[2]), f32[2]) async-start(a), calls=f, frontend_attributes={_collectives_group=""}
          c = f32[2] async-done(b)
        }
    """)


def test_only_async_starts_call_a_wrapper():
    check("""
        f {
          p = f32[2] parameter(0)
          q = f32[2] parameter(1)
          r = f32[2] add(p, q)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = ((f32[2], f32[2]), f32[2]) async-start(a, a), calls=f
          c = f32[2] async-done(b)
          d = f32[2] call(a, a), to_apply=f
          //                              ^ invalid-async-wrapper: cannot call it too
        }
    """)


def test_a_wrapper_runs_on_one_thread():
    check("""
        f {
          p = f32[2] parameter(0)
          q = f32[2] parameter(1)
          r = f32[2] add(p, q)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = ((f32[2], f32[2]), f32[2]) async-start(a, a), calls=f, async_execution_thread="host"
          //                                                                                ^^^^^^ invalid-async-wrapper: only one thread
          c = f32[2] async-done(b)
          d = ((f32[2], f32[2]), f32[2]) async-start(a, a), calls=f
          e = f32[2] async-done(d)
        }
    """)
