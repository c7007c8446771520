import pytest

from tests.support.snippets import check

MESH = "mesh['x'=2,'y'=8]"


def sharded(sharding, expected="", shape="f32[4,4]", header=""):
    line = f"a = {shape} parameter(0), sharding="
    mark = expected and "//".ljust(len(line)) + "^" * len(sharding) + f" {expected}"
    check(f"HloModule m{header}\nENTRY main {{\n{line}{sharding}\n{mark}\n}}")


@pytest.mark.parametrize(
    "sharding",
    [
        "{replicated}",
        "{maximal device=9}",
        "{unknown shard_as 1}",
        "{devices=[2,1]0,7}",
        "{devices=[3,2]<=[2,3]T(1,0)}",
        "{devices=[2,1,2,2]<=[8] last_tile_dims={manual,replicated}}",
        "{devices=[2]0,1 last_tile_dim_replicate}",
        "{devices=[1000000000,1000000000]<=[1000000000000000000]}",
        "{maximal_mesh[device_id=1]}",
        f"{{{MESH}, manual}}",
        f"{{{MESH}, [{{}}]}}",
        f"{{{MESH}, [{{'y':(1)2,?}},{{'y':(2)4}}], unreduced={{'x'}}}}",
    ],
)
def test_valid(sharding):
    sharded(sharding)


@pytest.mark.parametrize(
    ("sharding", "expected"),
    [
        ("{devices=[3,2]<=[12]}", "invalid-sharding: take 6 devices, but the device list has 12"),
        ("{devices=[2,1]<=[1000000000000000000]}", "invalid-sharding: has 1000000000000000000"),
        ("{devices=[2,2]0,1,2}", "invalid-sharding: has 3"),
        ("{devices=[1,1]0}", "invalid-sharding: maximal device=0"),
        ("{devices=[2,2]<=[2,2]}", "invalid-sharding: T(...)"),
        ("{devices=[2,2]<=[2,2]T(2,0)}", "invalid-sharding: T(...)"),
        ("{devices=[2]0,1 last_tile_dims={manual,replicated}}", "invalid-sharding: lists 2"),
        ("{devices=[1,1,2]0,1 last_tile_dims={unknown}}", "invalid-sharding: not unknown"),
        ("{devices=[2,1,2]<=[4] last_tile_dims={manual} last_tile_dim_replicate}", "invalid-attribute: not both"),
        ("{maximal}", "invalid-sharding: exactly one device"),
        ("{replicated device=0}", "invalid-sharding: names no devices"),
        ("{device=0}", "invalid-sharding: needs a kind"),
        (f"{{{MESH}}}", "invalid-attribute: is followed by"),
        (f"{{{MESH}, [{{'z'}},{{}}]}}", "invalid-sharding: no axis 'z'"),
        (f"{{{MESH}, [{{'x'}},{{'x'}}]}}", "invalid-sharding: used twice"),
        (f"{{{MESH}, [{{'y':(1)2,'y':(2)2}},{{}}]}}", "invalid-sharding: written as one"),
        (f"{{{MESH}, [{{}},{{}}], manual={{'y','x'}}}}", "invalid-sharding: order of the mesh"),
        ("{maximal_mesh[device_id=1], [{},{}]}", "invalid-sharding: takes no axes"),
        ("{devices=[2]0,1}", "sharding-mismatch: splits 1 dimension, but f32[4,4] has 2"),
        (f"{{{MESH}, [{{'x'}}]}}", "sharding-mismatch: lists 1 dimension"),
        ("{{replicated}}", "sharding-mismatch: for a tuple"),
        ("{devices=[2,1]1,1}", "sharding-devices: device 1 more than once"),
        ("{maximal device=-1}", "sharding-devices: from 0"),
        ("{devices=[1,1]<=[1]}", "sharding-devices: more than one device"),
        ("{devices=[2,2]<=[2,2]T(0,0)}", "invalid-sharding: names each once"),
        ("{devices=[0,1]<=[0]}", "invalid-sharding: positive"),
        ("{mesh['x'=0], [{'x'},{}]}", "doubtful-sharding: positive"),
    ],
)
def test_invalid(sharding, expected):
    sharded(sharding, expected)


@pytest.mark.parametrize(
    ("sharding", "expected"),
    [
        ("{devices=[2,2]<=[4]}", ""),
        ("{devices=[1,1,2]<=[2] last_tile_dim_replicate}", ""),
        ("{devices=[2,1]<=[2]}", "sharding-devices: uses 2 devices, but the module has num_partitions=4"),
        (f"{{{MESH}, [{{'x'}},{{}}]}}", "sharding-devices: uses 16 devices"),
        ("{devices=[2,2]0,1,2,4}", "sharding-devices: device 4"),
        ("{maximal device=4}", "sharding-devices: device 4"),
    ],
)
def test_partitions(sharding, expected):
    sharded(sharding, expected, header=", num_partitions=4")


@pytest.mark.parametrize(
    ("shape", "sharding", "expected"),
    [
        ("(f32[2], (f32[], ()))", "{{devices=[2]0,1}, {replicated}}", ""),
        ("(f32[2], f32[4])", "{devices=[2]0,1}", ""),
        ("()", "{}", ""),
        ("()", "{{replicated}}", ""),
        ("token[]", "{devices=[2]0,1}", ""),
        ("(f32[2], f32[])", "{devices=[2]0,1}", "sharding-mismatch: (element {1})"),
        ("(f32[2], f32[])", "{{replicated}}", "sharding-mismatch: needs 2 shardings"),
        ("()", "{{replicated}, {replicated}}", "sharding-mismatch: but has 2"),
    ],
)
def test_tuples_and_tokens(shape, sharding, expected):
    sharded(sharding, expected, shape)


def test_forms_that_look_harmless_but_that_xla_refuses():
    check("""
        a = f32[4] parameter(0), sharding={devices=[4]<=[4]T(0)}
        // <- syntax-error: takes no T(...)
        b = f32[4] parameter(1), sharding={mesh[], manual}
        //                                ^^^^^^^^^^^^^^^^ invalid-attribute: at least one axis
    """)
