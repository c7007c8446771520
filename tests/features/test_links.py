import pytest

import hlo_lsp
from hlo_lsp.analysis.provenance.line_instructions import name_in
from hlo_lsp.analysis.provenance.sources import Frame
from hlo_lsp.features.links import SourceFiles, links
from tests.support.snippets import document, text_at

MODULE = r"""
HloModule m
FileNames
1 "model.py"
2 "gone.py"
FunctionNames
1 "step"
FileLocations
1 {file_name_id=1 function_name_id=1 line=7}
StackFrames
1 {file_location_id=1 parent_frame_id=1}
ENTRY e {
  a = f32[] parameter(0), metadata={op_name="stack_frame_id=1"}
  b = f32[] negate(a), metadata={stack_frame_id=1}
  c = f32[] negate(a), metadata={source_line=3 source_file="mod\145l.py"}
  d = f32[] negate(a), metadata={source_file="gone.py" stack_frame_id=0}
}
"""


def test_metadata_and_table_rows_link_to_the_files_that_exist(tmp_path):
    (file := tmp_path / "model.py").touch()
    opened = document(MODULE)
    [region] = opened.regions
    found = links(region, region.nodes(), SourceFiles(str(tmp_path / "m.hlo")))
    assert [(text_at(opened, link.range), link.url.removeprefix(file.as_uri())) for link in found] == [
        ('"model.py"', ""),
        ("{file_name_id=1 function_name_id=1 line=7}", "#L7"),
        ("{file_location_id=1 parent_frame_id=1}", "#L7"),
        ("stack_frame_id=1", "#L7"),
        (r'"mod\145l.py"', "#L3"),
    ]


def test_a_path_from_another_machine_is_found_by_its_folder_and_name(tmp_path):
    (tmp_path / "layers").mkdir()
    (file := tmp_path / "layers" / "dense.py").touch()
    (tmp_path / "util.py").touch()
    files = SourceFiles("untitled:1", [str(tmp_path)])
    assert files.url(Frame("/build/src/layers/dense.py", 2)) == f"{file.as_uri()}#L2"
    assert files.url(Frame(r"C:\build\layers\dense.py", 2)) == f"{file.as_uri()}#L2"
    assert files.find("/build/src/util.py") == files.find(r"D:\ws\util.py") == tmp_path / "util.py"
    assert files.find("/usr/lib/python3/site-packages/jax/util.py") is None
    assert SourceFiles().url(Frame(str(file))) == file.as_uri()


def test_a_source_map_leads_to_a_file_that_no_rule_would_find(tmp_path):
    (tmp_path / "deep" / "er").mkdir(parents=True)
    (file := tmp_path / "deep" / "er" / "model.py").touch()
    mapping = {"/job": "/nowhere", "/job/src": str(file.parent), r"C:\job\main.py": str(file)}
    files = SourceFiles("untitled:1", [str(tmp_path)], mapping)
    assert files.find("/job/src/model.py") == files.find(r"C:\job\main.py") == file
    assert files.find("/job/src2/model.py") is None


def test_the_workspaces_copy_comes_before_the_file_at_the_dumps_path_in_both_directions(tmp_path):
    theirs, mine = tmp_path / "ws" / "model.py", tmp_path / "copy" / "model.py"
    for file in (theirs, mine):
        file.parent.mkdir()
        file.write_text("y = x @ x")
    files = SourceFiles(str(tmp_path / "dump" / "m.hlo"), [str(mine.parent)])
    module = hlo_lsp.parse(f'a = f32[] constant(0), metadata={{source_file="{theirs}" source_line=1}}').graph
    assert files.find(str(theirs)) == mine
    assert name_in(module, mine, files.find) == str(theirs)


def test_an_unrelated_file_of_the_same_name_does_not_stand_for_one_that_exists(tmp_path):
    theirs, mine = tmp_path / "job" / "src" / "utils.py", tmp_path / "ws" / "src" / "utils.py"
    for file, text in ((theirs, "y = x @ x"), (mine, "import os")):
        file.parent.mkdir(parents=True)
        file.write_text(text)
    files = SourceFiles(str(mine.with_name("m.hlo")), [str(tmp_path / "ws")])
    module = hlo_lsp.parse(f'a = f32[] constant(0), metadata={{source_file="{theirs}" source_line=1}}').graph
    assert files.find(str(theirs)) == theirs
    assert (name_in(module, mine, files.find), name_in(module, theirs, files.find)) == (None, str(theirs))


@pytest.mark.parametrize(
    "name", ["", ".", "command:quit", "https://example.invalid/a.py", "a\0b", "a" * 5000, "\ud800"]
)
def test_what_is_no_file_gives_no_link(tmp_path, name):
    assert SourceFiles(str(tmp_path / "m.hlo")).url(Frame(name, 1)) is None
