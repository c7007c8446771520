"""Who takes part in a collective: its replica groups, and how their numbers are read."""

from collections import Counter
from typing import NamedTuple

from hlo_lsp.codes import Code, Severity
from hlo_lsp.ir.devices import IotaGroups, ListedGroups, MeshGroups, ReplicaGroups
from hlo_lsp.ir.groups import group, group_count, group_size, groups_fault, mesh_size
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import BOOL, INT, REPLICA_GROUPS, optional
from hlo_lsp.ops.operation import Operation, value_of
from hlo_lsp.text.wording import count

INVALID_GROUPS = Code(
    "invalid-replica-groups",
    "Replica groups share out the ids 0, 1, 2... with each in exactly one group, and cover all the module's devices.",
    "a = f32[2] parameter(0)\nb = f32[2] all-to-all(a), dimensions={0}, replica_groups={{0,1},{1,2}}",
)
DOUBTFUL_GROUPS = Code(
    "doubtful-replica-groups",
    "These replica groups hold no device, which XLA does not check. It takes them for one group of all.",
    "a = f32[2] parameter(0)\nb = f32[2] all-to-all(a), dimensions={0}, replica_groups=[0,2]<=[0]",
    severity=Severity.WARNING,
)

CHANNEL = {"channel_id": optional(INT, "Makes it communicate across partitions; without one, across replicas.")}
GROUPS = CHANNEL | {
    "replica_groups": optional(REPLICA_GROUPS, "The groups of devices that communicate. {} is one group of all.")
}
GLOBAL_IDS = {
    "use_global_device_ids": optional(BOOL, "Whether the groups hold replica * partition count + partition."),
}

_AT_GROUPS = value_of("replica_groups")
_EVERYONE = ListedGroups(())


class _Ids(NamedTuple):
    """What the numbers in the groups stand for."""

    noun: str
    total: int
    devices_each: int = 1


def written_groups(op: Operation) -> ReplicaGroups:
    """Returns the collective's replica groups. Groups without devices count as `{}`."""
    groups = op.attributes.values.get("replica_groups")
    if not isinstance(groups, ReplicaGroups):
        return _EVERYONE
    if fault := groups_fault(groups):
        if not _goes_unnoticed(groups):
            op.fail(INVALID_GROUPS, fault, at=_AT_GROUPS)
        op.warn(DOUBTFUL_GROUPS, fault, _AT_GROUPS)
        return _EVERYONE
    return groups


def check_groups(op: Operation, *, spans_partitions: bool, uniform: bool = True) -> int:
    """Returns the number of devices in the first group. 1 may also mean that the module does not say.

    With `spans_partitions`, a channel leaves the groups about replicas, and joins all the partitions of each.
    """
    groups, ids = written_groups(op), _ids(op, spans_partitions)
    if not group_count(groups):
        if op.flag("use_global_device_ids"):
            message = "use_global_device_ids=true needs replica_groups that name the devices"
            op.fail(INVALID_GROUPS, message, at=value_of("use_global_device_ids"))
        return ids.total * ids.devices_each

    if isinstance(groups, MeshGroups) and groups.mesh.is_maximal:
        groups = ListedGroups((tuple(group(groups, 0)),))
    members = group_count(groups) * group_size(groups)
    if isinstance(groups, ListedGroups):
        members = sum(map(len, groups.groups))
        if fault := _listing_fault(groups.groups, uniform):
            op.fail(INVALID_GROUPS, fault, at=_AT_GROUPS)
    if ids.total not in (1, members):
        message = f"the groups must cover the module's {count(ids.total, ids.noun)}, but hold {members}"
        op.fail(INVALID_GROUPS, message, at=_AT_GROUPS)
    return group_size(groups) * ids.devices_each


def _ids(op: Operation, spans_partitions: bool) -> _Ids:
    replicas, partitions = op.options.replica_count, op.options.num_partitions
    has_channel = "channel_id" in op.attributes
    if op.flag("use_global_device_ids"):
        if not has_channel:
            message = "use_global_device_ids=true needs a channel_id"
            op.fail(codes.INVALID_ATTRIBUTE, message, at=value_of("use_global_device_ids"))
        return _Ids("device", replicas * partitions)
    if not has_channel:
        return _Ids("replica", replicas)
    return _Ids("replica", replicas, partitions) if spans_partitions else _Ids("partition", partitions)


def _listing_fault(groups: tuple[tuple[int, ...], ...], uniform: bool) -> str | None:
    if () in groups:
        return f"replica group {groups.index(())} is empty"
    uses = Counter(member for members in groups for member in members)
    total = uses.total()
    for member, times in uses.items():
        if times > 1:
            return f"id {member} is in the replica groups {times} times, but belongs in exactly one"
        if not 0 <= member < total:
            return (
                f"the replica groups hold {count(total, 'id')}, so each must be 0 to {total - 1}, but one is {member}"
            )
    for number, members in enumerate(groups):
        if uniform and len(members) != len(groups[0]):
            sizes = f"group 0 has {count(len(groups[0]), 'id')} and group {number} has {len(members)}"
            return f"the replica groups must be of one size, but {sizes}"
    return None


def _goes_unnoticed(groups: ReplicaGroups) -> bool:
    """Tells whether XLA lets malformed groups pass, which it does only for some that hold no device."""
    if isinstance(groups, IotaGroups):
        order, dims = groups.devices.permutation, groups.devices.dims
        is_sound = len(groups.dims) == 2 and min(groups.dims + dims) >= 0 and sorted(order) == list(range(len(dims)))
        return is_sound and 0 in groups.dims and 0 in dims
    return isinstance(groups, MeshGroups) and mesh_size(groups.mesh) == 0 and group_size(groups) > 0
