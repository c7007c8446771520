import re

import pytest

from tests.support.findings import PRODUCT, at, changed, findings, line_of
from tests.support.paths import DATA

MIB = 2**20
SCANNED = DATA / "layers" / "scanned.hlo"
BACKWARD = "jit(f)/transpose(jvp())/mul"


def training(*scopes, reader="transpose(jvp({}))/dot", file="model.py"):
    """Each layer keeps 4 MiB, which its own backward step reads."""
    outer = "lhs_contracting_dims={1}, rhs_contracting_dims={1}"
    # With an argument of their size, the arrays are no large temporaries.
    lines, value = ["x = f32[1024,8] parameter(0)", "alike = s8[1024,1024] parameter(1)"], "x"
    for n, scope in enumerate(scopes):
        lines.append(f"h{n} = f32[1024,1024] dot({value}, {value}), {outer}, {at(10, f'jit(f)/jvp({scope})/dot')}")
        lines.append(f"y{n} = f32[1024,8] dot(h{n}, {value}), {PRODUCT}")
        value = f"y{n}"
    lines += [f"loss = f32[1024,8] tanh({value})", f"{(value := 'g')} = f32[1024,8] negate(loss)"]
    for n, scope in reversed(list(enumerate(scopes))):
        lines.append(f"g{n} = f32[1024,8] dot(h{n}, {value}), {PRODUCT}, {at(1, 'jit(f)/' + reader.format(scope))}")
        value = f"g{n}"
    return "HloModule m, is_scheduled=true\nENTRY e {{\n{}\n}}".format("\n".join(lines)).replace("model.py", file)


def saved(text):
    return [finding for finding in findings(text) if finding.code == "saved-for-backward"]


def test_numbered_layers_make_one_finding_that_saves_all_but_one():
    [finding] = saved(training("net/layer_0/attn", "net/layer_1/attn", "net/layer_2/attn"))
    assert "Over 3 layers, the forward pass keeps 12 MiB for the backward pass, in 3 arrays" in finding.message
    assert (line_of(finding.source), finding.source.scope) == (10, "net/layer_0/attn")
    assert finding.remedy == "Wrap each layer net/layer_* in jax.checkpoint."
    assert finding.saves_bytes == pytest.approx(8 * MIB, rel=0.05)


def test_where_xla_recomputes_some_layers_their_number_is_a_lower_bound():
    text = training("net/layer_0/attn", "net/layer_1/attn", "net/layer_2/attn")
    [finding] = saved(changed(text, "g2 =", "again.remat = f32[1024,1024] negate(h0)\ng2 ="))
    assert "Over at least 3 layers" in finding.message


def test_small_scopes_add_up_in_the_one_around_them():
    [finding] = saved(training(*(f"net/{letter}" for letter in "abcdefghijkl")))
    assert "Over 12 layers" in finding.message and "each layer in net" in finding.remedy


def test_without_scopes_a_line_that_is_run_again_is_a_layer():
    [finding] = saved(training(*[""] * 12))
    assert "Over 12 layers" in finding.message and line_of(finding.source) == 10


def test_a_single_layer_gains_nothing_from_a_checkpoint():
    assert saved(training("net/layer_0")) == []


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("site-packages/flax/nnx/nn/linear.py", "nnx.remat"),
        ("site-packages/flax/linen/linear.py", "in nn.remat"),
        ("site-packages/equinox/nn/_linear.py", "eqx.filter_checkpoint"),
    ],
)
def test_the_remedy_is_in_the_users_library(file, words):
    assert words in saved(training("layer_0/dense", "layer_1/dense", file=file))[0].remedy


@pytest.mark.parametrize(
    "reader",
    [
        "transpose(jvp({}))/checkpoint/rematted_computation/mul",
        "transpose(jvp({}))/checkpoint/mul",
        "jvp({})/mul",
        "vmap(jvp(vmap(transpose(jvp({})))))/mul",
    ],
)
def test_the_input_of_a_checkpoint_of_a_forward_step_or_of_a_hessian_is_not_saved(reader):
    assert saved(training("layer_0", "layer_1", reader=reader)) == []


def test_what_a_scan_stacks_is_saved_by_a_checkpoint_of_its_body():
    text = SCANNED.read_text()
    [finding] = saved(text)
    assert "A loop of 16 trips" in finding.message and line_of(finding.source) == 46
    assert finding.remedy == "Wrap the body of the loop in jax.checkpoint."
    assert finding.cause and "The loop is at" in finding.message


def test_what_a_scan_stacks_is_no_large_temporary():
    assert [each.code for each in findings(SCANNED.read_text())] == ["saved-for-backward"]


def test_a_librarys_own_layer_keeps_only_its_input_and_is_not_named():
    [finding] = saved(training("net/block_0/Dense_0", "net/block_1/Dense_0", file="site-packages/flax/linen/linear.py"))
    assert "each layer net/block_* in" in finding.remedy
    assert not saved(training("net/Dense_0", "net/Dense_1", file="site-packages/flax/linen/linear.py"))


