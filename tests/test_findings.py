"""Each kind's example is the start of its tests; a replacement makes a variant of it."""

import pytest

from hlo_lsp.inputs.subject import Subject
from hlo_lsp.ir.shardings import Sharding
from hlo_lsp.questions.findings import findings_of
from hlo_lsp.reports.terminal import Style
from hlo_lsp.waste.selection import MOST_FINDINGS, WASTES
from hlo_lsp.waste.wording import sharding_in_words
from tests.snippets import CHECKED, document

EXAMPLES = {waste.code: waste.example for waste in WASTES}
PRODUCT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
MESH = "mesh['data'=2,'model'=4]"


def at(line, name="jit(f)/op"):
    return f'metadata={{op_name="{name}" source_file="model.py" source_line={line}}}'


def line_of(source):
    return source and source.frame.line


def changed(text, *pairs):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def findings(text, path=""):
    opened = document(text, path)
    assert [d.message for d in opened.diagnostics() if d.severity == "error"] == []
    return findings_of(Subject(opened))


def codes(text):
    return [finding.code for finding in findings(text)]


@pytest.fixture
def beside(tmp_path):
    """The findings of a final dump that has the first one beside it."""

    def found(before, after):
        (tmp_path / "module_0001.jit_f.before_optimizations.txt").write_text(before)
        (path := tmp_path / "module_0001.jit_f.cpu_after_optimizations.txt").write_text(after)
        return findings(after, str(path))

    return found


# The shared rules


@pytest.mark.parametrize("code", EXAMPLES)
def test_example_is_valid_and_has_its_waste_and_no_other(code):
    opened = document(EXAMPLES[code])
    CHECKED.append(("\n".join(opened.lines), opened.regions[0]))
    assert opened.diagnostics() == []
    assert [finding.code for finding in findings_of(Subject(opened))] == [code]


def test_a_module_with_errors_has_none():
    broken = changed(EXAMPLES["large-constant"], "f32[8,2048] dot", "f32[8,9] dot")
    assert findings_of(Subject(document(broken))) == []


def test_less_than_a_mebibyte_is_no_finding():
    assert codes(changed(EXAMPLES["large-constant"], "2048", "64")) == ["large-constant"]
    assert codes(changed(EXAMPLES["large-constant"], "2048", "63")) == []


def test_less_than_a_tenth_is_no_finding():
    def beside_an_argument(mebibytes):
        other = f"other = u8[{mebibytes},1024,1024] parameter(1)\n  ROOT"
        return codes(changed(EXAMPLES["large-constant"], "ROOT", other))

    assert (beside_an_argument(287), beside_an_argument(288)) == (["large-constant"], [])


@pytest.mark.parametrize("code", ["saved-for-backward", "large-temporary", "loop-copy", "mostly-padding"])
def test_what_depends_on_the_schedule_needs_one(code):
    assert codes(changed(EXAMPLES[code], ", is_scheduled=true", "")) == []


@pytest.mark.parametrize("code", ["large-constant", "could-donate", "replicated-array"])
def test_an_estimate_gives_no_share(code):
    [finding] = findings(changed(EXAMPLES[code], ", is_scheduled=true", ""))
    assert (finding.code, finding.share, "% of" in finding.message) == (code, None, False)


def test_only_the_weightiest_are_given_and_in_order():
    arguments = [f"a{n} = f32[{8192 + 128 * n},3]{{1,0:T(8,128)}} parameter({n})" for n in range(7)]
    found = findings(
        "HloModule m, is_scheduled=true\nENTRY e {{\n{}\nc = s8[] constant(0)\n}}".format("\n".join(arguments))
    )
    assert [finding.name for finding in found] == ["a6", "a5", "a4", "a3", "a2"][:MOST_FINDINGS]


def test_a_buffer_is_in_one_finding():
    padded = changed(EXAMPLES["large-temporary"], "4096,4096]", "4096,4096]{1,0:T(16384,128)}")
    assert codes(padded) == ["mostly-padding"]


