import pytest

from tests.support.snippets import check

SENSELESS_LAYOUTS = [
    ("{0,0}", "lacks 1"),
    ("{0,2}", "lacks 1"),
    ("{1,0:T(0)}", "all positive"),
    ("{1,0:T()}", "one or more sizes"),
    ("{1,0:E(-1)}", "cannot be negative"),
    ("{1,0:#(u8)}", "sparse arrays"),
    ("{1,0:SC(2:1)}", "has 2 dimensions"),
    ("{1,0:SC(1:1)(1:2)}", "twice"),
    ("{1,0:SC(0:2)}", "below 2"),
    ("{1,0:SC(1:2,1)}", "must rise"),
]


def made_inside(shape, mark=""):
    return f'a = {shape} custom-call(), custom_call_target="f"\n{mark}\nROOT b = f32[] constant(0)'


@pytest.mark.parametrize(
    "layout", ["{0,1}", "{1,0:T(8,128)(2,1)S(1)}", "{1,0:T(*,2)}", "{1,0:L(4)}", "{1,0:SC(1:1,2)}"]
)
def test_sound_layouts(layout):
    check(f"a = (f32[2,3]{layout}) parameter(0)")


@pytest.mark.parametrize(("layout", "words"), SENSELESS_LAYOUTS)
def test_layouts_are_refused_only_where_xla_validates_them(layout, words):
    shape = f"f32[2,3]{layout}"
    carets = "^" * len(shape)
    check(f"a = {shape} parameter(0)\n//  {carets} invalid-layout: {words}")
    check(made_inside(f"({shape})", f"//  {carets}^^ invalid-layout: (element {{0}})"))
    check(made_inside(shape, f"//  {carets} doubtful-layout: {words}"))


def test_faults_that_are_refused_anywhere():
    check(made_inside("f32[2]{0:L(0)}", "//  ^^^^^^^^^^^^^^ invalid-layout: must be positive"))
    check(made_inside("token[2]", "//  ^^^^^^^^ invalid-shape: neither dimensions nor a layout"))


def test_size_fits_63_bits():
    check("a = u8[4611686018427387904] parameter(0)")
    check("""
        a = u16[4611686018427387904] parameter(0)
        //  ^^^^^^^^^^^^^^^^^^^^^^^^ invalid-shape: 63 bits
    """)
    check(made_inside("u16[4611686018427387904]", "// <- doubtful-shape"))


def test_unbounded_dimension_is_reported_where_it_comes_in():
    [found] = check("""
        a = f32[?,2] parameter(0)
        //  ^^^^^^^^ unbounded-dimension: accepted with allow-unbounded-dynamism
        b = f32[?,2] negate(a)
    """)
    assert found.violation.option == "allow_unbounded_dynamism"
    check("a = f32[?,2] parameter(0)\nb = f32[?,2] negate(a)", allow_unbounded_dynamism=True)


def test_a_shape_that_xla_ignores_must_still_be_sound():
    check("""
        a = token[2] after-all()
        //  ^^^^^^^^ invalid-shape
    """)
