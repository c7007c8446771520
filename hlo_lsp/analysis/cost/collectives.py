"""The collectives of a module: what each gives, how often, and among which devices."""

from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.analysis.cost.counting import cost_of
from hlo_lsp.analysis.cost.meshes import MOST_DEVICES, axes_spanned, declared_meshes
from hlo_lsp.analysis.cost.pricing import output_of
from hlo_lsp.analysis.cost.work import Times
from hlo_lsp.analysis.devices import partitions_of, replicas_of
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.ir.devices import ListedGroups, Mesh, MeshGroups, ReplicaGroups
from hlo_lsp.ir.groups import find_axis, group, group_count, group_size, groups_fault
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.sizes import stored_bytes
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.flow import walk
from hlo_lsp.module.graph import Instruction, Module, by_order
from hlo_lsp.ops.traits import Trait

_EVERYONE = ListedGroups(())


class Collective(NamedTuple):
    instruction: Instruction
    """An asynchronous collective is given by its start."""
    shape: Shape | None
    """The shape is that of the result, which for a start is what its done gives."""
    runs: Times
    group_size: int | None
    """The size is None where the module does not say, or the groups differ in size."""
    axes: tuple[str, ...] | None

    @property
    def bytes(self) -> int | None:
        return stored_bytes(self.shape) if self.shape else None

    @property
    def total_bytes(self) -> int:
        return (self.bytes or 0) * self.runs.number

    @property
    def is_counted(self) -> bool:
        return self.runs.is_known and self.bytes is not None


@cached_until_edit
def collectives_of(module: Module, loops_once: bool = False, earlier: Module | None = None) -> list[Collective]:
    """Returns the collectives, the most bytes in all first. An `earlier` form of the module may still name the axes."""
    cost, instructions = cost_of(module, loops_once), list(_distinct(module))
    groupings = {instruction: _groups_of(instruction) for instruction in instructions}
    written = [groups.mesh for groups in groupings.values() if isinstance(groups, MeshGroups)]
    declared = [mesh for each in (module, earlier) if each and groupings for mesh in declared_meshes(each)]
    # XLA makes up meshes of `axis_0`, `axis_1`... for groups that it worked out itself.
    meshes = {mesh for mesh in (*declared, *written) if not _is_made_up(mesh)}
    known: dict[tuple[ReplicaGroups, int], tuple[str, ...] | None] = {}
    found = []
    for instruction, groups in groupings.items():
        checkpoint()
        if runs := cost.runs_of(instruction.computation):
            size = axes = None
            if groups is not None:
                ids, devices_each = _numbering(instruction)
                size = _size(groups, ids, devices_each)
                if (groups, ids) not in known:
                    known[groups, ids] = _axes(groups, ids, meshes)
                axes = known[groups, ids] if devices_each == 1 or ids == 1 else None
            found.append(Collective(instruction, output_of(instruction), runs, size, axes))
    return sorted(found, key=lambda collective: -collective.total_bytes)


def _distinct(module: Module) -> Iterator[Instruction]:
    """Yields each collective once. On a TPU, each fusion that one overlaps holds a copy of it, on the same chain."""
    chains = set()
    written = (members for _, members in module.by_opcode() if members and _is_collective(members[0]))
    for instruction in sorted((member for members in written for member in members), key=by_order):
        chain = (instruction.attributes.frontend("chain_id"), instruction.attributes.get("channel_id", int))
        if chain[0] is None or chain not in chains or not instruction.computation.is_fused:
            chains.add(chain)
            yield instruction


def _is_collective(instruction: Instruction) -> bool:
    declaration = instruction.declaration
    is_later_step = declaration.is_done or declaration.canonical_name == "async-update"
    return Trait.COLLECTIVE in declaration.operation.traits and not is_later_step


def _groups_of(collective: Instruction) -> ReplicaGroups | None:
    if collective.statement.fault:
        return None
    if "source_target_pairs" in collective.attributes:
        return _linked(collective.attributes.get("source_target_pairs", tuple) or ())
    groups = collective.attributes.values.get("replica_groups", _EVERYONE)
    return groups if isinstance(groups, ReplicaGroups) and not groups_fault(groups) else None


def _linked(pairs: tuple[object, ...]) -> ListedGroups | None:
    """Returns the groups of a permute, which are the devices that its pairs link."""
    neighbours: dict[int, list[int]] = {}
    for pair in (pair for pair in pairs if isinstance(pair, tuple)):
        for device in pair:
            neighbours.setdefault(device, []).extend(pair)
    groups: list[tuple[int, ...]] = []
    placed: set[int] = set()
    for device in neighbours:
        if device not in placed:
            groups.append(tuple(walk(device, neighbours.__getitem__)))
            placed.update(groups[-1])
    return ListedGroups(tuple(groups)) if groups else None


def _numbering(collective: Instruction) -> tuple[int, int]:
    """Returns how many ids there are for the collective's groups to name, and for how many devices each stands."""
    module, attributes = collective.computation.module, collective.attributes
    replicas, partitions = replicas_of(module), partitions_of(module)
    if attributes.get("use_global_device_ids", bool):
        return replicas * partitions, 1
    if "channel_id" not in attributes:
        return replicas, 1
    spans_partitions = "use_global_device_ids" in collective.declaration.attributes
    return (replicas, partitions) if spans_partitions else (partitions, 1)


def _size(groups: ReplicaGroups, ids: int, devices_each: int) -> int | None:
    if not group_count(groups):
        return ids * devices_each if ids * devices_each > 1 else None
    if isinstance(groups, ListedGroups) and len(set(map(len, groups.groups))) > 1:
        return None
    return group_size(groups) * devices_each


def _axes(groups: ReplicaGroups, ids: int, meshes: set[Mesh]) -> tuple[str, ...] | None:
    if isinstance(groups, MeshGroups) and groups.mesh in meshes:
        parts = {axis: find_axis(groups.mesh, axis) for axis in groups.axes}
        return tuple(
            groups.mesh.axes[part.number][0] + (":({}){}".format(*axis.part) if axis.part else "")
            for axis, part in parts.items()
            if part and part.size > 1
        )
    count, size = group_count(groups), group_size(groups)
    if not meshes or max(ids, size) > MOST_DEVICES:
        return None
    if not count:
        return axes_spanned(range(ids), ids, meshes)
    first, last = (axes_spanned(list(group(groups, number)), count * size, meshes) for number in (0, count - 1))
    return first if first == last else None


def _is_made_up(mesh: Mesh) -> bool:
    return all(name in (f"axis_{number}", str(number)) for number, (name, _) in enumerate(mesh.axes))
