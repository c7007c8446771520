"""Broken text costs only the statement that it is in."""

import pytest

from hlo_lsp.document.document import Document
from tests.support.snippets import check


@pytest.mark.parametrize(
    ("broken", "words"),
    [
        ("b = f32[2] add(a,", "expected an operand or ')' after ','"),
        ("b = f32[2] add(a a)", "expected ',' or ')', but found 'a'"),
        ("b = f32[2] add(a, a) junk", "expected ',' or the end of the instruction, but found 'junk'"),
        ("b = f32[2] add(a, a) sharding={replicated}", "an attribute needs a comma before it"),
        ("b = f32[2] add(a, a),", "expected an attribute such as name=value after ','"),
        ("b = f32[2] add(a, a), sharding=", "expected '{' after 'sharding='"),
        ('b = f32[2] add(a, a), metadata={op_name="x', "this string is never closed"),
        ('b = f32[2] add(a, a), metadata={op_name="\\q"}', "\\q, which is no valid escape"),
        ('b = f32[2] add(a, a), backend_config={"k":1', "'}' is missing"),
        ("b = f32[2] add(a, a) /* to do", "this comment is never closed"),
        ("b = f32[2] add(a, true)", "that word is reserved, so write %true"),
        ("b = f32[2] add(a, é)", "but found 'é'"),
        ("b = f32[2] constant({1, 2)", "expected '}' or a value"),
        ("b = f32[2]", "expected an opcode after ']'"),
        ("b=f32[2] add(a, a)", "an instruction a space before '='"),
        ("\xa0 b = f32[2] add(a, a)", "a no-break space"),
        ("b f32[2] add(a, a)", "but found 'f32'"),
    ],
)
def test_a_broken_instruction_keeps_its_name_and_the_rest_is_checked(broken, words):
    lines = [
        "ENTRY e {",
        "a = f32[2] parameter(0)",
        broken,
        'c = f32[2] abs(b), metadata={op_name="y"}',
        "d = f32[3] abs(c)",
        "}",
    ]
    first, second = Document("\n".join(lines)).diagnostics()
    assert (first.code, first.range.start.line) == ("syntax-error", 2)
    assert words in first.message
    assert (second.code, second.range.start.line) == ("result-shape-mismatch", 4)


def test_a_broken_instruction_keeps_its_shape():
    check("""
        a = f32[2] negate(
        //               ^ syntax-error
        b = s32[2] negate(a)
        //  ^^^^^^ result-shape-mismatch
    """)


def test_an_unreadable_shape_silences_the_checks_that_need_it():
    check("""
        a = f32[2 parameter(0)
        //        ^^^^^^^^^ syntax-error: expected ',' or ']'
        b = s32[3] negate(a)
        c = f33[2] parameter(1)
        //  ^^^^^^ unknown-element-type
        d = s32[3] negate(c)
    """)


def test_a_comma_missing_at_the_end_of_a_line_is_one_error():
    check("""
        a = f32[] parameter(0)
        b = pred[] compare(a, a)
          direction=EQ
        //^^^^^^^^^^ syntax-error: an attribute needs a comma before it
    """)


def test_recovery_goes_on_within_a_line():
    found = Document("ENTRY e { a = f32[] add(, b = f32[] negate(a) ROOT c = s32[] negate(b) }").diagnostics()
    assert [diagnostic.code for diagnostic in found] == ["syntax-error", "result-shape-mismatch"]


def test_a_missing_brace_is_one_error():
    check("""
        helper {
          ROOT a = f32[] constant(0)
          //   ^ unclosed-computation: %helper is never closed
        ENTRY main {
          ROOT a = f32[] call(), to_apply=helper
        }
    """)


def test_a_broken_header_keeps_its_computation():
    check("""
        helper (a: f32[] -> f32[] {
        //               ^ syntax-error
          ROOT a = f32[] parameter(0)
        }
        ENTRY main {
          a = f32[] parameter(0)
          ROOT b = s32[] call(a), to_apply=helper
          //       ^^^^^ result-shape-mismatch
        }
    """)


def test_a_missing_header_is_one_error():
    check("""
        helper {
          ROOT a = f32[] parameter(0)
        }
          ROOT a = f32[] parameter(0)
          //   ^ misplaced-statement: a header is missing
        }
    """)


def test_a_broken_parameter_does_not_trouble_the_callers():
    check("""
        helper {
          a = f32[] paramter(0)
          //        ^^^^^^^^ unknown-opcode: did you mean parameter?
          ROOT b = f32[] parameter(1)
        }
        ENTRY main {
          a = f32[] parameter(0)
          ROOT b = f32[] call(a, a), to_apply=helper
        }
    """)


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ("(" * 100_000 + "f32[]" + ")" * 100_000, "the limit is 64 levels"),
        (f"f32[{'9' * 5000}]", "of 5000 digits, does not fit in 64 bits"),
        ("f32[-1]", "negative size"),
    ],
    ids=["nesting", "digits", "negative"],
)
def test_limits_are_named(shape, words):
    [diagnostic] = Document(f"ENTRY e {{\n  a = {shape} parameter(0)\n}}").diagnostics()
    assert words in diagnostic.message


def test_nesting_up_to_the_limit_is_fine():
    check(f"a = {'(f32[], ' * 64}f32[]{')' * 64} parameter(0)")


def test_a_run_of_open_comments_is_one_error():
    text = "ENTRY e {\n  a = f32[] parameter(0)\n" + "  /* x = f32[] add(\n" * 100 + "}\n"
    assert [found.code for found in Document(text).diagnostics()] == ["syntax-error"]
