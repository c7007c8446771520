import difflib
import random
import re

import pytest

import hlo_lsp
from hlo_lsp.analysis.matching.alignment import side_by_side
from hlo_lsp.analysis.matching.matching import Matching
from hlo_lsp.analysis.matching.network import Network
from tests import generated
from tests.dump_folders import FUSED, SIMPLIFIED
from tests.snapshots import VARIED
from tests.snippets import module

MODEL = generated.model(0.1)


def changes(old, new):
    found = hlo_lsp.diff(hlo_lsp.parse(module(old)), hlo_lsp.parse(module(new))).changes
    return [((change.new or change.old).name, change.change) for change in found]


def renamed(text, chance):
    names = sorted(set(re.findall(r"%[\w.\-]+", text)))
    others = dict(zip(names, chance.sample(names, len(names)), strict=True))
    return re.sub(r"%[\w.\-]+", lambda found: others[found[0]], re.sub(r", metadata=\{[^}]*\}", "", text))


def sides(old, new):
    return side_by_side(Matching(*(Network(hlo_lsp.parse(text).graph) for text in (old, new))))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a = f32[] constant(1)", '%b = f32[] constant(1.0), metadata={op_name="b"}'),
        ("a = f32[2] constant({1, 2})\nb = f32[2] negate(a)", "a = f32[2]{0} constant({1,2}) b = negate(f32[2] a)"),
        ("a = f32[] parameter(0)\nb = f32[] parameter(1)\nc = f32[] add(a, b)", "y = f32[] parameter(1)\nx = f32[] parameter(0)\nz = f32[] add(x, y)"),
        ('a = f32[] custom-call(), custom_call_target="t", backend_config={"a":1,"b":2}', 'a = f32[] custom-call(), backend_config="{\\"b\\": 2, \\"a\\": 1}", custom_call_target="t"'),
        ("a = f32[] parameter(0)\nb = f32[] all-gather(a), replica_groups={{0,1},{2,3}}", "a = f32[] parameter(0)\nb = f32[] all-gather(a), replica_groups=[2,2]<=[4]"),
        ("t = (f32[]) parameter(0)\nb = f32[] abs(t#0)", "t = (f32[]) parameter(0)\ne = f32[] get-tuple-element(t), index=0\nb = f32[] abs(e)"),
        (VARIED, VARIED),
    ],
)  # fmt: skip
def test_names_order_metadata_and_spelling_make_no_difference(old, new):
    assert changes(old, new) == []


@pytest.mark.parametrize("seed", range(6))
def test_planted_edits_are_found_under_other_names_and_nothing_else(seed):
    chance = random.Random(seed)
    lines = renamed(MODEL, chance).split("\n")
    planted = sorted(chance.sample([n for n, line in enumerate(lines) if " multiply(" in line], 3))
    for number in planted:
        lines[number] = lines[number].replace(" multiply(", " maximum(")
    found = hlo_lsp.diff(hlo_lsp.parse(MODEL), hlo_lsp.parse("\n".join(lines))).changes
    assert [(change.kind, change.new.line - 1) for change in found] == [("changed", line) for line in planted]
    old, new = sides(MODEL, "\n".join(lines))
    assert sum(line[0] == "+" for line in difflib.ndiff(old.split("\n"), new.split("\n"))) == 3


def test_a_change_is_reported_where_it_is_and_not_on_callers():
    assert changes(FUSED, FUSED.replace("negate(", "abs(")) == [("neg.1", "opcode changed from negate to abs")]


def test_an_instruction_that_is_put_into_a_chain_of_its_like():
    chain = "a = f32[] parameter(0)\nb = f32[] negate(a)\n@c = f32[] abs(b)\nd = f32[] negate(c)"
    longer = chain.replace("@c = f32[] abs(b)", "s = f32[] sine(b)\nc = f32[] abs(s)")
    assert changes(chain.replace("@", ""), longer) == [
        ("s", "added f32[] sine(%b)"),
        ("c", "operand 0 changed from %b to %s"),
    ]


def test_an_instruction_is_followed_past_a_reshape():
    old = "a = f32[2,2] parameter(0)\nr = f32[4] reshape(a)\nt = f32[4] tanh(r)\nz = f32[4] add(t, t)"
    new = "a = f32[2,2] parameter(0)\nu = f32[2,2] tanh(a)\nq = f32[4] reshape(u)\nz = f32[4] add(q, q)"
    assert "shape changed from f32[4] to f32[2,2]" in dict(changes(old, new))["u"]


def test_invalid_modules_are_compared_too():
    old = "a = f32[] parameter(0)\nb = f32[ negate(a)\nc = f32[] add(a, nowhere)"
    assert changes(old, old) == []
    assert [name for name, _ in changes(old, old.replace("nowhere", "elsewhere"))] == ["c"]


def test_a_deep_chain_of_calls_needs_no_recursion():
    bodies = "".join(
        f"f{n} {{\n p = f32[] parameter(0)\n c = f32[] call(p), to_apply=f{n - 1}\n}}\n" for n in range(1, 1500)
    )
    text = "HloModule m\nf0 {\n p = f32[] parameter(0)\n c = f32[] abs(p)\n}\n" + bodies
    assert changes(text, text.replace("abs(", "negate(")) == [("c", "opcode changed from abs to negate")]


@pytest.mark.parametrize(("old", "new"), [(SIMPLIFIED, FUSED), (VARIED, VARIED.replace("tanh", "sine"))])
def test_each_side_is_still_the_module_that_it_was(old, new):
    for text, printed in zip((old, new), sides(old, new), strict=True):
        assert "metadata" not in printed and hlo_lsp.parse(printed).errors == []
        assert changes(text, printed) == []
