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


def replicas_of(module: Module) -> int:
    return max(1, module.attributes().get("replica_count", int) or 1)


def partitions_of(module: Module) -> int:
    return max(1, module.attributes().get("num_partitions", int) or 1)


@cached_until_edit
def devices_of(module: Module) -> Devices:
    header, entry = module.attributes(), module.entry()
    # The partitioner leaves the parameters' shardings, but renames the entry.
    is_partitioned = module.is_scheduled or bool(entry and "_spmd" in entry.name)
    members = entry.instructions() if entry and not is_partitioned else ()
    is_sharded = header.frontend("xla.sdy.meshes") or any("sharding" in member.attributes for member in members)
    return Devices(replicas_of(module) * partitions_of(module), bool(is_sharded) and not is_partitioned)
