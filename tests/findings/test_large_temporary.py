import pytest

from tests.support.findings import EXAMPLES, at, changed, codes, findings


def test_a_temporary_is_named_with_its_line_and_shape():
    [finding] = findings(
        changed(EXAMPLES["large-temporary"], "rhs_contracting_dims={1}", f"rhs_contracting_dims={{1}}, {at(7)}")
    )
    assert (
        finding.message
        == "model.py:7: 56 MiB can be saved. A temporary f32[4096,4096] takes 64 MiB (100% of the peak)."
    )


def test_a_temporary_like_the_arguments_is_not_large():
    assert codes(changed(EXAMPLES["large-temporary"], "[4096,16]", "[4096,4096]")) == []


@pytest.mark.parametrize(("name", "is_large"), [("jit(f)/jvp()/dot", True), ("jit(f)/transpose(jvp())/dot", False)])
def test_logits_are_large_beside_targets_of_their_size_but_a_gradient_is_not(name, is_large):
    named = f"rhs_contracting_dims={{1}}, {at(7, name)}\ntargets = bf16[4096,4096] parameter(1)"
    assert bool(codes(changed(EXAMPLES["large-temporary"], "rhs_contracting_dims={1}", named))) == is_large


@pytest.mark.parametrize(("sizes", "is_large"), [((200,), True), ((400,), False), ((50,) * 8, True)])
def test_under_a_fifth_of_the_peak_it_has_to_exceed_every_argument(sizes, is_large):
    others = "".join(f"other{n} = u8[{size},1024,1024] parameter({n})\n" for n, size in enumerate(sizes, 1))
    assert bool(codes(changed(EXAMPLES["large-temporary"], "pairs =", f"{others}pairs ="))) == is_large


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


def test_what_devices_gather_is_a_matter_of_sharding():
    assert not codes("""
        HloModule m, is_scheduled=true, replica_count=8
        ENTRY e {
          x = f32[512,4096] parameter(0)
          whole = f32[4096,4096] all-gather(x), dimensions={0}, replica_groups={}
          ROOT y = f32[1,1] slice(whole), slice={[0:1], [0:1]}
        }""")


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


@pytest.mark.parametrize(("name", "has_checkpoint"), [("jit(f)/dot", False), ("jit(f)/jvp()/dot", True)])
def test_under_a_gradient_each_piece_needs_a_checkpoint(name, has_checkpoint):
    [finding] = findings(
        changed(EXAMPLES["large-temporary"], "rhs_contracting_dims={1}", f"rhs_contracting_dims={{1}}, {at(7, name)}")
    )
    assert "jax.lax.map" in finding.remedy and ("jax.checkpoint" in finding.remedy) == has_checkpoint


@pytest.mark.parametrize("name", ["jit(_normal)/jit(_normal_real)/erf_inv", "jit(_gamma)/vmap()/unstack"])
def test_the_inside_of_a_random_number_is_not_the_users(name):
    inside = at(7, f"jit(f)/{name}")
    assert not codes(
        changed(EXAMPLES["large-temporary"], "rhs_contracting_dims={1}", f"rhs_contracting_dims={{1}}, {inside}")
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("vmap(jvp(vmap(transpose(jvp()))))", "Hessian's columns"),
        ("jvp(vmap(vmap(jvp(vmap(transpose(jvp()))))))", "checkpoint(f)"),
    ],
)
def test_only_a_whole_hessian_is_computed_by_columns(name, words):
    named = f"rhs_contracting_dims={{1}}, {at(7, f'jit(f)/{name}/dot')}"
    assert words in findings(changed(EXAMPLES["large-temporary"], "rhs_contracting_dims={1}", named))[0].remedy


def test_pieces_inside_checkpoints_are_charged_for_what_their_loops_collect():
    def saving(name):
        layers = (
            f"""wide{n} = f32[4096,4096] dot(y{n}, y{n}), lhs_contracting_dims={{1}}, rhs_contracting_dims={{1}}, {at(7, name)}
            y{n + 1} = f32[4096,256] slice(wide{n}), slice={{[0:4096], [0:256]}}"""
            for n in range(8)
        )
        body = "\n".join(["y0 = f32[4096,256] parameter(0)", *layers, "z = f32[1,1] slice(y8), slice={[0:1], [0:1]}"])
        return findings(f"HloModule m, is_scheduled=true\nENTRY e {{\n{body}\n}}")[0].saves_bytes

    assert saving("jit(f)/transpose(jvp())/dot") == 56 << 20
    assert saving("jit(f)/transpose(jvp())/checkpoint/dot") == (56 - 7 * 4) << 20


def test_the_inputs_of_checkpoints_do_not_shrink_with_the_wide_array_of_their_line():
    forward, again = at(7, "jit(f)/jvp()/add"), at(7, "jit(f)/transpose(jvp())/checkpoint/rematted_computation/mul")
    inputs = "".join(f"y{n + 1} = f32[4096,1024] tanh(y{n}), {forward}\n" for n in range(8))
    backward = "".join(f"g{n - 1} = f32[4096,1024] multiply(g{n}, y{n}), {again}\n" for n in range(8, 0, -1))
    [finding] = findings(f"""
        HloModule m, is_scheduled=true
        ENTRY e {{
          x = f32[1024] parameter(0)
          y0 = f32[4096,1024] broadcast(x), dimensions={{1}}
          {inputs}
          zero = f32[] constant(0)
          wide = f32[4096,4096] broadcast(zero), dimensions={{}}, {again}
          g8 = f32[4096,1024] slice(wide), slice={{[0:4096], [0:1024]}}
          {backward}
          ROOT g = f32[1,1] slice(g0), slice={{[0:1], [0:1]}}
        }}""")
    assert finding.saves_bytes <= 64 << 20


def test_arrays_that_only_happen_to_have_one_size_are_apart():
    found = findings(f"""
        HloModule m, is_scheduled=true
        ENTRY e {{
          x = f32[4096] parameter(0)
          a = f32[4096,4096] broadcast(x), dimensions={{0}}, {at(1)}
          b = f32[4096,4096] broadcast(x), dimensions={{1}}, {at(2)}
          ROOT y = f32[] dot(a, b), lhs_contracting_dims={{0,1}}, rhs_contracting_dims={{0,1}}
        }}""")
    assert [each.saves_bytes for each in found] == [56 << 20] * 2


def test_nameless_arrays_of_one_instruction_share_a_finding_at_their_last_use():
    [finding] = findings(f"""
        HloModule m, is_scheduled=true
        ENTRY e {{
          zeros = (f32[4096,4096], f32[4096,4096]) custom-call(), custom_call_target="zeros"
          ROOT y = f32[8] custom-call(zeros), custom_call_target="generate", {at(4)}
        }}""")
    assert finding.message.startswith("model.py:4: 112 MiB can be saved")


def test_without_lines_the_like_arrays_of_numbered_layers_share_one_finding():
    layers = "".join(
        f'h{n} = f32[4096,4096] dot(x, x), lhs_contracting_dims={{1}}, rhs_contracting_dims={{1}}, metadata={{op_name="net/dense_{n}/MatMul"}}\n'
        for n in range(3)
    )
    uses = "".join(f"part{n} = f32[4096,4] slice(h{n}), slice={{[0:4096], [0:4]}}\n" for n in range(3))
    root = "ROOT r = f32[4096,12] concatenate(part0, part1, part2), dimensions={1}"
    [finding] = findings(
        f"HloModule m, is_scheduled=true\nENTRY e {{\nx = f32[4096,16] parameter(0)\n{layers}{uses}{root}\n}}"
    )
    assert "192 MiB with 2 more like it" in finding.message
