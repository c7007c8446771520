import pytest

from hlo_lsp.features.signature_help import signature_help
from tests.support.snippets import with_cursor


def shown(source):
    """The label, with the active parameter in angle brackets."""
    found = signature_help(with_cursor(source)[1])
    if found is None or found.active is None:
        return found and found.label
    start, end = found.parameters[found.active].span
    return f"{found.label[:start]}<{found.label[start:end]}>{found.label[end:]}"


@pytest.mark.parametrize(
    ("operation", "label"),
    [
        ("add($0", "add(<lhs>, rhs)"),
        ("add(f32[2,3]{1,0} a, $0)", "add(lhs, <rhs>)"),
        ("add((f32[], $0", "add(<lhs>, rhs)"),
        ("add(a, a, $0)", "add(lhs, rhs)"),
        ("add(f32[] negate($0", "negate(<operand>)"),
        ("add(f32[] negate(a), a$0)", "add(lhs, <rhs>)"),
        ("tuple(a, a, a, $0", "tuple(<elements...>)"),
        ("parameter($0", "parameter(<number>)"),
        ("compare(a, a), $0", "compare(lhs, rhs), direction=…"),
        ("compare(a, a), direction=L$0", "compare(lhs, rhs), <direction=…>"),
        ("compare(a, a), direction=LT, type=$0", "compare(lhs, rhs), direction=…, <type=…>"),
        ("add(a, a)$0", None),
        ("ad$0", None),
        ("nonsense($0", None),
    ],
)
def test_the_active_parameter(operation, label):
    assert shown(f"a = f32[] parameter(0)\nb = f32[] {operation}") == label


def test_groups_share_the_operands():
    sources = ("reduce($0", "reduce(a, $0", "reduce(a, b$0, c, d)", "reduce(a, b, c$0, d)")
    assert [signature_help(with_cursor(f"r = f32[] {source}")[1]).active for source in sources] == [0, 1, 0, 1]


def test_a_call_shows_the_parameters_of_its_callee():
    callee = "f {\n  y = s8[] parameter(1)\n  x = f32[2] parameter(0)\n}\n"
    assert (
        shown(callee + "ENTRY e {\n  c = f32[2] call(a, $0), to_apply=f\n}") == "call(x: f32[2], <y: s8[]>), to_apply=…"
    )
