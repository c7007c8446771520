"""What a sharding means: how it splits an array, and whether two shardings say the same.

Iota device lists and meshes are never expanded: they may be vast.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from hlo_lsp.ir.devices import Axis, DeviceIota, Devices, Mesh
from hlo_lsp.ir.groups import device_at, find_axis, mesh_size
from hlo_lsp.ir.shapes import UNBOUNDED, Shape, array, tuple_of
from hlo_lsp.ir.sharding_forms import form_fault, nonsense, written_kind
from hlo_lsp.ir.shardings import NamedSharding, Sharding, TiledSharding, TupleSharding

Leaf = TiledSharding | NamedSharding

_SUBGROUP_ORDER = ("maximal", "manual", "unreduced", "replicated")


class _Run(NamedTuple):
    """The numbers 0, stride, 2 * stride... A list of runs stands for all their sums, the last varying fastest."""

    size: int
    stride: int


@dataclass(frozen=True)
class Tiling:
    """A sharding in XLA's normal form, which spelling does not affect."""

    kind: str
    """The kind is tiled, replicated, maximal, manual, unreduced or unknown."""
    splits: tuple[int, ...] = ()
    """A tiled sharding cuts each dimension into this many pieces."""
    subgroups: tuple[tuple[str, int], ...] = ()
    """A tiled sharding has the kind and size of each group of devices that holds one piece."""
    device: int | None = None
    """A maximal sharding puts everything on this device."""

    @property
    def replicas(self) -> int:
        """Returns how many devices hold a copy of each piece, for a tiled sharding."""
        return dict(self.subgroups).get("replicated", 1)

    @property
    def device_count(self) -> int:
        """Returns the number of devices, which means something only for a tiled sharding."""
        return math.prod(self.splits) * math.prod(size for _, size in self.subgroups)


class _Grid(NamedTuple):
    """A tiling, with the places in `devices` that its tiles take in turn."""

    tiling: Tiling
    places: tuple[_Run, ...] = ()
    devices: Devices | None = None


def tiling_of(sharding: Leaf) -> Tiling | None:
    """Returns the sharding's normal form, or None where it is malformed."""
    grid = _grid(sharding)
    return grid.tiling if grid else None


def leaf_shardings(sharding: Sharding, shape: Shape) -> tuple[Leaf, ...]:
    """Returns a sharding for each leaf of the shape, if they fit. A single one on a tuple holds for all its leaves."""
    if isinstance(sharding, TupleSharding):
        return sharding.leaves
    return (sharding,) * max(1, sum(1 for _ in shape.leaves()))


def shard_shape(sharding: Sharding, shape: Shape) -> Shape | None:
    """Returns the shape that one device holds, or None if the sharding does not fit. An uneven split rounds up."""
    leaves = [leaf for _, leaf in shape.leaves()]
    shardings = leaf_shardings(sharding, shape)
    if leaves and (len(shardings) != len(leaves) or (isinstance(sharding, TupleSharding) and not shape.is_tuple)):
        return None
    shards = [shard for pair in zip(shardings, leaves, strict=False) if (shard := _shard(*pair))]
    return _with_leaves(shape, iter(shards)) if len(shards) == len(leaves) else None


def same_sharding(first: Sharding, second: Sharding, shape: Shape) -> bool:
    """Tells whether XLA takes two shardings of that shape to be the same. A malformed one differs from none."""
    if first == second:
        return True
    firsts, seconds = leaf_shardings(first, shape), leaf_shardings(second, shape)
    return len(firsts) == len(seconds) and all(map(_same_leaf, firsts, seconds))


