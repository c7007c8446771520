"""An edit costs what it touches: these count the statements reparsed and the instructions verified."""

import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.text.positions import Position, Range
from tests.support.snapshots import assert_equals_fresh

CHAIN = "".join(f"  v{n} = f32[2] negate(v{n - 1})\n" for n in range(1, 300))
TEXT = f"""HloModule m
helper (v0: f32[2]) -> f32[2] {{
  v0 = f32[2] parameter(0)
{CHAIN}  ROOT last = f32[2] abs(v299)
}}
ENTRY main {{
  v0 = f32[2] parameter(0)
{CHAIN}  ROOT result = f32[2] call(v299), to_apply=helper
}}
"""


def cost(document, change):
    [region] = document.regions
    before, checked = {node.statement for node in region.nodes()}, region.verifier.checked
    change()
    document.refresh()
    assert_equals_fresh(document)
    return sum(node.statement not in before for node in region.nodes()), region.verifier.checked - checked


def replacing(document, old, new):
    line = next(number for number, text in enumerate(document.lines) if old in text)
    column = document.lines[line].index(old)
    return lambda: document.edit(Range(Position(line, column), Position(line, column + len(old))), new)


@pytest.mark.parametrize(
    ("old", "new", "reparsed", "verified"),
    [
        ("negate(v100)", "negate(v99)", 1, 1),
        ("negate(v100)", "negate(v100", 1, 1),
        ("negate(v100)", 'negate(v100), metadata={op_name="', 1, 1),
        ("negate(v100)", "negate(v100) /*", 1, 1),
        ("negate(v100)", "negate(v100)\n", 1, 1),
        ("v100 = f32[2]", "v100 = f32[3]", 1, 2),
        ("v100 = ", "w100 = ", 1, 2),
        ("last = f32[2]", "last = s32[2]", 1, 2),
        ("helper (", "assistant (", 1, 1),
        ("HloModule m", "HloModule renamed", 1, 0),
        ("}", "", 1, 1),
    ],
)
def test_an_edit_reparses_its_statement_and_verifies_its_dependents(old, new, reparsed, verified):
    document = Document(TEXT)
    assert cost(document, replacing(document, old, new)) == (reparsed, verified)


def test_sending_the_whole_text_costs_no_more():
    document = Document(TEXT)
    assert cost(document, lambda: document.edit(None, TEXT.replace("negate(v100)", "negate(v99)", 1))) == (1, 1)


def test_an_inferred_shape_travels_only_as_far_as_it_changes_shapes():
    document = Document(TEXT.replace("v101 = f32[2]", "v101 =").replace("v102 = f32[2]", "v102 ="))
    assert cost(document, replacing(document, "v100 = f32[2]", "v100 = f32[3]")) == (1, 4)


def test_what_rules_remember_grows_in_step_with_the_callers_of_one_computation():
    def remembered(callers):
        fusions = "".join(f"  f{n} = f32[2] fusion(v0), kind=kLoop, calls=helper\n" for n in range(callers))
        [region] = Document(TEXT.replace("  ROOT result", f"{fusions}  ROOT result")).regions
        return sum(map(len, region.verifier._dependents._reads.values()))

    assert remembered(200) <= 2 * remembered(100)
