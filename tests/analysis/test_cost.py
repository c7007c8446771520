import pytest

import hlo_lsp
from tests.support.samples import LOOP
from tests.support.snippets import module

SUM = "sum {\n a = f32[] parameter(0)\n b = f32[] parameter(1)\n c = f32[] add(a, b)\n}\n"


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


@pytest.mark.parametrize(
    ("ending", "rows"),
    [
        ("r = f32[1,8] dynamic-slice(view, i, i), dynamic_slice_sizes={1,8}", 2),
        ("r = f32[100,8] dynamic-update-slice(view, row, i, i)", 1),
        ("u = f32[100,8] dynamic-update-slice(view, row, i, i)\nr = f32[800] bitcast(u)", 1),
    ],
)
def test_a_fusion_touches_only_a_slice_through_a_bitcast(ending, rows):
    given = "stack = f32[800] parameter(0)\ni = s32[] parameter(1)\n"
    fused = f"f {{\n{given}view = f32[100,8] bitcast(stack)\nrow = f32[1,8] iota(), iota_dimension=1\n{ending}\n}}\n"
    shape = ending.rpartition("r = ")[2].split()[0]
    assert cost(f"{given}y = {shape} fusion(stack, i), kind=kLoop, calls=f", fused).bytes_accessed == 32 * rows + 4


@pytest.mark.parametrize("ending", ["", "r = f32[100,8] negate(view)"])
def test_a_bitcast_that_is_used_whole_is_read_whole(ending):
    fused = f"f {{\np = f32[800] parameter(0)\nview = f32[100,8] bitcast(p)\n{ending}\n}}\n"
    assert (
        cost("x = f32[800] parameter(0)\ny = f32[100,8] fusion(x), kind=kLoop, calls=f", fused).bytes_accessed == 6400
    )


@pytest.mark.parametrize(
    ("target", "call", "flops"),
    [
        ("lapack_spotrf_ffi", "(f32[30,30], s32[]) custom-call(square)", 30**3 // 3),
        ("cusolver_potrf_ffi", "(c64[5,30,30], s32[5]) custom-call(batch)", 5 * 30**3 // 3),
        ("cusolver_getrf_ffi", "(f32[30,30], s32[30], s32[]) custom-call(square)", 2 * 30**3 // 3),
        ("lapack_sgetrf_ffi", "(f32[30,6], s32[6], s32[]) custom-call(tall)", 30 * 6**2 - 6**3 // 3),
        ("hipsolver_geqrf_ffi", "(f32[30,6], f32[6]) custom-call(tall)", 2 * 30 * 6**2 - 2 * 6**3 // 3),
        ("lapack_sorgqr_ffi", "f32[30,6] custom-call(tall, taus)", 2 * 30 * 6**2 - 2 * 6**3 // 3),
        ("cusolver_orgqr_ffi", "f32[30,30] custom-call(square, taus)", 4 * 6 * (30**2 - 30 * 6) + 4 * 6**3 // 3),
        ("lapack_strsm_ffi", "f32[30,6] custom-call(square, tall)", 30**2 * 6),
        ("blas_strsm", "f32[30,6] custom-call(scalar, square, tall)", 30**2 * 6),
        ("__cublas$triangularSolve", "(f32[30,6], s8[0]) custom-call(square, tall)", 30**2 * 6),
        ("", "f32[30,6] triangular-solve(square, tall), left_side=true, transpose_a=NO_TRANSPOSE", 30**2 * 6),
        ("", "c64[5,30,30] cholesky(batch)", 5 * 30**3 // 3),
        ("lapack_ssyevd_ffi", "(f32[30,30], f32[30], s32[]) custom-call(square)", None),
    ],
)
def test_a_direct_solver_counts_from_its_shapes(target, call, flops):
    shapes = {"square": "f32[30,30]", "batch": "c64[5,30,30]", "tall": "f32[30,6]", "taus": "f32[6]", "scalar": "f32[]"}
    given = "".join(f"{name} = {shapes[name]} parameter({number})\n" for number, name in enumerate(shapes))
    report = cost(f"{given}y = {call}" + (f', custom_call_target="{target}"' if target else ""))
    assert (None if report.unknown else report.flops) == flops


def test_a_start_and_its_done_are_one_collective():
    start = "s = f32[8] all-reduce-start(x), replica_groups={{0,1},{2,3}}, to_apply=sum"
    [found] = cost(f"x = f32[8] parameter(0)\n{start}\nd = f32[8] all-reduce-done(s)", SUM).collectives
    assert (found.bytes, found.group_size, found.runs) == (32, 2, 1)


def test_lines_go_by_the_users_own_file_and_end_with_those_of_none():
    source = 'metadata={source_file="model.py" source_line=3}'
    found = cost(f"x = f32[8] parameter(0)\ny = f32[8] abs(x), {source}\nz = f32[8] add(y, y)\nw = f32[8] abs(z)")
    assert [(line.file, line.line, line.flops) for line in found.lines] == [("model.py", 3, 8), (None, None, 16)]
