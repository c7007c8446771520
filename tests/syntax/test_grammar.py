import pytest

from hlo_lsp.ir.attributes import Alias, Aliases, Metadata, Origin, Record, Word
from hlo_lsp.ir.devices import Axis, DeviceIota, IotaGroups, ListedGroups, Mesh, MeshGroups
from hlo_lsp.ir.shardings import DimensionSharding, NamedSharding, TiledSharding, TupleSharding
from hlo_lsp.ir.windows import DimLabels, PadAmounts, Padding, SliceRange, Slices, Window, WindowDimension
from hlo_lsp.syntax.lookup import metadata
from hlo_lsp.syntax.parser import read_piece, read_statements
from tests.support.snippets import check, document

REPLICATED = TiledSharding(frozenset(["replicated"]))


@pytest.mark.parametrize(
    "text",
    [
        "pred[]",
        "token[]",
        "f8e4m3b11fnuz[0]{0}",
        "f32[<=2,?,3]{0,2,1}",
        "((), (s4[2]{0:E(4)}, c128[]))",
        "b(f32[2]{0})",
        "u32[]{:S(2)}",
        "bf16[8,128]{1,0:T(8,*)(2,1)L(16)#(u32)*(u64)E(16)S(5)SC(0:2,4)(1:64)M(8)}",
    ],
)
def test_a_shape_prints_as_it_was_written(text):
    assert read_piece(text, "shape").text() == text


def test_equal_shapes_are_one_object():
    assert read_piece("( f32 [2, 3] , /*c*/ s32[] )", "shape") is read_piece("(f32[2,3]{1,0}, s32[])", "shape")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("kind=kLoop", Word("kLoop")),
        ("epsilon=1e-3", 0.001),
        ("pairs={{0,1},{}}", ((0, 1), ())),
        (r'target="caf\303\251\n"', "café\n"),
        ("slice={[0:4], [1:9:2]}", Slices((SliceRange(0, 4), SliceRange(1, 9, 2)))),
        ("padding=1_-2x0_0_3", Padding((PadAmounts(1, -2), PadAmounts(0, 0, 3)))),
        ("dim_labels=b0f_0io->b0f", DimLabels("b0f", "0io", "b0f")),
        ("window={size=3 stride=2 pad=-1_1 rhs_reversal=1}", Window((WindowDimension(3, 2, -1, 1, 1, 1, True),))),
        ("replica_groups={{0},{1}}", ListedGroups(((0,), (1,)))),
        ("replica_groups=[2,2]<=[2,2]T(1,0)", IotaGroups((2, 2), DeviceIota((2, 2), (1, 0)))),
        ("replica_groups=mesh['x'=4] {'x':(1)2}", MeshGroups(Mesh((("x", 4),)), (Axis("x", (1, 2)),))),
        ("sharding={{replicated}, {replicated}}", TupleSharding((REPLICATED, REPLICATED))),
        ('sharding={replicated metadata={op_name="a"}}', REPLICATED),
        (
            "sharding={devices=[1,2]0,1 last_tile_dims={manual}}",
            TiledSharding(frozenset(), (1, 2), (0, 1), ("manual",)),
        ),
        (
            "sharding={mesh['x'=2], [{'x', ?}, {}]}",
            NamedSharding(Mesh((("x", 2),)), (DimensionSharding((Axis("x"),), True), DimensionSharding((), False))),
        ),
        ('frontend_attributes={a="1",b={c="}"}}', Record((("a", "1"), ("b", '{c="}"}')))),
        ("backend_config={a = 1 : i64, // no comment}", "{a = 1 : i64, // no comment}"),
        ("output_to_operand_aliasing={{1}: (0, {2})}", Aliases((Alias((1,), 0, (2,)),))),
        ('origin={({"a"}, ({"b" {0}}, {}))}', Origin(((0,), (1, 0), (1, 1)))),
    ],
)
def test_attribute_values(text, value):
    assert read_piece(text, "attribute")[1] == value


def test_metadata_is_built_only_on_demand():
    [statement] = read_statements('a = f32[] parameter(0), metadata={op_name="x" source_line=3}').statements
    assert metadata(statement) == Metadata(op_name="x", source_line=3)


def test_statements_may_span_lines_and_share_them():
    check("""
        HloModule m:
        ENTRY
          main (a: f32[2])
          -> pred[2] { a = f32[2]
        {0} parameter(0) ROOT
        b =
          pred[2] compare(a,
        // a comment
        a)
          , direction=EQ }
    """)


def test_what_looks_like_a_statement_inside_a_comment_string_or_attribute_is_none():
    opened = document("""
        a = f32[] parameter(0), metadata={op_name="one
        b = two"} /*
        c = f32[] constant(0)
        */
        d = f32[] negate(a), backend_config={
          e = "f"
          g = h
        }
    """)
    assert opened.diagnostics() == []
    assert list(opened.regions[0].module.entry().names()) == ["a", "d"]


def test_nested_instructions_and_left_out_shapes_are_checked():
    check("""
        p = (f32[2], s32[2]) parameter(0)
        a = negate(add(p#0, f32[2] constant({1, 2})))
        b = f32[2] add(a, negate(p#1))
        //                ^^^^^^^^^^^ operand-type-mismatch: the nested negate is s32[2]
        c = f32[2] abs(p#2)
        //             ^^^ invalid-attribute: index 2 is out of range
    """)
