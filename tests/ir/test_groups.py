from itertools import islice

import pytest

from hlo_lsp.ir.devices import Axis, DeviceIota, IotaGroups, ListedGroups, Mesh, MeshGroups
from hlo_lsp.ir.groups import axes_fault, group, group_count, group_size, groups_fault, iota_fault, mesh_fault

XY = Mesh((("x", 2), ("y", 3)))
LINE = Mesh((("x", 8),))


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        (ListedGroups(()), []),
        (ListedGroups(((2,), (0, 1))), [[2], [0, 1]]),
        (IotaGroups((2, 3), DeviceIota((3, 2), (1, 0))), [[0, 2, 4], [1, 3, 5]]),
        (MeshGroups(XY, (Axis("x"),)), [[0, 3], [1, 4], [2, 5]]),
        (MeshGroups(XY, (Axis("y"), Axis("0"))), [[0, 3, 1, 4, 2, 5]]),
        (MeshGroups(LINE, (Axis("x", (2, 2)),)), [[0, 2], [1, 3], [4, 6], [5, 7]]),
        (MeshGroups(Mesh((("x", 2), ("y", 1)), (1, 0)), (Axis("y"),)), [[1], [0]]),
        (MeshGroups(Mesh((), (5,), is_maximal=True), ()), [[5]]),
    ],
)
def test_members(groups, expected):
    assert groups_fault(groups) is None
    assert [list(group(groups, n)) for n in range(group_count(groups))] == expected
    assert [group_size(groups, n) for n in range(len(expected))] == list(map(len, expected))


def test_a_vast_group_is_not_expanded():
    vast = IotaGroups((2, 2**60), DeviceIota((2**61,), (0,)))
    assert list(islice(group(vast, 1), 2)) == [2**60, 2**60 + 1]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (iota_fault(DeviceIota((2, 2), ())), "T(...)"),
        (iota_fault(DeviceIota((0,), (0,))), "positive"),
        (iota_fault(DeviceIota((2**40, 2**40), (0, 1))), "64 bits"),
        (mesh_fault(Mesh((("x", 2), ("x", 2)))), "more than one axis 'x'"),
        (mesh_fault(Mesh((("x", 2),), (1,))), "has 1"),
        (mesh_fault(Mesh((("x", 2),), (1, 1))), "once"),
        (mesh_fault(Mesh((("x", 2),), (0, 1))), "left out"),
        (axes_fault(XY, [Axis("z")]), "no axis 'z'"),
        (axes_fault(XY, [Axis("x"), Axis("x")]), "twice"),
        (axes_fault(LINE, [Axis("x", (1, 8))]), "below 8"),
        (axes_fault(LINE, [Axis("x", (3, 2))]), "does not divide"),
        (axes_fault(LINE, [Axis("x", (1, 4)), Axis("x", (2, 2))]), "overlap"),
        (axes_fault(LINE, [Axis("x", (1, 2)), Axis("x", (2, 2))]), "written as one"),
    ],
)
def test_faults(fault, words):
    assert words in fault
