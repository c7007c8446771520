import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.features.fixes.quick_fixes import quick_fixes
from hlo_lsp.text.positions import Position, Range
from tests.support.changes import ADD, apply, check_fix, fixed, offered
from tests.support.paths import EXAMPLES
from tests.support.snippets import module, text_at

SUBTRACT = (EXAMPLES / "subtract.hlo").read_text()


@pytest.mark.parametrize(
    ("source", "title"),
    [
        ("a = f32[2] parameter(0)\nb = «f32[3]»f32[2]» negate(a)", "Change the shape to f32[2]"),
        ("a = f32[2,3]{1,0} parameter(0)\nb = «s32[2,3]{0,1}»f32[2,3]{0,1}» negate(a)", "Change the shape to f32[2,3]{0,1}"),
        ("a = f32[2]{0} parameter(0)\nb = «f32[]»f32[2]{0}» negate(a)", "Change the shape to f32[2]{0}"),
        ("a = f32[2] parameter(0)\nb = «(f32[2])»(f32[2], f32[2])» tuple(a, a)", "Change the shape to (f32[2], f32[2])"),
        ("a = f32[2] parameter(0)\nb = (f32[2],/*1*/«s8[]»f32[2]») tuple(a, a)", "Change the shape to (f32[2],/*1*/f32[2])"),
        ("a = f32[2] parameter(0)\nb = f32[2] negate(«f32[3]»f32[2]» a)", "Change the operand's written shape to f32[2]"),
        ("ENTRY e () -> «s32[]»f32[2]» {\n  a = f32[2]{0} iota(), iota_dimension=0\n}", "Change the signature's result to f32[2]"),
        ("ENTRY e (a: «s32[]»f32[]») -> f32[] {\n  a = f32[] parameter(0)\n}", "Change the signature's parameter 0 to f32[]"),
        ("ENTRY e («»a: f32[2]») -> f32[2] {\n  %a = f32[2]{0} parameter(0)\n}", "Update the signature's parameters"),
        (
            "HloModule m, entry_computation_layout={(f32[2,2]{0,1})->«f32[3]{0}»f32[4]{0}»}\n"
            "ENTRY e {\n  a = f32[2,2] parameter(0)\n  ROOT b = f32[4] reshape(a)\n}",
            "Update entry_computation_layout",
        ),
    ],
)  # fmt: skip
def test_shapes(source, title):
    check_fix(source, title)


def test_a_layout_that_matters_is_written():
    source = "a = (f32[2,3]{0,1}) parameter(0)\nb = «f32[2,3]»f32[2,3]{0,1}» get-tuple-element(a), index=0"
    check_fix(source, "Change the shape to f32[2,3]{0,1}", layout_sensitive=True)


@pytest.mark.parametrize(
    ("source", "title"),
    [
        ("a = s64[] parameter(0)\nb = s32[] parameter(1)\n\t«»a.s32 = s32[] convert(a)\n\t»ROOT c = s32[] add(«a»a.s32», b)", "Convert %a to s32[]"),
        (
            "%a = f32[2]{0} parameter(0)\n%a.bf16 = bf16[2]{0} parameter(1)\n«»%a.bf16.1 = bf16[2]{0} convert(f32[2]{0} %a)\n»"
            "%c = bf16[2]{0} add(«f32[2]{0} %a»bf16[2]{0} %a.bf16.1», bf16[2]{0} %a.bf16)",
            "Convert %a to bf16[2]",
        ),
        ("a = s64[] parameter(0)\nb = s64[] add(a, «s32[] constant(1)»s64[] convert(s32[] constant(1))»)", "Convert the nested constant to s64[]"),
        ("ENTRY e { a = s64[] parameter(0) b = s8[] parameter(1) «»b.s64 = s64[] convert(b) »c = s64[] add(a, «b»b.s64») }", "Convert %b to s64[]"),
    ],
)  # fmt: skip
def test_conversions(source, title):
    check_fix(source, title)


def test_the_conversion_that_suits_the_result_comes_first():
    fixes = offered(Document(SUBTRACT))
    assert [(title, fix.is_preferred) for title, fix in fixes.items()] == [
        ("Convert %Arg to s32[]", True),
        ("Convert %constant to s64[]", False),
        ("Disable operand-type-mismatch in this file", False),
    ]


def test_the_other_conversion_leads_to_a_valid_module_too():
    opened = Document(SUBTRACT)
    for title in ("Convert %constant to s64[]", "Change the shape to s64[]", "Change the signature's result to s64[]"):
        whole = Range(Position(0, 0), Position(len(opened.lines), 0))
        apply(opened, next(fix for fix in quick_fixes(opened, whole) if fix.title == title))
    assert opened.diagnostics() == []


