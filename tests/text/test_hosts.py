import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.document.settings import Settings
from hlo_lsp.features.navigation import definition
from hlo_lsp.text.positions import Position, position_at
from tests.support.framing import MODULE
from tests.support.snippets import text_at

WRONG = MODULE.replace("negate", "not")
ENTRY = MODULE[MODULE.index("ENTRY") :]
DOUBLED = MODULE.replace("{", "{{").replace("}", "}}")


def codes(text, path):
    return [d.code for d in Document(text, path).diagnostics()]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        *(("a.cc", f'auto a = R"({MODULE.replace("negate", hole)})";') for hole in ("$0", "${op}", "{{op}}", "%s", "<op>", "OP")),
        ("a.cc", f'auto a = R"({MODULE.replace("%", "%%").replace("[3]", "[%d]")})";'),
        ("a.cc", f'auto a = R"({MODULE.replace("[3]", "[size]")})";\nRun(StrReplaceAll(a, {{{{"size", "3"}}}}));'),
        ("a.cc", f'auto a = R"({MODULE[:-1]})";'),
        ("a.cc", f'auto a = R"({ENTRY})";'),
        ("a.cc", f'auto a = R"(\n}}\n{ENTRY})";'),
        ("a.cc", f'auto a = head + R"({WRONG})";'),
        ("a.cc", 'auto a = R"(\n%x = f32[] parameter(0)\n%y = s32[] negate(%x))";'),
        ("a.py", f'a = f"""{DOUBLED.replace("negate", "{op}")}"""'),
        ("a.py", f'a = """{DOUBLED.replace("[3]", "[{}]")}""".format(3)'),
        ("a.py", f'a = """{WRONG}""" % ()'),
        ("a.md", f"```\n{MODULE.replace('%y = f32[3]', '%y = f32[...]')}\n```"),
    ],
)  # fmt: skip
def test_templates_and_pieces_get_navigation_alone(path, text):
    opened = Document(text, path)
    assert opened.diagnostics() == []
    assert text_at(opened, definition(opened.place(position_at(text, text.index("%x)") + 1)))) == "%x"


@pytest.mark.parametrize(
    "text",
    [
        WRONG.replace("%x", "%s"),
        WRONG.replace("(0)", '(0), metadata={op_name="a$b %s"} // CHECK: {{op}} $0'),
        WRONG.replace("(0)", "(0), sharding={replicated}"),
        "ENTRY e { x = f32[] parameter(0) ROOT y = f32[] not(x) }",
    ],
)
def test_what_only_looks_like_a_placeholder(text):
    assert codes(f'auto a = R"hlo({text})hlo";', "a.cc") == codes(text, "") != []


def test_a_header_of_many_lines_may_start_further_right_than_it_ends():
    text = MODULE.replace("true", 'true, debug_attributes={\n  {"x"}:({log_mode=default})\n}')
    assert codes(f'auto a =\n    R"({text})";', "a.cc") == []


def test_a_misspelt_header_in_a_string_is_an_error():
    assert codes(f'auto a = R"({MODULE.replace("HloModule", "HloModul")})";', "a.cc") == ["syntax-error"]


@pytest.mark.parametrize(
    ("path", "frame"),
    [
        ("a.cc", '// hlo-lsp: WORD\nauto a = R"(HLO)";'),
        ("a.cc", '  // hlo-lsp: WORD\n  auto a =\n      R"(HLO)";'),
        ("a.cc", 'auto a = R"(// hlo-lsp: WORD\nHLO)";'),
        ("a.py", '# hlo-lsp: WORD\na = """HLO"""'),
        ("a.md", "<!-- hlo-lsp: WORD -->\n```\nHLO\n```"),
    ],
)
def test_directives(path, frame):
    text = frame.replace("HLO", WRONG)
    assert codes(text.replace("WORD", "no-verify"), path) == []
    remark, fault = Document(text.replace("WORD", "no-verfy"), path).diagnostics()
    assert (remark.code, remark.range.start.line, fault.severity) == ("invalid-directive", 0, "error")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.cc", 'HloModule module("m");\nauto a = R"(name {\n  x = 1\n})", b = R"(\n; CHECK: ENTRY e {\n)";'),
        ("a.cc", f'/* R"({WRONG})" */'),
        ("a.py", '"""HloModule is the class of modules."""\nx = "ENTRY is missing"'),
        ("a.md", f"{WRONG}\n```python\nx = f32[3]\n```"),
        ("a.md", ""),
    ],
)
def test_a_host_without_hlo_has_no_regions(path, text):
    opened = Document(text, path)
    assert (opened.regions, opened.diagnostics(), opened.place(Position(0, 0))) == ([], [], None)


def test_the_host_is_left_alone_on_the_lines_that_it_shares():
    opened = Document('auto a = R"(ENTRY e {\n  x = f32[] parameter(0)\n})"; run(a);', "a.cc")
    places = [Position(0, 5), Position(0, 13), Position(2, 0), Position(2, 6)]
    assert [opened.place(position) is not None for position in places] == [False, True, True, False]


def test_the_language_names_the_host_where_the_path_does_not():
    [fault] = Document(f'auto a = R"({WRONG})";', "untitled:1", language="cpp").diagnostics()
    assert fault.range.start.line == 9


def test_the_setting_turns_hosts_off_and_on():
    opened = Document(f'auto a = R"({WRONG})";', "a.cc", Settings(embedded=False))
    assert opened.regions == []
    opened.refresh(Settings())
    assert len(opened.diagnostics()) == 1
    opened.refresh(Settings(embedded=False))
    assert opened.diagnostics() == []
