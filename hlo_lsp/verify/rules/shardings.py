"""A sharding must be well formed, and fit its instruction's shape and the module's partitions."""

from collections import Counter

from hlo_lsp.codes import Code, Severity
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.sharding_forms import form_fault, nonsense
from hlo_lsp.ir.shardings import NamedSharding, Sharding, TiledSharding, TupleSharding
from hlo_lsp.ir.tilings import Leaf, leaf_shardings, tiling_of
from hlo_lsp.ops.operation import Operation, value_of
from hlo_lsp.text.wording import braced, count
from hlo_lsp.verify.ruleset import GENERIC

INVALID_SHARDING = Code(
    "invalid-sharding",
    "A sharding's parts must agree: as many devices as tiles, and each mesh axis known and used at most once.",
    "a = f32[6,4] parameter(0), sharding={devices=[3,2]<=[12]}",
)
SHARDING_MISMATCH = Code(
    "sharding-mismatch",
    "A tiled sharding has one entry for each dimension of its array, and a tuple sharding one for each leaf.",
    "a = f32[6,4] parameter(0), sharding={devices=[2]<=[2]}",
)
SHARDING_DEVICES = Code(
    "sharding-devices",
    "Tiles lie on distinct devices. Where the module has `num_partitions`, they use exactly that many.",
    "HloModule m, num_partitions=4\nENTRY main {\n  a = f32[6] parameter(0), sharding={devices=[2]<=[2]}\n}",
)
DOUBTFUL_SHARDING = Code(
    "doubtful-sharding",
    "The sharding describes no arrangement of devices, though XLA's verifier lets it pass.",
    "a = f32[4,4] parameter(0), sharding={mesh['x'=0], [{},{}]}",
    severity=Severity.WARNING,
)

_AT = value_of("sharding")


@GENERIC.operation
def sharding_fits(op: Operation) -> None:
    sharding = op.attributes.values.get("sharding")
    if not isinstance(sharding, Sharding):
        return
    written = dict.fromkeys(sharding.leaves if isinstance(sharding, TupleSharding) else [sharding])
    for leaf in written:
        if reason := form_fault(leaf):
            op.fail(INVALID_SHARDING, reason, at=_AT)
        # XLA checks a list of devices as it reads it, so even on a token.
        listed = leaf.devices if isinstance(leaf, TiledSharding) and isinstance(leaf.devices, tuple) else ()
        if listed[1:] and (fault := _devices_fault(listed, partitions=1)):
            op.fail(*fault, at=_AT)
    if op.declared and not op.declared.is_token:
        _check_against_shape(op, sharding, op.declared)
    for leaf in written:
        if reason := nonsense(leaf):
            op.warn(DOUBTFUL_SHARDING, reason, _AT)
            return


def _check_against_shape(op: Operation, sharding: Sharding, shape: Shape) -> None:
    if isinstance(sharding, TupleSharding) and not shape.is_tuple:
        op.fail(SHARDING_MISMATCH, f"this is a sharding for a tuple, but the result is {shape}", at=_AT)
    leaves, shardings = list(shape.leaves()), leaf_shardings(sharding, shape)
    # An empty tuple may have one sharding, which then applies to nothing.
    if len(shardings) != len(leaves) and (leaves or len(shardings) > 1):
        message = f"the tuple needs {count(len(leaves), 'sharding')}, one for each leaf, but has {len(shardings)}"
        op.fail(SHARDING_MISMATCH, message, at=_AT)
    seen = set()
    for (index, array), leaf in zip(leaves, shardings, strict=False):
        if (key := (leaf, array.is_array and array.rank)) not in seen:
            seen.add(key)
            if fault := _leaf_fault(leaf, array, op.options.num_partitions):
                op.fail(fault[0], fault[1] + (f" (element {braced(index)})" if index else ""), at=_AT)


def _leaf_fault(sharding: Leaf, shape: Shape, partitions: int) -> tuple[Code, str] | None:
    tiling = tiling_of(sharding)
    if tiling is None or tiling.kind not in ("tiled", "maximal"):
        return None
    if tiling.device is not None:
        return _devices_fault((tiling.device,), partitions)
    if tiling.device_count == 1:
        return SHARDING_DEVICES, "tiles need more than one device; write {replicated} or {maximal device=0} instead"
    if len(tiling.splits) != shape.rank:
        verb = "lists" if isinstance(sharding, NamedSharding) else "splits"
        message = f"the sharding {verb} {count(len(tiling.splits), 'dimension')}, but {shape} has {shape.rank}"
        return SHARDING_MISMATCH, message
    if partitions > 1 and tiling.device_count != partitions:
        message = f"the sharding uses {tiling.device_count} devices, but the module has num_partitions={partitions}"
        return SHARDING_DEVICES, message
    if isinstance(sharding, TiledSharding) and isinstance(sharding.devices, tuple):
        return _devices_fault(sharding.devices, partitions)
    return None


def _devices_fault(devices: tuple[int, ...], partitions: int) -> tuple[Code, str] | None:
    if min(devices) < 0:
        return SHARDING_DEVICES, f"devices are numbered from 0, but the sharding names {min(devices)}"
    if 1 < partitions <= max(devices):
        return SHARDING_DEVICES, f"the sharding names device {max(devices)}, but the module has only {partitions}"
    device, uses = Counter(devices).most_common(1)[0]
    return (SHARDING_DEVICES, f"the sharding names device {device} more than once") if uses > 1 else None
