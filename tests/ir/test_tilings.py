import random

import pytest

from hlo_lsp.ir.devices import DeviceIota
from hlo_lsp.ir.shardings import TiledSharding
from hlo_lsp.ir.tilings import Tiling, same_sharding, shard_shape, tiling_of
from tests.support.snippets import document

MESH = "mesh['x'=2,'y'=4]"


def read(sharding, shape="f32[8,8]"):
    instruction = document(f"a = {shape} parameter(0), sharding={sharding}").regions[0].module.entry().root()
    return instruction.attributes.values["sharding"], instruction.shape


@pytest.mark.parametrize(
    ("sharding", "tiling"),
    [
        ("{replicated}", Tiling("replicated")),
        ("{maximal device=3}", Tiling("maximal", device=3)),
        ("{maximal_mesh[device_id=3]}", Tiling("maximal", device=3)),
        ("{devices=[2,1,4]<=[8] last_tile_dim_replicate}", Tiling("tiled", (2, 1), (("replicated", 4),))),
        ("{devices=[2,4,1]<=[8] last_tile_dim_replicate}", Tiling("tiled", (2, 4))),
        ("{devices=[1,1,8]<=[8] last_tile_dims={manual}}", Tiling("manual")),
        (f"{{{MESH}, [{{}},{{'y'}}]}}", Tiling("tiled", (1, 4), (("replicated", 2),))),
        (
            f"{{{MESH}, [{{'y':(2)2}},{{}}], manual={{'x'}}}}",
            Tiling("tiled", (2, 1), (("manual", 2), ("replicated", 2))),
        ),
        (f"{{{MESH}, [{{}},{{}}]}}", Tiling("replicated")),
        (f"{{{MESH}, unreduced}}", Tiling("unreduced")),
        ("{devices=[2,1]<=[4]}", None),
        ("{devices=[0,1]<=[0]}", None),
        (f"{{{MESH}, [{{'z'}},{{}}]}}", None),
    ],
)
def test_normal_form(sharding, tiling):
    assert tiling_of(read(sharding)[0]) == tiling


@pytest.mark.parametrize(
    ("shape", "sharding", "shard"),
    [
        ("f32[8,8]", "{devices=[2,4]<=[8]}", "f32[4,2]"),
        ("f32[7,9]", "{devices=[2,4]<=[8]}", "f32[4,3]"),
        ("f32[?,<=8]", "{devices=[2,4]<=[8]}", "f32[?,<=2]"),
        ("f32[8,8]", f"{{{MESH}, [{{'x','y'}},{{}}]}}", "f32[1,8]"),
        ("f32[8,8]", "{replicated}", "f32[8,8]"),
        ("(f32[8], (s32[4], ()))", "{{devices=[2]0,1}, {replicated}}", "(f32[4], (s32[4], ()))"),
        ("(f32[8], s32[4])", "{devices=[2]0,1}", "(f32[4], s32[2])"),
        ("f32[8]", "{devices=[2,4]<=[8]}", "None"),
        ("f32[8]", "{{replicated}}", "None"),
        ("(f32[8], f32[8])", "{{replicated}}", "None"),
    ],
)
def test_shape_on_each_device(shape, sharding, shard):
    assert str(shard_shape(*read(sharding, shape))) == shard


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("{devices=[2,2]<=[2,2]T(1,0)}", "{devices=[2,2]0,2,1,3}", True),
        ("{devices=[2,2]<=[2,2]T(1,0)}", "{devices=[2,2]<=[4]}", False),
        ("{devices=[2,4]<=[2,2,2]T(0,1,2)}", "{devices=[2,4]<=[8]}", True),
        ("{devices=[2,1,2]1,0,3,2 last_tile_dim_replicate}", "{devices=[2,1,2]<=[4] last_tile_dims={replicated}}", True),
        ("{devices=[1,1,4]<=[4] last_tile_dim_replicate}", "{replicated}", True),
        ("{replicated shard_as 1}", "{replicated}", False),
        ("{maximal device=0}", "{maximal device=1}", False),
        (f"{{{MESH}, [{{'y'}},{{'x'}}]}}", "{devices=[4,2]<=[2,4]T(1,0)}", True),
        (f"{{{MESH}, [{{'y'}},{{'x'}}]}}", "{devices=[4,2]<=[8]}", False),
        (f"{{{MESH}, [{{'x'}},{{}}]}}", "{mesh['a'=2,'b'=4], [{'a'},{}]}", True),
        (f"{{{MESH}, [{{'x'}},{{}}]}}", f"{{{MESH}, [{{'x',?}},{{}}]}}", False),
        ("{devices=[1000000000,1000000000]<=[1000000000000000000]}", "{mesh['x'=1000000000,'y'=1000000000], [{'x'},{'y'}]}", True),
    ],
)  # fmt: skip
def test_comparison(first, second, is_same):
    (a, shape), (b, _) = read(first), read(second)
    assert same_sharding(a, b, shape) == same_sharding(b, a, shape) == is_same


def test_one_sharding_stands_for_each_leaf():
    (a, shape), (b, _) = read("{replicated}", "(f32[], f32[])"), read("{{replicated}, {replicated}}")
    assert same_sharding(a, b, shape)


def test_iotas_compare_as_their_lists_do():
    rng, shape = random.Random(1), read("{replicated}")[1]

    def spellings(tiles, subgroups):
        dims = rng.choice([(8,), (2, 4), (4, 2), (2, 2, 2), (2, 1, 4)])
        iota = DeviceIota(dims, tuple(rng.sample(range(len(dims)), len(dims))))
        lists = (iota, tuple(map(iota.device, range(8))))
        return [TiledSharding(tiles=tiles, devices=devices, subgroups=subgroups) for devices in lists]

    for _ in range(300):
        grid = rng.choice([((2, 4), ()), ((2, 1, 4), ("replicated",)), ((2, 1, 2, 2), ("replicated", "manual"))])
        (a, listed_a), (b, listed_b) = spellings(*grid), spellings(*grid)
        assert same_sharding(a, listed_a, shape)
        assert same_sharding(a, b, shape) == same_sharding(listed_a, listed_b, shape)
