import pytest

from hlo_lsp.analysis.shardings import sharding_in_words
from hlo_lsp.ir.shardings import Sharding
from tests.support.findings import EXAMPLES, MESH, PRODUCT, at, beside, changed, codes, findings, line_of
from tests.support.snippets import document

MARK = ', frontend_attributes={is_spmd_generated="true"}'
GATHERED = changed(
    EXAMPLES["resharding"],
    *("num_partitions=4", "num_partitions=8"),
    *("mesh['model'=4] {'model'}", "[2,4]<=[8]"),
    *(MARK, f"{MARK}, {at(5, 'jit(f)/mlp/tanh')}"),
)


def sharded(*dimensions):
    return f"sharding={{{MESH}, [{', '.join(f'{{{each!r}}}' if each else '{}' for each in dimensions)}]}}"


def layer(up=("data", "model"), hidden=("data", "model"), down=("model", "data"), x=("data", None)):
    """Returns two products before optimization. What is None is left out."""
    constraint = f'custom-call(t), custom_call_target="Sharding", {sharded(*hidden)}' if hidden else "negate(t)"
    return f"""
HloModule m, num_partitions=8
ENTRY e {{
  x = f32[2048,512] parameter(0), {sharded(*x)}
  up = f32[512,2048] parameter(1), {sharded(*up)}
  down = f32[2048,256] parameter(2){f", {sharded(*down)}" if down else ""}
  h = f32[2048,2048] dot(x, up), {PRODUCT}, {at(4)}
  t = f32[2048,2048] tanh(h), {at(5, "jit(f)/mlp/tanh")}
  c = f32[2048,2048] {constraint}, {at(7)}
  y = f32[2048,256] dot(c, down), {PRODUCT}, {at(8)}
}}"""


def test_a_constraint_that_both_weights_contradict_is_corrected(tmp_path):
    [finding] = beside(tmp_path, layer(hidden=("data", None)), GATHERED)
    assert (line_of(finding.source), finding.source.scope, line_of(finding.cause)) == (5, "mlp", 7)
    assert (
        "split that way as dimension 1 of %up (P('data', 'model')) and dimension 0 of %down (P('model', 'data')), "
        "but not as dimension 1 of a constraint (P('data')). Each device gets 8 MiB"
    ) in finding.message
    assert finding.remedy.endswith("give that constraint P('data', 'model').")


def test_a_swapped_weight_is_corrected_and_the_constraint_is_not_blamed(tmp_path):
    [finding] = beside(tmp_path, layer(down=("data", "model")), GATHERED)
    assert (line_of(finding.source), finding.cause) == (8, None)
    assert "but not as dimension 0 of %down (P('data', 'model'))" in finding.message
    assert finding.remedy.endswith("give %down P('model', 'data').")


@pytest.mark.parametrize(
    ("before", "other"),
    [(layer(hidden=("data", None), down=None), "a constraint"), (layer(hidden=None, down=(None, None)), "%down")],
    ids=["a constraint", "a weight"],
)
def test_one_against_one_names_both_and_blames_neither(tmp_path, before, other):
    [finding] = beside(tmp_path, before, GATHERED)
    assert "of %up (P('data', 'model')), but not as dimension " in finding.message
    assert f" of {other} (P(" in finding.message
    assert "Either may be the wrong one" in finding.remedy


def test_a_bias_that_is_left_whole_takes_no_side(tmp_path):
    bias = f"b = f32[1,2048] parameter(3), {sharded(None, None)}\n  r = f32[2048] reshape(b)"
    added = f"{bias}\n  w = f32[2048,2048] broadcast(r), dimensions={{1}}\n  a = f32[2048,2048] add(h, w)"
    before = changed(
        layer(down=("data", "model")), "t = f32[2048,2048] tanh(h)", f"{added}\n  t = f32[2048,2048] tanh(a)"
    )
    [finding] = beside(tmp_path, before, GATHERED)
    assert finding.remedy.endswith("give %down P('model', 'data').")


def test_an_open_dimension_takes_no_side(tmp_path):
    before = changed(layer(hidden=("data", None)), f"{{}}]}}, {at(7)}", f"{{?}}]}}, {at(7)}")
    [finding] = beside(tmp_path, before, GATHERED)
    assert "constraint (" not in finding.message


@pytest.mark.parametrize(("is_free", "is_named"), [("false", True), ("true", False)])
def test_an_output_takes_a_side_only_if_the_program_placed_it(tmp_path, is_free, is_named):
    before = layer(hidden=None, down=None).replace("\n}", "\n  z = f32[2048,2048] copy(c), sharding={replicated}\n}")
    before = changed(before, "=8\n", f"=8, allow_spmd_sharding_propagation_to_output={{{is_free}}}\n")
    [finding] = beside(tmp_path, before, GATHERED)
    assert ("the output f32[2048,2048] (P())" in finding.message) is is_named


BATCH_GATHERED = changed(
    GATHERED, "[2,4]<=[8]", "[4,2]<=[2,4]T(1,0)", "f32[1024,2048] all", "f32[2048,512] all", "(h), dimensions={1}",
    "(h), dimensions={0}",
)  # fmt: skip


def test_a_batch_that_takes_on_the_weights_sharding_needs_a_constraint(tmp_path):
    [finding] = beside(tmp_path, layer(hidden=None), BATCH_GATHERED)
    assert finding.remedy == "Constrain the activations between the layers to P('data')."


def test_fsdp_may_gather_an_activation_that_is_smaller_than_its_weights(tmp_path):
    before = layer(hidden=None).replace(",512]", ",8192]").replace("[512,", "[8192,")
    assert beside(tmp_path, before, BATCH_GATHERED) == []


def test_the_gather_of_a_scattered_sum_is_intended():
    scattered = "reduce-scatter(p), dimensions={1}, replica_groups=[2,4]<=[8], channel_id=2, use_global_device_ids=true"
    add = "add { a = f32[] parameter(0)\n b = f32[] parameter(1)\n c = f32[] add(a, b) }\nENTRY"
    summed = changed(
        GATHERED, "ENTRY", add, "w = f32[1024,512]", "w = f32[1024,2048]", "h = f32[1024,512]", "p = f32[1024,2048]",
        "  ROOT", f"  h = f32[1024,512] {scattered}, to_apply=add\n  ROOT",
    )  # fmt: skip
    assert "resharding" not in codes(summed)


@pytest.mark.parametrize(
    ("target", "name", "is_found"),
    [
        ("my_kernel", "jit(f)/ffi_call", True),
        ("my_kernel", "jit(f)/shard_map/ffi_call", False),
        ("__cublas$gemm", "jit(f)/dot_general", False),
        ("lapack_spotrf_ffi", "jit(f)/cholesky", False),
    ],
    ids=["a library", "already on shards", "a product", "a dimension of the matrix"],
)
def test_an_argument_that_is_gathered_for_a_library_is_no_fsdp(target, name, is_found):
    call = f'\n  ROOT r = f32[1024,2048] custom-call(whole), custom_call_target="{target}", {at(9, name)}\n}}'
    found = findings(changed(GATHERED, "all-gather(h)", "all-gather(w)", "ROOT ", "", "\n}", call))
    advice = [(line_of(each.source), "jax.shard_map" in each.remedy) for each in found if each.code == "resharding"]
    assert advice == ([(9, True)] if is_found else [])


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
