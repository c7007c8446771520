import pytest

from hlo_lsp.features.completion import ItemKind, completions
from tests.support.snippets import with_cursor

ABOVE = "a = f32[2] parameter(0)\nb = (s8[], pred[3]) parameter(1)\n"
CALLEES = "%one {\n  %x = f32[] parameter(0)\n}\n%two {\n  %x = s8[] constant(1)\n}\n"


def items(source, path=""):
    found = completions(with_cursor(source, path)[1])
    return {item.label: item for item in found.items} if found else {}


@pytest.mark.parametrize(
    "line",
    [
        "c = f32[2] add($0",
        "c = f32[2] add($0)",
        "c = f32[2] add(a, $0), metadata={}",
        "c = f32[2] add(a,\n   $0",
        "c = f32[2] add(f32[2]{0} $0",
        "c = add(a, /*index=1*/ c$0",
        "c = f32[2] add(a, f32[2] negate($0",
        "c = f32[2] add(a, f32[2] negate(c$0))",
        "c = f32[2] negate(a), control-predecessors={a, $0}",
    ],
)
def test_operands_are_those_above_with_the_nearest_first(line):
    found = items(f"{ABOVE}{line}\nlater = f32[] constant(0)")
    assert [(item.label, item.detail) for item in found.values()] == [("b", "(s8[], pred[3])"), ("a", "f32[2]")]


def test_names_are_spelt_as_defined_or_as_begun():
    assert list(items("%a = f32[] parameter(0)\n%b = f32[] negate($0")) == ["%a"]
    assert list(items("a = f32[] parameter(0)\nb = f32[] negate(%$0")) == ["%a"]


def test_of_many_operands_the_nearest_that_match_are_sent():
    above = "".join(f"v{number} = f32[] constant(0)\n" for number in range(300))
    found = completions(with_cursor(above + "r = f32[] negate($0")[1])
    assert (len(found.items), found.items[0].label) == (100, "v299")
    assert list(items(above + "r = f32[] negate(29$0"))[-2:] == ["v129", "v29"]


@pytest.mark.parametrize(
    "line",
    [
        "c = f32[2] dot(a$0, rhs)",
        "c = f32[2] dot(%a$0, rhs)",
        "c = f32[2] dot(x$0, rhs)",
        "c = s8[] get-tuple-element(b), index=0$0",
        "c = pred[2] compare(a, a), direction=LT$0",
    ],
)
def test_nothing_is_offered_after_a_finished_word(line):
    assert not items(f"{ABOVE}%x = f32[2] copy(a)\n%x2 = f32[2] copy(a)\n{line}")


@pytest.mark.parametrize("line", ["c = f32[2] {}$0", "{}$0"])
@pytest.mark.parametrize("opcode", ["multiply", "constant", "exponential", "transpose", "get-tuple-element", "reduce"])
def test_three_letters_lead_to_the_usual_opcode(line, opcode):
    assert next(label for label in items(ABOVE + line.format(opcode[:3])) if label.startswith(opcode[:3])) == opcode


@pytest.mark.parametrize("line", ["c = pred[2] $0", "ROOT c = pred[2]{0} com$0", "c = (f32[], s8[])\n  $0", "c = $0"])
def test_an_opcode_brings_its_operands_and_required_attributes(line):
    snippet = items(ABOVE + line)["compare"].snippet
    assert snippet == "compare(${1:lhs}, ${2:rhs}), direction=${3|EQ,NE,LT,LE,GT,GE|}"


@pytest.mark.parametrize(
    "snippet",
    [
        "dot(${1:lhs}, ${2:rhs}), lhs_contracting_dims={${3:1}}, rhs_contracting_dims={${4:0}}",
        "all-gather(${1:operand}), dimensions={${2:0}}",
        "all-gather-start(${1:operand}), dimensions={${2:0}}",
        "reduce-scatter-start(${1:operands}), to_apply=${2:computation}, dimensions={${3:0}}",
        "reduce-scatter-done(${1:handle})",
        "call($1), to_apply=${2:computation}",
        "dynamic-update-slice(${1:operand}, ${2:update}, ${3:start_indices})",
    ],
)
def test_a_template_has_no_optional_operand(snippet):
    name = snippet.partition("(")[0]
    assert items(f"c = f32[2] {name}$0")[name].snippet == snippet


def test_an_opcode_before_its_operands_is_only_the_name():
    assert items(ABOVE + "c = f32[2] neg$0ate(a)")["abs"].snippet == ""


def test_short_asynchronous_forms_follow_their_opcode():
    assert "call-start" in items("c = f32[] call-$0")
    assert "call-start" not in items("c = f32[] $0")


