"""What the XLA of jaxlib 0.12.2 reads or refuses, and that of TensorFlow 2.22 does not."""

import pytest

from tests.support.computations import SUM, program
from tests.support.snippets import check, document


def test_syntax():
    check("""
        HloModule m, backend_config={"level":1}
        ENTRY main {
          a = f32[2,3]{/*minor*/1,0:T(d,2)} parameter(0), sharding={single_device[device_id=1]}
          b = f32[2,3] negate(a), origin={{"b"},["outer#$"]}
          c = (f32[2,3]) tuple(b), origin={(),[""]}
          d = c64[] custom-call(), custom_call_target="t", literal=(f32[] -nan(0x1), c64[] (nan(0x2), 1))
          e = f32[2,3] negate(a), origin={(),["outer"]}
          //                             ^^^^^^^^^^^^^^ origin-mismatch
          f = f32[2,3] negate(a), sharding={single_device[device_id=1], replicated}
          //                               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ invalid-attribute
        }
    """)


def test_costs_in_metadata_and_a_computations_config():
    check("""
        f {
          a = f32[] parameter(0), metadata={op_name="x" scheduler_cost_us=1.5 scheduler_cost_source="model"}
          b = f32[] negate(a), metadata={scheduler_cost_us=-2}
          c = f32[] negate(b), metadata={scheduler_cost_us="2"}
          //                            ^^^^^^^^^^^^^^^^^^^^^^^ invalid-attribute: a number
        }, backend_config={"k":1}
        ENTRY main {
          a = f32[] parameter(0)
          b = f32[] call(a), to_apply=f
        }, execution_thread="main", backend_config="text"
    """)


def test_a_float_without_a_sign():
    check("""
        a = f8e5m3fnu[4] constant({-0, 118000, inf, nan})
        b = f8e5m3fnu[] constant(-1)
        //                       ^^ invalid-literal: no sign
        c = f8e5m3fnu[] constant(122880)
        //                       ^^^^^^ invalid-literal: 114688
    """)


def test_small_rules():
    check("""
        a = f32[2] parameter(0)
        i = s32[2] parameter(1)
        n = u8[2,<=4] parameter(2)
        b = mulhi(a, a)
        //        ^ unsupported-element-type
        c = compare(i, i), direction=LT, order=WEAK
        //                                     ^^^^ invalid-attribute
        d = f32[2] reshape(a), inferred_dimension=1
        //                                        ^ invalid-dimension
        e = f32[2] bitcast-convert(n)
        //                         ^ operand-shape-mismatch: dynamic
        f = dot(a, a, a)
        //            ^ operand-count
        g = gather(a, i), offset_dims={}, collapsed_slice_dims={}, start_index_map={0}, operand_batching_dims={0},
          slice_sizes={1}, index_vector_dim=1, start_indices_batching_dims={1}
          //                                                               ^^^ invalid-dimension: index vectors
    """)


def test_scales_fit_their_factor():
    check("""
        a = f32[4,32] parameter(0)
        s = f32[4,2] parameter(1)
        odd = f32[4,3] parameter(2)
        flat = f32[4] parameter(3)
        b = dot-general(a, a, s, s), block_scaling_config={lhs={scale_idx=2 zero_idx=3}}
        c = dot-general(a, a, odd), block_scaling_config={rhs={scale_idx=2 block_sizes=1x11}}
        d = dot-general(a, a, odd), block_scaling_config={rhs={scale_idx=2}}
        //                    ^^^ operand-shape-mismatch: does not divide
        e = dot-general(a, a, flat), block_scaling_config={rhs={scale_idx=2}}
        //                    ^^^^ operand-shape-mismatch: as many dimensions
        f = dot-general(a, a, s, odd), block_scaling_config={lhs={scale_idx=2 zero_idx=3}}
        //                       ^^^ operand-shape-mismatch: zero points
        g = dot-general(a, a, s), block_scaling_config={lhs={scale_idx=2 block_sizes=16}}
        //                                             ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ invalid-attribute: each
    """)


