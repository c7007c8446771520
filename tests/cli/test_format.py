import gzip
from pathlib import Path

import pytest

from tests.support.paths import DATA

MESSY = """HloModule   m ,is_scheduled=true
// CHECK: ENTRY
ENTRY e{
a  =  f32[2,3]{1,0}parameter( 0 )   // first
      ROOT %b = f32[ 2, 3 ] add(a,  /* again */ a),
   metadata={op_name="a  b" source_file="/home/me/model.py"}
}"""
TIDY = """HloModule m, is_scheduled=true
// CHECK: ENTRY
ENTRY e {
  a = f32[2,3]{1,0} parameter(0) // first
  ROOT %b = f32[2,3] add(a, /* again */ a), metadata={op_name="a  b" source_file="/home/me/model.py"}
}
"""
FORMS = DATA / "forms"


def test_spacing_is_xlas_and_all_else_stays(run):
    assert run("format", "-", stdin=MESSY) == (0, TIDY, "")


@pytest.mark.parametrize("name", ["jax-compiled.hlo", "jax-lowered.hlo", "glog.log", "tensorflow.log"])
def test_what_xla_wrote_is_left_as_it_is(run, name):
    assert run("format", "--check", FORMS / name)[:2] == (0, "")


def test_check_lists_the_files_that_would_change(run):
    Path("messy.hlo").write_text(MESSY)
    Path("tidy.hlo").write_text(TIDY)
    assert run("format", "--check", "messy.hlo", "tidy.hlo") == (1, "messy.hlo\n", "")
    assert Path("messy.hlo").read_text() == MESSY


def test_in_place_keeps_the_mark_the_line_ends_and_stray_bytes(run):
    def saved(text):
        return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode().replace(b"first", b"caf\xe9")

    Path("m.hlo").write_bytes(saved(MESSY))
    assert run("format", "--in-place", "m.hlo") == (0, "", "")
    assert Path("m.hlo").read_bytes() == saved(TIDY)


@pytest.mark.parametrize(("end", "data"), [("\n", "\r"), ("\n", "\r\n"), ("\r\n", "\n"), ("\r\n", "\r")])
@pytest.mark.parametrize(
    "written", ["ENTRY e {{\n  a = f32[] parameter(0),\n  {}\n}}", "ENTRY e {{ a = f32[] parameter(0), {} }}\n"]
)
def test_a_line_end_inside_raw_braces_is_data(run, written, end, data):
    config = f'backend_config={{"a":{data}1,{data}{data}"b":2}}'
    Path("m.hlo").write_bytes(written.replace("\n", end).format(config).encode())
    assert run("format", "--in-place", "m.hlo") == (0, "", "")
    assert Path("m.hlo").read_bytes().decode() == f"ENTRY e {{{end}  a = f32[] parameter(0), {config}{end}}}{end}"


@pytest.mark.parametrize("row", ['2 "/home/me/cut_of', '2 "/home/me/b.py" junk'])
def test_a_table_row_that_cannot_be_stripped_is_named(run, row):
    result = run("format", "--strip-metadata", "-", stdin=f'HloModule m\n\nFileNames\n1 "/home/me/a.py"\n{row}')
    assert f"metadata remains on line {result.out.splitlines().index(row) + 1} " in result.err


def test_in_place_keeps_links_modes_and_compression(run):
    Path("m.hlo.gz").write_bytes(gzip.compress(MESSY.encode()))
    Path("m.hlo.gz").chmod(0o640)
    Path("link.hlo.gz").symlink_to("m.hlo.gz")
    assert run("format", "--in-place", "link.hlo.gz").status == 0
    assert gzip.decompress(Path("m.hlo.gz").read_bytes()).decode() == TIDY
    assert Path("link.hlo.gz").is_symlink()
    assert Path("m.hlo.gz").stat().st_mode & 0o777 == 0o640


def test_a_full_disk_leaves_the_file_whole(run, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    Path("m.hlo").write_text(MESSY)
    assert run("format", "--in-place", "m.hlo") == (2, "", "hlo-lsp: cannot write m.hlo: No space left on device\n")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("m.hlo", MESSY)]


def test_one_missing_file_does_not_stop_the_others(run):
    Path("m.hlo").write_text(MESSY)
    status, _, err = run("format", "--in-place", "gone.hlo", "m.hlo")
    assert (status, "gone.hlo" in err, Path("m.hlo").read_text()) == (2, True, TIDY)


def test_a_broken_statement_is_left_and_named(run):
    status, out, err = run("format", "-", stdin="ENTRY e {\na  = f32[] parameter(0)\n     b  = f32[ negate(a\n}\n")
    assert (status, out) == (0, "ENTRY e {\n  a = f32[] parameter(0)\n     b  = f32[ negate(a\n}\n")
    assert ":3: what does not parse is left as it is" in err


def test_a_hosts_text_and_margin_stay(run):
    def host(line):
        return f'auto  m = R"(\n    HloModule m\n\n    ENTRY e {{\n{line}\n    }})" ;\n'

    Path("a_test.cc").write_text(host("ROOT a  = f32[]  parameter(0)"))
    assert run("format", "a_test.cc").out == host("      ROOT a = f32[] parameter(0)")


def test_stripping_takes_out_every_path(run):
    for name in ("jax-compiled.hlo", "inline-source-metadata.hlo"):
        status, out, err = run("format", "--strip-metadata", FORMS / name)
        assert (status, err) == (0, "")
        assert not any(word in out for word in ("metadata", ".py", "StackFrames"))
        assert run("check", "-", stdin=out).status == 0


def test_stripping_says_what_it_had_to_leave(run):
    _, out, err = run("format", "--strip-metadata", "-", stdin=TIDY.replace("add(a,", "add(a ?"))
    assert "model.py" in out
    assert "metadata remains on line 5" in err
