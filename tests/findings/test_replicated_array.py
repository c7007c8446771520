import pytest

from hlo_lsp.findings.selection import examine
from hlo_lsp.inputs.subject import Subject
from tests.support.findings import EXAMPLES, MESH, PRODUCT, at, beside, changed, codes, findings, line_of
from tests.support.snippets import document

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
def test_the_first_dump_says_what_is_replicated(tmp_path, change, is_found):
    text = EXAMPLES["replicated-array"]
    assert (
        len(beside(tmp_path, changed(text, ", is_scheduled=true", "", *change), changed(text, WHOLE, ""))) == is_found
    )


def test_a_weight_is_split_along_every_axis():
    [finding] = findings(EXAMPLES["replicated-array"])
    assert finding.saves_bytes == 56 * 2**20
    assert "that 8 divides" in finding.remedy
    assert "give that dimension ('data', 'model')" in finding.remedy


def test_what_the_devices_do_not_divide_is_left_alone():
    assert codes(changed(EXAMPLES["replicated-array"], "65536,256", "65537,257")) == []


def test_the_new_weights_shrink_with_the_old():
    updated = changed(EXAMPLES["replicated-array"], "f32[64,256] slice(table), slice={[0:64], [0:256]}", "f32[65536,256] negate(table)")  # fmt: skip
    assert [each.saves_bytes for each in findings(updated) if each.code == "replicated-array"] == [112 * 2**20]


def step(header, x="", w="", columns=2048):
    return f"""
HloModule m, num_partitions=8{header}
ENTRY e {{
  x = f32[4096,16] parameter(0){x}
  w = f32[16,{columns}] parameter(1){w}
  h = f32[4096,{columns}] dot(x, w), {PRODUCT}, {at(4)}
  ROOT t = f32[4096,{columns}] tanh(h)
}}"""


def split(axes):
    return f", sharding={{{MESH}, [{{}}, {{{axes}}}]}}"


def replicated(folder, before, columns):
    found = beside(folder, before, step(", is_scheduled=true", columns=columns))
    return [each for each in found if each.code == "replicated-array"]


@pytest.mark.parametrize(
    ("w", "columns", "axes", "ways"), [(WHOLE, 2048, "('data', 'model')", 8), (split("'model'"), 512, "'data'", 2)]
)
def test_a_whole_batch_saves_its_activations_along_the_idle_axes(tmp_path, w, columns, axes, ways):
    [finding] = replicated(tmp_path, step("", WHOLE, w), columns)
    assert "works on the whole batch, %x (f32[4096,16])" in finding.message
    assert (line_of(finding.source), finding.remedy.endswith(f"the first dimension {axes}.")) == (4, True)
    assert finding.saves_bytes == 4096 * (16 + columns) * 4 * (ways - 1) // ways


def test_a_whole_batch_is_intended_where_the_weights_take_every_axis(tmp_path):
    assert replicated(tmp_path, step("", WHOLE, split("'data', 'model'")), 256) == []


def test_a_batch_that_a_constraint_splits_is_not_whole(tmp_path):
    constraint = f"""custom-call(h), custom_call_target="Sharding", sharding={{{MESH}, [{{'data'}}, {{}}]}}"""
    assert replicated(tmp_path, changed(step("", WHOLE, WHOLE), "tanh(h)", constraint), 2048) == []


@pytest.mark.parametrize(
    ("change", "is_examined"), [((), True), ((WHOLE, ""), False), ((WHOLE, "", ", num_partitions=8", ""), True)]
)
def test_without_the_shardings_it_is_not_looked_for(change, is_examined):
    unexamined = examine(Subject(document(changed(EXAMPLES["replicated-array"], *change)))).unexamined
    assert ("replicated-array" not in [kind.code.name for kind in unexamined]) is is_examined
