from pathlib import Path

import pytest

from hlo_lsp.analysis.provenance.sources import Frame, Source, source_of
from hlo_lsp.analysis.provenance.wording import short_path
from hlo_lsp.text.positions import Position, Range
from tests.support.snippets import with_cursor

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


BORROWING = """
HloModule m
fused {
  a = f32[] parameter(0), metadata={source_file="elsewhere.py" source_line=1}
  b = f32[] negate(a), metadata={op_name="neg" source_file="model.py" source_line=2}
  c = f32[] abs(b), metadata={source_file="/lib/site-packages/flax.py" source_line=3}
  ROOT d = f32[] copy(c)
}
where {
  e = f32[] parameter(0)
  f = f32[] negate(e), metadata={op_name="select_n"}
  ROOT g = f32[] abs(f), metadata={source_file="/lib/site-packages/flax.py" source_line=4}
}
nested {
  h = f32[] parameter(0)
  ROOT i = f32[] call(h), to_apply=where, metadata={op_name="jit(where)"}
}
body {
  j = f32[] parameter(0)
  k = f32[] copy(j)
  ROOT l = f32[] negate(k), metadata={op_name="neg"}
}
test {
  m = f32[] parameter(0)
  ROOT n = pred[] constant(false)
}
ENTRY e {
  o = f32[] parameter(0)
  p = f32[] fusion(o), kind=kLoop, calls=fused
  q = f32[] call(p), to_apply=nested, metadata={source_file="train.py" source_line=5}
  r = f32[] call(q), to_apply=nested, metadata={source_file="train.py" source_line=6}
  s = f32[] while(r), condition=test, body=body, metadata={source_file="train.py" source_line=7}
  t = (f32[], f32[], u32[]) copy-start(s), metadata={source_file="train.py" source_line=8}
  u = f32[] copy-done(t)
}
"""


@pytest.mark.parametrize(
    ("name", "frame", "borrowed_from", "is_one_of_several"),
    [
        ("p", "model.py:2", "b", False),
        ("f", "train.py:5", "q", True),
        ("g", "train.py:5", "q", True),
        ("l", "train.py:7", "s", False),
        ("u", "train.py:8", "t", False),
    ],
)
def test_missing_frames_come_from_the_body_or_the_caller(name, frame, borrowed_from, is_one_of_several):
    source = source_of(with_cursor(BORROWING.replace(f" {name} =", f" $0{name} ="))[1].node)
    assert (str(source.frame), source.borrowed_from.name, source.is_one_of_several) == (
        frame,
        borrowed_from,
        is_one_of_several,
    )


def test_what_a_pass_put_into_a_loop_has_no_source():
    assert source_of(with_cursor(BORROWING.replace(" k =", " $0k ="))[1].node) is None


@pytest.mark.parametrize(
    ("file", "short"),
    [
        ("{here}/models/net.py", "models/net.py"),
        ("{here}/.venv/lib/python3.12/site-packages/flax/linen/linear.py", "flax/linen/linear.py"),
        ("/usr/lib/python3.12/contextlib.py", "contextlib.py"),
        ("/home/someone/work/experiments/project/models/net.py", ".../models/net.py"),
        ("/src/net.py", "/src/net.py"),
    ],
)
def test_a_short_path(file, short):
    assert short_path(file.format(here=Path.cwd())) == short
