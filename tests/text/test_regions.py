import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.features.hover.dispatch import hover
from hlo_lsp.features.navigation import definition
from hlo_lsp.text.positions import Position, position_at
from hlo_lsp.text.regions.survey import looks_like_hlo
from tests.support.framing import MODULE, NOISE, PREFIXES, frames, prefixed
from tests.support.paths import DATA
from tests.support.snippets import text_at

FORMS = DATA / "forms"
FAULTY_FORMS = {
    "entry-without-callee.hlo": (2, "undefined-computation", "fused_gate"),
    "hard-wrap.hlo": (3, "syntax-error", ""),
    "python-repr.txt": (0, "not-hlo", "print()"),
    "stablehlo.txt": (0, "not-hlo", 'as_text("hlo")'),
    "text-proto.hlo": (0, "not-hlo", "--xla_dump_hlo_as_text"),
}
GLOG = PREFIXES["glog"]


def faults(text, path=""):
    return [d for d in Document(text, path).diagnostics() if d.severity in ("error", "warning")]


def where(opened, needle):
    text = "\n".join(opened.lines)
    return position_at(text, text.index(needle))


@pytest.mark.parametrize("path", sorted(FORMS.iterdir()), ids=lambda path: path.name)
def test_forms(path):
    opened = Document(path.read_text(), str(path))
    found = faults(path.read_text(), str(path))
    line, code, words = FAULTY_FORMS.get(path.name, (None, None, ""))
    assert [(d.range.start.line, d.code) for d in found] == [(line, code)] * bool(code)
    assert all(words in d.message for d in found)
    assert bool(opened.regions) == (code != "not-hlo")
    for region in opened.regions:
        for instruction in (i for c in region.module.all_computations() for i in c.instructions()):
            name = region.range_of(instruction)
            assert text_at(opened, name).lstrip("%") == instruction.name
            assert definition(opened.place(name.end)) == name
            assert hover(opened.place(name.end))


@pytest.mark.parametrize("frame", frames(MODULE))
def test_a_framed_module_is_clean_and_navigable(frame):
    path, text = frames(MODULE)[frame]
    opened = Document(text, path)
    assert opened.diagnostics() == []
    assert opened.regions[-1].module.header()
    assert definition(opened.place(where(opened, "%x)"))).start == where(opened, "%x = ")


@pytest.mark.parametrize("frame", frames(MODULE))
def test_a_fault_is_at_its_true_place(frame):
    path, text = frames(MODULE.replace("negate(%x)", "negate(%oops)"))[frame]
    opened = Document(text, path)
    [fault] = opened.diagnostics()
    assert (fault.range.start, text_at(opened, fault.range)) == (where(opened, "%oops"), "%oops")


@pytest.mark.parametrize("frame", frames(MODULE))
@pytest.mark.parametrize("typo", [("%y = f32[3]", "%y f32[3]"), ("  ROOT %z", "  some stray words\n  ROOT %z")])
def test_a_syntax_error_is_not_taken_for_the_frame(frame, typo):
    path, text = frames(MODULE.replace(*typo))[frame]
    assert [d.code for d in faults(text, path)][:1] == ["syntax-error"]


@pytest.mark.parametrize(
    "text",
    [
        *(MODULE.replace("HloModule", typo) for typo in ("HloModul", "Hlo Module", "Module", "#HloModule", "x HloModule")),
        MODULE.replace("ENTRY", "ENTR"),
        MODULE.replace("twice {", "twice"),
        MODULE.replace("twice {", "this is junk\ntwice {"),
        MODULE.replace("  %y", "this is junk\n  %y"),
        MODULE[:-1],
        *(f"{MODULE}\n{tail}" for tail in ("}", "junk", "Some more words here.", "%w = f32[", "HloModule")),
        *(f"{head}\n{MODULE}" for head in ("x", "}", "/ RUN: hlo-opt", "a = f32[] parameter(0)")),
        "f {\n# a = f32[] parameter(0)\n  b = f32[] parameter(0)\n}",
        "ROT %a = f32[] parameter(0)",
        "in:put = f32[] parameter(0)",
        "This is no HLO at all.",
    ],
)  # fmt: skip
def test_plain_text_hides_no_error(text):
    assert any(d.severity == "error" for d in faults(text))


