import pytest

from hlo_lsp.document.files import read_text
from hlo_lsp.dumps.folder import Dump, series_of
from hlo_lsp.dumps.history import histories
from hlo_lsp.dumps.scanning import TOP, Address, DumpText
from hlo_lsp.text.dump_names import dump_name
from tests.dump_folders import FUSED, SIMPLIFIED, START, line_of, write_dumps


def history(folder, name):
    dumps, _ = series_of(write_dumps(folder)[0])
    [events] = histories(dumps, [Address(name)], read_text).values()
    return [(event.dump.name.label, event.change) for event in events]


def test_a_fusion_starts_at_the_pass_that_made_it(tmp_path):
    assert history(tmp_path, "fusion") == [("fusion", "created as f32[2,3] fusion(%x)")]


def test_an_instruction_from_start_to_removal(tmp_path):
    assert history(tmp_path, "neg") == [
        ("before_optimizations", "there from the start, as f32[2,3] negate(%same)"),
        ("algsimp", "operand 0 changed from %same to %x"),
        ("fusion", "removed; %neg.1 in %fused has its opcode and metadata"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("f32[2] negate(a)", "f32[2] abs(a)", "opcode changed from negate to abs"),
        ("f32[2] negate(a)", "s32[2] negate(a)", "shape changed from f32[2] to s32[2]"),
        ("f32[2,2]{1,0} copy(a)", "f32[2,2]{0,1} copy(a)", "layout changed from f32[2,2]{1,0} to f32[2,2]{0,1}"),
        ("(s8[], s8[]) copy(a)", "(s8[], u8[]) copy(a)", "shape of element {1} changed from s8[] to u8[]"),
        ("f32[] add(a, b)", "f32[] add(b, a)", "operands changed from (a, b) to (b, a)"),
        ("f32[] abs(t#0)", "f32[] abs(t#1)", "operand 0 changed from t#0 to t#1"),
        ("f32[] abs(a)", "f32[] abs(a),\n    sharding={replicated}", "sharding changed from none to {replicated}"),
    ],
)
def test_changes(old, new, change):
    dumps = [Dump(text, dump_name("module_0000.0000.p.after_a.before_b.txt")) for text in (old, new)]
    [events] = histories(dumps, [Address("v")], lambda text: f"ENTRY e {{\n  v = {text}\n}}\n").values()
    assert [event.change for event in events[1:]] == [change]


def test_only_definitions_count_and_the_computation_settles_which():
    text = DumpText(
        'f {\r\n  a.v = f32[] abs(v), metadata={op_name="v ="}\r\n  v = f32[] abs(a)\r\n}\r\ng {\r\n  ROOT %v = f32[] abs(a)\r\n}'
    )
    assert [(found.computation, found.line) for found in text.definitions("v")] == [("f", 2), ("g", 5)]
    assert text.find(Address("v", "g")).range == ((5, 7), (5, 9))
    assert text.find(Address("v")) is None


@pytest.mark.parametrize(
    ("old", "place", "new", "counterpart"),
    [
        (START, "%sum =", FUSED, "%sum ="),
        (START, "%neg =", FUSED, "%neg.1 ="),
        (START, "%same =", SIMPLIFIED, "%neg ="),
        (START, "ENTRY", FUSED, "ENTRY"),
        (FUSED, "%p =", START, "HloModule"),
    ],
    ids=["same", "cloned", "removed", "header", "no trace"],
)
def test_counterparts(old, place, new, counterpart):
    assert DumpText(new).counterpart(DumpText(old), line_of(old, place)).start.line == line_of(new, counterpart)


def test_an_empty_dump_has_only_its_top():
    assert DumpText("").counterpart(DumpText(""), 99) == TOP
