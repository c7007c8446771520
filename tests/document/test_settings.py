import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.document.settings import Settings, read_settings
from hlo_lsp.ops.options import Options
from hlo_lsp.verify.ruleset import RuleSet
from hlo_lsp.verify.verifier import Verifier
from tests.support.snippets import document, module

FAULTS = """
    a = f32[] parameter(0)
    b = bf16[] parameter(1)
    c = f32[] add(a, b)
    d = f32[] negate(nowhere)
"""


def graded(source, path="", **settings):
    return [(d.code, d.severity) for d in document(source, path, **settings).diagnostics()]


def test_an_error_names_the_option_that_would_allow_it():
    assert "allow-mixed-precision" in document(FAULTS).diagnostics()[0].message
    assert graded(FAULTS, allow_mixed_precision=True) == [("undefined-instruction", "error")]


def test_without_verification_syntax_and_names_are_still_checked():
    assert graded(FAULTS, verify=False) == [("undefined-instruction", "error")]


def test_rules_silence_or_regrade_a_code():
    rules = {"mixed-precision": "warning", "undefined-instruction": "off"}
    assert graded(FAULTS, rules=rules) == [("mixed-precision", "warning")]


@pytest.mark.parametrize("words", ["allow-mixed-precision", "no-verify", "disable=mixed-precision,other", "target=tpu"])
def test_a_comment_overrides_the_settings(words):
    assert graded(f"{FAULTS}// hlo-lsp: {words}", target="generic") == [("undefined-instruction", "error")]


def test_a_comment_applies_as_soon_as_it_is_typed_and_no_longer_once_deleted():
    opened = document(FAULTS)
    for text, expected in (("// hlo-lsp: no-verify\n" + module(FAULTS), 1), (module(FAULTS), 2)):
        opened.edit(None, text)
        opened.refresh()
        assert len(opened.diagnostics()) == expected


def test_a_misspelt_word_in_a_comment_is_a_warning():
    [warning] = document("a = f32[] parameter(0) // hlo-lsp: no-verfy").diagnostics()
    assert "did you mean no-verify?" in warning.message


def test_the_last_diagnostic_says_how_many_are_left_out():
    found = document("\n".join(f"v{n} = f32[] negate(x)" for n in range(10)), max_diagnostics=4).diagnostics()
    assert [d.range.start.line for d in found] == [1, 2, 3, 4]
    assert "7 more diagnostics left out" in found[-1].message


def test_in_a_dump_what_is_unknown_is_only_not_checked():
    source = "a = f32[] parameter(0), novel={a=1 b=[2]}\nb = f32[] novel(a)\nc = f9[] convert(b)\nd = f32[] abs(c)"
    assert [severity for _, severity in graded(source)] == ["error"] * 3
    assert graded(source, "module_0001.jit_f.before_optimizations.txt") == [("not-checked", "warning")] * 3


def test_bad_values_give_complaints_and_the_defaults():
    given = {"maxDiagnostics": True, "target": "gpu", "rules": {"a": "loud", "b": "off"}, "trace": {}}
    settings, complaints = read_settings(given)
    assert settings == Settings(target="gpu", rules={"b": "off"})
    assert len(complaints) == 2


def test_an_exception_in_a_rule_costs_one_warning():
    rules = RuleSet()
    rules.instruction("add")(lambda instruction, options: 1 / 0)
    rules.operation(lambda op: op.opcode == "negate" and 1 / 0)
    findings = Verifier(Document(module(FAULTS)).regions[0].module, Options(), rules).violations()
    assert sorted((finding.node.name, finding.code.name) for finding in findings) == [
        ("c", "internal-error"),
        ("c", "mixed-precision"),
        ("d", "internal-error"),
        ("d", "undefined-instruction"),
    ]


def test_a_misspelt_code_is_named_but_a_findings_or_a_plug_ins_is_not():
    rules = dict.fromkeys(["mixed-precison", "large-temporary", "acme-tiling"], "off")
    assert read_settings({"rules": rules})[1] == ["there is no code mixed-precison; did you mean mixed-precision?"]
