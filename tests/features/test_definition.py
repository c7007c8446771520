import pytest

from hlo_lsp.features.navigation import definition
from tests.support.marks import marked

CALLEES = "other {\n  p = f32[] parameter(0)\n}\n«%wanted» {\n  p = f32[] parameter(0)\n}\n"


@pytest.mark.parametrize(
    "source",
    [
        "«%a» = f32[] parameter(0)\nb = f32[] negate($0a)",
        "«a» = f32[] parameter(0)\nb = f32[] negate(f32[] %a$0)",
        "«a» = f32[2] parameter(0)\nb = f32[<=2] negate(f32[<=2] $0a)",
        "«$0a» = f32[] parameter(0)",
        "«a» = f32[] parameter(0)\nb = f32[] negate(abs($0a))",
        "«a» = (f32[]) parameter(0)\nb = f32[] negate($0a#0)",
        "a = f32[] parameter(0)\n«b» = f32[] parameter(1)\nc = f32[] negate(a),\n  control-predecessors={a, $0b}",
        "«a» = f32[] parameter(0)\nb = f32[] add($0a,",
        "b = f32[] negate($0a)\n«a» = f32[] parameter(0)",
        "«a» = f32[] parameter(0)\na = f32[] parameter(1)\nb = f32[] negate($0a)",
        "ENTRY e (x: f32[], $0y: f32[]) -> f32[] {\n  «b» = f32[] parameter(1)\n  a = f32[] parameter(0)\n}",
        "f {\n  a = f32[] parameter(0)\n}\nENTRY e {\n  «a» = f32[] parameter(0)\n  b = f32[] negate($0a)\n}",
        "a = f32[] parameter(0)\nb = f32[] call(a), to_apply={\n  «a» = f32[] parameter(0)\n  ROOT n = f32[] negate($0a)\n}",
    ],
)
def test_a_name_leads_to_its_instruction(source):
    place, [expected] = marked(source)
    assert definition(place) == expected


@pytest.mark.parametrize(
    "attributes",
    [
        "to_apply=$0wanted",
        "calls=%wan$0ted",
        "condition=$0wanted, body=other",
        "condition=other, body=$0wanted",
        "scatter=other, select=$0wanted",
        "select=other, scatter=$0wanted",
        "true_computation=$0wanted, false_computation=other",
        "true_computation=other, false_computation=$0wanted",
        "branch_computations={other, $0wanted}",
        "called_computations={$0wanted, other}",
        "to_apply=$0wanted, dimensions={",
    ],
)
def test_every_attribute_that_names_a_computation_leads_to_it(attributes):
    place, [expected] = marked(f"{CALLEES}ENTRY e {{\n  a = f32[] call(), {attributes}\n}}")
    assert definition(place) == expected


@pytest.mark.parametrize(
    "source",
    [
        "a = f32[] negate($0nothing)",
        "add = f32[] parameter(0)\nb = f32[] a$0dd(add, add)",
        "a = f32[] call(), to_apply=$0a",
    ],
)
def test_anything_else_leads_nowhere(source):
    assert definition(marked(source)[0]) is None
