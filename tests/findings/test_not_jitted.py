import pytest

import hlo_lsp
from tests.support.runs import MAIN, eager, function, write_run


def operations(argument):
    names = enumerate(("matmul", "tanh", "_mean"))
    return [eager(name, (MAIN, ("step", 9), ("loss", line + 1)), argument=argument) for line, name in names]


def findings(folder, texts):
    write_run(folder, texts)
    return list(hlo_lsp.explain(folder).findings)


@pytest.mark.parametrize("others", [[], [eager("scan")]])
def test_the_line_of_the_derivative_and_its_caller_are_named(tmp_path, others):
    [finding] = findings(tmp_path, [eager(), *others, *operations("Arg_0")])
    assert (finding.code, finding.saves_bytes) == ("not-jitted", None)
    assert finding.message.startswith("train.py:9 in step: ") and "called from train.py:30" in finding.message


def test_eager_operations_without_a_derivative_are_no_finding(tmp_path):
    assert findings(tmp_path, operations("x")) == []


def test_a_program_with_a_compiled_function_gets_none(tmp_path):
    assert findings(tmp_path, [*operations("Arg_0"), function()]) == []