@pytest.mark.parametrize(
    ("source", "title"),
    [
        ("first = f32[] parameter(0)\nb = f32[] negate(«%frist»%first»)", "Change %frist to %first"),
        (ADD + "ENTRY e {\n  a = f32[] parameter(0)\n  b = f32[] call(a, a), to_apply=«addd»add»\n}", "Change addd to add"),
        ("a = f32[] parameter(0)\nb = f32[] «negat»negate»(a)", "Change negat to negate"),
        ("a = f32[] «paramter»parameter»(0)", "Change paramter to parameter"),
        ("a = f32[] parameter(«1»0»)", "Change 1 to 0"),
        ("a = («F32»f32»[2], s8[2]) parameter(0)", "Change F32 to f32"),
        ("a = f32[2] iota(), «iota_dimensions»iota_dimension»=0", "Change iota_dimensions to iota_dimension"),
        ("a = f32[] parameter(0)\nb = pred[] compare(a, a), direction=«lt»LT»", "Change lt to LT"),
        ("a = f32[] parameter(0)«, index=0»», sharding={replicated}", "Remove index"),
        ("a = f32[] parameter(0)\nb = pred[] «less-than»compare»(a, a)«», direction=LT»", "Write this as compare with direction=LT"),
        ("a = pred[] parameter(0)\nb = pred[] «logical-not»not»(a)", "Write this as not"),
        ("a = s32[2]{0} constant(«s32[2] »»{7, 8})", "Remove the shape from the literal"),
        ("a = (s32[1], s8[]) constant(«(s32[1], s8[]) »»(«s32[1] »»{7}, 1))", "Remove the shape from the literal"),
    ],
)  # fmt: skip
def test_spellings(source, title):
    check_fix(source, title)


@pytest.mark.parametrize(
    ("source", "title"),
    [
        ("a = f32[] parameter(0)\nb = pred[] compare(a, a)«», direction=GE» // why", "Add direction=GE"),
        ("a = (s8[], f32[2]) parameter(0)\nb = f32[2] get-tuple-element(a)«», index=1»", "Add index=1"),
        ("a = f32[2,3,4] parameter(0)\nb = f32[4,2,3] transpose(a)«», dimensions={2,0,1}»", "Add dimensions={2,0,1}"),
        ("a = f32[9] parameter(0)\nb = f32[4] slice(a)«», slice={[0:4]}»", "Add slice={[0:4]}"),
        (
            ADD + "other {\n  x = s8[] parameter(0)\n}\nENTRY e {\n  a = f32[2] parameter(0)\n  z = f32[] constant(0)\n"
            "  b = f32[] reduce(a, z)«», to_apply=add», dimensions={0}\n}",
            "Add to_apply=add",
        ),
    ],
)  # fmt: skip
def test_missing_attributes(source, title):
    check_fix(source, title)


def test_a_spelling_that_would_not_parse_is_not_offered():
    opened = Document(module("a = f32[] parameter(0), shardin=3"))
    assert list(offered(opened)) == ["Remove shardin", "Disable unknown-attribute in this file"]


def test_a_syntax_error_cannot_be_disabled():
    assert offered(Document(module("a = f32[ parameter(0)"))) == {}


def test_only_the_asked_lines_get_fixes():
    opened = Document(module("a = f32[] parameter(0)\nb = s8[] negate(a)\n\nc = s8[] negate(a)"))
    assert quick_fixes(opened, Range(Position(3, 0), Position(3, 0))) == []
    (edit,) = quick_fixes(opened, Range(Position(4, 0), Position(4, 0)))[0].edits
    assert (edit.range.start.line, text_at(opened, edit.range)) == (4, "s8[]")


MIXED = "ENTRY e {\n  a = f32[] parameter(0)\n  b = bf16[] parameter(1)\n  c = f32[] add(a, b)\n}"


def test_options_go_in_a_comment_at_the_top():
    check_fix("«»// hlo-lsp: allow-mixed-precision\n»" + MIXED, "Allow mixed precision in this file")
    check_fix("// hlo-lsp: target=cpu«» disable=mixed-precision»\n" + MIXED, "Disable mixed-precision in this file")


def test_line_ends_are_kept():
    fixes = offered(Document(MIXED.replace("\n", "\r\n")))
    assert fixes["Convert %b to f32[]"].edits[0].text == "b.f32 = f32[] convert(b)\r\n  "
    assert fixes["Allow mixed precision in this file"].edits[0].text.endswith("\r\n")


PREFIX = "I0302 09:15:01.100200    4242 my_pass.cc:51] "
HOSTS = {
    "run.log": "".join(f"{PREFIX}{line}\n" for line in f"HloModule m\n\n{MIXED}".split("\n")),
    "pass.cc": f'const char* hlo = R"(HloModule m\n{MIXED})";\n',
    "test_pass.py": f'hlo = """\nHloModule m\n{MIXED}\n"""\n',
    "report.md": f"It fails:\n\n```\n{MIXED}\n```\n",
}


