import re

import pytest

from hlo_lsp.features.hover.dispatch import hover
from hlo_lsp.features.hover.figures import count_figures
from hlo_lsp.features.hover.markup import render
from hlo_lsp.features.links import SourceFiles
from hlo_lsp.ops.catalog import OPCODES
from tests.support.snippets import text_at, with_cursor


def shown(source, files=None, as_markdown=False):
    found = hover(with_cursor(source)[1], files)
    return found and render(found.lines, as_markdown=as_markdown)


def test_an_operand_shows_its_shape_size_users_definition_and_source():
    source = """
        %a = f32[8,16]{1,0} parameter(0), metadata={op_name="jit(f)/x" source_file="f.py" source_line=3}
        b = f32[8,16] add(%$0a, a)
        c = f32[8,16] add(a, b
    """
    assert shown(source).split("\n\n") == [
        "f32[8,16]{1,0}",
        "128 elements · 512 B · 2 users",
        "%a = f32[8,16]{1,0} parameter(0)",
        "An input of the module.",
        "Lives to the end of the program · live at the peak (an estimate)",
        "From jit(f)/x\n- f.py:3",
    ]
    opened, place = with_cursor(source)
    assert text_at(opened, hover(place).range) == "%a"


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ("s32[65536,4]{1,0:T(8,128)}", "262,144 elements · holds 1 MiB, takes 32 MiB with padding"),
        ("s4[9]{0:E(4)}", "9 elements · 5 B"),
        ("s4[8]", "holds 4 B, takes 8 B as stored"),
        ("f32[1000,1000]", "3.81 MiB"),
        ("f32[0]", "0 elements · 0 B"),
        ("f32[<=8]", "up to 8 elements · 32 B"),
        ("f32[?]", "size known only at run time"),
        ("token[]", "holds no data"),
        ("(f32[2], (s8[], s8[]))", "tuple of 2 · 10 B"),
        (f"f32[{','.join(['9000000000'] * 500)}]", "the computation's result"),
    ],
)
def test_sizes(shape, words):
    assert words in shown(f"$0a = {shape} parameter(0)")


def test_a_long_tuple_is_listed_by_index_and_cut_short():
    text = shown(f"$0a = ({', '.join(f'f32[{n}]' for n in range(500))}) parameter(0)")
    assert "- 5: f32[5]{0} · 20 B\n- … and 494 more" in text
    assert "…) parameter(0)" in text
    assert len(text) < 500


def test_an_inferred_shape_is_shown_and_an_unreadable_one_is_admitted():
    assert shown("a = s8[3] parameter(0)\n$0b = negate(a)").startswith("s8[3]")
    assert shown("a = s8[3,,] parameter(0)\nb = negate($0a)").startswith("Unknown shape · 1 user")


@pytest.mark.parametrize("line", ["$0a = f32[99] constant({...})", "a = f32[99] constant({.$0..})"])
def test_an_elided_constant_says_so(line):
    assert "the data was left out of the dump" in shown(line)


def test_without_metadata_the_nearest_operand_that_has_some_is_offered():
    text = shown("""
        far = f32[] parameter(0), metadata={op_name="far away"}
        bare = f32[] copy(far)
        near = f32[] parameter(1), metadata={op_name="nearby"}
        $0sum = f32[] add(bare, near)
    """)
    assert text.endswith("No metadata. The nearest operand that has some is %near:\n\nFrom nearby")


CALLS = """
f {
  p = f32[] parameter(0)
  ROOT n = f32[] negate(p)
}
ENTRY e {
  a = f32[] parameter(0)
  b = f32[] call(a), to_apply=f
  c = f32[] while(b), condition=g, body=f
}
"""


def test_a_parameter_shows_what_its_callers_pass():
    passed = "- %a by %b (call) in %e\n- %b at first and then %n, by %c (while) in %e"
    assert passed in shown(CALLS.replace("(p)", "($0p)"))


def test_a_computation_shows_its_signature_root_and_callers():
    text = shown(CALLS.replace("body=f", "body=$0f"))
    assert text.startswith("%f (f32[]) -> f32[]\n\n2 instructions · 2 callers\n\nROOT n = f32[] negate(p)")
    assert "- %b (call) in %e" in text


