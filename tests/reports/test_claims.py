"""A report claims only what was looked at."""

from types import SimpleNamespace

import pytest

import hlo_lsp
from tests.support.findings import EXAMPLES, PRODUCT, at, changed
from tests.support.paths import DATA

SCHEDULED = EXAMPLES["large-temporary"]


def compiled(text, temporaries=0):
    sizes = SimpleNamespace(
        argument_size_in_bytes=100, output_size_in_bytes=40, alias_size_in_bytes=30, temp_size_in_bytes=temporaries
    )
    return SimpleNamespace(as_text=lambda: text, memory_analysis=lambda: sizes)


def test_before_optimization_it_says_what_was_not_looked_for_and_where_that_shows():
    report = hlo_lsp.explain(changed(SCHEDULED, ", is_scheduled=true", ""))
    words = " ".join(str(report).split())
    assert "large-temporary" in report.unexamined and "No findings among the kinds that were looked for." in words
    assert "only after optimization, in compiled.as_text() or the dump named *after_optimizations.txt" in words


def test_a_compiled_has_xlas_total_and_points_to_its_lowered():
    report = hlo_lsp.explain(compiled(SCHEDULED, temporaries=1 << 30), device_memory=1 << 30)
    assert (report.needed_bytes, report.fits) == ((1 << 30) + 110, False)
    assert "widened-matmul" in report.unexamined and "hlo_lsp.explain(lowered)" in report.notes[0]
    assert [step.command for step in report.next_steps] == ["hlo_lsp.memory(compiled)", "hlo_lsp.cost(compiled)"]


def test_equinoxs_wrapper_of_a_compiled_is_taken():
    assert hlo_lsp.memory(SimpleNamespace(compiled=compiled(SCHEDULED, temporaries=5))).needed_bytes == 115


def test_the_tail_of_a_dump_is_not_called_valid():
    tail = "  ROOT r = f32[2] negate(p)\n}\nENTRY main {\n  x = f32[2] parameter(0)\n  ROOT y = f32[2] fusion(x), kind=kLoop, calls=f\n}"
    report = hlo_lsp.explain(tail)
    assert report.valid is None and "is valid" not in str(report)


def test_what_a_library_may_store_in_a_fusion_is_named_and_counts_against_a_limit():
    path = DATA / "library-fusion.hlo"
    report = hlo_lsp.explain(path, device_memory=1 << 30)
    assert report.fits is None and "attend.py:4" in report.fit and "128 GiB" in report.fit
    assert [hlo_lsp.memory(path, max_peak=limit << 30).has_failed for limit in (1, 129)] == [True, False]


@pytest.mark.parametrize(
    ("instruction", "words"),
    [
        (
            'custom-call(y), custom_call_target="lapack_ssyevd_ffi"',
            "The work of lapack_ssyevd_ffi at model.py:9 is not fully known",
        ),
        ("sort(y), dimensions={1}, to_apply=less", "so sort at model.py:9 may take much of the time"),
    ],
)
def test_work_that_flops_do_not_show_is_named_before_any_percentage(instruction, words):
    text = f"""HloModule m
    less {{
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT c = pred[] compare(a, b), direction=LT
    }}
    ENTRY e {{
      x = f32[1024,1024] parameter(0)
      y = f32[1024,1024] dot(x, x), {PRODUCT}, {at(3)}
      ROOT z = f32[1024,1024] {instruction}, {at(9)}
    }}"""
    for printed in (str(hlo_lsp.cost(text)), " ".join(hlo_lsp.explain(text).topics[1].sentences)):
        assert printed.index(words) < printed.index("%")


def test_the_tree_of_scopes_has_them_all_whatever_is_listed():
    layers = [f"y{n} = f32[8,8] negate(x), {at(n, f'jit(f)/net/layer_{n}/neg')}" for n in range(150)]
    text = "\n".join(
        ["ENTRY e {", "x = f32[8,8] parameter(0)", *layers, f"z = f32[8,8] abs(x), {at(1, 'jit(f)/net/abs')}", "}"]
    )
    [net] = hlo_lsp.cost(text, by="scope").scope_tree.inner
    assert (net.name, net.amount, net.own, net.at.name, len(net.inner)) == ("net", 151 * 64, 64, "z", 150)
