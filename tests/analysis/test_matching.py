import difflib
import random
import re

import pytest

import hlo_lsp
from hlo_lsp.analysis.matching.alignment import side_by_side
from hlo_lsp.analysis.matching.changes import Difference
from hlo_lsp.analysis.matching.matching import Matching
from hlo_lsp.analysis.matching.network import Network
from hlo_lsp.analysis.matching.signature import signature_changes
from tests.support import generated
from tests.support.dump_folders import FUSED, SIMPLIFIED
from tests.support.snapshots import VARIED
from tests.support.snippets import module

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


def difference(old, new):
    return Difference.between(*(hlo_lsp.parse(module(text)).graph for text in (old, new)))


def described(old, new):
    return [str(change) for change in difference(old, new).changes]


TOPK = "a = f32[8] parameter(0)\nb = (f32[2], s32[2]) topk(a), k=2"
SORT = "a = f32[8] parameter(0)\nb = f32[8] sort(a), dimensions={0}, to_apply=less"
CALL = 'a = f32[] custom-call(), custom_call_target="t"'


@pytest.mark.parametrize(
    ("text", "name", "default", "other"),
    [
        (TOPK, "is_stable", "true", "false"),
        (TOPK, "largest", "true", "false"),
        (SORT, "is_stable", "false", "true"),
        (CALL, "api_version", "API_VERSION_ORIGINAL", "API_VERSION_TYPED_FFI"),
        (CALL, "padding_type", "PADDING_INVALID", "PADDING_SAME"),
        (CALL, "feature_group_count", "1", "2"),
        ("a = f32[] parameter(0)\nb = f32[] sine(a)", "result_accuracy", "{mode=default}", "{mode=highest}"),
    ],
)
def test_an_attribute_that_is_left_out_has_the_default_of_its_opcode(text, name, default, other):
    assert described(text, f"{text}, {name}={default}") == []
    assert described(text, f"{text}, {name}={other}") == [f"{name} changed from none to {other}"]


@pytest.mark.parametrize("attribute", ["operand_layout_constraints={}", "from_a_newer_xla=false", 'backend_config="0"'])
def test_an_empty_value_need_not_be_the_default(attribute):
    assert len(described(CALL, f"{CALL}, {attribute}")) == 1


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("backend_config", '"0"', '"false"'),
        ("backend_config", '"null"', '"[]"'),
        ("backend_config", '"1"', '" 1"'),
        ("backend_config", '"a"', r'"\"a\""'),
        ("backend_config", r'"\377"', r'"\376"'),
        ("frontend_attributes", r'{a="\377"}', r'{a="\376"}'),
        ("window", "{size=1 newer=1}", "{size=1 newer=2}"),
    ],
)
def test_values_that_only_look_alike(name, old, new):
    assert described(f"{CALL}, {name}={old}", f"{CALL}, {name}={new}") == [f"{name} changed from {old} to {new}"]


def test_bytes_in_a_file_that_are_not_utf8(tmp_path):
    def read(config):
        (tmp_path / "m.hlo").write_bytes(module(f'{CALL}, backend_config="@"').encode().replace(b"@", config))
        return hlo_lsp.read(tmp_path / "m.hlo").graph

    [change] = Difference.between(read(b"\xff"), read(b"\xfe")).changes
    assert str(change) == r'backend_config changed from "\xff" to "\xfe"'
    assert Difference.between(read(b"\xff"), read(rb"\377")).changes == []


def test_a_json_backend_config_is_compared_by_key():
    old = CALL + ', backend_config={"queue":"0","conv":{"scale":1,"algo":"3","knobs":[1,2]},"gone":true}'
    new = CALL + ', backend_config={"conv":{"scale":1,"algo":"7","knobs":[1,2],"more":{}},"queue":"0"}'
    assert list(map(str, difference(old, new).changes[0].aspects)) == [
        'backend_config conv.algo changed from "3" to "7"',
        "backend_config gone changed from true to none",
        "backend_config conv.more changed from none to {}",
    ]


def test_shared_callees_that_differ_only_in_a_long_constant():
    def body(name, value):
        return f"{name} {{\n c = s32[600] constant({{{', '.join(value * 600)}}})\n}}\n"

    calls = "".join(
        f" {name} = s32[600] call(), to_apply={callee}\n" for name, callee in zip("abcde", "ffgg@", strict=True)
    )
    text = f"HloModule m\n{body('f', '1')}{body('g', '2')}ENTRY main {{\n{calls}}}"
    assert described(text.replace("@", "f"), text.replace("@", "g"))


