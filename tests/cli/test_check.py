import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hlo_lsp.document import loading
from hlo_lsp.document.document import Document
from tests.support.dump_folders import START, write_dumps
from tests.support.paths import EXAMPLES

SUBTRACT = (EXAMPLES / "subtract.hlo").read_text()
MIXED = "ENTRY e {\n  a = f32[] parameter(0)\n  b = bf16[] negate(a)\n}\n"


def test_an_error_is_shown_with_its_operands_definitions(run):
    Path("demo.hlo").write_text(SUBTRACT)
    status, out, err = run("check", "demo.hlo")
    assert (status, err) == (1, "")
    assert out.startswith("demo.hlo:6:39: error[operand-type-mismatch]: subtract needs")
    assert out.splitlines()[1:] == [
        "  4 |   %Arg = s64[] parameter(0)",
        "    |   ---- %Arg is defined here",
        "  5 |   %constant = s32[] constant(2)",
        "    |   --------- %constant is defined here",
        "  6 |   ROOT %output = s32[] subtract(%Arg, %constant)",
        "    |                                       ^^^^^^^^^",
        "",
    ]


def test_a_valid_module_on_standard_input(run):
    assert run("check", "-", stdin=START) == (0, "", "")


def test_json(run):
    [record] = run("check", "--format", "json", "-", stdin=SUBTRACT).json
    place = {"path": "<stdin>", "line": 6, "column": 39, "endLine": 6, "endColumn": 48}
    assert record.items() >= {**place, "severity": "error", "code": "operand-type-mismatch"}.items()
    assert [note["line"] for note in record["related"]] == [4, 5]


def test_json_is_whole_unless_a_limit_is_asked_for(run):
    text = "ENTRY e {\n" + "".join(f"  v{n} = f32[] constant(true, 1)\n" for n in range(1100)) + "}\n"
    assert len(run("check", "--format=json", "-", stdin=text).json) == 1100
    assert (
        run("check", "--format=json", "--max-diagnostics=5", "-", stdin=text).json[-1]["code"] == "too-many-diagnostics"
    )


def test_github(run):
    Path("a,b.hlo").write_text(SUBTRACT)
    [line] = run("check", "--format", "github", "a,b.hlo").out.splitlines()
    assert line.startswith("::error file=a%2Cb.hlo,line=6,endLine=6,col=39,endColumn=48,title=operand-type-mismatch::")
    assert "%25Arg" in line


@pytest.mark.parametrize(
    "flag", ["--exit-zero", "--no-verify", "--allow-mixed-precision", "--target=tpu", "--disable=result-shape-mismatch"]
)
def test_flags(run, flag):
    assert run("check", "-", stdin=MIXED).status == 1
    assert run("check", flag, "-", stdin=MIXED).status == 0


def test_a_misspelt_code_is_pointed_out(run):
    assert "did you mean result-shape-mismatch?" in run("check", "--disable=result-shape-mismach", "-", stdin=MIXED).err


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("missing.hlo", None, "No such file"),
        ("packed.hlo", gzip.compress(START.encode()), "name a gzip file .gz"),
        ("wide.hlo", START.encode("utf-16"), "save UTF-16 as UTF-8"),
        ("empty.hlo", b"\n", "is empty"),
        ("m.hlo.pb", b"\n\x05jit_f\x12\x04main", "hlo-lsp convert"),
        ("m.hlo", b"\n\x05jit_f\0\xff", "binary"),
    ],
)
def test_an_unreadable_file_gets_one_line_and_the_others_are_checked(run, name, data, words):
    if data:
        Path(name).write_bytes(data)
    status, out, err = run("check", "--exit-zero", name, "-", stdin=SUBTRACT)
    [complaint, summary] = err.splitlines()
    assert status == 2 and name in complaint and words in complaint
    assert "operand-type-mismatch" in out and summary == "Checked 1 file: 1 error in 1 file"


@pytest.mark.parametrize("data", [START.encode("utf-8-sig"), b"// caf\xe9\n" + START.encode()])
def test_a_byte_order_mark_or_a_stray_byte_in_a_comment_does_no_harm(run, data):
    Path("m.hlo").write_bytes(data)
    assert run("check", "m.hlo") == (0, "", "")


