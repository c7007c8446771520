"""Why a sharding may be malformed in itself, whatever the shape that it is for."""

import math

from hlo_lsp.ir.devices import DeviceIota
from hlo_lsp.ir.groups import axes_fault, device_count, find_axis, iota_fault, mesh_fault
from hlo_lsp.ir.shardings import NamedSharding, TiledSharding
from hlo_lsp.text.wording import count, shorten

_PRECEDENCE = ("replicated", "maximal", "manual", "unknown", "unreduced")


def written_kind(sharding: TiledSharding) -> str:
    """Returns the kind that XLA takes. Where several are written, it picks one and says nothing."""
    return next((kind for kind in _PRECEDENCE if kind in sharding.kinds), "tiled")


def form_fault(sharding: TiledSharding | NamedSharding) -> str | None:
    """Returns why XLA's parser refuses the sharding, if it does."""
    if isinstance(sharding, NamedSharding):
        return _named_fault(sharding)
    kind, devices = written_kind(sharding), sharding.devices
    listed = len(devices) if isinstance(devices, tuple) else 0
    if kind == "maximal":
        return None if listed == 1 else "a maximal sharding names exactly one device, as in {maximal device=0}"
    if kind != "tiled":
        return f"a sharding that is {kind} names no devices" if listed else None
    return _tiles_fault(sharding)


def nonsense(sharding: TiledSharding | NamedSharding) -> str | None:
    """Returns why the sharding means nothing, for the one fault that XLA lets pass."""
    is_empty = isinstance(sharding, NamedSharding) and any(size == 0 for _, size in sharding.mesh.axes)
    return "each axis of a mesh should have a positive size" if is_empty else None


def _tiles_fault(sharding: TiledSharding) -> str | None:
    tiles, devices = sharding.tiles, sharding.devices
    if not tiles:
        return "a sharding needs a kind, such as replicated or maximal, or tiles, such as devices=[2,1]<=[2]"
    if "unknown" in sharding.subgroups:
        return "last_tile_dims takes replicated, manual, unreduced and maximal, but not unknown"
    if len(sharding.subgroups) > len(tiles):
        return f"last_tile_dims lists {len(sharding.subgroups)}, but the tiles have {count(len(tiles), 'dimension')}"
    if min(tiles) < 1:
        return "each dimension must be cut into a positive number of tiles"
    if isinstance(devices, DeviceIota):
        if fault := iota_fault(devices):
            return fault
    elif len(devices) == 1:
        return f"tiles need more than one device; for just this one, write {{maximal device={devices[0]}}}"
    if (needed := math.prod(tiles)) != (listed := device_count(devices)):
        grid = shorten(",".join(map(str, tiles)))
        return f"the tiles [{grid}] take {_amount(needed)} devices, but the device list has {_amount(listed)}"
    return None


def _amount(number: int) -> str:
    return str(number) if abs(number) < 2**63 else "more than 2^63"


def _named_fault(sharding: NamedSharding) -> str | None:
    mesh = sharding.mesh
    if mesh.is_maximal:
        return None if sharding == NamedSharding(mesh) else "a maximal mesh takes no axes"
    special = {"replicated": sharding.replicated, "unreduced": sharding.unreduced, "manual": sharding.manual}
    lists = [*(dimension.axes for dimension in sharding.dimensions), *special.values()]
    everything = [axis for axes in lists for axis in axes]
    if fault := (None if nonsense(sharding) else mesh_fault(mesh)) or axes_fault(
        mesh, everything, may_be_mergeable=True
    ):
        return fault
    for kind, axes in special.items():
        parts = [part for axis in axes if (part := find_axis(mesh, axis))]
        if parts != sorted(parts):
            return f"the {kind} axes must be listed in the order of the mesh"
    return next(filter(None, (axes_fault(mesh, axes) for axes in lists)), None)