@pytest.mark.parametrize(("old", "new", "elided"), [("...", "...", 1), ("1, 2", "...", 1), ("1, 2", "1, 2 /*...*/", 0)])
def test_an_elided_constant_is_not_compared(old, new, elided):
    found = difference(*(f"c = f32[2] constant({{{values}}})" for values in (old, new)))
    assert (found.changes, found.elided_constants) == ([], elided)


@pytest.mark.parametrize(
    ("order", "is_scheduled", "is_reordered"),
    [("abxyr", "true", False), ("baxyr", "true", False), ("abyxr", "true", True), ("abyxr", "false", False)],
)
def test_order_counts_only_in_a_schedule(order, is_scheduled, is_reordered):
    made = {"a": "parameter(0)", "b": "parameter(1)", "x": "sine(a)", "y": "abs(b)", "r": "add(x, y)"}
    bodies = ("".join(f" {name} = f32[] {made[name]}\n" for name in names) for names in (made, order))
    found = difference(*(f"HloModule m, is_scheduled={is_scheduled}\nENTRY e {{\n{body}}}" for body in bodies))
    assert (found.changes, found.is_reordered) == ([], is_reordered)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("{devices=[2]<=[2]}", "{devices=[2]0,1}", []),
        ("{devices=[2]<=[2]}", "{replicated}", ["sharding changed from {devices=[2]<=[2]} to {replicated}"]),
    ],
)
def test_a_sharding_is_part_of_the_signature(old, new, expected):
    for text, subject in [
        ("a = f32[2] parameter(0), sharding=@\nb = f32[2] abs(a)", "parameter 0 (%a)"),
        ("a = f32[2] parameter(0)\nb = f32[2] abs(a), sharding=@", "the result"),
    ]:
        found = signature_changes(difference(text.replace("@", old), text.replace("@", new)))
        assert found == [f"{subject}: {each}" for each in expected]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            "sharding={mesh['data'=2,'model'=2], [{'data'}, {}]}",
            "sharding={mesh['data'=2,'model'=2], [{}, {'model', 'data'}]}",
        ),
        (
            r'''sharding={devices=[2,1,2]<=[4] last_tile_dim_replicate}, frontend_attributes={xla.sdy.sharding="#sdy.sharding<@mesh, [{\"data\"}, {}]>"}''',
            r'''sharding={devices=[1,4]<=[2,2]T(1,0)}, frontend_attributes={xla.sdy.sharding="#sdy.sharding<@mesh, [{}, {\"model\", \"data\"}]>"}''',
        ),
    ],
)  # fmt: skip
def test_a_sharding_is_a_spec_from_the_module_before_optimizations(first, second):
    earlier = (hlo_lsp.parse(module(f"w = f32[8,8] parameter(0), {each}")).graph for each in (first, second))
    optimized = difference(module("w = f32[4,8] parameter(0)"), module("w = f32[8,2] parameter(0)"))
    assert signature_changes(optimized, *earlier)[:2] == [
        "parameter 0 (%w): shape changed from f32[4,8] to f32[8,2]",
        "parameter 0 (%w): sharding changed from P('data') to P(None, ('model', 'data'))",
    ]


def test_a_fingerprint_is_no_change():
    text = 'HloModule m, frontend_attributes={fingerprint_before_lhs="1"}\nENTRY e {\n a = f32[] parameter(0)\n}'
    assert described(text, text.replace('"1"', '"2"')) == []
    assert described(text, text.replace('"1"', '"2",mode="x"')) == ['frontend_attributes changed from {} to {mode="x"}']


TWINS = """HloModule m
ENTRY e {
  p = f32[4] parameter(0)
  one = f32[] constant(1)
  first = f32[4] broadcast(one), dimensions={}
  second = f32[4] broadcast(one), dimensions={}
  a = f32[4] add(p, first)
  b = f32[4] multiply(a, second)
  c = f32[4] divide(b, second)
  d = f32[4] subtract(c, second)
  e = f32[4] abs(d)
  f = f32[4] sine(e)
}"""


def test_after_a_pass_a_twin_that_was_removed_does_not_get_the_survivors_name():
    merged = re.sub(r"  second = .*\n", "", TWINS).replace("second", "first")
    found = difference(TWINS, merged).changes
    assert [(each.node.name, each.kind) for each in found] == [
        *((name, "changed") for name in "bcd"),
        ("second", "removed"),
    ]
    assert ".old" not in sides(TWINS, merged)[0]


