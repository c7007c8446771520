"""Each array here has 4,000 bytes, unless it is a scalar. A tuple adds 8 for each element."""

import pytest

import hlo_lsp
from hlo_lsp.features.hover.dispatch import hover
from hlo_lsp.features.hover.markup import render
from tests.support.snippets import with_cursor

A = "f32[1000]"
NEGATE = f"neg {{\n p = {A} parameter(0)\n n = {A} negate(p)\n}}\n"
UPDATE = f"u = f32[1] constant({{0}})\ni = s32[] constant(0)\nd = {A} dynamic-update-slice(@, u, i)"


def text(body, above="", header=""):
    return f"HloModule m, is_scheduled=true{header}\n{above}ENTRY e {{\nx = {A} parameter(0)\n{body}\n}}\n"


def memory(*parts, **more):
    found = hlo_lsp.memory(hlo_lsp.parse(text(*parts, **more)))
    assert sum(buffer.bytes for buffer in found.live) == sum(line.bytes for line in found.lines) == found.peak_bytes
    return found


@pytest.mark.parametrize(
    ("body", "above", "arrays"),
    [
        (f"a = {A} negate(x)\nb = {A} abs(a)", "", 2),
        (f"a = {A} negate(x)\nb = {A} reverse(a), dimensions={{0}}", "", 3),
        (f"a = {A} negate(x)\nb = {A} abs(a)\nc = {A} add(a, b)", "", 3),
        (f"a = {A} negate(x)\nb = {A} bitcast(a)\nc = {A} opt-barrier(b)", "", 2),
        (f"a = {A} negate(x)\n{UPDATE.replace('@', 'a')}", "", 2),
        (f"a = {A} negate(x)\nf = {A} fusion(a), kind=kLoop, calls=neg", NEGATE, 2),
        (f"c = {A} call(x), to_apply=neg", NEGATE, 2),
        (f'a = {A} negate(x)\nb = {A} custom-call(a), custom_call_target="t", output_to_operand_aliasing={{{{}}: (0, {{}})}}', "", 2),
        (f"p = pred[] constant(true)\nc = {A} conditional(p, x, x), true_computation=neg, false_computation=other", NEGATE + NEGATE.replace("neg {", "other {"), 2),
        (f"a = {A} copy(x)\nw = {A} while(a), condition=go, body=neg", NEGATE + f"go {{\n p = {A} parameter(0)\n t = pred[] constant(true)\n}}\n", 2),
    ],
    ids=["elementwise", "not in place", "still needed", "handed on", "update", "fusion", "call", "aliased", "branches", "loop"],
)  # fmt: skip
def test_what_shares_memory(body, above, arrays):
    assert memory(body, above).peak_bytes == 4000 * arrays


def test_an_async_operation_keeps_its_operand_until_it_is_done():
    start = f"a = {A} abs(x)\ns = (({A}), {A}) async-start(a), calls=neg\n"
    found = memory(f"{start}b = {A} sine(x)\nd = {A} async-done(s)\nr = {A} add(b, d)", NEGATE)
    assert {buffer.name for buffer in found.live if buffer.bytes == 4000} == {"x", "a", "n", "b"}


def test_donation():
    kept, donated = (
        memory(f"a = {A} negate(x)"),
        memory(UPDATE.replace("@", "x"), header=", input_output_alias={ {}: (0, {}) }"),
    )
    assert [(each.name, each.bytes) for each in kept.could_donate] == [("x", 4000)]
    assert [buffer.kind for buffer in kept.live] == ["argument", "output"]
    assert (donated.peak_bytes, donated.aliased_bytes, donated.constant_bytes, donated.could_donate) == (
        4000,
        4000,
        8,
        [],
    )


def test_padding_counts_and_each_space_is_apart():
    found = memory("a = f32[500,2]{1,0:T(8,128)} reshape(x)\nb = f32[1000]{0:S(1)} copy(x)")
    assert (found.peak_bytes, [(each.space, each.peak_bytes) for each in found.spaces]) == (
        4000 + 504 * 512,
        [(1, 4000)],
    )
    assert "dimension 1 of f32[500,2] is padded from 2 to 128. In the order {0,1} it would take 16 KiB" in str(found)


def test_an_unscheduled_module_says_that_it_is_an_estimate():
    found = hlo_lsp.memory(hlo_lsp.parse(text(f"a = {A} negate(x)").replace(", is_scheduled=true", "")))
    assert not found.is_scheduled and "estimate" in str(found) and "after_optimizations" in str(found)


@pytest.mark.parametrize(
    ("body", "above", "words"),
    [
        (f"a = {A} negate(nowhere)", "", "not defined"),
        ("a = f32[ negate(x)", "", "size of %a is unknown"),
        (f"c = {A} call(x), to_apply=f", f"f {{\n p = {A} parameter(0)\n c = {A} call(p), to_apply=f\n}}\n", "cycle"),
    ],
)
def test_broken_text_gives_a_lower_bound_and_says_what_is_left_out(body, above, words):
    found = memory(body, above)
    assert not found.is_complete and words in found.unknown[0].reason and "at least" in str(found)


def test_a_deep_chain_of_calls_needs_no_recursion():
    chain = "".join(f"f{n + 1} {{\n p = {A} parameter(0)\n c = {A} call(p), to_apply=f{n}\n}}\n" for n in range(2000))
    parts = f"c = {A} call(x), to_apply=f2000", NEGATE.replace("neg {", "f0 {") + chain
    assert (memory(*parts).peak_bytes, hlo_lsp.cost(hlo_lsp.parse(text(*parts))).flops) == (8000, 1000)


def test_hover_tells_how_long_a_value_lives_and_what_it_costs():
    _, place = with_cursor(text(f"$0a = {A} negate(x)\nb = {A} abs(a)\nc = {A} add(a, b)"))
    shown = render(hover(place).lines, as_markdown=False)
    assert "Lives for 3 instructions, until %c · live at the peak" in shown
    assert "Costs 1k FLOPs, 7.81 KiB accessed" in shown


@pytest.mark.parametrize(("header", "aliased"), [("", 4000), (", is_scheduled=true", 0)])
def test_a_donor_counts_as_aliased_until_xla_has_paired_it(header, aliased):
    source = (
        f"HloModule m{header}, buffer_donor={{ (0, {{}}) }}\nENTRY e {{\nx = {A} parameter(0)\ny = {A} negate(x)\n}}"
    )
    assert hlo_lsp.memory(hlo_lsp.parse(source)).aliased_bytes == aliased