@pytest.mark.parametrize(
    "text",
    [
        MODULE.replace("ENTRY", "// -----\nENTRY"),
        f"/*\nHloModule old\nIt was like this:\n*/\n{MODULE}",
        MODULE.replace("ENTRY", "/*\nHloModule old\n*/\nENTRY"),
    ],
)
@pytest.mark.parametrize("prefix", ["", GLOG])
def test_what_only_looks_like_a_second_module(text, prefix):
    opened = Document(prefixed(prefix, text))
    assert (len(opened.regions), opened.diagnostics()) == (1, [])


@pytest.mark.parametrize("prefix", ["", GLOG])
@pytest.mark.parametrize(("quoted", "codes"), [(0, []), (2, ["unchecked-recovery-module"])])
def test_modules_in_a_recovery_table_are_part_of_the_header_and_get_one_notice(prefix, quoted, codes):
    rows = '  {"w"} : {"z" {0,1}}\n' + quoted * f'  {{"x"}} : {{"y"}},\n  "\n{prefixed("    ", MODULE)}\n  "\n'
    opened = Document(prefixed(prefix, MODULE.replace("true", f"true, origin_recovery_table={{\n{rows}}}")))
    assert [region.first_line for region in opened.regions] == [0]
    assert [found.code for found in opened.diagnostics()] == codes


def test_split_tests_need_no_header():
    entry, bare = "ENTRY e {\n  x = f32[] parameter(0)\n}\n", "f {\n  x = f32[] parameter(0)\n}\n"
    assert faults(f"{entry}// -----\n{entry}") == []
    assert faults(f"// RUN: opt --split-input-file\n{bare}// -----\n{bare}") == []
    assert [d.code for d in faults(f"{bare}// -----\n{bare}")] == ["repeated-name"]


def test_a_directive_between_modules_belongs_to_the_second():
    wrong = MODULE.replace("%y = f32[3] negate", "%y = f32[3] not")
    assert [d.range.start.line for d in faults(f"{wrong}\n// hlo-lsp: no-verify\n{wrong}")] == [9]


@pytest.mark.parametrize(
    "text",
    [
        "INTERNAL: bad operand in %a = f32[2] add(%b, %c), metadata={op_name=\"x y\"}: it isn't defined",
        "Error: the instruction '%a = f32[2] negate(%b)' is wrong.",
        "RET_CHECK failure (x.cc:1) a == b for %a = f32[2] negate(f32[2] %b).\nSee the log",
        "Traceback (most recent call last):\n  File \"a.py\", line 1\n    x = f(y)\nError: no\n%a = f32[2] negate(%b)\n\nFailed",
        prefixed(GLOG, "Visiting %a = f32[2] negate(%b)\nVisiting %a = f32[2] negate(%b) again"),
        prefixed(GLOG, "%a = f32[2] negate(%b)\n%a = f32[2] negate(%b)\nRunning dce on HloModule m"),
        "Before the pass:\nf {\n  a = f32[2] negate(b)\n  ...\n}\nAfter the pass:\nf {\n  a = f32[2] abs(b)\n  ...\n}",
        "It is in here:\nENTRY e {\n  ...\n  a = f32[2] negate(b)\n  ...\nand so on, you see.",
    ],
)  # fmt: skip
def test_excerpts_in_messages_get_only_hints_and_a_notice(text):
    codes = [d.code for d in Document(text).diagnostics()]
    assert set(codes) - {"excerpt"} == {"defined-elsewhere"}
    assert codes.count("excerpt") == 1


