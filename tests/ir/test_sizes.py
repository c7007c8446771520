import pytest

from hlo_lsp.ir.sizes import data_bytes, stored_bytes, unpadded_bytes
from tests.support.snippets import document


def shape_of(text):
    return document(f"a = {text} parameter(0)").regions[0].module.entry().root().statement.shape


@pytest.mark.parametrize(
    ("text", "data", "unpadded", "stored"),
    [
        ("f32[]", 4, 4, 4),
        ("pred[3]", 3, 3, 3),
        ("c128[2,3]", 96, 96, 96),
        ("f32[0,7]{1,0:T(8,128)}", 0, 0, 0),
        ("f32[<=5]", 20, 20, 20),
        ("s4[5]", 3, 5, 5),
        ("s4[5]{0:E(4)}", 3, 3, 3),
        ("pred[4]{0:E(32)}", 4, 16, 16),
        ("f32[3,5]{1,0:T(2,4)}", 60, 60, 4 * 8 * 4),
        ("f32[3,5]{0,1:T(2,4)}", 60, 60, 6 * 4 * 4),
        ("f32[7,3,5]{2,1,0:T(4)}", 420, 420, 7 * 3 * 8 * 4),
        ("f32[]{:T(256)}", 4, 4, 1024),
        ("f32[5]{0:T(2,4)}", 20, 20, 2 * 8 * 4),
        ("bf16[3,5]{1,0:T(8,128)(2,1)}", 30, 30, 8 * 128 * 2),
        ("u8[2,7,8,11,10]{4,3,2,1,0:T(*,*,2,*,3)}", 12320, 12320, 112 * 111),
        ("u8[5]{0:T(4)L(16)}", 5, 5, 16),
        ("u8[5]{0:L(16)}", 5, 5, 5),
        ("u8[10,4]{1,0:T(4)SC(0:3)}", 40, 40, 28),
        ("(f32[2], (s4[3], token[]), ())", 10, 11, 11),
        ("b(f32[2])", 8, 8, 8),
        ("token[]", 0, 0, 0),
        ("f32[?]", None, None, None),
        ("(f32[2], f32[2,?])", None, None, None),
    ],
)
def test_sizes(text, data, unpadded, stored):
    shape = shape_of(text)
    assert (data_bytes(shape), unpadded_bytes(shape), stored_bytes(shape)) == (data, unpadded, stored)


@pytest.mark.parametrize("layout", ["{1,1:T(2)}", "{5,0:T(2)}", "{1,0:T(0)}", "{1,0:T(-3)L(0)}", "{1,0:T(*)}"])
def test_a_senseless_layout_adds_no_padding(layout):
    assert stored_bytes(shape_of(f"u8[3,5]{layout}")) == 15