def carrying(trips):
    """Returns a loop that stacks its own carry, and the backward pass that reads the stack."""
    state = f"(s32[], f32[1024,256], f32[{trips},1024,256])"
    return f"""
    HloModule m, is_scheduled=true
    trip {{
      state = {state} parameter(0)
      i = s32[] get-tuple-element(state), index=0
      u = f32[1024,256] get-tuple-element(state), index=1
      stack = f32[{trips},1024,256] get-tuple-element(state), index=2
      new = f32[1024,256] sine(u), {at(5, "jit(f)/jvp()/while/body/sin")}
      row = f32[1,1024,256] reshape(new)
      filled = f32[{trips},1024,256] dynamic-update-slice(stack, row, i, i, i)
      ROOT next = {state} tuple(i, new, filled)
    }}
    goes_on {{
      state = {state} parameter(0)
      ROOT always = pred[] constant(true)
    }}
    ENTRY e {{
      i = s32[] parameter(0)
      u = f32[1024,256] parameter(1)
      own = f32[1024,256] copy(u)
      blank = f32[{trips},1024,256] custom-call(), custom_call_target="AllocateBuffer"
      start = {state} tuple(i, own, blank)
      end = {state} while(start), condition=goes_on, body=trip, backend_config={{"known_trip_count":{{"n":"{trips}"}}}}
      stack = f32[{trips},1024,256] get-tuple-element(end), index=2
      ROOT g = f32[1,1,256] dynamic-slice(stack, i, i, i), dynamic_slice_sizes={{1,1,256}},
        {at(5, "jit(f)/transpose(jvp())/mul")}
    }}"""


def test_a_stacked_carry_takes_nested_scans():
    [finding] = findings(carrying(120))
    assert "an outer one of 12 trips around an inner one of 10" in finding.remedy
    assert finding.saves_bytes == pytest.approx((120 - 12 - 10) * MIB, rel=0.02)


def test_one_scan_in_each_of_two_layers_is_one_finding():
    once = carrying(120).replace("body=trip,", f"body=trip, {at(3)},")
    loop = once[once.index("own =") : once.index("ROOT g")]
    again = re.sub(r"\b(own|blank|start|end|stack)\b", r"\g<1>2", loop)
    sliced = "f32[1,1,256] dynamic-slice({}, i, i, i), dynamic_slice_sizes={{1,1,256}},"
    both = f"{again}g2 = {sliced.format('stack2')} {at(5, BACKWARD)}\nROOT g = {sliced.format('stack')}"
    [finding] = findings(re.sub(r"ROOT g = .*", both, once))
    assert "which runs 2 times, keeps 240 MiB" in finding.message


def test_no_checkpoint_saves_what_a_scan_returns():
    assert not saved(re.sub(r"ROOT g = .*", "ROOT g = f32[120,1024,256] multiply(stack, stack),", carrying(120)))


@pytest.mark.parametrize(("name", "is_residual"), [(BACKWARD, True), ("jit(f)/jvp()/while", False)])
def test_what_a_later_scan_of_the_forward_pass_reads_is_no_residual(name, is_residual):
    state = "(s32[], f32[1,1,256], f32[120,1024,256])"
    later = f"""
    read {{
      state = {state} parameter(0)
      i = s32[] get-tuple-element(state), index=0
      stack = f32[120,1024,256] get-tuple-element(state), index=2
      row = f32[1,1,256] dynamic-slice(stack, i, i, i), dynamic_slice_sizes={{1,1,256}}
      ROOT next = {state} tuple(i, row, stack)
    }}
    reads_on {{
      state = {state} parameter(0)
      ROOT always = pred[] constant(true)
    }}
    ENTRY"""
    second = f"""first = f32[1,1,256] broadcast(zero), dimensions={{}}
      again = {state} tuple(i, first, stack)
      last = {state} while(again), condition=reads_on, body=read, {at(6, name)}
      ROOT g"""
    assert (
        bool(saved(changed(carrying(120), "ENTRY", later, "ROOT g", f"zero = f32[] constant(0)\n{second}")))
        == is_residual
    )


def test_the_gradient_of_what_a_scan_returns_has_to_be_whole():
    reading = changed(
        carrying(120),
        *('custom-call(), custom_call_target="AllocateBuffer"', "broadcast(u), dimensions={1,2}"),
        *("reshape(new)", "dynamic-slice(stack, i, i, i), dynamic_slice_sizes={1,1024,256}"),
        *("tuple(i, new, filled)", "tuple(i, new, stack)"),
    )
    reading = (
        re.sub(r"filled = .*", "", reading.rpartition("stack =")[0]) + "g = s32[] get-tuple-element(end), index=0}"
    )
    assert [each.code for each in findings(reading)] == ["large-temporary"]
    assert not findings(changed(reading, "body=trip,", f"body=trip, {at(3, BACKWARD)},"))


def test_trips_that_do_not_divide_leave_a_rest():
    [finding] = findings(carrying(103))
    assert "10 trips around an inner one of 10" in finding.remedy and "the last 3 trips" in finding.remedy
