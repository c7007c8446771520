import pytest

from tests.support.snippets import check, document


@pytest.mark.parametrize(
    ("shape", "literal"),
    [
        ("pred[3]", "{true, false, 1}"),
        ("s4[2]", "{-8, 7}"),
        ("u64[]", "18446744073709551615"),
        ("f16[]", "65519"),
        ("f32[4]", "{inf, -inf, nan, -nan(0x1)}"),
        ("f32[]", "3.4028235e38"),
        ("f4e2m1fn[]", "100"),
        ("c64[2]", "{(1, 2), (nan(0x1), -0.5)}"),
        ("f32[2,0]", "{{}, {}}"),
        ("f32[2,2]", "{ /*i0=0*/ {1 2}, {3, 4,} }"),
        ("f32[9,9]", "{...}"),
        ("f32[2,2]", "{{1, 2}, ...}"),
        ("(s32[], (c64[], f32[1]))", "(1, ((1, 2), {3}))"),
    ],
)
def test_literals_that_fit(shape, literal):
    check(f"a = {shape} constant({literal})")


def fault_of(shape, literal):
    (found,) = document(f"a = {shape} constant({literal})").diagnostics()
    assert found.code == "invalid-literal"
    return found.message


@pytest.mark.parametrize(
    ("shape", "literal", "words"),
    [
        ("s32[]", "1.5", "takes integers"),
        ("s32[]", "true", "takes integers"),
        ("u8[3]", "{1, 256, 2}", "0 to 255"),
        ("u8[]", "-1", "0 to 255"),
        ("f16[]", "65520", "largest value is 65504"),
        ("f16[]", "nan(0x400)", "payload"),
        ("f8e8m0fnu[]", "0", "positive"),
        ("c64[]", "(3.4028235e38, 0)", "outside the range"),
        ("c64[]", "1", "pairs"),
        ("c64[]", "(1 2)", "pairs"),
        ("f32[]", "{1}", "0 levels"),
        ("f32[]", "1,", "comma"),
        ("f32[2,2]", "{1, 2, 3, 4}", "2 levels"),
        ("f32[2,2]", "{{1, 2}, {3}}", "dimension 1"),
        ("f32[2,2]", "{{...}}", "all of an array's data"),
        ("f32[2]", "{1, 2, 3, ...}", "before '...'"),
        ("(f32[], f32[])", "(1)", "has 2 elements"),
        ("(f32[])", "1", "round brackets"),
        ("token[]", "0", "no literal"),
    ],
)
def test_literals_that_do_not_fit(shape, literal, words):
    assert words in fault_of(shape, literal)


def test_one_fault_is_found_in_a_large_literal():
    values = [str(number % 251) for number in range(100_000)]
    check(f"a = u8[100000] constant({{{', '.join(values)}}})")
    assert "100000 items" in fault_of("u8[100001]", "{" + ", ".join(values) + "}")
    values[77_777] = "300"
    assert "300 is outside" in fault_of("u8[100000]", "{" + ", ".join(values) + "}")
