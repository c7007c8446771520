import pytest

from hlo_lsp.features.rename import CannotRename, prepare_rename
from tests.support.changes import renamed
from tests.support.snippets import module, text_at, with_cursor

MODULE = """
HloModule m
f (p: f32[], q: f32[]) -> f32[] {
  %p = f32[] parameter(0)
  q = f32[] parameter(1)
  ROOT sum = f32[] add(%p, q), control-predecessors={p}, metadata={op_name="p"}
}
ENTRY e {
  p = f32[] parameter(0)
  ROOT r = f32[] call(p, p), to_apply=%f
}
"""


@pytest.mark.parametrize("cursor", [("(p:", "($0p:"), ("%p =", "%p$0 ="), ("add(%p", "add($0%p"), ("{p}", "{$0p}")])
@pytest.mark.parametrize("name", ["x.1", "%x.1"])
def test_a_parameter_changes_in_its_signature_and_uses_and_each_keeps_its_percent_sign(cursor, name):
    opened = renamed(MODULE.replace(*cursor), name)
    assert "\n".join(opened.lines) == module(
        MODULE.replace("(p:", "(x.1:").replace("%p", "%x.1").replace("{p}", "{x.1}")
    )
    assert opened.diagnostics() == []


def test_a_computation_changes_in_its_callers_and_may_share_an_instructions_name():
    opened = renamed(MODULE.replace("%f", "%$0f"), "r")
    assert "\n".join(opened.lines) == module(MODULE.replace("f (", "r (").replace("%f", "%r"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("b = f32[<=2] negate(a)", "b = f32[<=2] negate(x)"),
        ("b = f32[] negate(a#0#1)", "b = f32[] negate(x#0#1)"),
        ("b = f32[] abs(a), control-predecessors={a oops}", "b = f32[] abs(x), control-predecessors={x oops}"),
    ],
)
def test_only_the_name_changes(before, after):
    assert renamed(f"$0a = f32[] parameter(0)\n{before}", "x").lines[2] == after


@pytest.mark.parametrize("name", ["r", "f", "add", "p", "__xla_p"])
def test_names_of_other_scopes_and_of_opcodes_are_free(name):
    assert renamed(MODULE.replace("(p:", "($0p:"), name).diagnostics() == []


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *((name, "not a valid name") for name in ("", "1a", "a b", "a:", "é", "%%a", "a\nb")),
        ("ROOT", "keyword"),
        ("%inf", "keyword"),
        ("c64", "element type"),
        ("__a", "starts with __"),
        ("sum", "%sum is taken by the instruction on line 5"),
    ],
)
def test_a_bad_name_is_refused_with_the_reason(name, reason):
    with pytest.raises(CannotRename, match=reason):
        renamed(MODULE.replace("(p:", "($0p:"), name)


def test_a_computations_name_may_be_taken():
    with pytest.raises(CannotRename, match="%e is taken by the computation on line 7"):
        renamed(MODULE.replace("%f", "%$0f"), "e")


def test_prepare_offers_the_bare_name():
    opened, place = with_cursor("$0%a.1 = f32[] parameter(0)")
    where, name = prepare_rename(place)
    assert text_at(opened, where) == name == "a.1"


@pytest.mark.parametrize(
    ("source", "reason"),
    [("a = f32[] neg$0ate(b)", "only instructions"), ("a = f32[] negate($0b)", "b is not defined")],
)
def test_prepare_refuses_what_is_no_defined_name(source, reason):
    with pytest.raises(CannotRename, match=reason):
        prepare_rename(with_cursor(source)[1])