def test_every_opcode_shows_its_operands_and_links_to_its_documentation():
    for name, opcode in OPCODES.items():
        text = shown(f"a = f32[] $0{name}(0)", as_markdown=True)
        assert f"{name}({', '.join(opcode.operands)})" in text
        assert text.endswith(f"]({opcode.url})")


CONVOLUTION = """
i = f32[8,3,32,20] parameter(0)
k = f32[5,7,3,16] parameter(1)
c = f32[8,15,8,16] convolution(i, k), window={size=5x7 stride=2x1 pad=0_1x0_0 rhs_dilate=1x2}, dim_labels=bf01_01io->b01f
"""
DOT = """
a = f32[5,2,3] parameter(0)
b = f32[3,2,7] parameter(1)
c = f32[2,5,7] dot(a, b), lhs_batch_dims={1}, lhs_contracting_dims={2}, rhs_batch_dims={1}, rhs_contracting_dims={0}
"""
SHARDED = "a = f32[10,8] parameter(0), sharding=$0"
GROUPS = "a = f32[] all-reduce(x), replica_groups=$0"

EXPLANATIONS = [
    ("a = pred[] compare(x, x), dire$0ction=LT", ["direction: ", "GE", "Required for compare(lhs, rhs)"]),
    ("HloModule m, is_sch$0eduled=true", ["run in the order"]),
    ("a = bf16[4,9]{0,$01} parameter(0)", ["16-bit floating-point", "(column-major)", "first: 0 (size 4), 1 (size 9)"]),
    ("a = s8[2,4,9]{1,2,0:$0T(8,128)(4,1)S(5)} parameter(0)", ["8×128 over dimensions 2 and 1, then 4×1", "host's"]),
    ("a = (s8[], $0u16[3]) parameter(0)", ["u16[3]\n\n3 elements · 6 B"]),
    ("HloModule m, entry_computation_layout={(s8[2]{0})->$0f64[2]{0}}", ["16 B"]),
    (SHARDED + "{devices=[4,2]<=[8]}", ["0 (size 10) is split 4 ways, unevenly", "On each device:\n\nf32[3,4]"]),
    (SHARDED + "{devices=[1,2,4]<=[8] last_tile_dim_replicate}", ["is whole", "copied to 4 devices", "f32[10,4]"]),
    (SHARDED + "{mesh['x'=2,'y'=4], [{}, {'y'}]}", ["split 4 ways along 'y'", "copied to 2 devices", "f32[10,2]"]),
    (SHARDED + "{replicated}", ["every device holds all"]),
    (SHARDED + "{maximal device=3}", ["Device 3 alone"]),
    (SHARDED + "{devices=[2,1]<=[2]}, half=,", ["f32[5,8]"]),
    ("$0a = f32[8] parameter(0), sharding={devices=[2]0,1}", ["On each device: f32[4]"]),
    (
        "a = (f32[8], s8[]) parameter(0), $0sharding={{devices=[2]0,1}, {replicated}}",
        ["{0}: f32[8] split {2} ways, f32[4] on each device", "{1}: s8[] replicated"],
    ),
    (GROUPS + "[2,4]<=[4,2]T(1,0)", ["2 groups of 4:\n- {0,2,4,6}\n- {1,3,5,7}"]),
    (GROUPS + "mesh['x'=2,'y'=3] {'x'}", ["3 groups of 2:\n- {0,3}\n- {1,4}\n- {2,5}"]),
    (GROUPS + "[1000000,1000000]<=[1000000000000]", ["14,15,…}", "999,994 more"]),
    (GROUPS + "{}", ["One group, of all devices"]),
    (
        CONVOLUTION.replace("bf01", "bf$001"),
        [
            "Input f32[8,3,32,20]: dimension 0 (size 8) is batch, 1 (size 3) is features",
            "3 (size 16) is output features",
        ],
    ),
    (
        CONVOLUTION.replace("size", "$0size"),
        ["dimension 2 (size 32): window of 5, stride 2, padding of 0 before and 1 after", "elements spread 2 apart"],
    ),
    (
        DOT.replace("{0}", "{$00}"),
        [
            "lhs f32[5,2,3]: dimension 0 (size 5) is kept, 1 (size 2) is batch, 2 (size 3) is contracted",
            "Result f32[2,5,7]: dimension 0 (size 2) is batch, 1 (size 5) is from lhs 0, 2 (size 7) is from rhs 2",
        ],
    ),
]


