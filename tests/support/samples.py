"""Pieces of HLO that the tests of several parts use."""

LINES = [
    "HloModule m, is_scheduled=true, input_output_alias={ {0}: (0, {}, may-alias), {}: (1, {2}, must-alias) }",
    "HloModule m, entry_computation_layout={(f32[2]{0}, /*index=1*/(s32[], token[]))->f32[2,3]{0,1:T(8,128)}}",
    '1 "model.py"',
    "2 {file_location_id=1 parent_frame_id=1}",
    "ENTRY %main.3 (a.1: f32[2], b: (s32[], pred[])) -> (f32[2]) {",
    "region_0 {",
    "}",
    "  %p = (f32[<=2,?]{1,0}, /*index=1*/bf16[8]{0:T(8)(2,1)S(1)}) parameter(12), parameter_replication={true,false}",
    "  ROOT c = f32[2,2]{1,0} constant({ { 1, -inf }, { nan, 2e-3 } })",
    "  c = pred[] constant(true)",
    "  %t = f32[] add(%pair#1#0, a, /*index=2*/pair#12)",
    "  %c = f32[1,1]{1,0} constant({ /*i0=0*/ {256} })",
    '  %s = f32[2,1]{0,1} slice(%a), slice={[0:2], [1:9:8]}, dimensions={0,12}, k=3, to_apply=%f, note="x, calls=%g"',
    '  %s = f32[] call(), note="x, calls=%g, y", to_apply=_',
    "  %t = () tuple(), sharding={{replicated}, /*index=1*/{devices=[2,1]<=[2]}, {maximal device=0}}",
    "  %t = token[] after-all()",
    '  %s = f32[] add(%a, /*index=1*/b.2), metadata={op_type="Add" op_name="a, b=\\"{\\"" source_line=-1 stack_frame_id=3}',
    "\t%s = f32[2]{0} add(f32[2]{0} %a, (f32[], s32[]) %b), control-predecessors={%x, y}",
    '  %f = f32[] fusion(%a), kind=kLoop, calls=%fused.1, backend_config={"a":{"b":"}, c=1"},"d":[1,2]}',
    "  %w = f32[] while(%a), condition=%c, body=b, sharding={devices=[2,2]<=[2,2]T(1,0) last_tile_dim_replicate}",
    "  %k = f32[] conditional(%i, %a, %b), branch_computations={%x, %y}",
    "  %r = f32[] all-reduce(%a), channel_id=7, replica_groups=mesh['x'=2,'y'=2], device_ids=(0,2,1,3) {'x'}, to_apply=%s",
    '  %g = f32[] get-tuple-element(%a), index=0, frontend_attributes={a="1",b={c, metadata={}}}',
    "  %v = f32[1] convolution(%a, %b), window={size=3x3 pad=1_1x0_-1}, dim_labels=b01f_01io->b01f",
]


STATE = "(s32[], f32[100])"


LOOP = f"""
HloModule m
below {{
  s = {STATE} parameter(0)
  n = s32[] constant(7)
  go = pred[] compare(s#0, n), direction=LT
}}
step {{
  s = {STATE} parameter(0)
  one = s32[] constant(1)
  i = s32[] add(s#0, one)
  y = f32[100] negate(s#1)
  t = {STATE} tuple(i, y)
}}
ENTRY e {{
  zero = s32[] constant(0)
  x = f32[100] parameter(0)
  t = {STATE} tuple(zero, x)
  w = {STATE} while(t), condition=below, body=step
}}
"""


LAYERS = """\
HloModule jit_step, is_scheduled=true
ENTRY main {
  x = f32[4096,8] parameter(0), metadata={op_name="x"}
  s = f32[4096,4096] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={1}, metadata={op_name="jit(step)/Net/attn/dot_general" source_file="net.py" source_line=5}
  ROOT y = f32[4096,8] dot(s, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}, metadata={op_name="jit(step)/Net/head/dot_general" source_file="net.py" source_line=9}
}
"""