def test_scatter_combines_in_its_operands_precision():
    check(program(SUM, """
        a = bf16[4] parameter(0)
        i = s32[4] parameter(1)
        b = bf16[4] scatter(a, i, a), update_window_dims={}, inserted_window_dims={0}, index_vector_dim=1,
          scatter_dims_to_operand_dims={0}, to_apply=sum
          //                                         ^^^ callee-mismatch: allow-mixed-precision
    """))  # fmt: skip


KNOWN = '"known_init_step":{"step":"1"},"known_induction_variable":{},'


@pytest.mark.parametrize(
    ("config", "is_valid"),
    [
        ('"dynamic_variables":[{"tuple_index":"1"},{"init":0,"step":"2"}]', True),
        ('"dynamicVariables":[{"step":"2","init":null}]', False),
        ('"dynamic_variables":[{"step":"2"}],"unreadable":1', True),
        (KNOWN + '"dynamic_variables":[{"init":"0","step":"1"},{"tuple_index":"1","init":"5","step":"1"}]', True),
        (KNOWN + '"dynamic_variables":[{"init":"5","step":"1"}]', False),
    ],
)
def test_loop_counters(config, is_valid):
    callees = (
        "step {\n  n = s32[] parameter(0)\n}\ngoes_on {\n  p = s32[] parameter(0)\n  t = pred[] constant(true)\n}\n"
    )
    loop = f"b = s32[] while(a), condition=goes_on, body=step, backend_config={{{config}}}"
    found = document(f"{callees}ENTRY main {{\n  a = s32[] parameter(0)\n  {loop}\n}}").diagnostics()
    assert [fault.code for fault in found if fault.severity == "error"] == (
        [] if is_valid else ["invalid-loop-counter"]
    )


CREATE = 'custom-call(), custom_call_target="CreateBuffer"'
FAN_OUT = 'custom_call_target="FanOut", output_to_operand_aliasing={{0}: (0, {})}'
FAN_IN = 'custom_call_target="FanIn", output_to_operand_aliasing={{}: (0, {})}'


def test_buffers_fan_out_and_in():
    check(f"""
        a = b(f32[2]) {CREATE}
        o = (b(f32[2]), b(f32[2]), b(f32[2])) custom-call(a), {FAN_OUT}
        i = b(f32[2]) custom-call(o#0, o#1), {FAN_IN}
        j = b(f32[2]) custom-call(i, i), {FAN_IN}
        //                           ^ invalid-buffer-call: twice
        k = (b(f32[2]), f32[2]) custom-call(j), {FAN_OUT}
        //  ^^^^^^^^^^^^^^^^^^^ result-shape-mismatch
        l = b(f32[2]) custom-call(k#0, o#2), custom_call_target="FanIn"
        //            ^^^^^^^^^^^ invalid-buffer-call: output_to_operand_aliasing
    """)


def test_a_fusion_that_copies_a_slice_writes_only_its_target():
    check(f"""
        copy {{
          source = b(f32[4]) parameter(0)
          target = b(f32[4]) parameter(1)
          zero = s32[] constant(0)
          part = f32[2] dynamic-slice(source, zero), dynamic_slice_sizes={{2}}
          ROOT written = b(f32[4]) dynamic-update-slice(target, part, zero)
        }}
        ENTRY main {{
          a = b(f32[4]) {CREATE}
          c = b(f32[4]) {CREATE}
        //^ shared-buffer
          f = b(f32[4]) fusion(a, c), kind=kCustom, calls=copy
          u = f32[4] custom-call(a), custom_call_target="Unpin", output_to_operand_aliasing={{{{}}: (0, {{}})}}
          v = f32[4] custom-call(c), custom_call_target="Unpin", output_to_operand_aliasing={{{{}}: (0, {{}})}}
        }}
    """)
