import pytest

from hlo_lsp.analysis.sources import Frame, Source, source_of
from hlo_lsp.text.positions import Position, Range
from tests.snippets import with_cursor

MODULE = """
HloModule m
FileNames
1 "train.py"
2 "layers.py"
FunctionNames
1 "<module>"
2 "dense"
FileLocations
1 {file_name_id=1 function_name_id=1 line=30}
2 {file_name_id=2 function_name_id=2 line=4}
StackFrames
1 {file_location_id=1 parent_frame_id=1}
2 {file_location_id=2 parent_frame_id=2}
3 {file_location_id=2 parent_frame_id=4}
4 {file_location_id=3 parent_frame_id=1}
ENTRY e {
  $0a = f32[] parameter(0), metadata={FIELDS}
}
"""
OUTER, INNER = Frame("train.py", 30, "<module>"), Frame("layers.py", 4, "dense")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ('op_name="x" stack_frame_id=2', Source("x", (INNER, OUTER))),
        ("stack_frame_id=1", Source("", (OUTER,))),
        ('op_name="x" stack_frame_id=0', Source("x", ())),
        ('source_file="f.py" source_line=9', Source("", (Frame("f.py", 9),))),
        ("stack_frame_id=3", Source("", (INNER,))),  # Its own parent.
        ("stack_frame_id=4", None),
        ("stack_frame_id=5", None),
        ("stack_frame_id=-1", None),
        ("", None),
    ],
)
def test_the_stack_comes_from_the_tables_or_the_metadata_itself(fields, expected):
    assert source_of(with_cursor(MODULE.replace("FIELDS", fields))[1].node) == expected


def test_rows_count_by_their_place_and_follow_edits():
    opened, place = with_cursor(MODULE.replace("FIELDS", "stack_frame_id=1"))
    opened.edit(Range(Position(1, 0), Position(2, 0)), 'FileNames\n9 "first.py"\n')
    assert source_of(place.node).stack == (OUTER._replace(file="first.py"),)