def test_its_text_keeps_a_documents_escapes_as_text():
    [finding] = findings(
        changed(EXAMPLES["could-donate"], "parameter(0)", 'parameter(0), metadata={op_name="\\033[2J"}')
    )
    lines = finding.lines(Style())
    assert lines[0] == "could-donate (%cache, line 3)"
    assert "\x1b" not in "".join(lines)
    assert any(line.startswith("  Remedy: ") for line in lines)


# saved-for-backward


def training(*scopes, reader="transpose(jvp({}))/mul"):
    """Each layer keeps 1 MiB, which its own backward step reads."""
    lines, value = ["x = f32[512,512] parameter(0)"], "x"
    for n, scope in enumerate(scopes):
        lines.append(f"h{n} = f32[512,512] tanh({value}), {at(10 + n, f'jit(f)/jvp({scope})/tanh')}")
        lines.append(f"{(value := f'y{n}')} = f32[512,512] dot(h{n}, x), {PRODUCT}")
    for n, scope in reversed(list(enumerate(scopes))):
        lines.append(f"g{n} = f32[512,512] multiply({value}, h{n}), {at(1, 'jit(f)/' + reader.format(scope))}")
        value = f"g{n}"
    return "HloModule m, is_scheduled=true, input_output_alias={{ {{}}: (0, {{}}) }}\nENTRY e {{\n{}\n}}".format(
        "\n".join(lines)
    )


def test_numbered_layers_make_one_finding():
    [finding] = findings(training("net/layer_0/attn", "net/layer_1/attn", "net/layer_2/attn"))
    assert finding.message.startswith("The scope net/layer_*/attn keeps 3 MiB for the backward pass, in 3 arrays")
    assert (finding.share, line_of(finding.source), finding.source.scope) == (0.6, 10, "net/layer_0/attn")


def test_small_scopes_add_up_in_the_one_around_them():
    [finding] = findings(training(*(f"net/{letter}" for letter in "abcdefghijkl")))
    assert finding.message.startswith("The scope net keeps 12 MiB")


def test_without_scopes_the_lines_are_named():
    assert [line_of(finding.source) for finding in findings(training("", ""))] == [10, 11]


def test_small_lines_add_up():
    [finding] = findings(training(*[""] * 12))
    assert finding.message.startswith("The forward pass keeps 12 MiB")


@pytest.mark.parametrize(
    "reader",
    ["transpose(jvp({}))/checkpoint/rematted_computation/mul", "transpose(jvp({}))/checkpoint/mul", "jvp({})/mul"],
)
def test_the_input_of_a_checkpoint_or_of_a_forward_step_is_not_saved(reader):
    assert codes(training("a", "b", reader=reader)) == []


def test_what_the_backward_pass_reads_at_once_is_not_saved():
    first = "  h = f32[512,512] tanh(x)"
    product = f"  y = f32[512,512] dot(h, x), {PRODUCT}\n"
    early = changed(EXAMPLES["saved-for-backward"], product, "", first, product.replace("(h,", "(x,") + first)
    assert codes(early) == []


# large-temporary


def test_a_temporary_is_named_with_its_line_and_shape():
    [finding] = findings(
        changed(EXAMPLES["large-temporary"], "rhs_contracting_dims={1}", f"rhs_contracting_dims={{1}}, {at(7)}")
    )
    assert "a temporary f32[4096,4096] takes 64 MiB (100% of the peak). It is made at model.py:7." in finding.message


def test_a_temporary_like_the_arguments_is_not_large():
    assert codes(changed(EXAMPLES["large-temporary"], "[4096,16]", "[4096,2048]")) == []


def test_an_operand_and_its_result_count_together():
    both = "turned = f32[4096,4096] transpose(pairs), dimensions={1,0}\n  ROOT"
    [finding] = findings(changed(EXAMPLES["large-temporary"], "ROOT", both, "slice(pairs)", "slice(turned)"))
    assert "64 MiB, or 128 MiB with 1 more like it" in finding.message