@pytest.mark.parametrize("shares_weights", [False, True])
def test_names_that_a_new_layer_shifts_by_one_layer_do_not_count(shares_weights):
    def stack(layers):
        """JAX starts its numbers at the count of the layers."""
        weights = [f"w{n}" for n in range(1 if shares_weights else layers)]
        lines, last = [f"{name} = f32[4] parameter({n})" for n, name in enumerate([*weights, "x"])], "x"
        for layer, n in enumerate(range(layers, 2 * layers)):
            lines += [
                f"m.{n} = f32[4] multiply({last}, {weights[layer % len(weights)]})",
                f"s.{n} = f32[4] sine(m.{n})",
            ]
            lines += [f"c.{n} = f32[4] cosine(s.{n})", f"{(last := f't.{n}')} = f32[4] tanh(c.{n})"]
        return module("\n".join(lines))

    pairs = difference(stack(8), stack(9)).matching.pairs.vertices
    assert next(new for old, new in pairs.items() if old.instruction.name == "s.8").instruction.name == "s.9"


def test_parameters_and_results_in_the_signature():
    old = "a = f32[2] parameter(0)\nt = (f32[2]) tuple(a)"
    new = 'a = f32[3] parameter(0)\nb = s32[] parameter(1), metadata={op_name="step"}\nt = (f32[3]) tuple(a)'
    assert signature_changes(difference(old, new)) == [
        "parameter 0 (%a): shape changed from f32[2] to f32[3]",
        "parameter 1 (step) was added, as s32[]",
        "result 0: shape changed from f32[2] to f32[3]",
    ]
    assert "parameter 1 (step) was removed" in signature_changes(difference(new, old))


def test_the_shape_of_an_undefined_operand():
    old = "b = f32[] reduce(f32[2] a, f32[] z), dimensions={0}, to_apply=sum"
    assert described(old, old.replace("[2]", "[3]")) == ["shape of operand 0 changed from f32[2] to f32[3]"]


def fused(name, *opcodes):
    steps = "".join(f" v{n + 1} = f32[4] {opcode}(v{n})\n" for n, opcode in enumerate(opcodes))
    return f"{name} {{\n v0 = f32[4] parameter(0)\n{steps}}}\n"


def with_fusions(bodies, *callees):
    calls = "".join(f" r{n} = f32[4] fusion(p), kind=kLoop, calls={name}\n" for n, name in enumerate(callees))
    results = ", ".join(f"r{n}" for n in range(len(callees)))
    return f"HloModule m\n{bodies}ENTRY e {{\n p = f32[4] parameter(0)\n{calls} t = tuple({results})\n}}"


def test_clones_in_renamed_fusions_stay_in_their_own():
    """Going by their users, the two tanh would be paired crosswise."""
    old = with_fusions(fused("f", "tanh", "abs") + fused("g", "tanh", "abs", "abs", "sine"), "f", "g")
    new = with_fusions(fused("g", "tanh", "cosine") + fused("f", "tanh", "abs", "sine", "sine"), "g", "f")
    assert [name for name, _ in changes(old, new)] == ["v2", "v3", "v2"]


def test_a_fusion_in_other_surroundings_is_known_by_its_contents():
    def body(name, last):
        steps = "i = f32[4] iota(), iota_dimension=0\n n = f32[4] negate(i)\n t = f32[4] tanh(n)"
        return f"HloModule m\n{name} {{\n {steps}\n {last}\n}}\n"

    old = (
        body("f", "s = f32[4] sine(t)")
        + "ENTRY e {\n r = f32[4] fusion(), kind=kLoop, calls=f\n z = f32[] constant(0)\n}"
    )
    new = body("g", "p = f32[4] parameter(0)\n s = f32[4] add(t, p)")
    new += "ENTRY e {\n a = f32[4] parameter(0)\n q = f32[4] fusion(a), kind=kInput, calls=g\n}"
    assert "kind changed from kLoop to kInput" in dict(changes(old, new))["q"]


def test_an_instruction_that_leaves_its_fusion_has_moved():
    old = with_fusions(fused("f", "negate", "abs", "tanh"), "f")
    new = with_fusions(fused("f", "abs", "tanh"), "f").replace(" r0 = ", " n = f32[4] negate(p)\n r0 = ")
    assert "moved from %f to %e" in described(old, new.replace("fusion(p)", "fusion(n)"))


def test_a_removed_instruction_moves_no_other_line():
    def entry(*lines):
        return "HloModule m\nENTRY e {\n" + "\n".join(["x = f32[] parameter(0)", *lines, "ROOT r = f32[] add(a, d)\n}"])

    a, b, c, d = "a = f32[] sine(x)", "b = f32[] tanh(x)", "c = f32[] abs(b)", "d = f32[] log(c)"
    e = "e = f32[] cosine(x)"
    old, new = sides(entry(b, c, d, "dead = f32[] negate(d)", a, e), entry(a, e, b, c, d))
    assert [line for line in old.split("\n") if "%dead" not in line] == new.split("\n")
