"""Words that a newer XLA, or another dialect, may have written."""

import pytest

from hlo_lsp.document.document import Document
from hlo_lsp.document.settings import OFF, Settings

DUMP = "module_0001.f.before_optimizations.txt"
HINT = "a newer XLA may have written it"
TABLES = [
    'FileNames\n1 "a.py"\n',
    'FunctionNames\n1 "f"\n',
    "FileLocations\n1 {file_name_id=1 function_name_id=1 line=1 end_line=1 column=1 end_column=1}\n",
    "StackFrames\n1 {file_location_id=1 parent_frame_id=1}\n",
]
CALL = 'b = f32[4] custom-call(a), custom_call_target="t"'


def module(line="", tables=()):
    return "\n".join(["HloModule m\n", *tables, f"ENTRY e {{\n  a = f32[4] parameter(0)\n  {line}\n}}\n"])


@pytest.mark.parametrize(
    "text",
    [
        module("b = f32[4] frobnicate(a)"),
        module("b = zork[4] convert(a)"),
        module("b = f32[4] negate(a), wobble=3"),
        module("b = f32[4] negate(a), metadata={wobble=3}"),
        module("b = pred[4] compare(a, a), direction=SIDEWAYS"),
        module("b = f32[4]{0:Z(3)} copy(a)"),
        module("b = f32[4]{0:T(4)XY(1,(2))(3)S(1)} copy(a)\n  c = f32[4] negate(b)"),
        module(CALL + ", operand_layout_constraints={f32[4]{0:Z(3)}}"),
        module(CALL + ", literal=(f32[1]{0:Z(3)} {1})"),
        module("t = token[] after-all()\n  b = token[] outfeed(a, t), outfeed_shape=f32[4]{0:Z(3)}"),
        module(tables=["DebugScopes\n"]),
        module(tables=["DebugScopes\n1 any text\n2 [3]\n"]),
        *(module(tables=[*TABLES[:n], 'DebugScopes\n1 {a=1}\n2 "b"\n', *TABLES[n:]]) for n in range(5)),
        module(tables=[*TABLES[:3], TABLES[3].replace("}", " wobble=2}")]),
    ],
)
def test_a_strange_word_is_not_checked_in_a_dump_and_an_error_with_a_hint_elsewhere(text):
    assert [found.code for found in Document(text, DUMP).diagnostics()] == ["not-checked"]
    [error] = Document(text, "a.hlo").diagnostics()
    assert (error.severity, error.message.endswith(HINT)) == ("error", True)


@pytest.mark.parametrize(
    "line",
    [
        "b = f32[4] negat(a)",
        "b = f33[4] negate(a)",
        "b = f32[4] negate(a), dimensions={0}",
        "b = f32[4] negate(a), metadata={op_nam=3}",
        "b = f32[4] negate(a), sharding={devices=}",
        'b = pred[4] compare(a, a), direction="LT"',
    ],
)
def test_a_slip_is_not_blamed_on_a_newer_xla(line):
    [error] = Document(module(line), "a.hlo").diagnostics()
    assert HINT not in error.message


def test_the_rest_of_a_dump_with_a_new_table_is_checked():
    text = module("b = f32[3] negate(a)", [*TABLES, "DebugScopes\n1 {a=[1,2]}\n"])
    assert [found.code for found in Document(text, DUMP).diagnostics() if found.severity == "error"] == [
        "result-shape-mismatch"
    ]


@pytest.mark.parametrize("name", ["a.hlo", DUMP])
def test_torchs_dialect_is_named_with_the_flag_that_silences_it(name):
    text = module(CALL + ", api_version=API_VERSION_UNSPECIFIED")
    [error] = Document(text, name).diagnostics()
    assert (error.severity, "PyTorch/XLA" in error.message) == ("error", True)
    assert f"--disable {error.code}" in error.message
    assert Document(text, name, Settings(rules={error.code: OFF})).diagnostics() == []
