"""Explains shardings and replica groups."""

from collections.abc import Iterator
from itertools import islice

from hlo_lsp.features.hover.markup import Inline, Item, Line, Quote, first_few, joined
from hlo_lsp.features.hover.shapes import sized, summary
from hlo_lsp.ir.devices import ReplicaGroups
from hlo_lsp.ir.groups import axis_text, group, group_count, group_size, groups_fault
from hlo_lsp.ir.shapes import UNBOUNDED, Shape
from hlo_lsp.ir.shardings import NamedSharding, Sharding, TupleSharding
from hlo_lsp.ir.tilings import Leaf, Tiling, shard_shape, tiling_of
from hlo_lsp.text.wording import braced, count

_MOST_MEMBERS = 16
_KINDS = {
    "replicated": "Replicated: every device holds all of it",
    "manual": "Manual: the program itself splits the data, so the shape is already that of one device",
    "unreduced": "Unreduced: every device holds a partial result, still to be combined with the others",
    "unknown": "Not chosen yet: the compiler decides",
}
_SUBGROUPS = {
    "replicated": "Each piece is copied to {} devices",
    "manual": "The program itself splits the data a further {} ways",
    "unreduced": "{} devices each hold a partial result for each piece",
}


def explain_sharding(sharding: Sharding, shape: Shape | None) -> Iterator[Line]:
    if isinstance(sharding, TupleSharding):
        pairs = zip(sharding.leaves, shape.leaves() if shape else (), strict=False)
        items = (Item(Quote(braced(index)), ": ", *_in_brief(leaf, array)) for leaf, (index, array) in pairs)
        yield from first_few(items, len(sharding.leaves) if shape else 0)
    elif tiling := tiling_of(sharding):
        yield Line(_headline(tiling), ".")
        if tiling.kind != "tiled":
            return
        yield from first_few(_splits(sharding, tiling, shape), len(tiling.splits))
        yield from (Item(_SUBGROUPS[kind].format(size)) for kind, size in tiling.subgroups if kind in _SUBGROUPS)
        if shape and (shard := shard_shape(sharding, shape)):
            yield Line("On each device:")
            yield from summary(shard)


def explain_groups(groups: ReplicaGroups) -> Iterator[Line]:
    if groups_fault(groups):
        return
    if not (total := group_count(groups)):
        yield Line("One group, of all devices.")
        return
    sizes = {group_size(groups, number) for number in range(min(total, 1000))}
    yield Line(f"{count(total, 'group')} of {sizes.pop() if len(sizes) == 1 else 'different sizes'}:")
    yield from first_few((Item(Quote(_members(groups, number))) for number in range(total)), total)


def _members(groups: ReplicaGroups, number: int) -> str:
    shown = [str(member) for member in islice(group(groups, number), _MOST_MEMBERS)]
    if group_size(groups, number) > _MOST_MEMBERS:
        shown.append("…")
    return "{" + ",".join(shown) + "}"


def _headline(tiling: Tiling) -> str:
    if tiling.kind == "tiled":
        return f"Split over {count(tiling.device_count, 'device')}"
    return _KINDS.get(tiling.kind) or f"Device {tiling.device} alone holds all of it"


def _in_brief(leaf: Leaf, shape: Shape) -> list[Inline]:
    tiling, shard = tiling_of(leaf), shard_shape(leaf, shape)
    if not (tiling and shard):
        return [Quote(shape), " does not fit its sharding"]
    if tiling.kind == "tiled":
        return [Quote(shape), f" split {braced(tiling.splits)} ways, ", Quote(shard), " on each device"]
    return [Quote(shape), f" on device {tiling.device}" if tiling.kind == "maximal" else f" {tiling.kind}"]


def _splits(sharding: Leaf, tiling: Tiling, shape: Shape | None) -> Iterator[Item]:
    for dimension, ways in enumerate(tiling.splits):
        parts: list[Inline] = [
            f"Dimension {sized(shape, dimension)} is ",
            f"split {ways} ways" if ways > 1 else "whole",
        ]
        if isinstance(sharding, NamedSharding) and (axes := sharding.dimensions[dimension].axes):
            parts += [" along ", *joined(Quote(axis_text(axis)) for axis in axes)]
        if shape and dimension < shape.rank and shape.dims[dimension] != UNBOUNDED and shape.dims[dimension] % ways:
            parts.append(", unevenly, so it is padded")
        yield Item(*parts)