@pytest.mark.parametrize(
    "source",
    [
        "c = $0",
        "c = f$0",
        "c = (f32[], ($0",
        "ENTRY e (a: $0) -> f32[] {\n}",
        "ENTRY e (a: (f32[], $0)) -> f32[] {\n}",
        "ENTRY e () -> $0",
    ],
)
def test_element_types(source):
    assert items(source)["bf16"].snippet == "bf16[$1]"


def test_shapes_from_above_come_first_in_the_style_of_the_file():
    assert next(iter(items("a = f32[2,3]{0,1} parameter(0)\nb = $0"))) == "f32[2,3]{0,1}"
    assert next(iter(items("a = f32[2,3] parameter(0)\nb = $0"))) == "f32[2,3]"


def test_attributes_not_yet_given_with_the_required_first():
    found = items(ABOVE + "c = pred[2] compare(a, a), type=FLOAT, $0, metadata={}")
    assert next(iter(found)) == "direction"
    assert "sharding" in found
    assert not found.keys() & {"type", "metadata", "dimensions"}
    assert items(ABOVE + "c = f32[2] reverse(a),\n  di$0")["dimensions"].snippet == "dimensions={${1:0}}"


def test_the_attribute_under_the_cursor_is_not_yet_given():
    item = items(ABOVE + "c = pred[2] compare(a, a), dir$0ection=LT")["direction"]
    assert (item.text, item.snippet) == ("", "")


def test_attributes_of_modules_and_computations():
    assert "is_scheduled" in items("HloModule m, $0")
    assert list(items("ENTRY e {\n  a = f32[] constant(0)\n}, $0")) == ["execution_thread", "backend_config"]


@pytest.mark.parametrize(
    ("line", "labels"),
    [
        ("c = pred[2] compare(a, a), direction=$0", ["EQ", "NE", "LT", "LE", "GT", "GE"]),
        ("c = f32[] parameter(2), parameter_replication={true,$0", ["true", "false"]),
        ("c = s8[] get-tuple-element(b), index=$0", ["0", "1"]),
        ("c = f32[] parameter($0", ["2"]),
        ("c = pred[] constant($0)", ["true", "false"]),
        ("c = f32[] constant($0)", []),
        ("c = f32[$0] negate(a)", []),
        ("c$0 = f32[] negate(a)", []),
        ("c = f32[] negate(a) // add($0", []),
        ("// add($0", []),
        ('c = f32[] negate(a), metadata={op_name="x, $0"}', []),
    ],
)
def test_values(line, labels):
    assert list(items(ABOVE + line)) == labels


def test_fields_in_braces():
    assert items(ABOVE + 'c = f32[2] negate(a), metadata={op_type="x" $0}')["op_name"].text == "op_name="
    assert "stride" in items(ABOVE + "c = f32[2] reduce-window(a, a), window={size=1 $0")
    assert "replicated" in items(ABOVE + "c = f32[2] negate(a), sharding={$0}")


@pytest.mark.parametrize("operation", ["call(), to_apply=$0", "conditional(), branch_computations={%one, $0"])
def test_computations_above_with_their_signatures(operation):
    found = items(f"{CALLEES}ENTRY %e {{\n  %c = f32[] {operation}\n}}\n%later {{\n  %x = s8[] constant(1)\n}}")
    assert [(item.label, item.detail) for item in found.values()] == [
        ("%two", "() -> s8[]"),
        ("%one", "(f32[]) -> f32[]"),
    ]


@pytest.mark.parametrize("line", ["$0", "\n  // note\n  $0", "  RO$0", "$0\nd = f32[] constant(0)"])
def test_a_blank_line_starts_an_instruction(line):
    found = items("%negate = f32[2] parameter(0)\n" + line)
    assert found["ROOT"].kind is ItemKind.KEYWORD
    assert found["negate"].snippet == "${1:%negate.1} = ${2:f32[2]} negate(${3:operand})"


def test_the_first_line_of_a_computation():
    assert items("ENTRY e {\n  $0\n}")["parameter"].snippet == "${1:parameter} = ${2:f32[]} parameter(${3:number})"


def test_root_and_entry_are_offered_once():
    assert "ROOT" not in items("ROOT a = f32[] parameter(0)\n$0")
    assert list(items("HloModule m\n" + CALLEES + "$0")) == ["ENTRY"]
    assert list(items("HloModule m\nENTRY e {\n  a = f32[] constant(0)\n}\n$0")) == []


def test_inside_another_language():
    source = 'auto hlo = R"(\nHloModule m\nENTRY e {\n  a = f32[] parameter(0)\n  b = f32[] negate($0)\n})";'
    assert list(items(source, "pass_test.cc")) == ["a"]
