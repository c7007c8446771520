from tests.support.findings import EXAMPLES, PRODUCT, at, changed, findings, line_of


def test_a_constant_is_found_at_the_line_that_computes_with_it():
    moved = f"moved = f32[4096,2048] copy(basis), {at(3)}\n  ROOT"
    text = changed(EXAMPLES["large-constant"], "ROOT", moved, "x, basis)", "x, moved)", PRODUCT, f"{PRODUCT}, {at(4)}")
    finding = next(finding for finding in findings(text) if finding.code == "large-constant")
    assert (finding.name, line_of(finding.source)) == ("basis", 4)