@pytest.mark.parametrize(
    "rest",
    [
        *("", ".", ". As a last resort, it is copied.", ", which is new", ": too large", "; its value is 3", ") is odd"),
        *(" at index {1}", " {1}", " (trip 2)", "@3", "| into |", "into a call", '" and "b"', "' 'b'", "=>", "}", " [x]"),
    ],
)  # fmt: skip
@pytest.mark.parametrize(
    "quote",
    [
        "%a = f32[2] negate(%b)",
        '%a = f32[2] negate(%b), sharding={devices=[2]<=[2]}, metadata={op_name="f. (x"}',
        '%a = f32[2] custom-call(), custom_call_target="t. u"',
        '%a = f32[2] custom-call(), custom_call_target="t", literal=f32[2]{0} {1, 2}',
        '%a = f32[2] custom-call(), custom_call_target="t", literal=(f32[] 1, s32[] 2)',
        "%a = f32[4] all-gather(%b), dimensions={0}, replica_groups=[2,2]<=[2,2]T(1,0)",
        "%a = f32[4] all-gather(%b), dimensions={0}, replica_groups=mesh['x'=2] {'x'}",
        "%a = f32[4] all-gather(%b), dimensions={0}, replica_groups=mesh['x'=2], device_ids=(1,0) {'x'}",
    ],
)
def test_a_quote_ends_where_its_sentence_goes_on(quote, rest):
    [region] = Document(f"{GLOG.format(n=0)}Cannot handle {quote}{rest}").regions
    assert region.lines[0].strip() == quote


@pytest.mark.parametrize(
    "attribute",
    ["calls=%f.1", "epsilon=1.5e-05", "padding=0_-1x2_2", "dim_labels=b0f_0io->b0f", "literal=f32[] -1.5e+10"],
)
@pytest.mark.parametrize("form", ["INTERNAL: bad {}. Reason: none", "It failed on:\n{} has no users. Sorry"])
def test_a_quote_keeps_its_last_word_but_not_the_full_stop(attribute, form):
    quote = f"%a = f32[2] any(%b), {attribute}"
    assert [region.lines[0].strip() for region in Document(form.format(quote)).regions] == [quote]


@pytest.mark.parametrize(
    "rest",
    ["...)", "…), kind=kLoop", "%b, ...)", "%b), metadata={...}", '%b), metadata={op_name="a', "%b), sharding=", "%b), …"],
)  # fmt: skip
def test_a_quote_that_someone_shortened_gets_no_error(rest):
    found = faults(f"INTERNAL: it failed in %a = f32[2] copy({rest}")
    assert [d.code for d in found] == ([] if rest.startswith("%b)") else ["not-hlo"])


def test_the_rematerialization_warning_is_checked():
    quote = "%a = f32[40]{0} pad(%b, %c), padding=2_2, sharding={devices=[1,2,2]<=[4]}"
    [fault] = faults(f"{GLOG.format(n=0)}Involuntary full rematerialization for: {quote}. You probably want more.")
    assert "sharding" in fault.code


def test_an_error_that_quotes_a_sound_instruction_gets_the_next_step():
    [notice] = Document("RET_CHECK failure (a.cc:1) has_sharding(): %a = f32[2] parameter(0)").diagnostics()
    assert "hlo-lsp passes" in notice.message


@pytest.mark.parametrize(
    "sentence",
    [
        "HloModule verification failed",
        "HloModule jit_f has 3 computations, and size=4",
        "HloModule jit_f: 3 s",
        "HloModuleConfig has another shape",
        "ENTRY point not found {x}",
        "ENTRY computation (main) returns f32[2]",
    ],
)
@pytest.mark.parametrize("prefix", ["", GLOG, "INFO:absl:"])
def test_a_sentence_in_a_log_may_start_with_a_keyword(sentence, prefix):
    assert Document(prefixed(prefix, f"{sentence}\n{sentence}"), "a.log").regions == []
    opened = Document(prefixed(prefix, f"{sentence}\n{MODULE}\n{sentence}"), "a.log")
    assert (len(opened.regions), opened.diagnostics()) == (1, [])


