import pytest

import hlo_lsp
from tests.support.findings import at, codes, findings
from tests.support.runs import MAIN, function, jax_module, write_run


def loop(trips, body, shape="f32[16]", parameters=1):
    """`body` gives the next value `{y}` from `{x}`."""
    lines = [f"x0 = {shape} parameter(0)", *(f"p{n} = {shape} parameter({n})" for n in range(1, parameters))]
    lines += [f"{line.format(x=f'x{n}', y=f'x{n + 1}', s=shape)}, {at(4)}" for n in range(trips) for line in body]
    return "HloModule jit_f\nENTRY main {\n" + "\n".join(lines) + "\n}"


TANH = ["{y} = {s} tanh({x})"]
GELU = ["a{y} = {s} multiply({x}, {x})", "b{y} = {s} multiply(a{y}, {x})", "{y} = {s} tanh(b{y})"]


def test_a_hundred_trips_are_the_fewest():
    assert (codes(loop(99, TANH)), codes(loop(100, TANH))) == ([], ["unrolled-loop"])


def test_an_opcode_that_comes_twice_in_a_trip_does_not_double_the_trips():
    assert codes(loop(60, GELU)) == []
    [finding] = findings(loop(120, GELU))
    assert finding.message.startswith("model.py:4: This line is repeated 120 times")


def test_operations_side_by_side_are_no_loop():
    assert codes(loop(200, ["{y} = {s} tanh(x0)"])) == []


@pytest.mark.parametrize(("parameters", "expected"), [(1, ["unrolled-loop"]), (150, [])])
def test_a_sum_over_the_arrays_of_a_model_is_no_loop(parameters, expected):
    assert codes(loop(150, ["{y} = {s} add({x}, x0)"], "f32[]", parameters)) == expected


def test_a_folder_gives_it_once_and_also_for_a_function_that_needs_little(tmp_path):
    unrolled = jax_module("smooth", [(MAIN, ("smooth", 4))] * 100)
    for texts in ([unrolled], [unrolled, function(shape="f32[4096]")]):
        first, *_ = write_run(tmp_path, texts)
        [finding] = hlo_lsp.explain(tmp_path).findings
        assert (finding.code, finding.path) == ("unrolled-loop", str(first))
    assert not hlo_lsp.explain(hlo_lsp.load(tmp_path, rules={"unrolled-loop": "off"})).findings