@pytest.mark.parametrize("path", HOSTS)
@pytest.mark.parametrize("title", ["Convert %b to f32[]", "Allow mixed precision in this module"])
def test_new_lines_stay_inside_the_region(path, title):
    before, after = HOSTS[path].splitlines(), fixed(HOSTS[path], title, path).splitlines()
    assert (len(after), after[0], after[-1]) == (len(before) + 1, before[0], before[-1])
    assert all(line.startswith(PREFIX) for line in after) == (path == "run.log")


@pytest.mark.parametrize(
    ("left", "right", "result", "given", "added"),
    [
        ("2,3", "3,4", "2,4", "", "lhs_contracting_dims={1}, rhs_contracting_dims={0}"),
        ("3,3", "3,3", "3,3", "", "lhs_contracting_dims={1}, rhs_contracting_dims={0}"),
        ("3,2", "4,3", "2,4", "", "lhs_contracting_dims={0}, rhs_contracting_dims={1}"),
        ("5", "5", "", "", "lhs_contracting_dims={0}, rhs_contracting_dims={0}"),
        ("2,3", "3,4", "2,4", ", lhs_contracting_dims={1}", "rhs_contracting_dims={0}"),
        ("2,3", "3,4", "2,4", ", lhs_contracting_dims={}", "lhs_contracting_dims={1}, rhs_contracting_dims={0}"),
        ("8,2,3", "8,3,4", "8,2,4", "", "lhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_batch_dims={0}, rhs_contracting_dims={1}"),
    ],
)  # fmt: skip
def test_a_dot_is_offered_the_dimensions_that_give_its_shape(left, right, result, given, added):
    text = module(f"a = f32[{left}] parameter(0)\nb = f32[{right}] parameter(1)\nc = f32[{result}] dot(a, b){given}")
    titles = list(offered(Document(text)))
    assert titles[0] == f"Add {added}" and not any(title.startswith("Change the shape") for title in titles)
    fixed(text, titles[0])


def test_an_outer_product_that_is_meant_keeps_its_fix():
    source = "a = f32[2] parameter(0)\nb = f32[3] parameter(1)\nc = «f32[2,4]»f32[2,3]» dot(a, b)"
    check_fix(source, "Change the shape to f32[2,3]")


@pytest.mark.parametrize(
    "use",
    [
        "f32[2,3] add(a, s)",
        "f32[2,3] multiply(s, a)",
        "pred[2,3] compare(a, s), direction=LT",
        "f32[2,3] select(p, a, s)",
    ],
)
def test_a_scalar_operand_is_offered_a_broadcast(use):
    text = module(f"a = f32[2,3] parameter(0)\ns = f32[] parameter(1)\np = pred[2,3] parameter(2)\nb = {use}")
    assert "s.broadcast = f32[2,3] broadcast(s), dimensions={}" in fixed(text, "Broadcast %s to f32[2,3]")


def test_a_nested_scalar_is_broadcast_in_place():
    source = "a = f32[2] parameter(0)\nb = f32[2] add(a, f32[] constant(1))"
    [title] = [title for title in offered(Document(module(source))) if title.startswith("Broadcast")]
    assert "add(a, f32[2] broadcast(f32[] constant(1)))" in fixed(module(source), title)


@pytest.mark.parametrize(
    ("source", "title"),
    [
        (
            "x = f32[2,3,4] parameter(0)\nw = f32[4,5] parameter(1)\n"
            "d = f32[2,3,5] dot(x, w), lhs_contracting_dims=«{1}»{2}», rhs_contracting_dims={0}",
            "Change to lhs_contracting_dims={2}, rhs_contracting_dims={0}",
        ),
        (
            "x = f32[2,3] parameter(0)\nt = f32[3,2] transpose(x), dimensions=«{0,1}»{1,0}»",
            "Change to dimensions={1,0}",
        ),
        ("x = f32[2] parameter(0)\n«y=»y = »f32[2] negate(x)", "Add a space before ="),
    ],
)
def test_wrong_dimension_numbers_and_a_missing_space(source, title):
    check_fix(source, title)


@pytest.mark.parametrize("wrong", ["{1}", "{3}"])
def test_a_reduce_gets_the_dimensions_that_give_its_shape(wrong):
    entry = "ENTRY e {\nx = f32[2,3,4] parameter(0)\nz = f32[] constant(0)\nr = f32[2,3] reduce(x, z), dimensions=%s, to_apply=add\n}"
    assert fixed(ADD + entry % wrong, "Change to dimensions={2}") == ADD + entry % "{2}"