def test_a_librarys_workspace_is_no_temporary():
    assert not codes("""
        HloModule m, is_scheduled=true
        ENTRY e {
          x = f32[8,8] parameter(0)
          both = (f32[8,8], s8[33554432]) custom-call(x), custom_call_target="solve"
          ROOT y = f32[8,8] get-tuple-element(both), index=0
        }""")


# large-constant


def test_a_constant_is_found_at_the_line_that_computes_with_it():
    moved = f"moved = f32[4096,2048] copy(basis), {at(3)}\n  ROOT"
    text = changed(EXAMPLES["large-constant"], "ROOT", moved, "x, basis)", "x, moved)", PRODUCT, f"{PRODUCT}, {at(4)}")
    finding = next(finding for finding in findings(text) if finding.code == "large-constant")
    assert (finding.name, line_of(finding.source)) == ("basis", 4)


# could-donate

UPDATE = "dynamic-update-slice(new, key, at, at)"


@pytest.mark.parametrize(
    "change",
    [
        ("is_scheduled=true", "is_scheduled=true, input_output_alias={ {}: (0, {}) }"),
        ("is_scheduled=true", "is_scheduled=true, buffer_donor={ (0, {}) }"),
        (UPDATE, f"{UPDATE}, {at(1, 'jit(f)/transpose(jvp())/add_any')}"),
        (UPDATE, 'custom-call(new), custom_call_target="solve"'),
        (UPDATE, "copy(new)"),
        ("parameter(0)", 'parameter(0), metadata={op_name="XLA_Args"}'),
    ],
    ids=["aliased", "donor", "gradient", "no update", "only a copy", "tensorflow"],
)
def test_nothing_to_donate(change):
    assert codes(changed(EXAMPLES["could-donate"], *change)) == []


def test_the_argument_to_donate_is_the_one_that_is_updated():
    [finding] = findings(f"""
        HloModule m, is_scheduled=true
        ENTRY e {{
          w = f32[1024,1024] parameter(0)
          x = f32[1024,1024] parameter(1), metadata={{op_name="state['x']"}}
          y = f32[1024,1024] dot(x, w), {PRODUCT}
          ROOT new = f32[1024,1024] add(x, y), {at(5)}
        }}""")
    assert (finding.name, line_of(finding.source)) == ("x", 5)
    assert "a new version of state['x'] (f32[1024,1024]). Without donation, 4 MiB is held twice" in finding.message


# replicated-array

WHOLE = f", sharding={{{MESH}, [{{}}, {{}}]}}"


def test_a_replicated_argument_is_named_with_its_mesh():
    [finding] = findings(EXAMPLES["replicated-array"])
    assert "Each of the 8 devices of the mesh (data=2, model=4) holds the whole of %table" in finding.message


@pytest.mark.parametrize("change", [("[{}, {}]", "[{'data'}, {}]"), (WHOLE, ""), (", num_partitions=8", "")])
def test_what_is_split_or_may_be_is_not_replicated(change):
    assert codes(changed(EXAMPLES["replicated-array"], *change)) == []


@pytest.mark.parametrize(
    ("change", "is_found"),
    [((), True), ((WHOLE, ""), True), ((WHOLE, "", "65536", "131072"), False)],
    ids=["stated", "left whole by the partitioner", "split by the partitioner"],
)
def test_the_first_dump_says_what_is_replicated(beside, change, is_found):
    text = EXAMPLES["replicated-array"]
    assert len(beside(changed(text, ", is_scheduled=true", "", *change), changed(text, WHOLE, ""))) == is_found


# loop-copy


