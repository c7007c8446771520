"""Tells whether the shapes of a module are those of one device, or of all its devices together."""

from typing import NamedTuple

from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.graph import Module


class Devices(NamedTuple):
    number: int
    """The number is 1 where the module does not say."""
    are_together: bool
    """The module is yet to be partitioned, so its shapes are global outside a `shard_map`."""

    def __str__(self) -> str:
        if self.are_together:
            return "all devices together, as the module is not partitioned yet; inside a shard_map, for one device"
        return f"one of {self.number:,} devices" if self.number > 1 else "one device"


@cached_until_edit
def devices_of(module: Module) -> Devices:
    header, entry = module.attributes(), module.entry()
    replicas, partitions = (max(1, header.get(name, int) or 1) for name in ("replica_count", "num_partitions"))
    # The partitioner leaves the parameters' shardings, but renames the entry.
    is_partitioned = module.is_scheduled or bool(entry and "_spmd" in entry.name)
    members = entry.instructions() if entry and not is_partitioned else ()
    is_sharded = header.frontend("xla.sdy.meshes") or any("sharding" in member.attributes for member in members)
    return Devices(replicas * partitions, bool(is_sharded) and not is_partitioned)
