"""Where a result is written over its dying operand. Each array has 4,000 bytes, and %x stays throughout."""

import pytest

import hlo_lsp

A, B = "f32[1000]", "f32[10,100]"
GPU = ', frontend_attributes={fingerprint_before_lhs="0"}'
CALLEES = f"""
neg {{\n p = {A} parameter(0)\n n = {A} negate(p)\n}}
other {{\n p = {A} parameter(0)\n n = {A} abs(p)\n}}
go {{\n p = {A} parameter(0)\n t = pred[] constant(true)\n}}
sum {{\n a = f32[] parameter(0)\n b = f32[] parameter(1)\n c = f32[] add(a, b)\n}}
"""
MAKERS = {
    "loop": f"a = {A} copy(x)\nold = {A} while(a), condition=go, body=neg",
    "branch": f"p = pred[] constant(true)\nold = {A} conditional(p, x, x), true_computation=neg, false_computation=other",
    "update": f"a = {A} copy(x)\nu = f32[1] constant({{0}})\ni = s32[] constant(0)\nold = {A} dynamic-update-slice(a, u, i)",
    "bitcast": f"a = {B} reshape(x)\nold = {A} bitcast(a)",
}


def text(body, above="", header=""):
    return f"HloModule m, is_scheduled=true{header}\n{CALLEES}{above}\nENTRY e {{\nx = {A} parameter(0)\n{body}\n}}\n"


def arrays_at_peak(*parts, **more):
    module = hlo_lsp.parse(text(*parts, **more))
    assert not module.errors
    return hlo_lsp.memory(module).peak_bytes // 4000


@pytest.mark.parametrize("maker", MAKERS.values(), ids=MAKERS)
@pytest.mark.parametrize(
    ("rest", "arrays"),
    [("", 2), (f"\nlast = {A} abs(new)", 2), ("\nlast = f32[1] slice(new), slice={[0:1]}", 3)],
    ids=["as the output", "in the output's allocation", "but not in the heap"],
)
def test_a_result_takes_over_a_shared_buffer(maker, rest, arrays):
    assert arrays_at_peak(f"{maker}\nnew = {A} sine(old){rest}") == arrays


def test_an_output_that_is_in_use_takes_in_nothing():
    rest = f"new = {A} sine(old)\ns = f32[1] slice(new), slice={{[0:1]}}\nt = ({A}, f32[1]) tuple(early, s)"
    assert arrays_at_peak(f"early = {A} abs(x)\n{MAKERS['loop']}\n{rest}") == 4


REDUCE = "z = f32[] constant(0)\nr = f32[] reduce(p, z), dimensions={0}, to_apply=sum"
UPDATE = (
    f"j = s32[] constant(1)\ni = s32[] negate(j)\nn = {A} negate(p)\ns = f32[2] dynamic-slice(n, @), dynamic_slice_sizes={{2}}\n"
    f"u = f32[2] abs(s)\nd = {A} dynamic-update-slice(n, u, i)"
)


@pytest.mark.parametrize(
    ("fused", "shape", "on_gpu"),
    [
        (f"b = {B} bitcast(p)\nn = {B} negate(b)", B, 2),
        ("c = s32[1000] convert(p)", "s32[1000]", 2),
        (f"{REDUCE}\nn = {A} negate(p)\nt = (f32[], {A}) tuple(r, n)", f"(f32[], {A})", 2),
        (f"{REDUCE}\nn = {A} broadcast(r), dimensions={{}}", A, 3),
        (f"b = {B} bitcast(p)\nt = f32[100,10] transpose(b), dimensions={{1,0}}", "f32[100,10]", 3),
        (UPDATE.replace("@", "i"), A, 2),
        (UPDATE.replace("@", "j"), A, 3),
    ],
    ids=["reshape", "convert", "beside a reduction", "after a reduction", "transpose", "same slice", "other slice"],
)
def test_a_gpus_fusion_needs_only_the_same_count_and_width(fused, shape, on_gpu):
    parts = f"a = {A} abs(x)\nf = {shape} fusion(a), kind=kInput, calls=f", f"f {{\np = {A} parameter(0)\n{fused}\n}}"
    assert (arrays_at_peak(*parts, header=GPU), arrays_at_peak(*parts)) == (on_gpu, 3)


def test_a_gpus_colours_are_one_memory_but_for_the_hosts():
    body = f"a = {A}{{0:S(7)}} copy(x)\nb = {A}{{0:S(5)}} copy(a)\nc = {A}{{0:S(1)}} copy(a)"
    found = hlo_lsp.memory(hlo_lsp.parse(text(body, header=GPU)))
    assert (found.peak_bytes, found.output_bytes, [each.space for each in found.spaces]) == (12000, 4000, [5])


@pytest.mark.parametrize(
    ("name", "errors"), [("module_0001.jit_f.sm_9.0a_gpu_after_optimizations.txt", 0), ("a.hlo", 1)]
)
def test_only_a_final_dump_has_colours_that_xla_never_verified(name, errors):
    coloured = text(f"a = {A}{{0:S(7)}} copy(x)\nf = {A}{{0:S(7)}} fusion(a), kind=kLoop, calls=neg")
    assert len(hlo_lsp.parse(coloured, path=name, target="gpu", layout_sensitive=True).errors) == errors