def test_a_copied_state_is_named_with_its_trips_and_its_update():
    [finding] = findings(changed(EXAMPLES["loop-copy"], "dimensions={0}", f"dimensions={{0}}, {at(9)}"))
    assert finding.message.startswith("A loop copies its state f32[1024,1024] on each of 50 trips, 4 MiB a trip")
    assert (finding.share, line_of(finding.source)) == (pytest.approx(0.5), 9)


def test_unknown_trips_give_no_share():
    [finding] = findings(changed(EXAMPLES["loop-copy"], ', backend_config={"known_trip_count":{"n":"50"}}', ""))
    assert ("on each trip" in finding.message, finding.share) == (True, None)


@pytest.mark.parametrize("change", [('"50"', '"1"'), ("1024] copy", "1024]{0,1} copy")], ids=["one trip", "layout"])
def test_no_copy_of_the_state(change):
    assert codes(changed(EXAMPLES["loop-copy"], *change)) == []


# widened-matmul

PROMOTED = f"""
HloModule m
ENTRY e {{
  x = bf16[512,1024] parameter(0)
  scale = f32[512,1024] parameter(1)
  w = bf16[1024,1024] parameter(2)
  wide = f32[512,1024] convert(x), {at(2)}
  h = f32[512,1024] multiply(wide, scale), {at(2)}
  w1 = f32[1024,1024] convert(w), {at(3)}
  y = f32[512,1024] dot(h, w1), {PRODUCT}, {at(3)}
  both = f32[1024,1024] concatenate(y, y), dimensions={{0}}
  w2 = f32[1024,1024] convert(w), {at(4)}
  ROOT z = f32[1024,1024] dot(both, w2), {PRODUCT}, {at(4)}
}}"""


def test_the_cause_is_where_the_wide_type_first_came_in():
    [finding] = findings(PROMOTED)
    assert "from bf16 to f32 in 2 products (3.22G FLOPs, 100% of the FLOPs)" in finding.message
    assert (finding.name, line_of(finding.source), line_of(finding.cause)) == ("z", 4, 2)


def test_a_wide_argument_is_named():
    assert "as the argument %h is f32" in findings(EXAMPLES["widened-matmul"])[0].message


@pytest.mark.parametrize(
    "change",
    [
        ("bf16", "s8"),
        ("bf16", "f8e4m3fn"),
        (PRODUCT, f"{PRODUCT}, {at(1, 'jit(f)/transpose(jvp())/dot_general')}"),
        ("h = f32", "h = bf16", "(h, wide)", "(h, w)"),
        ("HloModule block", "HloModule block, is_scheduled=true"),
        ("512", "128"),
    ],
    ids=["quantized", "fp8", "derivative", "accumulation", "widened by a CPU", "little work"],
)
def test_not_widened(change):
    assert codes(changed(EXAMPLES["widened-matmul"], *change)) == []


def test_widening_is_read_from_the_first_dump_and_placed_in_the_last(beside):
    after = changed(PROMOTED, "HloModule m", "HloModule m, is_scheduled=true", "ROOT z", "ROOT last")
    [finding] = beside(PROMOTED, after)
    assert (finding.name, line_of(finding.cause)) == ("last", 2)
    assert beside(changed(PROMOTED, "f32", "bf16"), after) == []


# resharding

MARK = ', frontend_attributes={is_spmd_generated="true"}'
GATHERED = changed(
    EXAMPLES["resharding"],
    *("num_partitions=4", "num_partitions=8"),
    *("mesh['model'=4] {'model'}", "[2,4]<=[8]"),
    *(MARK, f"{MARK}, {at(5, 'jit(f)/mlp/tanh')}"),
)
CONSTRAINED = f"""
HloModule m, num_partitions=8
ENTRY e {{
  x = f32[2048,1024] parameter(0), sharding={{{MESH}, [{{'data'}}, {{}}]}}
  w = f32[1024,2048] parameter(1), sharding={{{MESH}, [{{}}, {{'model'}}]}}
  h = f32[2048,2048] dot(x, w), {PRODUCT}, {at(4)}
  t = f32[2048,2048] tanh(h), {at(5, "jit(f)/mlp/tanh")}
  n = f32[2048,2048] negate(t), {at(6)}
  c = f32[2048,2048] custom-call(n), custom_call_target="Sharding", sharding={{{MESH}, [{{'data'}}, {{}}]}}, {at(7)}
}}"""


