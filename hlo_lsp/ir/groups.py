"""What replica groups, meshes and iota device lists stand for, and why one may be malformed.

Only the `..._fault` functions take malformed values. Nothing here expands a list: it may be vast.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from hlo_lsp.ir.devices import Axis, DeviceIota, Devices, IotaGroups, ListedGroups, Mesh, MeshGroups, ReplicaGroups
from hlo_lsp.text.wording import count, shorten


class AxisPart(NamedTuple):
    """An axis as found in its mesh. A whole one has 1 before it."""

    number: int
    before: int
    size: int

    @property
    def end(self) -> int:
        return self.before * self.size


def device_count(devices: Devices) -> int:
    return devices.count if isinstance(devices, DeviceIota) else len(devices)


def device_at(devices: Devices | None, place: int) -> int:
    """Returns the device at a place in a list, where None stands for the devices in their natural order."""
    if devices is None:
        return place
    return devices.device(place) if isinstance(devices, DeviceIota) else devices[place]


def mesh_size(mesh: Mesh) -> int:
    return math.prod(size for _, size in mesh.axes)


def find_axis(mesh: Mesh, axis: Axis) -> AxisPart | None:
    """Finds an axis in the mesh by its name, or else by its number."""
    names = [name for name, _ in mesh.axes]
    if axis.name not in names:
        names = [str(number) for number in range(len(names))]
    if axis.name not in names:
        return None
    number = names.index(axis.name)
    return AxisPart(number, *(axis.part or (1, mesh.axes[number][1])))


def axis_text(axis: Axis) -> str:
    return f"'{shorten(axis.name)}'" + (":({}){}".format(*axis.part) if axis.part else "")


def group_count(groups: ReplicaGroups) -> int:
    """Returns the number of groups, or 0 for `{}` and the empty mesh, which stand for one group of all devices."""
    if isinstance(groups, ListedGroups):
        return len(groups.groups)
    if isinstance(groups, IotaGroups):
        return groups.dims[0]
    return mesh_size(groups.mesh) // group_size(groups) if groups.mesh.axes else int(groups.mesh.is_maximal)


def group_size(groups: ReplicaGroups, number: int = 0) -> int:
    """Returns the size of one group, or 0 for `{}`. Only listed groups can differ in size."""
    if isinstance(groups, ListedGroups):
        return len(groups.groups[number]) if groups.groups else 0
    if isinstance(groups, IotaGroups):
        return groups.dims[1]
    return math.prod(part.size for part in _parts(groups.mesh, groups.axes))


def group(groups: ReplicaGroups, number: int) -> Iterator[int]:
    """Returns the members of one group, lazily."""
    if isinstance(groups, ListedGroups):
        return iter(groups.groups[number])
    size = group_size(groups)
    places = range(number * size, (number + 1) * size)
    if isinstance(groups, IotaGroups):
        return map(groups.devices.device, places)
    order = _mesh_order(groups)
    return (device_at(groups.mesh.devices, order.device(place)) for place in places)


def _parts(mesh: Mesh, axes: Sequence[Axis]) -> list[AxisPart]:
    return [part for axis in axes if (part := find_axis(mesh, axis))]


def _mesh_order(groups: MeshGroups) -> DeviceIota:
    """Returns the mesh's places group by group: each axis is cut at its parts, and grouped pieces go last."""
    grouped = [part for part in _parts(groups.mesh, groups.axes) if part.size > 1]
    pieces: list[AxisPart] = []
    for number, (_, size) in enumerate(groups.mesh.axes):
        cuts = {1, size, *(cut for part in grouped if part.number == number for cut in (part.before, part.end))}
        pieces += (AxisPart(number, start, stop // start) for start, stop in pairwise(sorted(cuts)))
    order = [piece for piece in pieces if piece not in grouped] + grouped
    return DeviceIota(tuple(piece.size for piece in pieces), tuple(map(pieces.index, order)))


def groups_fault(groups: ReplicaGroups) -> str | None:
    """Returns why the value describes no groups at all. Whether groups suit a collective is for its rule to say."""
    if isinstance(groups, ListedGroups):
        return None
    if isinstance(groups, MeshGroups):
        return mesh_fault(groups.mesh) or axes_fault(groups.mesh, groups.axes)
    if len(groups.dims) != 2 or min(groups.dims) < 1:
        return "iota groups start with two positive numbers, the count of groups and their size, as in [2,4]<=[8]"
    if fault := iota_fault(groups.devices):
        return fault
    if (needed := math.prod(groups.dims)) != groups.devices.count:
        wanted = f"{count(groups.dims[0], 'group')} of {groups.dims[1]}"
        return f"{wanted} take {count(needed, 'device')}, but the list after <= has {groups.devices.count}"
    return None


def iota_fault(iota: DeviceIota) -> str | None:
    if not iota.dims or min(iota.dims) < 1:
        return "an iota device list needs one or more dimensions, all of positive size"
    if sorted(iota.permutation) != list(range(len(iota.dims))):
        return f"an iota device list of {count(len(iota.dims), 'dimension')} needs a T(...) that names each once"
    if iota.count >= 2**63:
        return "the number of devices in this iota list does not fit 64 bits"
    return None


def mesh_fault(mesh: Mesh) -> str | None:
    if not mesh.axes:
        return None
    name, uses = Counter(name for name, _ in mesh.axes).most_common(1)[0]
    if uses > 1:
        return f"the mesh has more than one axis {axis_text(Axis(name))}"
    for name, size in mesh.axes:
        if size < 1:
            return f"mesh axis {axis_text(Axis(name))} needs a positive size, but has {size}"
    if (size := mesh_size(mesh)) >= 2**63:
        return "the number of devices in this mesh does not fit 64 bits"
    devices = mesh.devices
    if devices is None:
        return None
    if isinstance(devices, DeviceIota) and (fault := iota_fault(devices)):
        return fault
    if device_count(devices) != size:
        return f"the mesh has {count(size, 'device')}, but its device_ids has {device_count(devices)}"
    if isinstance(devices, tuple):
        if sorted(devices) != list(range(size)):
            return f"the mesh's device_ids must name each of the devices 0 to {size - 1} once"
        if list(devices) == sorted(devices):
            return "the mesh's device_ids must be left out when they are in their natural order"
    return None


def axes_fault(mesh: Mesh, axes: Sequence[Axis], *, may_be_mergeable: bool = False) -> str | None:
    """Returns why these axes of a sound mesh cannot be used together. Unless `may_be_mergeable`, no two in a row may
    form one.
    """
    if fault := next(filter(None, (axis_fault(mesh, axis) for axis in axes)), None):
        return fault
    found = list(zip(axes, _parts(mesh, axes), strict=True))
    for (first, a), (second, b) in combinations(found, 2):
        if a.number == b.number and not (first.part and second.part and max(a, b).before % min(a, b).end == 0):
            if first == second:
                return f"axis {axis_text(first)} is used twice"
            return f"axes {axis_text(first)} and {axis_text(second)} overlap, or split their mesh axis in two ways"
    for (first, a), (second, b) in pairwise(found):
        if a.number == b.number and a.end == b.before and not may_be_mergeable:
            return f"axes {axis_text(first)} and {axis_text(second)} follow each other, so must be written as one"
    return None


def axis_fault(mesh: Mesh, axis: Axis) -> str | None:
    part = find_axis(mesh, axis)
    if part is None:
        return f"the mesh has no axis {axis_text(Axis(axis.name))}"
    if not axis.part:
        return None
    whole = mesh.axes[part.number][1]
    if part.before < 1 or not 1 < part.size < whole:
        needed = f"a positive number in brackets, and a size above 1 and below {whole}"
        return f"the partial axis {axis_text(axis)} needs {needed}"
    if whole % part.end:
        return f"the partial axis {axis_text(axis)} ends at {part.end}, which does not divide the axis's size, {whole}"
    return None
