import pytest

import hlo_lsp
from tests.snippets import module

SUM = "sum {\n a = f32[] parameter(0)\n b = f32[] parameter(1)\n c = f32[] add(a, b)\n}\n"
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


def cost(body, above="", **options):
    return hlo_lsp.cost(hlo_lsp.parse(module(f"{above}ENTRY e {{\n{body}\n}}")), **options)


@pytest.mark.parametrize(
    ("line", "flops", "transcendentals"),
    [
        ("f32[4,8] add(x, x)", 32, 0),
        ("f32[4,8] fma(x, x, x)", 64, 0),
        ("f32[4,8] tanh(x)", 0, 32),
        ("f32[8,4] transpose(x), dimensions={1,0}", 0, 0),
        ("f32[4,4] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={1}", 256, 0),
        ("f32[4] reduce(x, f32[] constant(0)), dimensions={1}, to_apply=sum", 28, 0),
    ],
)
def test_one_instruction(line, flops, transcendentals):
    found = cost(f"x = f32[4,8] parameter(0)\ny = {line}", SUM)
    assert (found.flops, found.transcendentals) == (flops, transcendentals)


def test_a_fusion_accesses_only_its_operands_and_its_result():
    body = "f {\n p = f32[10] parameter(0)\n a = f32[10] abs(p)\n n = f32[10] negate(a)\n}\n"
    found = cost("x = f32[10] parameter(0)\ny = f32[10] fusion(x), kind=kLoop, calls=f", body)
    assert [(each.name, each.flops, each.bytes_accessed) for each in found.instructions] == [("y", 20, 80)]


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        (LOOP, 7),
        (LOOP.replace("body=step", 'body=step, backend_config={"known_trip_count":{"n":"3"}}'), 3),
        (LOOP.replace("constant(0)", "parameter(1)"), None),
    ],
)
def test_a_loops_body_counts_for_each_trip(text, runs):
    found = hlo_lsp.cost(hlo_lsp.parse(text))
    assert next(each.runs for each in found.instructions if each.name == "y") == runs
    assert [each.name for each in found.unknown] == ([] if runs else ["w"])
    assert hlo_lsp.cost(hlo_lsp.parse(text), loops_once=True).flops == 102


def test_a_library_call_counts_from_its_configuration_and_any_other_is_unknown():
    numbers = '{"lhs_contracting_dimensions":["1"],"rhs_contracting_dimensions":["1"]}'
    config = f'backend_config={{"gemm_backend_config":{{"dot_dimension_numbers":{numbers}}}}}'
    call = "x = f32[4,8] parameter(0)\ny = (f32[4,4], s8[64]) custom-call(x, x), custom_call_target="
    assert cost(f'{call}"__cublas$gemm", {config}').flops == 256
    unknown = cost(f'{call}"mine"')
    assert (unknown.is_complete, unknown.unknown[0].name, unknown.instructions[0].flops) == (False, "y", None)


def test_a_start_and_its_done_are_one_collective():
    start = "s = f32[8] all-reduce-start(x), replica_groups={{0,1},{2,3}}, to_apply=sum"
    [found] = cost(f"x = f32[8] parameter(0)\n{start}\nd = f32[8] all-reduce-done(s)", SUM).collectives
    assert (found.bytes, found.group_size, found.runs) == (32, 2, 1)


def test_lines_go_by_the_users_own_file_and_end_with_those_of_none():
    source = 'metadata={source_file="model.py" source_line=3}'
    found = cost(f"x = f32[8] parameter(0)\ny = f32[8] abs(x), {source}\nz = f32[8] add(y, y)\nw = f32[8] abs(z)")
    assert [(line.file, line.line, line.flops) for line in found.lines] == [("model.py", 3, 8), (None, None, 16)]