def test_a_colour_inside_a_word_does_not_split_it():
    assert faults("\x1b[0m" + MODULE.replace("negate", "ne\x1b[01;31m\x1b[Kga\x1b[m\x1b[Kte")) == []


def test_a_text_that_starts_as_hlo_keeps_its_colour_codes():
    assert [d.code for d in faults(MODULE.replace("negate", "\x1b[31mnegate"))] == ["syntax-error"]
    line = 'a = f32[] parameter(0), metadata={op_name="\x1b[31m"}'
    assert Document(line).regions[0].lines == [line]


@pytest.mark.parametrize("prefix", ["ray-coloured", "ray-pasted"])
def test_a_coloured_log_without_hlo_is_a_log(prefix):
    [said] = Document(prefixed(PREFIXES[prefix], "Statistics:\n  Shape: f32[2]"), "a.txt").diagnostics()
    assert (said.code, said.severity) == ("not-hlo", "warning")


@pytest.mark.parametrize(("above", "line"), [("", 0), ("// a /* b\n/* c\n*/\n", 3)])
def test_a_text_that_is_one_open_comment_says_so(above, line):
    [fault] = faults(f"{above}/* {MODULE}")
    assert (fault.range.start.line, "never closed" in fault.message) == (line, True)


def test_an_excerpt_in_a_message_is_checked():
    assert [d.code for d in faults("Error: bad %a = f32[2] negate(f32[3] %b) here")] == ["result-shape-mismatch"]


def test_a_log_is_silent_outside_its_hlo():
    assert Document(f"{NOISE}\n{NOISE}").regions == []
    opened = Document(prefixed(GLOG, MODULE))
    assert opened.place(Position(8, 5)) is None


def test_a_log_that_is_cut_off_costs_one_error():
    text = prefixed(GLOG, MODULE[:-2] + "\n" + MODULE)
    assert [d.code for d in faults(text)] == ["unclosed-computation"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#loc1 = loc(\"x\")\nmodule @f {\n}", "StableHLO"),
        ("module {\n  func.func @main() {\n  }\n}", "StableHLO"),
        ("%0 = stablehlo.add %a, %b : tensor<f32>", "StableHLO"),
        (repr(MODULE), "repr"),
        (f"Out[3]: {MODULE.encode()!r}", "repr"),
        (repr(MODULE)[1:-1], "repr"),
        ('hlo_module {\n  name: "m"\n  entry_computation_name: "main"\n}', "text proto"),
        ('name: "m" computations { name: "c" instructions { opcode: "add" } }', "text proto"),
        ('{\n "name": "m",\n "entryComputationName": "main"\n}', "JSON"),
        ('{"name":"m","computations":[{"name":"c"}]}', "JSON"),
    ],
)  # fmt: skip
def test_other_formats_get_one_error_with_advice(text, words):
    [fault] = faults(text)
    assert fault.code == "not-hlo"
    assert words in fault.message


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.hlo", "anything", True),
        ("module_0001.f.before_optimizations.txt", MODULE, True),
        ("module_0001.f.cpu_after_optimizations-buffer-assignment.txt", f"allocation 0: size 4\n{MODULE}", False),
        ("module_0001.f.ir-no-opt.ll", MODULE, False),
        ("pasted.txt", MODULE, True),
        ("notes.txt", "The HloModule class, and more", False),
        ("run.log", prefixed(GLOG, MODULE), True),
        ("run.log", NOISE, False),
        ("graph.hlo.0", f"## BEGIN_GRAPH\n{MODULE}", True),
        ("a.cc", f'auto a = R"({MODULE})";', True),
        ("a.cc", "HloModule module(name);", False),
        ("a.json", MODULE, False),
    ],
)
def test_files_in_a_folder_are_picked_by_name_and_content(name, text, expected):
    assert looks_like_hlo(f"dumps/{name}", text) == expected