def test_a_folder_is_walked_in_order_without_what_is_no_hlo(run, tmp_path):
    for folder in ("dump", "more", ".git"):
        Path(folder).mkdir()
    dumps = write_dumps(Path("dump"), faulty=range(99))
    for name in ("more/saved.txt", ".git/old.hlo", "z.hlo"):
        Path(name).write_text(SUBTRACT)
    Path("notes.txt").write_text("nothing of interest\n")
    Path("program").write_bytes(b"\x7fELF\0")
    Path("more/loop").symlink_to(tmp_path)
    result = run("check", "--format=json", ".")
    assert [Path(record["path"]) for record in result.json] == [Path("z.hlo"), *dumps, Path("more/saved.txt")]
    assert (result.status, result.err) == (1, "Checked 10 files: 10 errors in 10 files\n")


def test_a_folder_without_hlo_is_said_to_be_so(run):
    Path("notes.txt").write_text("nothing\n")
    status, out, err = run("check", ".")
    assert (status, out) == (2, "") and "there is no HLO in ." in err


def test_workers_give_what_one_process_gives(tmp_path):
    for number in range(3):
        write_dumps(tmp_path, faulty=[number, 6], module=f"module_000{number}.f")
    script = "import sys; from hlo_lsp.cli import main, workers; workers._WORTH_A_PROCESS = 1; workers._cores = lambda: {}; sys.exit(main.main())"
    one, three = (
        subprocess.run([sys.executable, "-c", script.format(cores), "check", tmp_path], capture_output=True, text=True)
        for cores in (1, 3)
    )
    assert (three.returncode, three.stdout, three.stderr) == (1, one.stdout, "Checked 24 files: 6 errors in 6 files\n")


def test_a_terminal_gets_colour_and_progress(run, monkeypatch, tmp_path):
    write_dumps(tmp_path, faulty=[1])
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    _, out, err = run("check", ".")
    assert "\x1b[1;31merror[" in out and "\rChecking file 2 of" in err
    assert err.endswith("\r\x1b[KChecked 8 files: 1 error in 1 file\n")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in run("check", ".").out


@pytest.mark.skipif(os.name != "posix", reason="needs control characters in a file's name")
@pytest.mark.parametrize("form", ["text", "json", "github"])
def test_control_characters_never_come_out_raw(run, form):
    name = "a\x1b[2J\n::error::forged.hlo"
    Path(name).write_text(SUBTRACT.replace("%constant)", '%constant), metadata={op_name="\x1b[2J\x07"}'))
    _, out, err = run("check", "--format", form, name, f"missing{name}")
    assert "operand-type-mismatch" in out and "missing" in err
    assert not {"\x1b", "\x07"} & set(out + err) and "\n::error::forged" not in out + err
    assert "\x1b" not in run("check", name, "--\x1b[2J").err


def test_equal_texts_are_loaded_once_and_reported_each_in_its_place(run, monkeypatch):
    loaded = []
    monkeypatch.setattr(loading, "Document", lambda text, *more: loaded.append(text) or Document(text, *more))
    for name in "abcd":
        Path(f"{name}.hlo").write_text(SUBTRACT if name in "ac" else SUBTRACT.replace("%Arg", "%Arh"))
    assert [found["path"] for found in run("check", ".", "--format=json").json] == [
        os.path.join(".", f"{name}.hlo") for name in "abcd"
    ]
    assert len(loaded) == 2


def test_equal_texts_keep_the_options_that_their_names_imply(run):
    for stage in ("before_optimizations", "cpu_after_optimizations"):
        for number in range(2):
            text = START.replace("ROOT %sum", "%t = (f32[2,3]{0,1}) tuple(%x)\n  ROOT %sum")
            Path(f"module_000{number}.f.{stage}.txt").write_text(text)
    assert ["cpu_after" in found["path"] for found in run("check", ".", "--format=json").json] == [True, True]


@pytest.mark.parametrize("form", ["text", "json", "github"])
def test_long_work_shows_progress_in_a_log_and_a_bar_on_a_terminal(run, monkeypatch, tmp_path, form):
    write_dumps(tmp_path)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("hlo_lsp.cli.progress._SECONDS_BETWEEN_LOG_LINES", -1)
    _, out, err = run("check", ".", "--format", form)
    assert "\nChecking file 2 of" in err and "Checking" not in out
    monkeypatch.setattr(type(sys.stderr), "isatty", lambda _: True)
    monkeypatch.setattr("hlo_lsp.cli.workers._WORTH_A_PROCESS", 1)
    monkeypatch.setattr("hlo_lsp.cli.workers._cores", lambda: 1)
    assert "━" in run("check", ".", "--format", form).err
