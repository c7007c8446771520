"""The fast route and Lark give the same statement."""

import random

import pytest

from hlo_lsp.syntax.fast_route.lines import read_regular
from hlo_lsp.syntax.parser import read_statements
from tests.snapshots import described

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


def by_lark(line):
    reading = read_statements(line)
    return [described(statement) for statement in reading.statements] if not reading.failure else reading.failure


@pytest.mark.parametrize("line", LINES)
def test_lines_as_xla_prints_them_take_the_fast_route(line):
    assert list(map(described, read_regular(line))) == by_lark(line)


@pytest.mark.parametrize("fields", ['op_name="a/{}"', 'op_name="a" stack_frame_id={}', 'op_type="{}" source_line=2'])
def test_lines_that_differ_only_in_metadata_share_their_attributes(fields):
    """Else the verifier could not tell that they look alike."""
    line = '  a = f32[] abs(b), sharding={{replicated}}, frontend_attributes={{k="v"}}, metadata={{{}}}, k=1'
    (first,), (second,) = (read_regular(line.format(fields.format(number))) for number in (1, 2))
    assert first.attributes is second.attributes


@pytest.mark.parametrize("seed", range(4))
def test_whatever_the_fast_route_takes_lark_reads_alike(seed):
    rng, taken = random.Random(seed), 0
    for _ in range(1500):
        line = rng.choice(LINES)
        place = rng.randrange(len(line))
        line = line[:place] + rng.choice(["", *" ,%(){}[]=:\"'1a/-"]) + line[place + rng.randrange(2) :]
        if (statements := read_regular(line)) and "constant(" not in line:
            taken += 1
            assert list(map(described, statements)) == by_lark(line), line
    assert taken > 100