@pytest.mark.parametrize(("source", "phrases"), EXPLANATIONS)
def test_layouts_and_attributes_are_explained(source, phrases):
    text = shown(source)
    assert [phrase for phrase in phrases if phrase not in text] == [], text


def test_a_broken_instruction_is_not_explained_wrongly():
    assert "kept" not in shown(DOT.replace("{0}", "{$00}, half=,"))
    assert "dimension 2 (size 32)" in shown(CONVOLUTION.replace("size", "$0size").replace("b01f", "b01f, half=,"))


@pytest.mark.parametrize(
    "source",
    ["a = f32[] negate($0b)", "a = f32[] no$0thing()", "a = f32[] call(), to_apply=$0f", "a = s8[] abs(b) // $0a"],
)
def test_what_is_unknown_has_no_hover(source):
    assert shown(source) is None


@pytest.mark.parametrize(
    "text", ["[x](command:quit)", r"` ![x](a.png) `", r"``\n\n<img src=x>", r"\n```\nhttps://a.invalid"]
)
@pytest.mark.parametrize("cursor", [("a =", "$0a ="), ("metadata", "$0metadata"), ("sharding", "$0sharding")])
def test_crafted_strings_stay_inside_code(text, cursor):
    sharding = f'{{mesh["{text}"=2], [{{"{text}"}}]}}'
    line = f'a = f32[2] parameter(0), sharding={sharding}, metadata={{op_name="{text}" source_file="{text}"}}'
    markdown = shown(line.replace(*cursor), as_markdown=True)
    prose = re.sub(r"(?<!`)(`++)(?:hlo\n.*\n|.*?)(?<!`)\1(?!`)", "", markdown)
    assert text[-5:] in markdown
    assert not re.search(r"[\[<`]|https", prose)


def test_a_file_that_exists_is_linked_however_it_is_named(tmp_path):
    (tmp_path / "a](b) c.py").touch()
    source = '$0a = f32[] parameter(0), metadata={source_file="a](b) c.py" source_line=4}'
    markdown = shown(source, SourceFiles(str(tmp_path / "m.hlo")), as_markdown=True)
    assert markdown.endswith(f"- [`a](b) c.py:4`]({tmp_path.as_uri()}/a%5D%28b%29%20c.py#L4)")


@pytest.mark.parametrize("operand", ["%$0t#92", "%t#9$02", "s8[92] $0%t#92"])
def test_an_element_of_a_tuple_is_shown_and_not_the_tuple(operand):
    elements = ", ".join(f"s8[{size}]" for size in range(100))
    lines = shown(f"%t = ({elements}) parameter(0)\nb = s8[92] negate({operand})").split("\n\n")
    assert lines[:3] == ["s8[92]{0}", "92 elements · 92 B", "Element 92 of %t"]


def test_an_element_of_an_element_and_one_that_does_not_exist():
    above = "t = (s8[], (f32[2], u8[])) parameter(0)\n"
    assert "Element 0 of element 1 of %t" in shown(above + "b = f32[2] negate($0t#1#0)")
    assert "0: s8[]" in shown(above + "b = f32[2] negate($0t#7)")


def test_an_instruction_shows_its_scope_and_phase():
    source = """
        %a = f32[8] parameter(0)
        %$0b = f32[8] negate(%a), metadata={op_name="jit(f)/transpose(jvp(net))/while/body/dense/neg"}
    """
    assert "In the scope net/dense, in the backward pass." in shown(source)


def test_the_scope_in_a_long_module_waits_for_its_count():
    above = "".join(f"c{number} = f32[] constant(0)\n" for number in range(1001))
    _, place = with_cursor(above + 'a$0 = f32[] constant(0), metadata={op_name="jit(f)/encoder/add"}')

    def text():
        return render(hover(place).lines, as_markdown=False)

    assert "jit(f)/encoder/add" in text() and "In the scope" not in text()
    count_figures(place.region.module)
    assert "In the scope encoder" in text()