def _shard(sharding: Leaf, shape: Shape) -> Shape | None:
    tiling = tiling_of(sharding)
    if tiling is None or tiling.kind != "tiled" or not shape.is_array:
        return shape if tiling else None
    if len(tiling.splits) != shape.rank:
        return None
    sizes = (size if size == UNBOUNDED else -(-size // n) for size, n in zip(shape.dims, tiling.splits, strict=True))
    return array(shape.element_type, sizes, shape.dynamic, shape.layout)


def _with_leaves(shape: Shape, leaves: Iterator[Shape]) -> Shape:
    return tuple_of([_with_leaves(element, leaves) for element in shape.elements]) if shape.is_tuple else next(leaves)


# The normal form


def _grid(sharding: Leaf) -> _Grid | None:
    if nonsense(sharding) or form_fault(sharding):
        return None
    return _named_grid(sharding) if isinstance(sharding, NamedSharding) else _tiled_grid(sharding)


def _tiled_grid(sharding: TiledSharding) -> _Grid:
    kind = written_kind(sharding)
    if kind != "tiled":
        return _Grid(Tiling(kind, device=device_at(sharding.devices, 0) if kind == "maximal" else None))
    runs = [[run] for run in _row_major(sharding.tiles)]
    rank = len(runs) - len(sharding.subgroups)
    return _normalized(runs[:rank], list(zip(sharding.subgroups, runs[rank:], strict=True)), sharding.devices)


def _named_grid(sharding: NamedSharding) -> _Grid:
    mesh = sharding.mesh
    if mesh.is_maximal:
        return _Grid(Tiling("maximal", device=device_at(mesh.devices, 0)))
    data = [_mesh_runs(mesh, dimension.axes) for dimension in sharding.dimensions]
    special = (("manual", sharding.manual), ("unreduced", sharding.unreduced))
    subgroups = [(kind, _mesh_runs(mesh, axes)) for kind, axes in special if axes]
    rest = _gaps([run for runs in (*data, *dict(subgroups).values()) for run in runs], mesh_size(mesh))
    if rest or not subgroups:
        subgroups.append(("replicated", rest))
    return _normalized(data, subgroups, mesh.devices)


def _normalized(data: list[list[_Run]], subgroups: list[tuple[str, list[_Run]]], devices: Devices | None) -> _Grid:
    """Merges subgroups of one kind and drops those of one device.

    A lone one over unsplit data gives its kind to all.
    """
    splits, written = tuple(map(_size, data)), {kind for kind, _ in subgroups}
    merged = {kind: [run for other, runs in subgroups if other == kind for run in runs] for kind in _SUBGROUP_ORDER}
    merged = {kind: runs for kind, runs in merged.items() if _size(runs) > 1}
    if math.prod(splits) == 1:
        if len(written) == 1 and "maximal" not in written:
            return _Grid(Tiling(written.pop()))
        if list(merged) in (["manual"], ["replicated"]):
            return _Grid(Tiling(next(iter(merged))))
    tiling = Tiling("tiled", splits, tuple((kind, _size(runs)) for kind, runs in merged.items()))
    return _Grid(tiling, tuple(run for runs in (*data, *merged.values()) for run in runs), devices)


def _size(runs: Iterable[_Run]) -> int:
    return math.prod(run.size for run in runs)


def _row_major(sizes: tuple[int, ...]) -> list[_Run]:
    runs, stride = [], 1
    for size in reversed(sizes):
        runs.append(_Run(size, stride))
        stride *= size
    return runs[::-1]


def _mesh_runs(mesh: Mesh, axes: Iterable[Axis]) -> list[_Run]:
    whole = _row_major(tuple(size for _, size in mesh.axes))
    parts = [part for axis in axes if (part := find_axis(mesh, axis))]
    return [_Run(part.size, math.prod(whole[part.number]) // part.end) for part in parts]


def _gaps(used: list[_Run], total: int) -> list[_Run]:
    """Returns the runs that, with the used ones, make up all the numbers below `total`."""
    gaps, reach = [], 1
    for size, stride in (*sorted((run for run in used if run.size > 1), key=lambda run: run.stride), (1, total)):
        if stride > reach:
            gaps.append(_Run(stride // reach, reach))
        reach = stride * size
    return gaps[::-1]


# Comparison


def _same_leaf(first: Leaf, second: Leaf) -> bool:
    a, b = _grid(first), _grid(second)
    if a is None or b is None:
        return True
    if a.tiling != b.tiling or _extras(first) != _extras(second):
        return False
    usages = [_axis_usage(sharding) for sharding in (first, second) if isinstance(sharding, NamedSharding)]
    if usages and a.tiling.kind != "replicated" and usages[0] != usages[-1]:
        return False
    if a.tiling.kind != "tiled":
        return True
    if isinstance(a.devices, tuple) or isinstance(b.devices, tuple):
        return _listed_devices(a) == _listed_devices(b)
    return (_device_runs(a) or a) == (_device_runs(b) or b)


def _extras(sharding: Leaf) -> tuple[object, str]:
    return (None, sharding.reduction) if isinstance(sharding, NamedSharding) else (sharding.group, "sum")


def _axis_usage(sharding: NamedSharding) -> object:
    """Returns a key that is equal for shardings that use meshes of one shape in one way, whatever the axes' names."""
    dimensions = [(_mesh_runs(sharding.mesh, d.axes), d.is_open) for d in sharding.dimensions]
    return [size for _, size in sharding.mesh.axes], dimensions


def _listed_devices(grid: _Grid) -> list[list[int]]:
    """Returns the devices of each piece, with replicas sorted. It is called only to compare with a list that is written
    out, and so is no longer than the text.
    """
    steps = (range(0, size * stride, stride) for size, stride in grid.places)
    devices = [device_at(grid.devices, sum(offsets)) for offsets in product(*steps)]
    replicas = grid.tiling.replicas
    return [sorted(devices[start : start + replicas]) for start in range(0, len(devices), replicas)]


def _device_runs(grid: _Grid) -> list[_Run] | None:
    """Returns the devices tile by tile in one canonical form, or None where tiles cut across the iota's dimensions."""
    runs = _joined(grid.places)
    if isinstance(iota := grid.devices, DeviceIota):
        natural = _row_major(iota.dims)
        listed = _joined(natural[axis] for axis in iota.permutation)
        runs = [piece for run in runs for piece in _through(run, listed)]
    replicas, whole = grid.tiling.replicas, grid.tiling.device_count
    copies = _through(_Run(replicas, 1), _joined(runs))
    pieces = _through(_Run(whole // replicas, replicas), _joined(runs))
    if _size(runs) != whole or _size(copies + pieces) != whole:
        return None
    return _joined(pieces + sorted(copies, key=lambda run: -run.stride))


def _through(places: _Run, listed: list[_Run]) -> list[_Run]:
    """Returns what stands at these places of a list. It comes out short where the two do not line up."""
    found = []
    for (size, step), run in zip(_row_major(tuple(run.size for run in listed)), listed, strict=True):
        low, high = max(step, places.stride), min(step * size, places.stride * places.size)
        if low < high and not (high % low or low % step or low % places.stride):
            found.append(_Run(high // low, run.stride * low // step))
    return found


def _joined(runs: Iterable[_Run]) -> list[_Run]:
    joined: list[_Run] = []
    for run in runs:
        if joined and joined[-1].stride == run.size * run.stride:
            joined[-1] = _Run(joined[-1].size * run.size, run.stride)
        elif run.size > 1:
            joined.append(run)
    return joined
