import pytest

from hlo_lsp.ops.options import Options
from hlo_lsp.verify.targets.deadlocks import DEADLOCK
from tests.support.snippets import check, document

PLAIN, TILED = "a = f32[8] parameter(0)", "a = f32[8]{0:T(128)} parameter(0)"
ON_GPU = {"target": "gpu", "layout_sensitive": True}
MIXED, SENSITIVE = Options(allow_mixed_precision=True), Options(layout_sensitive=True)


@pytest.mark.parametrize(
    ("path", "text", "name", "options"),
    [
        ("a.hlo", PLAIN, "generic", Options()),
        ("module_0001.jit_f.before_optimizations.txt", PLAIN, "generic", Options()),
        ("module_0001.jit_f.cpu_after_optimizations.txt", PLAIN, "cpu", SENSITIVE),
        ("module_0001.jit_f.cpu_after_optimizations.txt", TILED, "cpu", SENSITIVE),
        (
            "module_0001.jit_f.sm_9.0_gpu_after_optimizations.txt",
            PLAIN,
            "gpu",
            Options(layout_sensitive=True, expects_normal_layouts=False, compares_memory_spaces=False),
        ),
        ("module_0001.jit_f.cl_12.after_codegen.txt", PLAIN, "tpu", MIXED),
        ("module_0001.jit_f.after_optimizations.txt", TILED, "tpu", MIXED),
        ("a.hlo", TILED, "tpu", MIXED),
        ("a.hlo", 'a = f32[] custom-call(), custom_call_target="__cublas$gemm"', "gpu", Options()),
        ("a.hlo", PLAIN + ', backend_config={"outer_dimension_partitions":[]}', "cpu", Options()),
    ],
)
def test_auto(path, text, name, options):
    [region] = document(text, path).regions
    assert (region.target.name, region.options) == (name, options)


def test_settings_outrank_the_target():
    [region] = document(TILED, allow_mixed_precision=False).regions
    assert (region.target.name, region.options) == ("tpu", Options())


def test_an_edit_keeps_the_verifier_unless_the_target_changes():
    opened = document(TILED)
    [region] = opened.regions
    for size, layout, is_kept in [(9, "{0:T(128)}", True), (9, "{0}", False)]:
        verifier = region.verifier
        opened.edit(None, f"ENTRY main {{\na = f32[{size}]{layout} parameter(0)\n}}\n")
        opened.refresh()
        assert (region.verifier is verifier) == is_kept


def test_unknown_name_is_said_once_and_generic_rules_run():
    found = document("a = f32[2] parameter(0)\nb = f32[3] negate(a)", target="abacus").diagnostics()
    assert [(d.code, d.severity) for d in found] == [
        ("unknown-target", "information"),
        ("result-shape-mismatch", "error"),
    ]


@pytest.mark.parametrize("target", ["cpu", "gpu"])
def test_element_sizes(target):
    check("a = f32[2]{0:E(32)} parameter(0)")
    check(
        """
        a = s4[2]{0:E(4)} parameter(0)
        b = (pred[2]{0:E(1)}) parameter(1)
        //  ^^^^^^^^^^^^^^^^^ unsupported-element-size: element {0} is pred[2]{0:E(1)}
        c = s4[3] negate(a)
        //  ^^^^^ result-shape-mismatch
        """,
        target=target,
    )


def test_gpu_keeps_layouts():
    text = """
        a = s4[2,3]{1,0:E(4)} parameter(0)
        b = f32[2,3]{1,0:T(2)S(1)} convert(a)
        c = f32[2,3]{0,1} copy(b)
        d = f32[2,3]{1,0} add(b, c)
    """
    check(text, target="gpu")
    check(text, target="cpu", layout_sensitive=True)
    check(text + "    //                       ^ layout-change: %c is f32[2,3]{0,1}", **ON_GPU)


@pytest.mark.parametrize("target", ["LayoutConstraint", "MoveToHost", "MoveToDevice"])
def test_gpu_keeps_layouts_through_some_custom_calls(target):
    check(
        f"""
        a = f32[2,3]{{1,0}} parameter(0)
        b = f32[2,3]{{0,1}} custom-call(a), custom_call_target="other"
        c = f32[2,3]{{1,0}} custom-call(b), custom_call_target="{target}"
        //                            ^ layout-change
        """,
        **ON_GPU,
    )


@pytest.mark.parametrize(
    ("source", "destination", "is_fine"), [(5, 0, True), (0, 1, True), (0, 5, False), (1, 0, False)]
)
def test_gpu_memory_spaces(source, destination, is_fine):
    text = f"""
        a = f32[8]{{0:S({source})}} parameter(0)
        i = s32[] parameter(1)
        b = f32[2]{{0:S({destination})}} dynamic-slice(a, i), dynamic_slice_sizes={{2}}
        {"" if is_fine else "//                               ^ memory-space-change"}
    """
    check(text, **ON_GPU)


def test_gpu_broadcasts_keep_order():
    check(
        """
        a = f32[2,3] parameter(0)
        b = f32[2,4,3] broadcast(a), dimensions={0,2}
        c = f32[3,4,2] broadcast(a), dimensions={2,0}
        //                                      ^^^^^ transposing-broadcast
        """,
        **ON_GPU,
    )


def test_gpu_reshapes_move_nothing_outside_fusions():
    check(
        """
        fused {
          p = f32[2,6]{0,1} parameter(0)
          ROOT r = f32[12] reshape(p)
        }
        ENTRY main {
          a = f32[2,6]{0,1} parameter(0)
          b = f32[2,1,3,2]{0,3,1,2} reshape(a)
          c = f32[12] fusion(a), kind=kLoop, calls=fused
          d = f32[12] reshape(a)
          //  ^^^^^^^ reshape-moves-data: %a is f32[2,6]{0,1}
        }
        """,
        **ON_GPU,
    )


def test_gpu_rules_see_into_short_async_forms():
    check(
        """
        a = f32[2,3] parameter(0)
        s = ((f32[2,3]), f32[2,3]{0,1}, s32[]) negate-start(a)
        //                                                  ^ layout-change
        d = f32[2,3]{0,1} negate-done(s)
        """,
        **ON_GPU,
    )


def test_unknown_name_is_said_once_for_many_modules():
    opened = document("HloModule m\nENTRY main {\n  a = f32[] constant(0)\n}\n" * 3, target="abacus")
    assert len(opened.regions) == 3
    assert [found.code for found in opened.diagnostics()] == ["unknown-target"]


def test_only_the_gpu_looks_for_deadlocks():
    stuck = DEADLOCK.example.replace("target=gpu", "")
    assert [found.code for found in document(stuck, target="gpu").diagnostics()] == [DEADLOCK.name]
    check(stuck, target="cpu")
