"""Slips that could spoil more than their own statement give one error, and the rest is still checked."""

import pytest

from hlo_lsp.document.document import Document
from tests.support.changes import ADD, check_fix, fixed, renamed
from tests.support.snippets import check

DUMP = "module_0001.jit_f.cpu_after_optimizations.txt"
START = "ENTRY e {\n  a = f32[2,3] parameter(0)\n  z = f32[] constant(0)\n"


@pytest.mark.parametrize(
    "below", ["}\n", "  ROOT n = f32[3] negate(r)\n}\n", "}\n\nother {\n  c = f32[] constant(0)\n}\n"]
)
@pytest.mark.parametrize(
    "attributes",
    [
        "dimensions={0«», to_apply=add",
        "to_apply=add, dimensions={0«»",
        'metadata={op_name="r"«», dimensions={0}, to_apply=add',
        'dimensions={0}, to_apply=add, backend_config={"a":{"b":1}«»',
        'frontend_attributes={a="1",b="2"«», dimensions={0}, to_apply=add',
        "sharding={replicated«», dimensions={0}, to_apply=add",
    ],
)
def test_a_missing_brace_is_blamed_on_its_attribute(attributes, below):
    text = f"{ADD}{START}  r = f32[3] reduce(a, z), {attributes}\n{below}"
    [error] = Document(text.replace("«»", "")).diagnostics()
    assert (error.range.start.line, error.code) == (8, "syntax-error")
    assert "is never closed" in error.message
    assert fixed(text.replace("«»", ""), "Add the missing }") == text.replace("«»", "}")


def test_a_value_may_end_on_a_line_of_its_own():
    check('ENTRY e {\n  a = f32[] parameter(0), backend_config={\n"a": 1\n}\n}')


@pytest.mark.parametrize("space", ["\xa0", "\u2003", "\u202f"])
def test_odd_spaces_give_one_error_and_one_fix(space):
    clean = f"HloModule m\n{ADD}{START}  ROOT r = f32[3] reduce(a, z), dimensions={{0}}, to_apply=add // «\n}}\n"
    pasted = clean.replace(" ", space).replace(f"//{space}", "// ").replace("«", space)
    [error] = Document(pasted).diagnostics()
    assert (error.range.start, error.code) == ((0, 9), "syntax-error")
    assert fixed(pasted, "Use plain spaces in this file") == clean.replace("«", space)


def test_what_follows_a_no_break_space_is_checked():
    found = Document("ENTRY e {\n\xa0a = f32[2] parameter(0)\n\xa0b = f32[3] negate(a)\n}").diagnostics()
    assert [error.code for error in found] == ["syntax-error", "result-shape-mismatch"]


def test_a_no_break_space_in_a_string_is_no_fault():
    check('a = f32[] parameter(0), metadata={op_name="a\xa0b"}')


@pytest.mark.parametrize("value", ["sharding={a_future_kind[ids=(0,1)]}", "origin=<new>", "statistics=[1 2]"])
def test_in_a_dump_an_unreadable_value_costs_only_itself(value):
    text = f"HloModule m\nENTRY e {{\n  a = f32[2] parameter(0)\n  b = f32[3] negate(a), {value}\n}}"
    assert [found.code for found in Document(text, DUMP).diagnostics()] == ["result-shape-mismatch", "not-checked"]
    assert [found.code for found in Document(text).diagnostics()] == ["result-shape-mismatch", "syntax-error"]


@pytest.mark.parametrize("attribute", ["dimensions=<0>", "dimensions={axis=0}", "dimensions=[0:1]"])
def test_a_rule_does_not_take_an_unreadable_value_for_an_absent_one(attribute):
    text = f"HloModule m\n{ADD}{START}  r = f32[3] reduce(a, z), {attribute}, to_apply=add\n}}"
    assert [found.code for found in Document(text, DUMP).diagnostics()] == ["not-checked"]


def test_a_header_keeps_its_other_attributes():
    opened = Document(
        "HloModule m, buffer_donor={ new }, is_scheduled=true\nENTRY e {\n  a = f32[] constant(0)\n}", DUMP
    )
    assert [found.code for found in opened.diagnostics()] == ["not-checked"]
    assert opened.regions[0].module.attributes().get("is_scheduled", bool)


def test_rename_finds_the_use_after_a_missing_comma():
    opened = renamed(
        "$0f {\n  p = f32[] parameter(0)\n}\nENTRY e {\n  a = f32[] parameter(0)\n  b = f32[] call(a) to_apply=f\n}",
        "g",
    )
    assert "call(a) to_apply=g" in opened.lines[5]


def test_a_fix_edits_the_code_and_not_a_comment():
    check_fix("a = (f32[2], /* was F32[9] */ «F32»f32»[2]) parameter(0)", "Change F32 to f32")
    check_fix(
        "a = f32[2] parameter(0)\nb = (f32[2], /* f32[9] */ f32[«3»2»]) tuple(a, a)",
        "Change the shape to (f32[2], /* f32[9] */ f32[2])",
    )


def test_removing_an_attribute_keeps_the_comments_beside_it():
    check_fix("a = f32[] parameter(0)«,»» /* one, two */« colour=red»» // three", "Remove colour")
    check_fix("a = f32[] parameter(0)«,»» // one\n  «colour=red»»", "Remove colour")


@pytest.mark.parametrize(
    ("body", "limit"),
    [
        ("a = f32[] call(), to_apply={\n" + "p = f32[] constant(0)\n" * 1100 + "}", "the limit is 1,000 lines"),
        ("a = f32[] parameter(0) /* " + "/* " * 17 + "*/", "the limit is 16 further '/*'"),
        ("a = f32[] parameter(0) /*\n" + "b = f32[] negate(a) /*\n" * 17 + "*/", "the limit is 16 further '/*'"),
    ],
    ids=["inline computation", "comment on a line", "comment of many lines"],
)
def test_a_limit_is_named_in_its_message(body, limit):
    assert limit in Document(f"ENTRY e {{\n{body}\n}}").diagnostics()[0].message
