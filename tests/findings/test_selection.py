import pytest

from hlo_lsp.findings.selection import MOST_FINDINGS, examine
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.terminal import Style
from tests.support.findings import EXAMPLES, changed, codes, findings, findings_of
from tests.support.snippets import CHECKED, document


@pytest.mark.parametrize("code", EXAMPLES)
def test_example_is_valid_and_has_its_waste_and_no_other(code):
    opened = document(EXAMPLES[code])
    CHECKED.append(("\n".join(opened.lines), opened.regions[0]))
    assert opened.diagnostics() == []
    assert [finding.code for finding in findings_of(Subject(opened))] == [code]


def test_a_module_with_errors_has_none():
    broken = changed(EXAMPLES["large-constant"], "f32[8,2048] dot", "f32[8,9] dot")
    assert findings_of(Subject(document(broken))) == []


def test_less_than_a_mebibyte_is_no_finding():
    assert codes(changed(EXAMPLES["large-constant"], "2048", "64")) == ["large-constant"]
    assert codes(changed(EXAMPLES["large-constant"], "2048", "63")) == []


def test_less_than_a_tenth_is_no_finding():
    def beside_an_argument(mebibytes):
        other = f"other = u8[{mebibytes},1024,1024] parameter(1)\n  ROOT"
        return codes(changed(EXAMPLES["large-constant"], "ROOT", other))

    assert (beside_an_argument(287), beside_an_argument(288)) == (["large-constant"], [])


@pytest.mark.parametrize("code", ["saved-for-backward", "large-temporary", "loop-copy", "mostly-padding"])
def test_what_depends_on_the_schedule_needs_one(code):
    assert codes(changed(EXAMPLES[code], ", is_scheduled=true", "")) == []


@pytest.mark.parametrize("code", ["large-constant", "could-donate", "replicated-array"])
def test_an_estimate_gives_no_share(code):
    [finding] = findings(changed(EXAMPLES[code], ", is_scheduled=true", ""))
    assert (finding.code, finding.share, "% of" in finding.message) == (code, None, False)


def test_only_the_largest_savings_are_given_and_in_order():
    arguments = [f"a{n} = f32[{8192 + 128 * n},3]{{1,0:T(8,128)}} parameter({n})" for n in range(7)]
    found = findings(
        "HloModule m, is_scheduled=true\nENTRY e {{\n{}\nc = s8[] constant(0)\n}}".format("\n".join(arguments))
    )
    assert [finding.name for finding in found] == ["a6", "a5", "a4", "a3", "a2"][:MOST_FINDINGS]


def test_a_buffer_is_in_one_finding():
    padded = changed(EXAMPLES["large-temporary"], "4096,4096]", "4096,4096]{1,0:T(16384,128)}")
    assert codes(padded) == ["mostly-padding"]


def test_its_text_keeps_a_documents_escapes_as_text():
    [finding] = findings(
        changed(EXAMPLES["could-donate"], "parameter(0)", 'parameter(0), metadata={op_name="\\033[2J"}')
    )
    lines = finding.lines(Style())
    assert lines[0].endswith(": 32 MiB can be saved [could-donate]") and lines[-1] == "  In the HLO: %cache, line 3."
    assert "\x1b" not in "".join(lines)
    assert any(line.startswith("  Remedy: ") for line in lines)


def test_a_saving_of_less_than_a_twentieth_is_no_finding():
    def beside_an_argument(mebibytes):
        return codes(
            changed(EXAMPLES["could-donate"], "  new =", f"  other = u8[{mebibytes},1024,1024] parameter(3)\n  new =")
        )

    assert (beside_an_argument(575), beside_an_argument(577)) == (["could-donate"], [])


@pytest.mark.parametrize("code", EXAMPLES)
def test_only_a_finding_about_memory_has_a_saving(code):
    [finding] = findings(EXAMPLES[code])
    about_speed = ("large-constant", "loop-copy", "resharding", "unrolled-loop", "widened-matmul")
    assert (finding.saves_bytes is None) == (code in about_speed)


@pytest.mark.parametrize("code", EXAMPLES)
def test_a_comment_silences_a_finding(code):
    assert code not in codes(f"// hlo-lsp: disable={code}\n{EXAMPLES[code].strip()}")


def test_the_kinds_that_cannot_be_looked_for_are_known():
    def unexamined(text):
        return {kind.code.name for kind in examine(Subject(document(text))).unexamined}

    assert unexamined(EXAMPLES["large-temporary"]) == {"unrolled-loop", "widened-matmul"}
    assert {"large-temporary", "saved-for-backward"} <= unexamined(EXAMPLES["widened-matmul"])
