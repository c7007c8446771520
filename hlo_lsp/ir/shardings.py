"""How a value is spread over devices, as written. The verifier judges whether that makes sense."""

from dataclasses import dataclass

from hlo_lsp.ir.devices import Axis, Devices, Mesh


@dataclass(frozen=True)
class TiledSharding:
    """`{replicated}`, `{maximal device=0}`, `{devices=[2,4]<=[8]}` and their kin."""

    kinds: frozenset[str] = frozenset()
    """The kinds are those of replicated, maximal, manual, unknown and unreduced that were written."""
    tiles: tuple[int, ...] = ()
    devices: Devices = ()
    subgroups: tuple[str, ...] = ()
    """The subgroups are the kinds of the last tile dimensions, which split no data."""
    group: tuple[str, int] | None = None
    """The group is `shard_as` or `shard_like`, with its number."""


@dataclass(frozen=True)
class DimensionSharding:
    axes: tuple[Axis, ...]
    is_open: bool


@dataclass(frozen=True)
class NamedSharding:
    """`{mesh['x'=2,'y'=4], [{'x'}, {}]}` and its kin."""

    mesh: Mesh
    dimensions: tuple[DimensionSharding, ...] = ()
    replicated: tuple[Axis, ...] = ()
    unreduced: tuple[Axis, ...] = ()
    manual: tuple[Axis, ...] = ()
    reduction: str = "sum"


@dataclass(frozen=True)
class TupleSharding:
    leaves: tuple[TiledSharding | NamedSharding, ...]


Sharding = TiledSharding | NamedSharding | TupleSharding


@dataclass(frozen=True)
class Domain:
    kind: str
    entry: Sharding
    exit: Sharding
