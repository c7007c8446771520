"""Along which axes of a mesh a group of devices lies."""

import math
import re
from collections.abc import Iterable, Sequence

from hlo_lsp.ir.devices import Mesh
from hlo_lsp.ir.groups import device_at, mesh_fault, mesh_size
from hlo_lsp.ir.shardings import NamedSharding
from hlo_lsp.module.graph import Module, instructions_in

MOST_DEVICES = 65_536

_SHARDY_MESH = re.compile(r"#sdy\.mesh<\[([^\]]*)\](?:, device_ids=\[([\d, ]*)\])?")
_SHARDY_AXIS = re.compile(r'"([^"\\]*)\\?"\s*=\s*(\d{1,18})')


def declared_meshes(module: Module) -> set[Mesh]:
    """Returns the meshes of the shardings, and those in the header of a module that Shardy has yet to partition."""
    shardings = (member.statement.attributes.values.get("sharding") for member in instructions_in(module))
    return {sharding.mesh for sharding in shardings if isinstance(sharding, NamedSharding)} | {
        Mesh(
            tuple((name, int(size)) for name, size in _SHARDY_AXIS.findall(axes)),
            tuple(map(int, re.findall(r"\d{1,18}", devices))) or None,
        )
        for axes, devices in _SHARDY_MESH.findall(module.attributes().frontend("xla.sdy.meshes") or "")
    }


def axes_spanned(group: Sequence[int], device_count: int, meshes: Iterable[Mesh]) -> tuple[str, ...] | None:
    """Returns the axes that the group spans, or None unless they are whole and all meshes that fit agree on them."""
    sound = (mesh for mesh in meshes if mesh_size(mesh) == device_count <= MOST_DEVICES and not mesh_fault(mesh))
    answers = {axes for mesh in sound if (axes := _axes_in(mesh, group))}
    return answers.pop() if len(answers) == 1 else None


def _axes_in(mesh: Mesh, group: Sequence[int]) -> tuple[str, ...]:
    members = set(group)
    places = [place for place in range(mesh_size(mesh)) if device_at(mesh.devices, place) in members]
    spanned, stride = {}, mesh_size(mesh)
    for name, size in mesh.axes:
        stride //= size
        if len({place // stride % size for place in places}) > 1:
            spanned[name] = size
    return tuple(spanned) if math.prod(spanned.values()) == len(places) == len(group) else ()
