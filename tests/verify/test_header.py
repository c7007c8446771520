import pytest

from tests.support.snippets import check, document

BODY = """
ENTRY main {
  a = f32[2] parameter(0)
  b = (f32[3]{0:S(1)}, s32[2]) parameter(1)
  c = f32[3] constant({1, 2, 3})
  ROOT t = (f32[2], f32[3]) tuple(a, c)
}"""


def with_header(attributes, underlined="", expected="", **settings):
    header = f"HloModule m, {attributes}"
    mark = expected and "\n" + "//".ljust(header.rindex(underlined)) + "^" * len(underlined) + f" {expected}"
    return check(header + mark + BODY, **settings)


def test_entry_layout_blames_the_instruction():
    found = check("""
        HloModule m, entry_computation_layout={(f32[2], s32[])->f32[3]}
        ENTRY main {
          a = f32[2] parameter(0)
          b = f32[] parameter(1)
          //  ^^^^^ entry-layout-mismatch: gives parameter 1 as s32[], but %b is f32[]
          c = f32[2] negate(a)
          //  ^^^^^^ entry-layout-mismatch: gives the result as f32[3]
        }
    """)
    assert found[0].related[0].range.start.line == 0


def test_entry_layout_counts_parameters():
    layout = "{(f32[2])->(f32[2], f32[3])}"
    with_header(
        f"entry_computation_layout={layout}", layout, "entry-layout-mismatch: lists 1 parameter, but %main has 2"
    )


@pytest.mark.parametrize(
    ("shape", "expected"),
    [("f32[2,2]{0,0}", "invalid-layout"), ("f32[2]{0,1}", "invalid-layout"), ("f33[2]", "unknown-element-type")],
)
def test_entry_layout_has_sound_shapes(shape, expected):
    layout = f"{{({shape})->f32[]}}"
    with_header(f"entry_computation_layout={layout}", layout, expected)


def test_entry_layout_when_layout_sensitive():
    text = """
        HloModule m, entry_computation_layout={(f32[2,3]{1,0:T(8,128)S(1)}, f32[2,3]{0,1})->f32[]}
        ENTRY main {
          a = f32[2,3]{1,0} parameter(0)
          b = f32[2,3]{1,0} parameter(1)
          MARK
          c = f32[] constant(0)
        }
    """
    check(text.replace("MARK", ""))
    mark = "//  ^^^^^^^^^^^^^ entry-layout-mismatch: accepted with layout-sensitive off"
    [found] = check(text.replace("MARK", mark), layout_sensitive=True)
    assert found.violation.option == "layout_sensitive"


def test_a_wrong_root_is_one_fault():
    check("""
        HloModule m, entry_computation_layout={(f32[2])->f32[2]}, input_output_alias={{}: (0, {}, must-alias)}
        ENTRY main {
          a = f32[2] parameter(0)
          b = f32[3] negate(a)
          //  ^^^^^^ result-shape-mismatch
        }
    """)


def test_cut_off_text_has_no_entry_to_compare_with():
    check("""
        HloModule m, entry_computation_layout={(s32[])->s32[]}, input_output_alias={{3}: (7, {})}
        helper {
          a = f32[2] parameter(0)
        // <- unclosed-computation
    """)


@pytest.mark.parametrize(
    "attributes",
    [
        "input_output_alias={{0}: (0, {}, must-alias), {1}: (1, {0})}, buffer_donor={(1, {1})}",
        "input_output_alias={{0}: (1, {1}), {0}: (9, {})}",
        "replica_count=2, num_partitions=4",
        'debug_attributes={{"a"}: ({log_mode=default, op_id=1}, {partitioned=true}), {"b" {0}}: {callback_id=2}}',
    ],
)
def test_valid(attributes):
    with_header(attributes)
    with_header(attributes, layout_sensitive=True)


@pytest.mark.parametrize(
    ("alias", "words"),
    [
        ("{2}: (1, {0})", "has no element {2}"),
        ("{}: (1, {0})", "only arrays can share memory, but the output is"),
        ("{1}: (2, {})", "no parameter 2"),
        ("{1}: (1, {})", "parameter 1 is (f32[3], s32[2])"),
        ("{1}: (1, {5})", "has no element {5}"),
        ("{1}: (0, {})", "parameter 0 is already aliased to output {0}"),
        ("{1}: (1, {0}, must-alias)", "is f32[3]{0:S(1)}"),
    ],
)
def test_invalid_alias(alias, words):
    with_header(f"input_output_alias={{{{0}}: (0, {{}}), {alias}}}", alias, f"invalid-module-alias: {words}")


def test_aliased_sizes_count_when_layout_sensitive():
    attributes = "input_output_alias={{1}: (0, {})}"
    with_header(attributes)
    [found] = with_header(attributes, "{1}: (0, {})", "invalid-module-alias: of 12 bytes", layout_sensitive=True)
    assert found.violation.option == "layout_sensitive"


@pytest.mark.parametrize(
    ("donor", "words"),
    [("(2, {})", "no parameter 2"), ("(1, {})", "only arrays"), ("(0, {})", "aliased to output {0}")],
)
def test_invalid_donor(donor, words):
    with_header(f"input_output_alias={{{{0}}: (0, {{}})}}, buffer_donor={{{donor}}}", donor, f"invalid-donor: {words}")


def test_counts_below_one():
    with_header("replica_count=0", "0", "doubtful-device-count: replica_count")
    with_header("num_partitions=-1", "-1", "doubtful-device-count: num_partitions")


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("{log_mode=loud}", "default or"),
        ("{colour=1}", "no field colour"),
        ("{op_id=true}", "integer"),
        ("{}", "at least"),
    ],
)
def test_invalid_debug_attributes(entry, words):
    table = f'{{{{"a"}}: {entry}}}'
    with_header(f"debug_attributes={table}", table, f"invalid-attribute: {words}")


def test_a_schedule_is_the_order_of_the_text():
    check("""
        HloModule m, is_scheduled=true
        ENTRY main {
          a = f32[] constant(0)
          b = f32[] constant(1), control-predecessors={a, c}
          //                                              ^ used-before-definition
          c = f32[] parameter(0), control-predecessors={a, b}
        }
    """)


def test_findings_follow_edits_of_the_header_and_the_entry():
    text = "HloModule m, entry_computation_layout={(f32[2])->f32[2]}\nENTRY main {\n  a = f32[2] parameter(0)\n}\n"
    opened = document(text)
    for old, new, faults in [("= f32[2]", "= f32[3]", 1), ("(f32[2])", "(f32[3])", 1), (">f32[2]", ">f32[3]", 0)]:
        opened.edit(None, text := text.replace(old, new))
        opened.refresh()
        assert [found.code for found in opened.diagnostics()] == ["entry-layout-mismatch"] * faults
