from tests.support.snippets import check


def test_a_bitcast_stays_on_the_host_or_off_it():
    check("""
        a = f32[2] parameter(0)
        b = f32[2]{0:S(5)} parameter(1)
        r0 = f32[2]{0:S(1)} bitcast(a)
        r1 = f32[2]{0:S(5)} bitcast(a)
        //   ^^^^^^^^^^^^^^ bitcast-memory-space: into host memory
        r2 = f32[2] bitcast(b)
        //   ^^^^^^ bitcast-memory-space: out of host memory
    """, layout_sensitive=True)  # fmt: skip


def test_copies_of_constants_may_go_anywhere():
    check("""
        r0 = f32[2] constant({1, 2})
        r1 = f32[2] copy(r0)
        r2 = f32[2]{0:S(5)} bitcast(r1)
    """, layout_sensitive=True)  # fmt: skip


def test_memory_spaces_count_only_with_layouts():
    check("""
        a = f32[2] parameter(0)
        r0 = f32[2]{0:S(5)} bitcast(a)
    """)