def test_a_gather_names_both_shardings_and_its_constraint(beside):
    [finding] = beside(CONSTRAINED, GATHERED)
    assert (line_of(finding.source), finding.source.scope, line_of(finding.cause)) == (5, "mlp", 7)
    assert (
        "along 'model'. The array is split along 'data' in dimension 0, and along 'model' in dimension 1; "
        "but it is needed split along 'data' in dimension 0. Each device gets 8 MiB"
    ) in finding.message


@pytest.mark.parametrize(
    "change",
    [
        ("negate(t)", f"dot(t, t), {PRODUCT}"),
        (f"[{{'data'}}, {{}}]}}, {at(7)}", f"[{{}}, {{}}]}}, {at(7)}"),
        (f"{at(7)}\n", f'{at(7)}\n  d = f32[2048,2048] custom-call(t), custom_call_target="Sharding", sharding={{{MESH}, [{{}}, {{\'data\'}}]}}, {at(8)}\n'),
    ],
    ids=["not elementwise", "another sharding", "two constraints"],
)  # fmt: skip
def test_no_single_constraint_is_no_cause(beside, change):
    [finding] = beside(changed(CONSTRAINED, *change), GATHERED)
    assert (finding.code, finding.cause) == ("resharding", None)


def test_a_gather_without_a_line_has_its_operands():
    [finding] = findings(changed(EXAMPLES["resharding"], PRODUCT, f"{PRODUCT}, {at(3)}"))
    assert (finding.name, line_of(finding.source)) == ("whole", 3)


def test_the_gather_of_a_cast_argument_is_intended():
    assert codes(changed(GATHERED, "w = f32", "w = bf16", f"dot(x, w), {PRODUCT}", "convert(w)")) == []


def test_a_combined_gather_counts_without_its_arguments():
    [finding] = findings(
        changed(GATHERED, "f32[1024,2048] all-gather(h)", "(f32[1024,4096], f32[1024,2048]) all-gather(x, h)")
    )
    assert (
        "of f32[1024,2048] among 4 devices, which joins the pieces of dimension 1. Each device gets 8 MiB"
        in finding.message
    )


@pytest.mark.parametrize(("name", "found"), [("mlp/tanh", ["resharding"]), ("shard_map/all_gather", [])])
def test_an_unmarked_gather_is_told_by_its_name(name, found):
    assert codes(changed(GATHERED, MARK, "", "main", "main_spmd", "mlp/tanh", name)) == found


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("replicated", "whole on each device"),
        (f"{MESH}, [{{}}, {{}}]", "whole on each device"),
        (f"{MESH}, [{{}}, {{'data', 'model'}}]", "split along 'data' and 'model' in dimension 1"),
        ("devices=[2,4]<=[8]", "split 2 ways in dimension 0, and 4 ways in dimension 1"),
    ],
)
def test_sharding_in_words(written, words):
    module = document(f"x = f32[8,8] parameter(0), sharding={{{written}}}").regions[0].module
    sharding = module.entry().root().attributes.values["sharding"]
    assert isinstance(sharding, Sharding)
    assert sharding_in_words(sharding) == words


def test_a_copy_of_an_argument_on_the_host_is_no_large_temporary():
    assert (
        codes("""
        HloModule offload, is_scheduled=true
        ENTRY main {
          kept = f32[4096,4096]{1,0:S(5)} parameter(0)
          here = f32[4096,4096]{1,0} copy(kept)
          ROOT first = f32[4,4]{1,0} slice(here), slice={[0:4], [0:4]}
        }
    """)
        == []
    )
