import pytest

from hlo_lsp.analysis.extraction.extract import extract
from hlo_lsp.analysis.instruction_lookup import named
from hlo_lsp.document.document import Document
from hlo_lsp.errors import NoAnswer
from tests.support.dump_folders import FUSED
from tests.support.snippets import check, document

CHAIN = """
    a = f32[2] parameter(0)
    b = f32[2] parameter(1)
    c = f32[2] negate(b), sharding={replicated}
    d = f32[2] abs(a)
    e = f32[2] add(c, c), control-predecessors={d, c}
    ROOT f = f32[2] add(e, d)
"""


def extracted(source, name, depth=0, path="", **settings):
    extraction = extract(*named(document(source, path, **settings), name), depth)
    assert extraction.is_faithful
    return extraction.text


def body(text):
    check(text)
    return [line.strip() for line in text[text.index("ENTRY") :].splitlines()[1:-1]]


def codes(text):
    return [diagnostic.code for diagnostic in Document(text).diagnostics()]


def test_operands_become_parameters_and_keep_their_sharding():
    assert body(extracted(CHAIN, "e")) == [
        "%c = f32[2]{0} parameter(0), sharding={replicated}",
        "ROOT e = f32[2] add(c, c)",
    ]


def test_depth_keeps_levels_and_the_predecessors_among_them():
    assert body(extracted(CHAIN, "e", depth=1))[0] == "%b = f32[2]{0} parameter(0)"
    assert body(extracted(CHAIN, "e", depth=9)) == [
        "b = f32[2] parameter(0)",
        "c = f32[2] negate(b), sharding={replicated}",
        "ROOT e = f32[2] add(c, c), control-predecessors={c}",
    ]


def test_callees_come_along_with_their_python_lines():
    text = extracted(FUSED, "fusion")
    check(text)
    assert 'negate(%p), metadata={op_name="jit(f)/neg" source_file="model.py" source_line=7}' in text
    assert "%sum" not in text


@pytest.mark.parametrize("name", ["start", "done"])
def test_an_asynchronous_pair_stays_together(name):
    source = """
        a = f32[2] parameter(0)
        start = (f32[2], f32[2], u32[]) copy-start(a)
        done = f32[2] copy-done(start)
        ROOT b = f32[2] negate(done)
    """
    assert body(extracted(source, name))[1:] == [
        "start = (f32[2], f32[2], u32[]) copy-start(a)",
        "ROOT done = f32[2] copy-done(start)",
    ]


def test_tuple_elements_and_nested_instructions_stay_in_place():
    source = "t = (f32[], f32[]) parameter(0)\nu = f32[] add(t#0, f32[] negate(t#1))\nv = f32[] abs(u)"
    assert body(extracted(source, "u")) == [
        "%t = (f32[], f32[]) parameter(0)",
        "ROOT u = f32[] add(t#0, f32[] negate(t#1))",
    ]


def test_the_device_counts_stay_and_so_does_the_error_that_depends_on_them():
    source = """
        HloModule m, replica_count=4, entry_computation_layout={(f32[2])->f32[4]}
        ENTRY main {
          a = f32[2] parameter(0)
          ROOT all = f32[4] all-gather(a), dimensions={0}, replica_groups={{0,1}}
        }
    """
    text = extracted(source, "all")
    assert text.startswith("HloModule m, replica_count=4\n")
    assert codes(text) == [diagnostic.code for diagnostic in document(source).diagnostics()] != []


def test_the_options_in_force_are_written_down():
    source = "a = f32[2,2]{1,0} parameter(0)\nb = (f32[2,2]{0,1}) tuple(a)"
    text = extracted(source, "b", path="module_0000.m.cpu_after_optimizations.txt")
    assert "// hlo-lsp: target=cpu layout-sensitive\n" in text
    assert len(codes(text)) == 1


def test_an_undefined_operand_stays_undefined_and_a_neighbours_fault_stays_behind():
    source = "a = f32[2] parameter(0), sharding={devices=[2,2]<=[4]}\nb = f32[2] add(a, nothing)"
    assert codes(extracted(source, "b")) == [document(source).diagnostics()[1].code]


def test_an_error_that_needs_the_surroundings_gets_them():
    source = """
        fused {
          p = f32[] parameter(0)
          dead = f32[] abs(p)
          ROOT q = f32[] negate(p)
        }
        ENTRY main {
          a = f32[] parameter(0)
          f = f32[] fusion(a), kind=kLoop, calls=fused
          ROOT unrelated = f32[] abs(f)
        }
    """
    text = extracted(source, "dead")
    assert codes(text) == [diagnostic.code for diagnostic in document(source).diagnostics()] != []
    assert "unrelated" not in text


def test_an_excerpt_gives_the_shapes_of_its_operands():
    text = extract(*named(Document("%b = f32[2] negate(f32[2] %a)"), "b")).text
    assert body(text) == ["%a = f32[2]{0} parameter(0)", "ROOT %b = f32[2] negate(f32[2] %a)"]


TWINS = "f {\n  x = f32[] parameter(0)\n}\nENTRY g {\n  x = s32[] parameter(0)\n  total = s32[] abs(x)\n}"


@pytest.mark.parametrize("name", ["g/x", "%g/%x", ":5"])
def test_ways_to_name_one_of_several(name):
    assert body(extracted(TWINS, name)) == ["ROOT x = s32[] parameter(0)"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("x", "f/x (:2) or g/x (:5)"),
        ("totl", "did you mean total?"),
        ("f/total", "did you mean g/total?"),
        ("zzz", "total and x"),
        ("f", "its root is f/x"),
        (":1", "no instruction on line 1"),
        (":99", "no instruction on line 99"),
    ],
)
def test_other_names_get_the_candidates(name, words):
    with pytest.raises(NoAnswer) as refusal:
        named(document(TWINS), name)
    assert words in str(refusal.value)
