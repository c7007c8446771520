"""Nothing is passed over in silence."""

import random

import pytest

import hlo_lsp
from tests.support.framing import MODULE, NOISE
from tests.support.snapshots import VARIED

PROSE = [
    "# my repro",
    "Optimized HLO",
    "It fails on this:\n",
    "Repro\n=====\n",
    f"{NOISE}\nfiles matched:\n/*.txt none",
    ">>> print(lowered.as_text('hlo'))",
    "The options were these:\nconfig {\n  name: 1\n}\nand the module is this one.",
    "INTERNAL: bad operand in %q = f32[2] negate(%w)\n\nHere is all of it:",
]
STRAYS = ["this is junk", "b f32[] negate(a)", "TODO: remove", "# a = f32[] parameter(0)", "-----", "x", "Done."]


def errors(text, shift=0):
    return {d.line - shift for d in hlo_lsp.parse(text).errors}


def with_a_typo(text, chance):
    """Between the first line and the last brace."""
    lines = text.rstrip().split("\n")
    number = chance.randrange(2, len(lines) - 1)
    line = lines[number]
    at = chance.randint(0, len(line))
    lines[number] = chance.choice(
        [
            line[:at] + line[at + 1 :],
            line[:at] + chance.choice('x :.,#"{}()[]=%/*') + line[at:],
            line[:at],
            line[at:],
            line.lstrip().replace(" = ", " "),
            f"{chance.choice(STRAYS)}\n{line}",
        ]
    )
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(8))
def test_prose_above_a_module_never_removes_one_of_its_errors(seed):
    chance = random.Random(seed)
    for _ in range(40):
        text, prose = with_a_typo(chance.choice([MODULE, VARIED]), chance), chance.choice(PROSE)
        assert errors(text) <= errors(f"{prose}\n{text}", prose.count("\n") + 1), f"{prose}\n{text}"


@pytest.mark.parametrize(
    "line",
    [
        'x = f32[] parameter(0), metadata={op_name="// hlo-lsp: no-verify"}',
        "// x = f32[] parameter(0)  // hlo-lsp: no-verify",
        "/*\n// hlo-lsp: no-verify\n*/",
    ],
)
def test_a_directive_in_a_string_or_in_another_comment_does_nothing(line):
    assert errors(f"ENTRY e {{\n{line}\na = f32[] constant(0)\nb = s32[] negate(a)\n}}")


def test_a_log_line_in_a_comment_that_opens_after_an_instruction_is_part_of_it():
    assert hlo_lsp.parse(MODULE.replace("negate(%x)", f"negate(%x) /* gives\n{NOISE} */")).diagnostics == []


def test_a_fence_in_an_html_comment_is_not_read():
    fence = f"```\n{MODULE.replace('negate', 'not')}\n```"
    assert hlo_lsp.parse(f"<!--\n{fence}\n-->", path="a.md").diagnostics == []
    assert hlo_lsp.parse(f"<details>\n<summary>HLO</summary>\n{fence}\n</details>", path="a.md").errors


@pytest.mark.parametrize(
    ("text", "severity", "words"),
    [
        ("Some notes on a bug.", "error", "no line here"),
        ("// HloModule m", "error", "only comments"),
        (NOISE, "warning", "--xla_dump_to"),
        ("RESOURCE_EXHAUSTED: no room\nBuffer 1:\n  Size: 1.00MiB", "information", "hlo-lsp memory"),
    ],
)
def test_a_text_without_hlo_says_so_once(text, severity, words):
    [said] = hlo_lsp.parse(text).diagnostics
    assert (said.code, said.severity, words in said.message) == ("not-hlo", severity, True)


@pytest.mark.parametrize("separator", ["--", "\n-----------\n", "\nand further down it has this:\n"])
@pytest.mark.parametrize("numbered", [False, True])
def test_windows_of_a_dump_get_one_notice_and_no_error(separator, numbered):
    lines = [f"{n}{':-'[n % 2]}{line}" if numbered else line for n, line in enumerate(MODULE.split("\n"), 8)]
    for windows in ([(7, 10), (9, 11)], [(4, 9), (10, 12)], [(2, 4), (4, 12)]):
        text = "What I found is this:\n" + f"\n{separator}\n".join("\n".join(lines[a:b]) for a, b in windows)
        assert [d.code for d in hlo_lsp.parse(text).diagnostics if d.severity != "hint"] == ["excerpt"], text


@pytest.mark.parametrize(
    "quote",
    [
        "%c = f32[2,4] dot(f32[2,3] %a, f32[3,4] %b)",
        "%c = f32[8] concatenate(%a, %b), dimensions={0}",
        '%c = f32[2,4] broadcast(f32[] %a), dimensions={}, metadata={op_name="jit(f)/br...',
        "%c = f32[2,4] broadcast(f32[] %a), dimen...",
    ],
)
def test_an_error_that_quotes_what_cannot_be_checked_says_how_to_find_the_pass(quote):
    for text in (f"INTERNAL: it failed in {quote}", f"INTERNAL: it failed here:\n{quote}\n\nFailed after dce"):
        [notice] = [d for d in hlo_lsp.parse(text).diagnostics if d.severity != "hint"]
        assert "--xla_dump_hlo_pass_re" in notice.message and "hlo-lsp passes" in notice.message


def test_a_cpp_test_allows_mixed_precision_and_only_hints_where_it_never_verifies():
    wrong = MODULE.replace("negate", "not")
    mixed = "ENTRY e {\n a = f32[] parameter(0)\n b = f16[] parameter(1)\n c = f32[] add(a, b)\n}"

    def severities(hlo, parser):
        text = f'TEST_F(A, B) {{\n  auto hlo = R"({hlo})";\n  ParseAndReturn{parser}Module(hlo);\n}}\n'
        return [d.severity for d in hlo_lsp.parse(text, path="a.cc").diagnostics]

    assert severities(mixed, "Verified") == []
    assert (severities(wrong, "Verified"), severities(wrong, "Unverified")) == (["error"], ["hint"])
    assert severities(MODULE.replace("(%x)", "(%oops)"), "Unverified") == ["error"]
