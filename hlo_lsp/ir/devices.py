"""Lists and meshes of devices, as shardings and replica groups write them."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class DeviceIota:
    """`[2,4]T(1,0)`: the devices 0, 1, 2... put into an array, transposed, and read off in order."""

    dims: tuple[int, ...]
    permutation: tuple[int, ...]

    @property
    def count(self) -> int:
        return math.prod(self.dims)

    def device(self, place: int) -> int:
        """Returns the device at one place in the list, which is never expanded: it may be vast."""
        device = 0
        for axis in reversed(self.permutation):
            place, step = divmod(place, self.dims[axis])
            device += step * math.prod(self.dims[axis + 1 :])
        return device


Devices = tuple[int, ...] | DeviceIota


@dataclass(frozen=True)
class Mesh:
    """`mesh['x'=2,'y'=4]`, or `single_device[device_id=0]`, which has no axes. Older XLAs call that `maximal_mesh`."""

    axes: tuple[tuple[str, int], ...]
    devices: Devices | None = None
    is_maximal: bool = False


@dataclass(frozen=True)
class Axis:
    """A mesh axis by name or number, or a part of one: `'x':(2)4` has 2 before it and size 4."""

    name: str
    part: tuple[int, int] | None = None


@dataclass(frozen=True)
class IotaGroups:
    """Replica groups such as `[2,4]<=[8]`: `dims` are the number of groups and their size."""

    dims: tuple[int, ...]
    devices: DeviceIota


@dataclass(frozen=True)
class MeshGroups:
    """Replica groups such as `mesh['x'=2,'y'=4] {'y'}`: each group spans the given axes."""

    mesh: Mesh
    axes: tuple[Axis, ...]


@dataclass(frozen=True)
class ListedGroups:
    groups: tuple[tuple[int, ...], ...]


ReplicaGroups = ListedGroups | IotaGroups | MeshGroups
