from tests.support.computations import FLIP, program
from tests.support.snippets import check


def test_a_computation_has_one_fusion_but_may_be_called_too():
    check(program(FLIP, """
        a = f32[2,3] parameter(0)
        b = f32[2,3] fusion(a), kind=kLoop, calls=flip
        //                                        ^^^^ fusion-ownership: %c calls it too
        c = f32[2,3] fusion(b), kind=kLoop, calls=flip
        d = f32[2,3] call(c), to_apply=flip
    """))  # fmt: skip


def test_the_entry_is_not_fused():
    check("""
        ENTRY main {
          p = f32[] parameter(0)
        }
        other {
          a = f32[] parameter(0)
          b = f32[] fusion(a), kind=kLoop, calls=main
          //                                     ^^^^ fusion-ownership: entry
        }
    """)


def test_only_the_end_of_a_dead_chain_is_reported():
    check("""
        f {
          p = f32[2] parameter(0)
          first = f32[2] negate(p)
          second = f32[2] negate(first)
          // <- unused-in-fusion: nothing uses %second
          ROOT r = f32[2] abs(p)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = f32[2] fusion(a), kind=kLoop, calls=f
        }
    """)


def test_the_root_has_no_users():
    check("""
        f {
          p = f32[2] parameter(0)
          ROOT r = f32[2] abs(p)
          //   ^ unused-in-fusion: %late uses %r
          late = f32[2] negate(r)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = f32[2] fusion(a), kind=kLoop, calls=f
        }
    """)


def test_a_side_effect_needs_no_user():
    check("""
        f {
          p = f32[2] parameter(0)
          log = () custom-call(p), custom_call_target="log", custom_call_has_side_effect=true
          ROOT r = f32[2] abs(p)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = f32[2] fusion(a), kind=kLoop, calls=f
        }
    """)


def test_a_misspelt_name_is_the_only_fault():
    check("""
        f {
          p = f32[2] parameter(0)
          ROOT r = f32[2] abs(pp)
          //                  ^^ undefined-instruction
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = f32[2] fusion(a), kind=kLoop, calls=f
        }
    """)


def test_a_missing_operand_is_the_only_fault():
    check("""
        f {
          p = f32[2] parameter(0)
          q = f32[2] negate(p)
          ROOT r = f32[2] add(p)
          //                  ^ operand-count
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = f32[2] fusion(a), kind=kLoop, calls=f
        }
    """)


def test_an_alias_stays_in_its_memory_space():
    check("""
        f {
          p = f32[2] parameter(0)
          ROOT r = f32[2]{0:S(1)} negate(p)
        }
        ENTRY main {
          a = f32[2] parameter(0)
          b = f32[2]{0:S(1)} fusion(a), kind=kLoop, calls=f, output_to_operand_aliasing={{}: (0, {})}
          //                                                                            ^^^^^^^^^^^^^ invalid-operand-alias: S(1)
        }
    """, layout_sensitive=True)  # fmt: skip


def test_but_not_in_a_computation_that_nothing_calls():
    check("""
        f {
          p = f32[2] parameter(0)
          ROOT r = f32[2]{0:S(1)} negate(p)
        }
        dead {
          a = f32[2] parameter(0)
          b = f32[2]{0:S(1)} fusion(a), kind=kLoop, calls=f, output_to_operand_aliasing={{}: (0, {})}
        }
        ENTRY main {
          c = f32[] constant(0)
        }
    """, layout_sensitive=True)  # fmt: skip
